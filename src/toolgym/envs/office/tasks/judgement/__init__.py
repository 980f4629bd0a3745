"""Lists the families in which the user has overlooked something."""

from toolgym.envs.office.tasks.judgement import availability

FAMILIES = [*availability.FAMILIES]
