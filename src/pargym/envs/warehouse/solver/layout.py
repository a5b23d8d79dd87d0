"""The layout search: simulated annealing on the estimate of `estimate.py`."""

import numpy as np

from pargym.envs.warehouse.solver.charges import BORDER, RANKS, UNIT, charge_table
from pargym.envs.warehouse.solver.compiling import entry_point, inlined
from pargym.envs.warehouse.solver.estimate import (
    Board,
    change,
    eviction_fee,
    guess,
    make_board,
    settle,
    survey,
)
from pargym.envs.warehouse.solver.floor import WALL, Floor, Ints, Layout
from pargym.envs.warehouse.solver.moves import (
    Moves,
    allowance_at,
    below,
    draw,
    make_moves,
    pick_cell,
    pick_partner,
)
from pargym.envs.warehouse.solver.tuning import LayoutTuning

_STAGES = 24
"""Temperatures in one cooling."""


class Annealer:
    """Finds layouts for one case. The same calls always give the same layouts."""

    def __init__(self, floor: Floor, storing_rank: Ints, tuning: LayoutTuning, seed: int) -> None:
        self.floor, self.storing_rank, self.tuning = floor, storing_rank, tuning
        self.board = make_board(floor, tuning)
        self.moves = make_moves(floor, storing_rank, tuning, seed)

    def anneal(self, start: Layout, work: int) -> Layout:
        """Melt a layout and cool it, with `work` for each shipment."""
        tuning = self.tuning
        self._load(start)
        self._cool(tuning.hot_border_factor, tuning.hot, tuning.warm, work * tuning.hot_share)
        return self._cool(1.0, tuning.warm, tuning.cold, work * (1 - tuning.hot_share))

    def reheat(self, layout: Layout, work: int, turn: int = 0) -> Layout:
        """Loosen a layout and let it settle again, which keeps its outline."""
        tuning = self.tuning
        self._load(layout)
        heat, border_factor = tuning.reheats[turn % len(tuning.reheats)]
        return self._cool(border_factor, heat, tuning.cold, work)

    def adopt(self, shipments: Ints) -> Layout:
        """A layout that was made some other way."""
        return Layout(shipments, np.full(len(self.board.sites), WALL, np.int16))

    def _load(self, layout: Layout) -> None:
        phases = (layout.shipments, self.storing_rank[layout.shipments])
        self.board.sites["rank"] = np.concatenate([self.floor.walled(ranks) for ranks in phases])
        self.board.sites["evicted"] = layout.evictions
        self.moves.cell_of[layout.shipments] = self.floor.cells

    def _cool(self, border_factor: float, start: float, end: float, work: float) -> Layout:
        factor = border_factor if self.tuning.scales_evictions else 1
        board = self.board._replace(
            charges=charge_table(self.tuning.charges, border_factor),
            eviction=(factor * self.board.eviction).astype(np.int64),
            corner_eviction=int(factor * self.board.corner_eviction),
        )
        stage_work = round(work * len(self.storing_rank) / _STAGES)
        heats = [start * (end / start) ** (stage / (_STAGES - 1)) for stage in range(_STAGES)]
        _anneal(board, self.moves, np.array([round(heat * UNIT) for heat in heats]), stage_work)
        shipments = board.sites["rank"][self.floor.cells].astype(np.int64)
        return Layout(shipments, board.sites["evicted"].copy())


@inlined
def _border(board: Board, moves: Moves, bits: int) -> tuple[int, int]:
    """The step along one of the two borders, and its length without the entrance."""
    return (1, moves.columns - 1) if bits & 1 else (board.width, moves.rows - 1)


@inlined
def _propose_swap(board: Board, moves: Moves, cell: int, other: int, limit: int) -> int:
    if guess(board, cell, other) + guess(board, other, cell) > limit or other == cell:
        return 0
    moves.cycle[0], moves.cycle[1] = cell, other
    return 2


@inlined
def _propose_insertion(board: Board, moves: Moves, cell: int, bits: int, limit: int) -> int:
    """A cycle that takes one shipment off a border, and sorts the one in `cell` into it."""
    step, length = _border(board, moves, bits)
    first = board.width + 1 + step
    out = below(bits >> 2, length)
    taken = first + out * step
    added = guess(board, taken, cell)
    added -= board.sites[taken].charge + board.sites[board.storing + taken].charge
    if added > limit or board.sites[cell].kind == BORDER:
        return 0
    sorted_by, other = (0, board.storing) if bits & 2 else (board.storing, 0)
    place = other_place = 0
    for border in range(first, first + length * step, step):
        if border != taken:
            place += board.sites[sorted_by + border].rank < board.sites[sorted_by + cell].rank
            other_place += board.sites[other + border].rank < board.sites[other + cell].rank
    if added + (abs(place - other_place) > 1) * board.charges[(BORDER + 1) * RANKS - 1] > limit:
        return 0
    moves.cycle[0] = cell
    for shift in range(abs(place - out) + 1):
        moves.cycle[shift + 1] = taken + shift * (step if place > out else -step)
    return abs(place - out) + 2


@inlined
def _try_cycle(board: Board, moves: Moves, length: int, allowance: int) -> int:
    """Make the move in hand, unless it adds over `allowance`. Returns the work that took."""
    cycle, saves = moves.cycle, 0
    for phase in (0, board.storing):
        first = board.sites[phase + cycle[0]].rank
        for index in range(length):
            rank = board.sites[phase + cycle[index + 1]].rank if index + 1 < length else first
            site = phase + cycle[index]
            saves = change(board, site, rank, board.sites[site].evicted, saves)
    accepted, saves = settle(board, saves, allowance)
    if accepted:
        for index in range(length):
            moves.cell_of[board.sites[cycle[index]].rank] = cycle[index]
    return saves


@inlined
def _try_eviction(board: Board, moves: Moves, bits: int, allowance: int) -> int:
    """Plan, retime or cancel moving a shipment off a border. Returns the work that took."""
    step, length = _border(board, moves, bits)
    site = (bits >> 1 & 1) * board.storing + board.width + 1 + step * (1 + below(bits >> 2, length))
    here = board.sites[site]
    evicted = below(bits >> 14, here.rank)
    if here.evicted != WALL and bits >> 26 & 1:
        evicted = WALL
    allowance -= eviction_fee(board, site, evicted) - eviction_fee(board, site, here.evicted)
    if allowance < 0 and not board.sites[site + step].charge:
        return 0
    _, saves = settle(board, change(board, site, here.rank, evicted, 0), allowance)
    return saves


@entry_point
def _anneal(board: Board, moves: Moves, temperatures: Ints, stage_work: int) -> None:
    """Each move that is drawn counts as 1 of work, and so does each site that it changes."""
    survey(board)
    stage, work = 0, stage_work
    while stage < _STAGES:
        if work <= 0:
            stage, work = stage + 1, stage_work
            continue
        work -= 1
        bits = draw(moves.random)
        cell = pick_cell(moves, bits)
        allowance = allowance_at(moves, temperatures[stage], bits >> 12)
        kind, bits = bits >> 24 & 255, bits >> 32
        if kind >= moves.below_insert:
            other = pick_partner(board, moves, cell, kind, bits)
            length = _propose_swap(board, moves, cell, other, allowance + moves.slack)
        elif kind >= moves.below_evict:
            length = _propose_insertion(board, moves, cell, bits, allowance + moves.slack)
        else:
            work -= _try_eviction(board, moves, bits, allowance)
            continue
        if length:
            work -= _try_cycle(board, moves, length, allowance)
