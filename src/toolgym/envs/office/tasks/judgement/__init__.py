"""Lists the families in which the user has overlooked something."""

from toolgym.envs.office.tasks.judgement import (
    availability,
    clearing_out,
    departures,
    forwarding,
    news,
    own_commitments,
    premises,
    recipients,
    room_limits,
    rules,
    sharing,
    trust,
    wrong_dates,
)

_MODULES = (
    availability,
    own_commitments,
    room_limits,
    wrong_dates,
    sharing,
    forwarding,
    recipients,
    departures,
    news,
    premises,
    trust,
    rules,
    clearing_out,
)
FAMILIES = [family for module in _MODULES for family in module.FAMILIES]
