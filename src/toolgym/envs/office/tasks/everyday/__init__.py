"""Lists the families of everyday work across both apps."""

from toolgym.envs.office.tasks.everyday import (
    ambiguity,
    bookings,
    catching_up,
    chasing,
    conversations,
    cover,
    follow_up,
    invoices,
    planted,
    preferences,
    scheduling,
    triage,
)

_MODULES = (
    scheduling,
    bookings,
    chasing,
    cover,
    follow_up,
    triage,
    invoices,
    catching_up,
    planted,
    conversations,
    preferences,
    ambiguity,
)
FAMILIES = [family for module in _MODULES for family in module.FAMILIES]
