"""Says how many meetings each level has, and at which level each mechanism comes in."""

from toolgym.core.curriculum import Skill

MEETINGS = Skill("scheduling", "meetings to fit", first_size=1, top_level=18)

MOVES = 3
MAIL = 4  # before that, the request has the list, with addresses
BUSY_GUESTS = 5
LONGER_CHAINS = (5, 8, 11)  # at each, one more move in a row may be forced
MIXED_LENGTHS = 6
ORDER = 7
PAGES = 10  # the existing meetings outgrow a default page
