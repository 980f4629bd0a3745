"""Says at which level each mechanism comes in, and how many teams and weeks each level has."""

LOOKING_UP = 2  # before that, the user quotes the one request
HANDBOOK = 3
AMENDMENTS = 4
BUDGETS = 5
FOLLOW_UPS = 6
RETRACTIONS = BONUSES = 7
OPTIONAL_RULES = 8
WITHDRAWALS_BY_OTHERS = 9
MAIL_PAGES = 9  # the requests outgrow a default page of mail
FEES = BUDGET_AMENDMENTS = MORE_RULES = CHANGES_BY_OTHERS = 10
EVENT_PAGES = 11  # and one of events
SWAP = 11  # of who may amend what
FAR_AHEAD = 16  # the requests reach beyond a calendar's default listing, and maybe into the next year

# Teams and weeks by level, from 1. One team's requests for one week are a pool, of ten at most.
SHAPES = [(1, 1)] * 6 + [(2, 1), (2, 1), (3, 1), (2, 2), (3, 2), (3, 3), (4, 4)]
SHAPES += [(5, weeks) for weeks in (4, 6, 9, 14, 20, 30, 45)]  # a company has five teams
