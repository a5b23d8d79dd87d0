"""Finds the best allocation and proves a bound, from the problem alone and without a clock."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from pargym.core.errors import InputError
from pargym.envs.registers.allocation.problem import MEMORY, AllocationProblem
from pargym.envs.registers.allocation.solver.annealing import annealed
from pargym.envs.registers.allocation.solver.briggs import chaitin_briggs
from pargym.envs.registers.allocation.solver.cliques import covering_cliques
from pargym.envs.registers.allocation.solver.models import exact_model, pooled_model
from pargym.envs.registers.allocation.solver.parts import Part, Reduction
from pargym.envs.registers.graph import Graph
from pargym.envs.registers.solver.allowance import Allowance

WORK = 1_500_000_000
"""The limit for a user's own problem. It lasts about 20 s of CPU."""

# HiGHS cannot be stopped in its first relaxation, so only size bounds the work of that.
_MOST_EXACT_ENTRIES = 250_000
_MOST_CLIQUE_MEMBERS = 1_000_000
_SIMPLEX_ITERATIONS = 6_000
_ANNEALING_WORK = 150_000_000
_LEAST_MOVE_WORK = 200
_WORTH_A_REGISTER = 0.01


class Solution(NamedTuple):
    """A valid allocation, its cost, and a cost that no valid allocation goes below."""

    places: tuple[int, ...]
    cost: int
    bound: int


@lru_cache(maxsize=64)  # Making a task and solving it ask for the same thing.
def solution(problem: AllocationProblem, work: int | None) -> Solution:
    """With no limit on work, the cost is the bound. A problem with no valid answer is refused."""
    places, bound = _search(problem, None if work is None else Allowance(work))
    if bound is None:
        raise InputError(
            "no allocation is valid: too many of the variables that may not go to memory interfere"
        )
    if places is None:
        raise InputError(
            "no valid allocation was found within the limit on work; allow more variables the "
            "place -1, which is memory"
        )
    cost = problem.cost(places)
    if not problem.accepts(places) or cost < bound or (work is None and cost > bound):
        raise RuntimeError(f"the solver's answer, of cost {cost}, does not fit its bound {bound}")
    return Solution(tuple(places), cost, bound)


def quick_bound(problem: AllocationProblem) -> int:
    """A lower bound for a small problem, which takes far less time than its optimum."""
    reduction = Reduction(problem)
    programs = [
        exact_model(part, list(covering_cliques(part.graph)))[0] for part in reduction.parts()
    ]
    return reduction.constant + sum(program.relax(_SIMPLEX_ITERATIONS)[1] for program in programs)


def _search(
    problem: AllocationProblem, allowance: Allowance | None
) -> tuple[list[int] | None, int | None]:
    reduction = Reduction(problem)
    start = chaitin_briggs(problem)
    has_start = problem.accepts(start)
    bound = reduction.constant
    chosen: dict[int, int] = {}
    unpromising: set[int] = set()
    is_complete = True
    for part in sorted(reduction.parts(), key=lambda part: len(part.graph.edges)):
        known = [start[variable] for variable in part.variables] if has_start else None
        places, part_bound, better_in_memory = _search_part(part, known, allowance)
        if part_bound is None:
            return None, None
        bound += part_bound
        unpromising.update(better_in_memory)
        is_complete &= places is not None
        chosen.update(zip(part.variables, places or (), strict=False))
    if not is_complete:
        return None, bound
    found = reduction.completed(chosen)
    return (
        found if problem.cost(found) == bound else _improved(problem, found, unpromising)
    ), bound


def _improved(problem: AllocationProblem, places: list[int], spilled: set[int]) -> list[int]:
    """Try local search with `spilled` in memory, which leaves a far sparser graph."""
    edges = tuple((a, b) for a, b in problem.graph.edges if a not in spilled and b not in spilled)
    allowed = tuple((MEMORY,) if v in spilled else a for v, a in enumerate(problem.allowed))
    sparse = replace(problem, graph=Graph(problem.graph.size, edges), allowed=allowed)
    starts = [[MEMORY if v in spilled else p for v, p in enumerate(places)], chaitin_briggs(sparse)]
    start = min(filter(sparse.accepts, starts), key=problem.cost)
    # A move looks at the neighbours of a variable's neighbours.
    squares = sum(len(around) ** 2 for around in sparse.graph.neighbours)
    move_work = _LEAST_MOVE_WORK + squares // max(1, problem.graph.size - len(spilled))
    return min(places, annealed(sparse, start, _ANNEALING_WORK // move_work), key=problem.cost)


def _search_part(
    part: Part, known: list[int] | None, allowance: Allowance | None
) -> tuple[list[int] | None, int | None, list[int]]:
    """The best places, a bound, and if they differ the variables that seem better in memory."""
    bound = sum(min(price.values()) for price in part.prices)
    if known and part.cost(known) == bound:
        return known, bound, []
    cliques, members, entries = [], 0, 0
    for clique in covering_cliques(part.graph):
        cliques.append(clique)
        members += len(clique)
        entries += sum([len(part.prices[variable]) for variable in clique])
        if members > _MOST_CLIQUE_MEMBERS and allowance is not None:
            break
    entries += sum(4 * len(part.prices[a]) for a, _, _ in part.copies)
    if allowance is None or entries <= _MOST_EXACT_ENTRIES:
        program, takes = exact_model(part, cliques)
        values, proved = program.solve(allowance)
        if proved is None:
            return None, None, []
        bound = max(bound, proved)
        if values:
            found = [max(columns, key=lambda place: values[columns[place]]) for columns in takes]
            known = min(found, known or found, key=part.cost)
        if known and part.cost(known) <= bound:
            return known, bound, []
    shares, proved = pooled_model(part, cliques).relax(_SIMPLEX_ITERATIONS)
    better_in_memory = [
        variable
        for variable, price, share in zip(part.variables, part.prices, shares, strict=False)
        if share < _WORTH_A_REGISTER and MEMORY in price
    ]
    return known, max(bound, proved), better_in_memory
