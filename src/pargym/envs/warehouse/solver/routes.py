"""Cheapest ways across a floor, counted in waste.

Nothing is ever taken off a grid: at the time `now`, a cell is free if its rank is below `now`.
"""

from typing import NamedTuple

import numpy as np

from pargym.envs.warehouse.solver.compiling import compiled, inlined
from pargym.envs.warehouse.solver.floor import WALL, Floor, Grid, Ints

FAR = 10_000
"""The waste of a way that was not found."""
BUCKETS = 64
"""More than any one step can waste."""
EMPTY, LOADED = 0, 1
"""An empty step wastes 2 going inward, and a loaded step going outward."""
NO_DIGGING = 0


class Router(NamedTuple):
    """A floor, and a queue of cells by waste: a linked list for each of `BUCKETS` in a ring."""

    width: int
    size: int
    entrance: int
    heads: Ints
    links: Ints
    queued: Ints


def make_router(floor: Floor) -> Router:
    """A cell is queued at most once from each of its sides."""
    heads = np.zeros(BUCKETS, np.int64)
    links, queued = np.zeros((2, 4 * floor.size), np.int64)
    return Router(floor.width, floor.size, floor.entrance, heads, links, queued)


@inlined
def steps(router: Router) -> tuple[int, int, int, int]:
    """North, west, south and east."""
    return -router.width, -1, router.width, 1


@inlined
def load_waste(stand: int, cell: int) -> int:
    """The waste of loading from a cell next to the forklift. Unloading is the reverse."""
    return 4 if cell < stand else 0


@compiled
def spread(
    router: Router,
    grid: Grid,
    now: int,
    start: int,
    load: int,
    dig_price: int,
    limit: int,
    waste: Grid,
) -> None:
    """Fill `waste` with the least waste from `start` to each cell, or `FAR` if over `limit`.

    With a `dig_price`, a way may cross shipments at that price each.
    """
    for cell in range(router.size):
        waste[cell] = FAR
    waste[start] = 0
    router.heads[0], router.links[1], router.queued[1] = 1, 0, start
    entries, waiting, level = 1, 1, 0
    solid = WALL if dig_price else now
    while waiting:
        entry = router.heads[level & (BUCKETS - 1)]
        if not entry:
            level += 1
            continue
        router.heads[level & (BUCKETS - 1)] = router.links[entry]
        waiting -= 1
        cell = router.queued[entry]
        if waste[cell] < level:
            continue
        for step in steps(router):
            other = cell + step
            total = level + 2 * ((step > 0) == load) + dig_price * (grid[other] >= now)
            if grid[other] < solid and total < waste[other] and total <= limit:
                waste[other] = total
                entries += 1
                waiting += 1
                router.queued[entries] = other
                router.links[entries] = router.heads[total & (BUCKETS - 1)]
                router.heads[total & (BUCKETS - 1)] = entries


@inlined
def find(grid: Grid, rank: int) -> int:
    """The cell that holds a rank."""
    cell = 0
    while grid[cell] != rank:
        cell += 1
    return cell
