"""Cliques: one of k vertices proves that k registers are needed."""

from collections.abc import Iterator, Sequence

from pargym.envs.registers.graph import Graph, mask_of
from pargym.envs.registers.solver.allowance import Allowance

_GREEDY_STARTS = 64


def large_clique(graph: Graph, enough: int, allowance: Allowance) -> list[int]:
    """The largest clique, or the largest found when it reaches `enough` or the allowance ends."""
    search = CliqueSearch(graph)
    best: list[int] = []
    for vertex in search.by_degree[:_GREEDY_STARTS]:
        best = max(best, search.extended([vertex]), key=len)
    while len(best) < enough and (larger := next(search.of_size(len(best) + 1, allowance), None)):
        best = search.extended(larger)
    return best


class CliqueSearch:
    """Branch and bound on masks whose bits stand for the vertices in order of falling degree."""

    def __init__(self, graph: Graph) -> None:
        self.by_degree = sorted(range(graph.size), key=lambda v: -len(graph.neighbours[v]))
        self._bit_of = {vertex: bit for bit, vertex in enumerate(self.by_degree)}
        self._masks = [
            mask_of(map(self._bit_of.__getitem__, graph.neighbours[vertex]), graph.size)
            for vertex in self.by_degree
        ]
        self._work_per_mask = 1 + graph.size // 1500

    def extended(self, clique: Sequence[int]) -> list[int]:
        """A clique grown until no vertex can join, by the highest degree first."""
        grown = list(clique)
        common = -1
        for vertex in clique:
            common &= self._masks[self._bit_of[vertex]]
        while common:
            bit = (common & -common).bit_length() - 1
            grown.append(self.by_degree[bit])
            common &= self._masks[bit]
        return grown

    def of_size(self, size: int, allowance: Allowance) -> Iterator[list[int]]:
        """Every clique of `size` vertices, while the allowance lasts."""
        chosen: list[int] = []
        candidates = [(1 << len(self._masks)) - 1]
        branches = [self._branches(candidates[0], size)]
        while branches:
            if not branches[-1]:
                del branches[-1], candidates[-1], chosen[-1:]
                continue
            bit = branches[-1].pop()
            candidates[-1] ^= 1 << bit
            common = candidates[-1] & self._masks[bit]
            if not allowance.spend((4 + common.bit_count()) * self._work_per_mask):
                return
            if len(chosen) + 1 == size:
                yield [*chosen, self.by_degree[bit]]
            else:
                chosen.append(self.by_degree[bit])
                candidates.append(common)
                branches.append(self._branches(common, size - len(chosen)))

    def _branches(self, candidates: int, needed: int) -> list[int]:
        """What `needed` - 1 independent sets leave over. A clique of `needed` must use one."""
        masks, left_over, sets = self._masks, [], 0
        while candidates:
            sets += 1
            free = candidates
            while free:
                lowest = free & -free
                bit = lowest.bit_length() - 1
                candidates ^= lowest
                free &= ~(masks[bit] | lowest)
                if sets >= needed:
                    left_over.append(bit)
        return left_over
