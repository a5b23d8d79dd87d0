"""The `registers` environment."""

from pargym.core.families import FamilyEnvironment
from pargym.envs.registers import colouring


class Registers(FamilyEnvironment):
    """Give each variable a register, so that none that interfere share one."""

    name = "registers"
    summary = "Allocate as few registers as possible to variables that interfere"
    task_families = colouring.FAMILIES
