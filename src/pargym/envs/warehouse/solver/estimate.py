"""A quick estimate of a layout's waste in both phases, kept up to date as shipments move.

A shipment leaves for free if a path of south and east steps leads to it over cells that empty
before it. Any other is *blocked*, and is charged by how hard it looks to get at.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pargym.envs.warehouse.solver.charges import (
    BORDER,
    DEEP,
    NO_SIDE,
    RANKS,
    UNIT,
    charge_table,
    curve_table,
    situation,
)
from pargym.envs.warehouse.solver.compiling import compiled, inlined
from pargym.envs.warehouse.solver.floor import WALL, Floor, Grid, Ints
from pargym.envs.warehouse.solver.tuning import LayoutTuning

SITE = np.dtype(
    [
        ("rank", np.int16),  # When the shipment here is due.
        ("evicted", np.int16),  # When it is moved out of the way, if it is still here; or WALL.
        ("reach", np.int16),  # When a free path first leads here.
        ("clear", np.int16),  # When a free path first leads through.
        ("charge", np.int16),  # Above 0 if the shipment is blocked.
        ("stake", np.int16),  # The least that it would be charged if it were.
        ("kind", np.int8),  # BORDER or INTERIOR.
        ("depth", np.int8),
        ("index", np.int16),
    ]
)
"""A cell in one phase. The sites of storing follow those of delivery in one array."""


class Board(NamedTuple):
    """The sites, their prices by rank, and room to change them."""

    width: int
    storing: int
    """The first site of the storing phase."""
    sites: NDArray[Any]
    charges: Grid
    per_depth: Ints
    enclosed: Ints
    eviction: Ints
    corner_eviction: int
    saved: NDArray[Any]
    """Each site as it was before each change, to undo a move."""
    pending: Ints


def make_board(floor: Floor, tuning: LayoutTuning) -> Board:
    """A board with no shipments on it yet."""
    sites = np.zeros(2 * floor.size, SITE)
    sites["kind"] = np.tile(floor.walled(floor.on_border * BORDER) & BORDER, 2)
    sites["depth"] = np.tile(floor.walled(floor.depths) & 127, 2)
    sites["index"] = np.arange(len(sites))
    # A move sets a border's ranks at most. Each changes a site once, or twice by way of both
    # parents, and each change may have four neighbours charged anew.
    most_changes = len(sites) * (max(floor.rows, floor.columns) + 1) * 2 * 5
    return Board(
        floor.width,
        floor.size,
        sites,
        charge_table(tuning.charges),
        curve_table(tuning.per_depth),
        curve_table(tuning.enclosed) + curve_table(tuning.enclosed_at_once),
        curve_table(tuning.eviction._replace(decay=tuning.eviction.decay * len(floor.cells))),
        round(tuning.corner_eviction * UNIT),
        np.empty(most_changes, SITE),
        np.empty(len(sites), np.int64),
    )


@inlined
def _clear(here: Any, rank: int) -> int:
    clear: int = max(here.reach, min(rank, here.evicted))
    return clear


@inlined
def _reach(board: Board, site: int) -> int:
    reach: int = min(board.sites[site - 1].clear, board.sites[site - board.width].clear)
    return reach


@inlined
def _charge(board: Board, site: int) -> int:
    here = board.sites[site]
    rank = here.rank
    if here.reach <= rank:
        return 0
    north, west = board.sites[site - board.width], board.sites[site - 1]
    south, east = board.sites[site + board.width], board.sites[site + 1]
    row = situation(here.kind, rank, min(north.reach, west.reach), min(south.clear, east.clear))
    charge: int = board.charges[row * RANKS + rank]
    if row & NO_SIDE:
        if row & DEEP:
            charge += here.depth * board.per_depth[rank]
        if min(min(north.rank, west.rank), min(south.rank, east.rank)) > rank:
            charge += board.enclosed[rank]
    return charge


@inlined
def eviction_fee(board: Board, site: int, evicted: int) -> int:
    """What it costs to move a site's shipment away at a given time."""
    if evicted == WALL:
        return 0
    fee: int = board.eviction[evicted] + board.corner_eviction * (board.sites[site].depth == 1)
    return fee


@compiled
def survey(board: Board) -> None:
    """Work out every site afresh from the ranks and the evictions."""
    for site in range(2 * board.storing):
        here = board.sites[site]
        here.reach = _reach(board, site) if 0 < here.rank < WALL else here.rank
        here.clear, here.stake = _clear(here, here.rank), _stake(board, here, here.rank)
    for site in range(2 * board.storing):
        board.sites[site].charge = _charge(board, site)


@compiled
def change(board: Board, site: int, rank: int, evicted: int, saves: int) -> int:
    """Change a site and pass the effect outward. Returns the new number of saved sites."""
    board.saved[saves] = here = board.sites[site]
    saves += 1
    here.rank, here.evicted = rank, evicted
    here.clear, here.stake = _clear(here, rank), _stake(board, here, rank)
    board.pending[0] = site
    done, count = 0, 1
    while done < count:
        parent = board.pending[done]
        done += 1
        for child in (parent + 1, parent + board.width):
            here, reach = board.sites[child], _reach(board, child)
            if (reach != here.reach) & (here.rank != WALL):
                board.saved[saves], saves = here, saves + 1
                here.reach = reach
                if here.clear != _clear(here, here.rank):
                    here.clear = _clear(here, here.rank)
                    board.pending[count] = child
                    count += 1
    return saves


@compiled
def settle(board: Board, saves: int, allowance: int) -> tuple[bool, int]:
    """Charge the changed sites and their neighbours anew. Undo all if it adds over `allowance`."""
    added = 0
    for index in range(saves):
        changed = board.saved[index].index
        here = board.sites[changed]
        sideways = board.sites[changed - 1].charge | board.sites[changed + 1].charge
        upright = (
            board.sites[changed - board.width].charge | board.sites[changed + board.width].charge
        )
        if not (sideways | upright | here.charge | (here.reach > here.rank)):
            continue
        for step in (0, -board.width, -1, 1, board.width):
            here, charge = board.sites[changed + step], _charge(board, changed + step)
            if charge != here.charge:
                board.saved[saves], saves = here, saves + 1
                added += charge - here.charge
                here.charge = charge
    if added <= allowance:
        return True, saves
    for index in range(saves - 1, -1, -1):
        before = board.saved[index]
        board.sites[before.index] = before
    return False, saves


@inlined
def _stake(board: Board, here: Any, rank: int) -> int:
    charge: int = board.charges[here.kind * RANKS + (rank & (RANKS - 1))]
    return charge


@inlined
def _guess_child(board: Board, child: int, other_parent: int, clear: int) -> int:
    here = board.sites[child]
    blocked = min(clear, board.sites[other_parent].clear) > here.rank
    added: int = (blocked & (here.charge == 0)) * here.stake
    removed: int = (not blocked) * here.charge
    return added - removed


@inlined
def _guess_site(board: Board, site: int, rank: int) -> int:
    here = board.sites[site]
    clear = _clear(here, rank)
    own: int = (here.reach > rank) * _stake(board, here, rank) - here.charge
    east = _guess_child(board, site + 1, site + 1 - board.width, clear)
    south = _guess_child(board, site + board.width, site + board.width - 1, clear)
    return own + east + south


@inlined
def guess(board: Board, source: int, destination: int) -> int:
    """Roughly what a shipment would add in another cell, from that cell and the two beyond it."""
    delivery = _guess_site(board, destination, board.sites[source].rank)
    rank = board.sites[board.storing + source].rank
    return delivery + _guess_site(board, board.storing + destination, rank)
