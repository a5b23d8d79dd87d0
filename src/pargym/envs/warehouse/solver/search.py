"""The whole search: many short anneals, judged by their true waste, and the best reheated."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from pargym.envs.warehouse.solver.borders import planned
from pargym.envs.warehouse.solver.fallback import slide_out
from pargym.envs.warehouse.solver.floor import Floor, Ints, Layout
from pargym.envs.warehouse.solver.layout import Annealer
from pargym.envs.warehouse.solver.retrieval import Retrieval, Retriever
from pargym.envs.warehouse.solver.reversal import reverse, storing_ranks
from pargym.envs.warehouse.solver.routes import FAR
from pargym.envs.warehouse.solver.starts import Pattern, comb, outward, two_lanes
from pargym.envs.warehouse.solver.tuning import (
    BORDERS,
    HARD,
    LARGE,
    LAYOUT,
    LOOSE_LAYOUT,
    NARROW,
    PLANNED,
    RETRIEVAL,
    Budget,
)
from pargym.envs.warehouse.solver.writing import write

_WASTE = attrgetter("waste")


class Plan(NamedTuple):
    """A layout, and its retrievals for delivery and for storing, unless the beam found none."""

    waste: int
    layout: Layout
    retrievals: Sequence[Retrieval | None] = (None, None)


class Planner:
    """The search for one case."""

    def __init__(self, floor: Floor, arrivals: Sequence[int], budget: Budget) -> None:
        self.floor, self.budget = floor, budget.scaled(floor.rows * floor.columns)
        self.storing_rank = np.array(storing_ranks(arrivals), np.int64)
        self.annealer = self._annealer(0)
        self.retriever = Retriever(floor, RETRIEVAL, RETRIEVAL.beam)

    def program(self) -> str:
        """The shortest program found within the budget."""
        plan = self._search()
        wide = Retriever(self.floor, RETRIEVAL, self.budget.last_beam)
        halves = []
        for ranks, known in zip(self._phases(plan.layout), plan.retrievals, strict=True):
            if retrieval := wide.retrieve(ranks, known.waste if known else FAR) or known:
                halves.append(write(self.floor, ranks, retrieval.relocations))
            else:
                halves.append(slide_out(self.floor, ranks))
        delivery, storing = halves
        return reverse(storing) + delivery

    def _annealer(self, passes_done: int) -> Annealer:
        is_loose = (passes_done + (self.floor.rows * self.floor.columns > LARGE)) % 2
        tuning = LOOSE_LAYOUT if is_loose else LAYOUT
        return Annealer(self.floor, self.storing_rank, tuning, seed=passes_done)

    def _search(self) -> Plan:
        """Explore and refine, and do so again while the best plan costs too much."""
        count = self.budget.starts
        best = self._refine(self._explore(range(count), [], is_hard=False))
        for done, excess in enumerate(self.budget.again_above, start=1):
            cost = best.waste / (self.floor.rows + self.floor.columns - 1)
            if cost <= excess:
                break
            self.annealer = self._annealer(done)
            starts = range(done * count, (done + 1) * count)
            best = self._refine(self._explore(starts, [best], is_hard=cost > HARD))
        return best

    def _explore(self, starts: range, pool: list[Plan], is_hard: bool) -> list[Plan]:
        """The best few of `pool` and many layouts annealed from scratch, best first."""
        narrow = min(self.floor.rows, self.floor.columns) <= NARROW
        size, patterns = self.budget.pool, [two_lanes] * narrow + [comb] * is_hard
        for layout in self._first_layouts(starts, patterns):
            plan = self._judge(layout, pool[-1].waste if len(pool) == size else FAR)
            if not plan.waste:
                return [plan]
            pool = sorted([*pool, plan], key=_WASTE)[:size]
        return pool

    def _first_layouts(self, starts: range, patterns: Sequence[Pattern]) -> Iterator[Layout]:
        """For each start a fresh anneal, then the patterns, as they are and reheated."""
        for start in starts:
            mirrored = start % 2 == 1
            if start // 2 % (PLANNED + 1) == 1:
                layout = self.annealer.adopt(outward(self.floor, self.storing_rank, mirrored))
            else:
                layout = planned(self.floor, self.storing_rank, mirrored, BORDERS, start)
            yield self.annealer.anneal(layout, self.budget.work)
            for pattern in patterns:
                layout = self.annealer.adopt(pattern(self.floor, self.storing_rank, mirrored))
                if start in starts[:2]:
                    yield layout
                yield self.annealer.reheat(layout, self.budget.reheat_work, start)

    def _refine(self, pool: list[Plan]) -> Plan:
        """Reheat each plan, keeping what is no worse, and halve the pool until one is left."""
        while True:
            for turn in range(self.budget.reheats):
                lap, slot = divmod(turn, len(pool))
                if not (waste := pool[slot].waste):
                    return pool[slot]
                layout = self.annealer.reheat(pool[slot].layout, self.budget.reheat_work, lap)
                pool[slot] = min(self._judge(layout, min(waste + 1, FAR)), pool[slot], key=_WASTE)
            if len(pool) == 1:
                return pool[0]
            pool = sorted(pool, key=_WASTE)[: len(pool) // 2]

    def _judge(self, layout: Layout, ceiling: int) -> Plan:
        """A layout's true waste, or `FAR` if that is not found to be under `ceiling`."""
        retrievals = []
        waste = 0
        for ranks in self._phases(layout):
            if (retrieval := self.retriever.retrieve(ranks, ceiling - waste)) is None:
                return Plan(FAR, layout)
            retrievals.append(retrieval)
            waste += retrieval.waste
        return Plan(waste, layout, retrievals)

    def _phases(self, layout: Layout) -> tuple[Ints, Ints]:
        return layout.shipments, self.storing_rank[layout.shipments]
