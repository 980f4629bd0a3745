"""Says how many look-alikes each level has, and what its descriptions are made of."""

from toolgym.core.curriculum import Skill

LOOK_ALIKES = Skill("reference", "look-alikes", first_size=2, top_level=20)

# By level, from 1.
HOPS = (0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 9, 11, 13, 16)
CLAUSES = (1, 2, 2, 1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4, 4)  # of each step, besides its hop
BRANCHES = (1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 4, 4, 4, 4, 4)  # values that a hop might be read to give

# The level at which each comes in.
LOOKING_UP = NEGATIONS = 2  # before that, the request lists the things
DIRECTORY = 3
NEVER_THE_NEWEST = 3
COUNTING = 6
NICKNAMES = 7
JOINERS = 9
LEAVERS = 10
OTHERS_NICKNAMES = 11
FAR_AHEAD = 16  # the invitations reach beyond a calendar's default listing
