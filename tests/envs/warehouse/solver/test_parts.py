import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pargym.envs.warehouse.cases import Case
from pargym.envs.warehouse.generator import floor_case
from pargym.envs.warehouse.oracle import first_fault
from pargym.envs.warehouse.solver.borders import planned
from pargym.envs.warehouse.solver.estimate import survey
from pargym.envs.warehouse.solver.exact import optimum
from pargym.envs.warehouse.solver.fallback import slide_out
from pargym.envs.warehouse.solver.floor import WALL, Floor
from pargym.envs.warehouse.solver.layout import Annealer
from pargym.envs.warehouse.solver.retrieval import Retriever
from pargym.envs.warehouse.solver.reversal import reverse, storing_ranks
from pargym.envs.warehouse.solver.starts import comb, outward, two_lanes
from pargym.envs.warehouse.solver.tuning import BORDERS, LAYOUT, RETRIEVAL
from pargym.envs.warehouse.solver.writing import write
from tests.envs.warehouse.exhaustive import shortest


@st.composite
def full_floors(draw):
    floor = Floor(draw(st.integers(2, 6)), draw(st.integers(2, 6)))
    return floor, np.array([0, *draw(st.permutations(range(1, floor.rows * floor.columns)))])


def there_and_back(floor, retrieval):
    """The case whose arrivals are the deliveries reversed, which one retrieval solves both ways."""
    case = Case(floor.rows, floor.columns, tuple(range(floor.rows * floor.columns - 1, 0, -1)))
    program = reverse(retrieval) + retrieval
    assert first_fault(case.observation(), program) is None
    return len(program) - case.par


def test_reversal():
    assert reverse("ELSWUNLND") == "PUNLNEUSW"
    assert storing_ranks([2, 3, 1, 4]) == [0, 2, 4, 3, 1]


@settings(max_examples=60)
@given(full_floors())
def test_a_retrieval_wastes_exactly_what_the_beam_says(full):
    floor, ranks = full
    if retrieval := Retriever(floor, RETRIEVAL, 4).retrieve(ranks):
        over_par = there_and_back(floor, write(floor, ranks, retrieval.relocations))
        assert over_par == 2 * retrieval.waste


def test_the_beam_moves_a_blocker_for_free():
    # 7 is behind 8 and 9, and there is room to put either of them down on the way to it.
    ranks = np.array([[0, 1, 2, 3], [4, 5, 6, 8], [10, 11, 9, 7]]).ravel()
    retrieval = Retriever(Floor(3, 4), RETRIEVAL, 4).retrieve(ranks)
    assert (retrieval.waste, len(retrieval.relocations)) == (0, 1)


def test_a_retrieval_at_the_ceiling_is_not_returned():
    retriever, ranks = Retriever(Floor(2, 3), RETRIEVAL, 4), np.array([0, 1, 2, 5, 4, 3])
    waste = retriever.retrieve(ranks).waste
    assert retriever.retrieve(ranks, waste + 1).waste == waste
    assert retriever.retrieve(ranks, waste) is None


@settings(max_examples=30)
@given(full_floors())
def test_sliding_empties_any_floor(full):
    assert there_and_back(full[0], slide_out(*full)) >= 0


@pytest.mark.parametrize(("rows", "columns"), [(2, 2), (2, 20), (20, 2), (3, 7), (13, 11)])
def test_the_running_estimate_equals_one_made_afresh(rows, columns):
    case = floor_case(rows, columns, 1)
    ranks = np.array(storing_ranks(case.arrivals))
    # Never cooled, with cheap evictions, so that much is blocked and every kind of move is made.
    tuning = LAYOUT._replace(
        reheats=((20, 1),), cold=20, eviction=LAYOUT.eviction._replace(early=0)
    )
    annealer = Annealer(Floor(rows, columns), ranks, tuning, seed=0)
    layout = annealer.reheat(annealer.adopt(np.arange(rows * columns)), 2000)
    running = annealer.board.sites.copy()
    afresh = running.astype([(name, np.int64) for name in running.dtype.names]).view(np.recarray)
    survey(annealer.board._replace(sites=afresh))  # As plain Python.
    assert running.tolist() == afresh.tolist()
    assert sorted(layout.shipments) == list(range(rows * columns))
    storing = running["rank"][annealer.board.storing + annealer.floor.cells]
    assert storing.tolist() == ranks[layout.shipments].tolist()


def bordered(floor, storing_rank, mirrored):
    return planned(floor, storing_rank, mirrored, BORDERS, seed=0).shipments


@pytest.mark.parametrize("seed", range(4))
def test_planned_borders_rise_in_both_ranks_except_after_an_eviction(seed):
    floor, ranks = Floor(15, 12), np.array(storing_ranks(floor_case(15, 12, seed).arrivals))
    layout = planned(floor, ranks, seed % 2 == 1, BORDERS._replace(missing=100), seed)
    phases = (layout.shipments, ranks[layout.shipments])
    for phase, evicted in zip(phases, layout.evictions.reshape(2, -1), strict=True):
        leaves = np.minimum(phase, evicted[floor.cells]).reshape(15, 12)
        assert (np.diff(leaves[0]) > 0).all() and (np.diff(leaves[:, 0]) > 0).all()
        assert (evicted < WALL).sum() <= 1


@pytest.mark.parametrize("pattern", [outward, two_lanes, comb, bordered])
@given(full_floors(), st.booleans())
def test_a_start_holds_every_shipment_once(pattern, full, mirrored):
    floor, storing_rank = full
    assume(storing_rank[1] != 1)  # Shipment 1 never arrives last.
    shipments = pattern(floor, storing_rank, mirrored)
    assert shipments[0] == 0
    assert sorted(shipments) == list(range(len(storing_rank)))


@pytest.mark.parametrize("order", [(1, 2, 3, 4, 5), (3, 1, 5, 2, 4), (5, 4, 3, 1, 2)])
def test_joining_two_best_retrievals_is_optimal(order):
    program = optimum(2, 3, order)
    assert first_fault(Case(2, 3, order).observation(), program) is None
    assert len(program) == shortest(2, 3, order)
