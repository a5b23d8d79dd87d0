"""Cuts a problem into parts that can be solved apart, without changing its optimum."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pargym.core.errors import InputError
from pargym.envs.registers.allocation.problem import MEMORY, AllocationProblem
from pargym.envs.registers.graph import Graph


class Part(NamedTuple):
    """Some variables, renumbered from 0. Copies that have one end settled are in `prices`."""

    variables: list[int]
    prices: list[dict[int, int]]
    """For each variable, what each of its remaining places costs."""
    graph: Graph
    copies: list[tuple[int, int, int]]

    def cost(self, places: Sequence[int]) -> int:
        """What a valid allocation of the part costs."""
        return sum([price[place] for price, place in zip(self.prices, places, strict=True)]) + sum(
            [cost for a, b, cost in self.copies if not places[a] == places[b] != MEMORY]
        )


class Reduction:
    """The problem less the variables with one place left, and those sure of a cheapest place."""

    def __init__(self, problem: AllocationProblem) -> None:
        self.problem = problem
        self.constant = problem.base_cost
        """What is paid outside the parts."""
        self.places: dict[int, int] = {}
        self._prices = [
            {place: cost * (place == MEMORY) for place in places}
            for places, cost in zip(problem.allowed, problem.spill_costs, strict=True)
        ]
        self._rivals = [set(around) for around in problem.graph.neighbours]
        self._partners: list[Counter[int]] = [Counter() for _ in self._prices]
        self._postponed: list[tuple[int, list[int]]] = []
        for a, b, cost in problem.copies:
            if a == b:
                self._charge(a, MEMORY, cost)
            elif b in self._rivals[a]:
                self.constant += cost
            elif cost:
                self._partners[a][b] += cost
                self._partners[b][a] += cost
        self._open = set(range(problem.graph.size))
        pending = dict.fromkeys(range(problem.graph.size))
        while pending:
            variable, _ = pending.popitem()
            pending.update(dict.fromkeys(sorted(self._reduce(variable))))

    def parts(self) -> Iterator[Part]:
        """The connected parts of what is left."""
        unseen = set(self._open)
        for first in sorted(self._open):
            if first not in unseen:
                continue
            unseen.remove(first)
            variables = [first]
            for variable in variables:
                found = unseen & (self._rivals[variable] | self._partners[variable].keys())
                unseen -= found
                variables += found
            yield self._part(sorted(variables))

    def completed(self, places_in_parts: dict[int, int]) -> list[int]:
        """The whole allocation."""
        places = self.places | places_in_parts
        for variable, cheapest in reversed(self._postponed):
            taken = {places.get(other) for other in self.problem.graph.neighbours[variable]}
            places[variable] = next(p for p in cheapest if p == MEMORY or p not in taken)
        return [places[variable] for variable in range(len(places))]

    def _part(self, variables: list[int]) -> Part:
        index = {variable: number for number, variable in enumerate(variables)}
        pairs = [(index[a], index[b]) for a in variables for b in self._rivals[a] if a < b]
        copies = [
            (index[a], index[b], cost)
            for a in variables
            for b, cost in sorted(self._partners[a].items())
            if a < b
        ]
        prices = [self._prices[variable] for variable in variables]
        return Part(variables, prices, Graph.of(len(variables), pairs), copies)

    def _charge(self, variable: int, place: int, cost: int) -> None:
        if place in self._prices[variable]:
            self._prices[variable][place] += cost

    def _reduce(self, variable: int) -> set[int]:
        """Take the variable out if that is safe, and return those for which it may now be."""
        prices = self._prices[variable]
        if not prices:
            raise InputError(
                f"no allocation is valid: every register allowed to v{variable} is needed by a "
                "variable that interferes with it"
            )
        rivals, partners = self._rivals[variable], self._partners[variable]
        lowest = min(prices.values())
        cheapest = [place for place, price in prices.items() if price == lowest]
        if len(prices) == 1:
            self._settle(variable, cheapest[0])
        elif not partners and (MEMORY in cheapest or self._keeps_one_of(cheapest, rivals)):
            self._postponed.append((variable, cheapest))
        else:
            return set()
        self.constant += lowest
        self._open.remove(variable)
        for other in rivals:
            self._rivals[other].remove(variable)
        return rivals | partners.keys()

    def _keeps_one_of(self, registers: list[int], rivals: set[int]) -> bool:
        threats = 0
        for other in rivals:
            threats += not self._prices[other].keys().isdisjoint(registers)
            if threats == len(registers):
                return False
        return True

    def _settle(self, variable: int, place: int) -> None:
        self.places[variable] = place
        if place != MEMORY:
            for other in self._rivals[variable]:
                self._prices[other].pop(place, None)
        for other, cost in self._partners[variable].items():
            del self._partners[other][variable]
            for elsewhere in self._prices[other]:
                self._charge(other, elsewhere, 0 if elsewhere == place != MEMORY else cost)
