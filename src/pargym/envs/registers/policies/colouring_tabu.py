"""Starts from DSATUR, and takes out one colour after another by tabu search."""

from random import Random

from pargym.core.task import Observation
from pargym.envs.registers.graph import Graph, members
from pargym.envs.registers.observed import observed_graph
from pargym.envs.registers.solver.greedy import dsatur

WORK = 24_000_000
STEPS_BETWEEN_RAISES = 10


class Tabu:
    """Blöchliger and Zufferey's PartialCol: a vertex with no colour takes one from its neighbours.

    A vertex that stays without grows dearer to displace, which suits live ranges round a loop.
    """

    def __init__(self, graph: Graph) -> None:
        self.neighbours = graph.neighbours
        self.work = WORK
        self.random = Random(0)

    def recolour(self, start: list[int], count: int) -> list[int] | None:
        """A proper colouring with `count` colours, or None if the work runs out."""
        colours, weights = [-1] * len(start), [1] * len(start)
        displaced = [[0] * count for _ in start]  # The weight of the neighbours with each colour.
        barred_until = [[0] * count for _ in start]
        waiting = set(range(len(start)))

        def move(vertex: int, colour: int, sign: int) -> None:
            colours[vertex] = colour if sign > 0 else -1
            waiting.symmetric_difference_update((vertex,))
            change = sign * weights[vertex]
            for other in self.neighbours[vertex]:
                displaced[other][colour] += change
            self.work -= 2 * len(self.neighbours[vertex])

        for vertex, colour in enumerate(start):
            if colour < count:
                move(vertex, colour, 1)
        step = 0
        while waiting and self.work > 0:
            step += 1
            self.work -= 50 + len(waiting) * count
            lowest = 10**9
            moves: list[tuple[int, int]] = []
            for vertex in waiting:
                barred, own = barred_until[vertex], weights[vertex]
                for colour, weight in enumerate(displaced[vertex]):
                    if weight - own <= lowest and barred[colour] < step:
                        if weight - own < lowest:
                            lowest, moves = weight - own, []
                        moves.append((vertex, colour))
            if moves:
                vertex, colour = self.random.choice(moves)
                move(vertex, colour, 1)
                for other in [v for v in self.neighbours[vertex] if colours[v] == colour]:
                    move(other, colour, -1)
                    tenure = self.random.randrange(10) + len(waiting) * 3 // 5
                    barred_until[other][colour] = step + tenure
            for vertex in () if step % STEPS_BETWEEN_RAISES else waiting:
                weights[vertex] += 1
        return None if waiting else colours


def clique_size(graph: Graph) -> int:
    """The size of a clique found greedily. No colouring has fewer colours."""
    largest = 1
    for candidates in graph.masks:
        size = 1
        while candidates:
            candidates = max(
                (graph.masks[v] & candidates for v in members(candidates)), key=int.bit_count
            )
            size += 1
        largest = max(largest, size)
    return largest


class Policy:
    def act(self, observation: Observation) -> list[int]:
        graph = observed_graph(observation)
        best, search, fewest = dsatur(graph), Tabu(graph), clique_size(graph)
        while max(best) >= fewest and (better := search.recolour(best, max(best))):
            best = better
        return best


def make_policy(context: object) -> Policy:
    return Policy()
