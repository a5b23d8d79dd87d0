"""What the annealer draws moves from: a random stream, and tables that favour what matters."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pargym.envs.warehouse.solver.charges import UNIT, curve_table
from pargym.envs.warehouse.solver.compiling import inlined
from pargym.envs.warehouse.solver.estimate import Board
from pargym.envs.warehouse.solver.floor import WALL, Floor, Grid, Ints
from pargym.envs.warehouse.solver.tuning import LayoutTuning

_PICKS, _SIMILAR, _NEARBY = 4096, 64, 8
"""The lengths of the tables: powers of two, so that a few random bits pick an entry."""
_ALLOWANCES = np.array(
    [round(-1024 * math.log((pick + 0.5) / _PICKS)) for pick in range(_PICKS)], np.int16
)
"""How much worse a move may be, in 1024ths of the temperature: Metropolis's rule as a table."""


class Moves(NamedTuple):
    """Each `below_` number is a share of 256, to be compared with a random byte."""

    rows: int
    columns: int
    random: Ints
    """One number: the state of the stream."""
    cells: Grid
    """`_PICKS` cells, each as often as it should be picked."""
    urgent: Grid
    """`_PICKS` shipments, likewise."""
    nearby: Ints
    """The steps to the `_NEARBY` cells round a cell."""
    similar: Grid
    """For each shipment, `_SIMILAR` others that are near it in rank in one phase."""
    cell_of: Ints
    cycle: Ints
    """The move in hand: each of these cells takes the shipment of the next."""
    slack: int
    allowances: Grid
    below_urgent: int
    below_beyond: int
    below_evict: int
    below_insert: int
    below_similar: int
    below_nearby: int


def make_moves(floor: Floor, storing_rank: Ints, tuning: LayoutTuning, seed: int) -> Moves:
    """The tables for one case."""
    onward = np.array([1, floor.width - 1, floor.width, floor.width + 1], np.int64)
    shares = tuning.evict_share, tuning.insert_share, tuning.similar_share, tuning.nearby_share
    return Moves(
        floor.rows,
        floor.columns,
        np.array([seed], np.int64),
        _weighted_cells(floor, tuning),
        _urgent_shipments(storing_rank, tuning),
        np.concatenate([onward, -onward]),
        _similar_shipments(storing_rank, tuning.similar_ranks),
        np.zeros(len(storing_rank), np.int64),
        np.zeros(floor.rows + floor.columns, np.int64),
        round(tuning.slack * UNIT),
        _ALLOWANCES,
        round(256 * tuning.urgent_share),
        round(256 * tuning.beyond_share),
        *(round(256 * share) for share in itertools.accumulate(shares)),
    )


def _weighted_cells(floor: Floor, tuning: LayoutTuning) -> Grid:
    """Nearly all waste arises by the entrance and on the borders, so moves favour those."""
    weights = np.array([tuning.entrance_weight.at(depth) for depth in floor.depths.tolist()])
    return _pick_table(floor.cells[1:], (weights + tuning.border_weight * floor.on_border)[1:])


def _urgent_shipments(storing_rank: Ints, tuning: LayoutTuning) -> Grid:
    """The shipments that leave early in either phase shape the rest, so moves favour those too."""
    shipments = np.arange(1, len(storing_rank))
    weights = curve_table(tuning.urgency)
    return _pick_table(shipments, weights[shipments] + weights[storing_rank[shipments]])


def _pick_table(items: Ints, weights: NDArray[Any]) -> Grid:
    totals = np.cumsum(np.rint(UNIT * weights))
    picks = np.searchsorted(totals, (np.arange(_PICKS) + 0.5) / _PICKS * totals[-1])
    return np.array(items[picks], np.int16)


def _similar_shipments(storing_rank: Ints, within: float) -> Grid:
    count = len(storing_rank) - 1
    gaps = np.rint(np.linspace(1, min(within, count / 2), _SIMILAR // 4)).astype(np.int64)

    def near(ranks: Ints) -> Ints:
        nearby = ranks[:, None] + np.concatenate([gaps, -gaps])
        reflected: Ints = np.minimum(np.maximum(nearby, 1 - nearby), 2 * count + 1 - nearby)
        return reflected

    shipment_of = np.argsort(storing_rank)
    return np.hstack([near(np.arange(count + 1)), shipment_of[near(storing_rank)]]).astype(np.int16)


@inlined
def draw(random: Ints) -> int:
    """63 random bits, by SplitMix64."""
    random[0] = bits = np.uint64(random[0]) + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return np.int64(bits >> np.uint64(1))  # type: ignore[return-value]


@inlined
def below(bits: int, limit: int) -> int:
    """A number under `limit`, from the lowest 12 of some random bits."""
    return (bits & 4095) * limit >> 12


@inlined
def allowance_at(moves: Moves, temperature: int, bits: int) -> int:
    """How much a move may add to the estimate and still be made."""
    allowance: int = temperature * moves.allowances[bits & (_PICKS - 1)] >> 10
    return allowance


@inlined
def pick_cell(moves: Moves, bits: int) -> int:
    """The cell that a move starts from, by the lowest 12 and the highest 8 of 63 random bits."""
    pick = bits & (_PICKS - 1)
    by_rank: int = moves.cell_of[moves.urgent[pick]]
    by_place: int = moves.cells[pick]
    return by_rank if bits >> 55 < moves.below_urgent else by_place


@inlined
def pick_partner(board: Board, moves: Moves, cell: int, kind: int, bits: int) -> int:
    """A cell to swap with: anywhere, next to `cell`, or at or beyond a similar rank."""
    if kind >= moves.below_nearby:
        anywhere: int = moves.cells[bits & (_PICKS - 1)]
        return anywhere
    if kind >= moves.below_similar:
        other: int = cell + moves.nearby[bits & (_NEARBY - 1)]
        return other if 0 < board.sites[other].rank < WALL else cell
    rank = board.sites[cell].rank
    other = moves.cell_of[moves.similar[rank * _SIMILAR + (bits & (_SIMILAR - 1))]]
    beyond: int = other + (1 if bits >> 14 & 1 else board.width)
    goes_beyond = (bits >> 6 & 255 < moves.below_beyond) & (board.sites[beyond].rank != WALL)
    return beyond if goes_beyond else other
