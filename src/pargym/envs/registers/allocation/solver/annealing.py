"""Improves an allocation by simulated annealing."""

import math
from collections.abc import Sequence
from random import Random

from pargym.envs.registers.allocation.problem import MEMORY, AllocationProblem

_ROUNDS = 3
_LONGEST_CHAIN = 16


def annealed(problem: AllocationProblem, start: Sequence[int], moves: int) -> list[int]:
    """The best allocation that is met in so many moves from a valid one."""
    annealing = _Annealing(problem, start)
    for _ in range(_ROUNDS):
        annealing.cool(moves // _ROUNDS)
    return annealing.best


class _Annealing:
    """Each move keeps the allocation valid, and can be taken back."""

    def __init__(self, problem: AllocationProblem, start: Sequence[int]) -> None:
        self.problem = problem
        self.places = list(start)
        self.cost = problem.cost(self.places)
        self.best, self.lowest = self.places.copy(), self.cost
        self.rivals = problem.graph.neighbours
        self.choices = [[p for p in allowed if p != MEMORY] for allowed in problem.allowed]
        self.may_spill = [MEMORY in allowed for allowed in problem.allowed]
        self.partners: list[list[tuple[int, int]]] = [[] for _ in self.places]
        for a, b, cost in problem.copies:
            if a != b:
                self.partners[a].append((b, cost))
                self.partners[b].append((a, cost))
        self.undo: list[tuple[int, int]] = []
        self.random = Random(0)

    def cool(self, moves: int) -> None:
        """One round, from the scale of a typical spill down to that of the cheapest."""
        movable = [v for v, allowed in enumerate(self.problem.allowed) if len(allowed) > 1]
        costs = sorted(self.problem.spill_costs[variable] for variable in movable) or [0]
        hot, cold = 1 + costs[len(costs) // 2] / 2, 0.3 + costs[0] / 20
        fraction = self.random.random
        for move in range(moves if movable else 0):
            variable = movable[int(fraction() * len(movable))]
            register = self.choices[variable][int(fraction() * len(self.choices[variable]))]
            if register == self.places[variable]:
                continue
            before, self.undo = self.cost, []
            if self.places[variable] != MEMORY and fraction() < 0.5:
                self.swap_chain(variable, register)
            else:
                self.take(variable, register)
            temperature = hot * (cold / hot) ** (move / moves)
            if self.cost - before > -temperature * math.log(1 - fraction()):
                for moved, place in reversed(self.undo):
                    self.places[moved] = place
                self.cost = before
            elif self.cost < self.lowest:
                self.best, self.lowest = self.places.copy(), self.cost

    def put(self, variable: int, place: int) -> None:
        old = self.places[variable]
        self.undo.append((variable, old))
        self.cost += self.problem.spill_costs[variable] * ((place == MEMORY) - (old == MEMORY))
        for other, cost in self.partners[variable]:
            if (there := self.places[other]) != MEMORY:
                self.cost += cost * ((there == old) - (there == place))
        self.places[variable] = place

    def take(self, variable: int, register: int) -> None:
        """Take a register. Its holders, and rivals in memory, take whatever is free afterwards."""
        places = self.places
        holders = [other for other in self.rivals[variable] if places[other] == register]
        if not all(self.may_spill[other] for other in holders):
            return
        for other in holders:
            self.put(other, MEMORY)
        self.put(variable, register)
        for other in [other for other in self.rivals[variable] if places[other] == MEMORY]:
            taken = {places[rival] for rival in self.rivals[other]}
            if free := [choice for choice in self.choices[other] if choice not in taken]:
                wanted = [places[p] for p, _ in self.partners[other] if places[p] in free]
                self.put(other, self.random.choice(wanted or free))

    def swap_chain(self, variable: int, register: int) -> None:
        """Exchange two registers along a Kempe chain, mostly keeping its copies together."""
        places, old = self.places, self.places[variable]
        chain = [variable]
        for member in chain:
            other_one = old + register - places[member]
            if other_one not in self.choices[member] or len(chain) > _LONGEST_CHAIN:
                return
            chain += [v for v in self.rivals[member] if places[v] == other_one and v not in chain]
            for partner, _ in self.partners[member]:
                is_new = places[partner] == places[member] and partner not in chain
                if is_new and self.random.random() < 0.8:
                    chain.append(partner)
        for member in chain:
            self.put(member, old + register - places[member])
