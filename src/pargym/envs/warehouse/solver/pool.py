"""The beam: a fixed number of the best states, no two of them alike."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pargym.envs.warehouse.solver.compiling import compiled, inlined
from pargym.envs.warehouse.solver.floor import Grid

VACANT = 1 << 40
"""The score of a slot that holds no state."""
STATE = np.dtype(
    [
        ("score", np.int64),  # The waste so far and the estimate of what is to come.
        ("key", np.int64),  # States with one key count as alike.
        ("waste", np.int64),
        ("forklift", np.int64),
        ("trouble", np.int64),  # The next rank that is blocked.
        ("relocation", np.int64),  # The latest one in the history, or -1.
    ]
)


class Pool(NamedTuple):
    """A state and its grid in each slot."""

    width: int
    cells: int
    states: NDArray[Any]
    grids: Grid


def make_pool(width: int, cells: int) -> Pool:
    """Room for `width` states."""
    return Pool(width, cells, np.zeros(width, STATE), np.zeros((width, cells), np.int16))


@inlined
def vacate(pool: Pool) -> None:
    """Drop every state."""
    for slot in range(pool.width):
        pool.states[slot].score, pool.states[slot].key = VACANT, -1


@compiled
def best(pool: Pool) -> Any:
    """The state with the lowest score."""
    found = 0
    for slot in range(pool.width):
        if pool.states[slot].score < pool.states[found].score:
            found = slot
    return pool.states[found]


@compiled
def worst_slot(pool: Pool) -> int:
    """The slot with the highest score, which is a vacant one if there is any."""
    found = 0
    for slot in range(pool.width):
        if pool.states[slot].score > pool.states[found].score:
            found = slot
    return found


@compiled
def admit(pool: Pool, grid: Grid, score: int, key: int) -> int:
    """The slot that a state takes from its like or from the worst, or -1 if it is no better."""
    slot = worst_slot(pool)
    for other in range(pool.width):
        if pool.states[other].key == key:
            slot = other
    if score >= pool.states[slot].score:
        return -1
    pool.states[slot].score, pool.states[slot].key = score, key
    for cell in range(pool.cells):
        pool.grids[slot * pool.cells + cell] = grid[cell]
    return slot


@compiled
def recall(pool: Pool, slot: int, grid: Grid) -> Any:
    """The state in a slot. Its floor is copied into `grid`."""
    for cell in range(pool.cells):
        grid[cell] = pool.grids[slot * pool.cells + cell]
    return pool.states[slot]


@compiled
def fingerprint(grid: Grid, cells: int, now: int) -> int:
    """A key that tells apart where the remaining shipments lie."""
    key = 0
    for cell in range(cells):
        key += (grid[cell] >= now) * grid[cell] * (cell * cell * cell + 977 * cell)
    return key
