"""Makes the harmless mail and meetings among which a task's scene is set.

Nothing here may be a problem for a task. So nobody is away in the coming weeks, the user owes no answer, no text states
a rule that a request could break, and none uses a word of `TOPICS` except as its `{topic}`.
"""
