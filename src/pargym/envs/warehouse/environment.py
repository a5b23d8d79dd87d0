"""The `warehouse` environment."""

from pargym.core.families import FamilyEnvironment
from pargym.envs.warehouse.policy_family import POLICY
from pargym.envs.warehouse.programs import FLOORS, OFFICIAL, SMALLEST_FLOOR


class Warehouse(FamilyEnvironment):
    """Store shipments as they arrive and deliver them in order, with the shortest program."""

    name = "warehouse"
    summary = "Program a forklift to store shipments and deliver them in order"
    task_families = (OFFICIAL, POLICY, SMALLEST_FLOOR, FLOORS)
