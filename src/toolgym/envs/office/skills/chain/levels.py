"""Says at which level each mechanism comes in. Those of the links are on their cards, in laying.py."""

FOLLOWING = 2  # before that, the first mail has the number
TRAPS = 4  # there are errands, and look-alikes are placed to mislead
CORRECTIONS = 6
LONG_TRAILS = 6  # the solution reads the whole directory once
RETRACTIONS = 7
COVER = 8
CROWD = 8  # a search has a second page
