"""Says at which level each mechanism comes in."""

RULES = 3
REFERENCES = 4
AMENDMENTS = 5
BORROWING = 6  # of a detail from an earlier entry
OBLIQUE_RULES = 7  # a rule may be skipped for some entries, or named by when it was given
NESTING = 8  # a reference may go by way of two other entries
FEWER_NAMES = 9  # an entry is seldom referred to by its own name
