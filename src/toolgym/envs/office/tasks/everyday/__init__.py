"""Lists the families of everyday work across both apps."""

from toolgym.envs.office.tasks.everyday import scheduling

FAMILIES = [*scheduling.FAMILIES]
