"""Decides with a SAT solver whether k colours are enough."""

from collections.abc import Iterator, Sequence
from itertools import islice, product

from pargym.envs.registers.graph import Graph
from pargym.envs.registers.solver.allowance import Allowance
from pargym.envs.registers.solver.cliques import CliqueSearch, large_clique

_MOST_CLAUSES = 500_000
_CLIQUE_WORK = 300_000
_FULL_CLIQUES_PER_VERTEX = 4
# The allowance counts conflicts in a small formula. They cost more in a large one.
_VARIABLES_THAT_DOUBLE_A_CONFLICT = 800
_CLAUSES_THAT_DOUBLE_A_CONFLICT = 30_000
_CLAUSES_ADDED_PER_CONFLICT = 30


class UndecidedError(Exception):
    """The allowance ended before a colouring or a proof that there is none."""


def colour_exactly(graph: Graph, colours: int, allowance: Allowance) -> list[int] | None:
    """A colouring with at most `colours` colours, or None if there is provably none."""
    import pysolvers  # type: ignore[import-not-found]
    from pysat.solvers import Cadical195

    clauses = (len(graph.edges) + graph.size) * colours
    if clauses > _MOST_CLAUSES or not allowance.spend(clauses // _CLAUSES_ADDED_PER_CONFLICT):
        raise UndecidedError
    clique = large_clique(graph, colours + 1, Allowance(_CLIQUE_WORK))
    if len(clique) > colours:
        return None
    weight = 1 + clauses / _CLAUSES_THAT_DOUBLE_A_CONFLICT
    weight += graph.size * colours / _VARIABLES_THAT_DOUBLE_A_CONFLICT
    with Cadical195(bootstrap_with=_clauses(graph, colours, clique)) as solver:
        solver.conf_budget(
            1 + int(allowance.left / weight)
        )  # An allowance of 0 would mean no limit.
        try:
            verdict = solver.solve_limited()
        except pysolvers.error as error:  # How python-sat reports Ctrl-C.
            raise KeyboardInterrupt from error
        allowance.spend(int(solver.accum_stats()["conflicts"] * weight))
        if verdict is None:
            raise UndecidedError
        if not verdict:
            return None
        model = solver.get_model()
    return [
        next(colour for colour in range(colours) if model[vertex * colours + colour] > 0)
        for vertex in range(graph.size)
    ]


def _clauses(graph: Graph, colours: int, clique: Sequence[int]) -> Iterator[list[int]]:
    has = [range(v * colours + 1, (v + 1) * colours + 1) for v in range(graph.size)]
    yield from map(list, has)
    for (a, b), colour in product(graph.edges, range(colours)):
        yield [-has[a][colour], -has[b][colour]]

    # A clique of k holds every colour. Without being told, a solver is slow to count that out.
    if len(clique) == colours:
        full = CliqueSearch(graph).of_size(colours, Allowance(_CLIQUE_WORK))
        for vertices in islice(full, _FULL_CLIQUES_PER_VERTEX * graph.size):
            for colour in range(colours):
                yield [has[vertex][colour] for vertex in vertices]

    # Colours are interchangeable: fix the clique's, and let the rest first appear in order.
    for colour, vertex in enumerate(clique):
        yield [has[vertex][colour]]
    order = sorted(range(graph.size), key=lambda vertex: -len(graph.neighbours[vertex]))
    appeared = graph.size * colours
    for colour in range(len(clique), colours - 1):
        earlier: list[int] = []
        for vertex in order:
            yield [-has[vertex][colour + 1], *earlier]
            appeared += 1
            yield [-appeared, has[vertex][colour], *earlier]
            earlier = [appeared]
