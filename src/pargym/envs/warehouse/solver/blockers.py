"""What a part-emptied floor is still expected to waste, and which shipments are to blame."""

from typing import NamedTuple

import numpy as np

from pargym.envs.warehouse.solver.charges import BORDER, RANKS, charge_table, situation
from pargym.envs.warehouse.solver.compiling import compiled
from pargym.envs.warehouse.solver.floor import WALL, Floor, Grid
from pargym.envs.warehouse.solver.routes import EMPTY, FAR, LOADED, Router, find, spread
from pargym.envs.warehouse.solver.tuning import Charges


class Outlook(NamedTuple):
    """Prices, and the times that `look_ahead` last worked out; `estimate.py` explains those."""

    width: int
    size: int
    kind: Grid
    charges: Grid
    reach: Grid
    clear: Grid


def make_outlook(floor: Floor, charges: Charges) -> Outlook:
    """An outlook on a floor of a given size."""
    reach, clear = np.full((2, floor.size), WALL, np.int16)
    kind = floor.walled(floor.on_border * BORDER)
    return Outlook(floor.width, floor.size, kind, charge_table(charges), reach, clear)


@compiled
def look_ahead(outlook: Outlook, grid: Grid, now: int) -> tuple[int, int]:
    """The charges for the blocked shipments that are due after `now`, and the first one's rank."""
    width, reach, clear = outlook.width, outlook.reach, outlook.clear
    entrance = width + 1
    reach[entrance] = 0
    clear[entrance] = west = grid[entrance]
    for cell in range(entrance + 1, outlook.size - width):
        way = min(west, clear[cell - width])
        reach[cell] = way if grid[cell] != WALL else WALL
        clear[cell] = west = max(way, grid[cell])
    total, trouble = 0, WALL
    for cell in range(entrance + 1, outlook.size - width):
        rank = grid[cell]
        if (reach[cell] > rank) & (rank > now):
            parents = min(reach[cell - 1], reach[cell - width])
            sides = min(clear[cell + 1], clear[cell + width])
            row = situation(outlook.kind[cell], rank, parents, sides)
            total += outlook.charges[row * RANKS + rank]
            trouble = min(trouble, rank)
    return total, trouble


@compiled
def mark_coming_blockers(outlook: Outlook, grid: Grid, now: int, until: int, marks: Grid) -> None:
    """Mark what blocks the earliest ways, from north and from west, to the next few ranks."""
    width, clear = outlook.width, outlook.clear
    for blocked in range(outlook.size):
        rank = grid[blocked]
        if now < rank <= until and outlook.reach[blocked] > rank:
            for cell in (blocked - 1, blocked - width):
                while grid[cell] != WALL and clear[cell] > rank:
                    marks[cell] |= grid[cell] > rank
                    cell -= 1 if clear[cell - 1] < clear[cell - width] else width


@compiled
def mark_dig(
    router: Router, grid: Grid, now: int, price: int, slack: int, way_in: Grid, marks: Grid
) -> None:
    """Mark the shipments on the nearly cheapest digs from the entrance to the one that is due."""
    spread(router, grid, now + 1, find(grid, now), LOADED, price, FAR, way_in)
    limit = way_in[router.entrance] + slack
    spread(router, grid, now + 1, router.entrance, EMPTY, price, limit, marks)
    for cell in range(router.size):
        marks[cell] = marks[cell] + way_in[cell] - price <= limit
