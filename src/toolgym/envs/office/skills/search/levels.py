"""Says how many messages each level has, and at which level each mechanism comes in."""

from toolgym.core.curriculum import Skill

MESSAGES = Skill("search", "messages", first_size=2, top_level=20)

LOOKING_UP = REMOVALS = 2  # before that, the request quotes the mail
REVISIONS = ARCHIVE = LONG_MAIL = 3
AUTHORITY = 4
WITHDRAWALS = OTHER_LIST = 5
ATTACHMENTS = 6
NEW_LIST_NAMES = (6, 11, 13, 16, 18, 20)  # one more at each
PROPOSALS = 7
PAGES = 8  # the mail outgrows a default page of 20
DEPUTIES = (8, 10, 12)  # one more at each
NEW_ENTRY_NAMES = 9
SECOND_THOUGHTS = 10  # a withdrawal or an agreement is itself withdrawn
FURTHER_TERMS = (16, 17, 18, 19, 20)  # at each, every deputy is given a say and loses it once more
BATCHES = 16  # the guests may be more than one mail can go to
