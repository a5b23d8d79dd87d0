"""Emptying a full floor with little waste: a beam search on which blockers to move, and where.

The search goes rank by rank, and skips the ranks that leave for free. Within a rank it goes level
by level: each state either delivers, or relocates one shipment and goes on to the next level.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pargym.envs.warehouse.solver.blockers import (
    Outlook,
    look_ahead,
    make_outlook,
    mark_coming_blockers,
    mark_dig,
)
from pargym.envs.warehouse.solver.charges import UNIT, curve_table
from pargym.envs.warehouse.solver.compiling import compiled, entry_point
from pargym.envs.warehouse.solver.floor import WALL, Floor, Grid, Ints
from pargym.envs.warehouse.solver.pointers import as_argument
from pargym.envs.warehouse.solver.pool import (
    VACANT,
    Pool,
    admit,
    best,
    fingerprint,
    make_pool,
    recall,
    vacate,
    worst_slot,
)
from pargym.envs.warehouse.solver.routes import (
    BUCKETS,
    EMPTY,
    FAR,
    LOADED,
    NO_DIGGING,
    Router,
    find,
    load_waste,
    make_router,
    spread,
    steps,
)
from pargym.envs.warehouse.solver.tuning import RetrievalTuning

RELOCATION = np.dtype(
    [
        ("now", np.int16),  # The rank that is due.
        ("source", np.int16),
        ("stand", np.int16),  # Where the forklift loads.
        ("drop", np.int16),  # Where it unloads.
        ("destination", np.int16),
        ("previous", np.int32),
    ],
    align=True,
)
_HISTORY_PER_SLOT = 20_000
"""A search that has noted this many relocations for each slot of its beam notes no more."""


class Retrieval(NamedTuple):
    """A way to empty a floor. Between relocations, the forklift takes shortest routes."""

    waste: int
    relocations: NDArray[Any]


class Settings(NamedTuple):
    """The whole numbers of `RetrievalTuning`, in a form that Numba takes."""

    opening: int
    lookahead: int
    slack: int
    dig_slack: int
    margin: int
    tries: int
    enough: int
    patience: int
    levels: int


class Search(NamedTuple):
    """What the search reads, and the room that it works in."""

    settings: Settings
    dig_prices: Ints
    router: Router
    outlook: Outlook
    history: NDArray[Any]
    room: int
    """The length of `history`."""
    noted: Ints
    """One number: how much of `history` is in use."""
    grid: Grid
    """The floor of the state in hand. The rest are marks and wastes for each of its cells."""
    marks: Grid
    walk: Grid
    carry: Grid
    home: Grid
    dig: Grid
    trial: Grid


class Step(NamedTuple):
    """Where the search stands: the rank that is due, the price of digging, and the two beams."""

    now: int
    price: int
    tries: int
    ceiling: int
    deeper: Pool
    delivered: Pool


class Retriever:
    """Finds retrievals on floors of one size."""

    def __init__(self, floor: Floor, tuning: RetrievalTuning, beam: int) -> None:
        self.floor = floor
        self.pools = [as_argument(make_pool(beam, floor.size)) for _ in range(3)]
        self.history = np.empty(_HISTORY_PER_SLOT * beam, RELOCATION)
        search = Search(
            Settings(*(getattr(tuning, name) for name in Settings._fields)),
            np.maximum(curve_table(tuning.dig, 1), 1),
            make_router(floor),
            make_outlook(floor, tuning.charges),
            self.history,
            len(self.history),
            np.zeros(1, np.int64),
            *np.zeros((7, floor.size), np.int16),
        )
        self.search = as_argument(search)

    def retrieve(self, ranks: Ints, ceiling: int = FAR) -> Retrieval | None:
        """The best retrieval found from ranks in reading order, if it wastes under `ceiling`."""
        grid = self.floor.walled(ranks)
        waste, latest = _search(self.search, grid, len(ranks) - 1, ceiling, *self.pools)
        if waste >= ceiling:
            return None
        chain = []
        while latest >= 0:
            chain.append(latest)
            latest = self.history[latest]["previous"]
        return Retrieval(waste, self.history[chain[::-1]])


@compiled
def _bar(step: Step, margin: int) -> int:
    """The score that a relocation must go under to be worth keeping."""
    deeper = step.deeper.states[worst_slot(step.deeper)].score
    delivered = step.delivered.states[worst_slot(step.delivered)].score
    bar: int = min(min(deeper, delivered), best(step.delivered).score + margin * UNIT)
    return bar


@compiled
def _deliver(search: Search, state: Any, now: int, delivered: Pool) -> None:
    router, grid, walk, home = search.router, search.grid, search.walk, search.home
    if grid[router.entrance] > now:
        return
    spread(router, grid, now, state.forklift, EMPTY, NO_DIGGING, FAR, walk)
    spread(router, grid, now + 1, router.entrance, EMPTY, NO_DIGGING, FAR, home)
    target, waste = find(grid, now), FAR
    for side in steps(router):
        stand = target + side
        waste = min(waste, state.waste + walk[stand] + load_waste(stand, target) + home[stand])
    if waste >= FAR:
        return
    to_come, trouble = look_ahead(search.outlook, grid, now)
    # Past the opening, floors with the same prospects would only crowd out different ones.
    key = (
        fingerprint(grid, router.size, now + 1)
        if now <= search.settings.opening
        else to_come * WALL + trouble
    )
    slot = admit(delivered, grid, waste * UNIT + to_come, key)
    if slot >= 0:
        new = delivered.states[slot]
        new.forklift, new.waste = router.entrance, waste
        new.trouble, new.relocation = trouble, state.relocation


@compiled
def _offer(search: Search, step: Step, move: Any, waste: int, to_come: int) -> int:
    """Score the grid that a relocation has left, and keep it if it is among the best."""
    router, grid, trial = search.router, search.grid, search.trial
    spread(router, grid, step.now + 1, find(grid, step.now), LOADED, step.price, FAR, trial)
    way_out, way_home = trial[move.drop], trial[router.entrance]
    if step.price > search.dig_prices[step.now]:
        way_out = max(way_out, way_home)  # Squeezing past a blocker is no progress.
    score: int = (waste + way_out + way_home) * UNIT + to_come
    noted = search.noted[0]
    if score < _bar(step, search.settings.margin) and noted + 2 < search.room:
        key = (
            fingerprint(grid, router.size, step.now)
            if step.now <= search.settings.opening
            else score
        )
        slot = admit(step.deeper, grid, score, key * router.size + move.drop)
        if slot >= 0:
            new = step.deeper.states[slot]
            new.forklift, new.waste, new.relocation = move.drop, waste, noted
            search.history[noted] = move
            search.noted[0] += 1
    return score


@compiled
def _put_down(search: Search, step: Step, move: Any, rank: int, waste: int, ideal: int) -> None:
    """Try places for the shipment on the forklift, by the score they would have if harmless."""
    router, settings = search.router, search.settings
    grid, carry, dig = search.grid, search.carry, search.dig
    target = move.stand if rank == step.now else find(grid, step.now)
    spread(router, grid, step.now + 1, target, LOADED, step.price, FAR, dig)
    spread(router, grid, step.now, move.stand, LOADED, NO_DIGGING, FAR, carry)
    least = FAR
    for drop in range(router.size):
        least = min(least, carry[drop] + dig[drop])
    tries = harmless = 0
    for detour in range(least, least + max(settings.slack, step.price) + 1):
        hoped = (waste + detour + dig[router.entrance]) * UNIT + ideal
        bar = _bar(step, settings.margin)
        for drop in range(router.entrance, router.size if hoped < bar else 0):
            unloading = detour - carry[drop] - dig[drop]
            if unloading != 0 and unloading != 4:
                continue
            for side in (1, router.width):
                destination = drop + side if unloading else drop - side
                if grid[destination] >= step.now or destination == move.source:
                    continue
                grid[destination], move.drop, move.destination = rank, drop, destination
                to_come, _ = look_ahead(search.outlook, grid, step.now)
                if hoped + to_come - ideal < bar:
                    score = _offer(search, step, move, waste + carry[drop] + unloading, to_come)
                    harmless += score <= hoped
                    bar = _bar(step, settings.margin)
                grid[destination] = 0
                tries += 1
                if tries >= step.tries or harmless >= settings.enough or hoped >= bar:
                    return


@compiled
def _relocate(search: Search, step: Step, state: Any, source: int) -> None:
    """Load a shipment from each side that is nearly the cheapest, and try places for it."""
    grid, walk = search.grid, search.walk
    least = FAR
    for side in steps(search.router):
        least = min(least, walk[source + side] + load_waste(source + side, source))
    if state.waste + least >= step.ceiling:
        return
    rank, grid[source] = grid[source], 0
    ideal, _ = look_ahead(search.outlook, grid, step.now)
    move = search.history[search.room - 1]  # The last entry is kept for drafts.
    move.now, move.source, move.previous = step.now, source, state.relocation
    for side in steps(search.router):
        move.stand = source + side
        loading = walk[move.stand] + load_waste(move.stand, source)
        waste = state.waste + loading
        if loading <= least + 2 and waste * UNIT + ideal < _bar(step, search.settings.margin):
            _put_down(search, step, move, rank, waste, ideal)
    grid[source] = rank


@compiled
def _mark(search: Search, step: Step, state: Any, level: int) -> None:
    """Mark what blocks the rank that is due or one that soon will be, and find the ways there."""
    router, settings, now = search.router, search.settings, step.now
    grid, marks = search.grid, search.marks
    look_ahead(search.outlook, grid, now)
    if level > 0 or search.outlook.reach[find(grid, now)] > now:
        mark_dig(router, grid, now, step.price, settings.dig_slack, search.dig, marks)
    else:
        for cell in range(router.size):
            marks[cell] = 0
    if level < 2:
        mark_coming_blockers(search.outlook, grid, now, now + settings.lookahead, marks)
    spread(router, grid, now, state.forklift, EMPTY, NO_DIGGING, FAR, search.walk)
    for cell in range(router.size):
        blocks = marks[cell] != 0 and grid[cell] > now
        marks[cell] = now <= grid[cell] < WALL and (blocks or now <= settings.opening)


@compiled
def _advance(
    search: Search, now: int, ceiling: int, current: Pool, deeper: Pool, delivered: Pool
) -> None:
    """Fill `delivered` with the best ways to get the rank `now` out, from `current`."""
    vacate(delivered)
    price, tries = search.dig_prices[now], search.settings.tries
    for level in range(search.settings.levels):
        if best(current).score == VACANT:
            break
        for slot in range(current.width):
            if current.states[slot].score < VACANT:
                _deliver(search, recall(current, slot, search.grid), now, delivered)
        # Free relocations that get nowhere would otherwise always look better than a dear dig.
        if level >= search.settings.patience and best(delivered).score == VACANT:
            price, tries = min(2 * price, BUCKETS - 4), min(2 * tries, FAR)
        vacate(deeper)
        step = Step(now, price, tries, ceiling, deeper, delivered)
        for slot in range(current.width):
            if current.states[slot].score < VACANT:
                state = recall(current, slot, search.grid)
                _mark(search, step, state, level)
                for source in range(current.cells):
                    if search.marks[source]:
                        _relocate(search, step, state, source)
        current, deeper = deeper, current


@entry_point
def _search(
    search: Search, grid: Grid, last: int, ceiling: int, current: Pool, spare: Pool, delivered: Pool
) -> tuple[int, int]:
    """The waste of the best retrieval found, or `FAR`, and its last relocation."""
    search.noted[0] = 0
    now = search.noted[0]  # A literal 0 would have its callees compiled twice.
    vacate(current)
    state = current.states[admit(current, grid, 0, 0)]
    state.forklift, state.waste, state.relocation = search.router.entrance, 0, -1
    _, state.trouble = look_ahead(search.outlook, grid, now)
    while True:
        trouble, least = WALL, FAR
        for slot in range(current.width):
            state = current.states[slot]
            if state.score < VACANT:
                trouble, least = min(trouble, state.trouble), min(least, state.waste)
        if least >= ceiling:
            return FAR, -1
        now = max(now + 1, trouble - search.settings.lookahead)
        if now > last:
            return best(current).waste, best(current).relocation
        _advance(search, now, ceiling, current, spare, delivered)
        current, delivered = delivered, current
