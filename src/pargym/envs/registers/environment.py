"""The `registers` environment."""

from pargym.core.families import FamilyEnvironment
from pargym.envs.registers import colouring
from pargym.envs.registers.allocation import family as allocation


class Registers(FamilyEnvironment):
    """Give each variable a place, so that none that interfere share a register."""

    name = "registers"
    summary = "Allocate registers: as few as possible, or a fixed number at the lowest cost"
    task_families = (*colouring.FAMILIES, *allocation.FAMILIES)
