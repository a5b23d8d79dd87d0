"""Chaitin and Briggs's allocator: conservative coalescing, optimistic and biased colouring.

A spilled variable needs no scratch register here, so one round is enough. Generators draw until
this misses par, so its answers must never change.
"""

from math import inf

from pargym.envs.registers.allocation.problem import MEMORY, AllocationProblem


def chaitin_briggs(problem: AllocationProblem) -> list[int]:
    """An allocation. It is valid if every variable either has one place or may go to memory."""
    allocator = _Allocator(problem)
    allocator.coalesce()
    return allocator.select(allocator.simplify())


class _Allocator:
    """A node is a variable with those merged into it. A fixed node leaves the graph, and takes its
    register from its neighbours' choices."""

    def __init__(self, problem: AllocationProblem) -> None:
        self.choices = [set(places) - {MEMORY} for places in problem.allowed]
        self.spill_costs = [
            cost if MEMORY in places else inf
            for cost, places in zip(problem.spill_costs, problem.allowed, strict=True)
        ]
        self.copies = sorted(problem.copies, key=lambda copy: -copy[2])
        self.merged_into = list(range(problem.graph.size))
        self.neighbours = [
            {other for other in around if self.choices[node] & self.choices[other]}
            for node, around in enumerate(problem.graph.neighbours)
        ]
        self.places: dict[int, int] = {}
        for node, places in enumerate(problem.allowed):
            if len(places) == 1:
                self.fix(node, places[0])

    def fix(self, node: int, place: int) -> None:
        self.places[node] = place
        for other in self.neighbours[node]:
            self.neighbours[other].remove(node)
            self.choices[other].discard(place)
        self.neighbours[node] = set()

    def node_of(self, variable: int) -> int:
        while self.merged_into[variable] != variable:
            parent = self.merged_into[variable]
            self.merged_into[variable] = variable = self.merged_into[parent]
        return variable

    def is_significant(self, node: int, fewer: int = 0) -> bool:
        """Whether its neighbours could take all its choices."""
        return len(self.neighbours[node]) - fewer >= len(self.choices[node])

    def coalesce(self) -> None:
        """Merge the ends of each copy, dearest first, where that cannot cause a spill."""
        while any([self.try_merge(self.node_of(a), self.node_of(b)) for a, b, _ in self.copies]):  # noqa: C419
            pass

    def try_merge(self, a: int, b: int) -> bool:
        if a in self.places:
            a, b = b, a
        if a == b or a in self.places or b in self.neighbours[a]:
            return False
        if b in self.places:
            return self.try_fix(a, self.places[b])
        choices = self.choices[a] & self.choices[b]
        shared = self.neighbours[a] & self.neighbours[b]
        around = self.neighbours[a] | self.neighbours[b]
        if sum(self.is_significant(node, node in shared) for node in around) >= len(choices):
            return False
        for node in self.neighbours[b]:
            self.neighbours[node].remove(b)
            self.neighbours[node].add(a)
        self.merged_into[b], self.neighbours[a], self.choices[a] = a, around, choices
        self.spill_costs[a] += self.spill_costs[b]
        return True

    def try_fix(self, node: int, register: int) -> bool:
        """George's test, the usual one for merging with a fixed register."""
        if register not in self.choices[node] or any(
            register in self.choices[other] and self.is_significant(other)
            for other in self.neighbours[node]
        ):
            return False
        self.fix(node, register)
        return True

    def simplify(self) -> list[int]:
        """Take out the nodes that are sure of a register, or else the cheapest for its degree."""
        degrees = {
            node: len(self.neighbours[node])
            for node, parent in enumerate(self.merged_into)
            if node == parent and node not in self.places
        }
        easy = [node for node in degrees if not self.is_significant(node)]
        stack = []
        while degrees:
            if not easy:
                easy.append(min(degrees, key=lambda n: self.spill_costs[n] / (degrees[n] or 1)))
            stack.append(node := easy.pop())
            del degrees[node]
            for other in sorted(self.neighbours[node]):
                if other in degrees:
                    degrees[other] -= 1
                    if degrees[other] == len(self.choices[other]) - 1:
                        easy.append(other)
        return stack

    def select(self, stack: list[int]) -> list[int]:
        """Put the nodes back. Each takes the free register that saves most copies, or memory."""
        partners: list[list[tuple[int, int]]] = [[] for _ in self.merged_into]
        for a, b, cost in self.copies:
            partners[self.node_of(a)].append((self.node_of(b), cost))
            partners[self.node_of(b)].append((self.node_of(a), cost))
        for node in reversed(stack):
            free = self.choices[node] - {self.places.get(other) for other in self.neighbours[node]}
            savings = {
                register: sum(
                    c for other, c in partners[node] if self.places.get(other) == register
                )
                for register in sorted(free)
            }
            self.places[node] = max(savings, key=savings.__getitem__, default=MEMORY)
        return [self.places[self.node_of(variable)] for variable in range(len(self.merged_into))]
