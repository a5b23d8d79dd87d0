"""Covers a graph's edges with large cliques, which stand in for the live sets of the code."""

from collections.abc import Iterator

from pargym.envs.registers.graph import Graph, members

_CANDIDATES_COMPARED = 24


def covering_cliques(graph: Graph) -> Iterator[list[int]]:
    """Maximal cliques, such that each edge is in one."""
    masks = graph.masks
    uncovered = masks.copy()
    for first in sorted(range(graph.size), key=lambda vertex: masks[vertex].bit_count()):
        while uncovered[first]:
            clique, candidates, choices = 1 << first, masks[first], uncovered[first]
            while candidates:
                if choices.bit_count() <= _CANDIDATES_COMPARED:
                    best = max(members(choices), key=lambda v: (masks[v] & candidates).bit_count())
                else:
                    best = next(members(choices))
                clique |= 1 << best
                candidates &= masks[best]
                choices = candidates & uncovered[best] or candidates
            vertices = list(members(clique))
            for vertex in vertices:
                uncovered[vertex] &= ~clique
            yield vertices
