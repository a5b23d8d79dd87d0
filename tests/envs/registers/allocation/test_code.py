import pytest
from hypothesis import given
from hypothesis import strategies as st

from pargym.core.errors import InputError
from pargym.envs.registers.allocation.analysis import problem_of
from pargym.envs.registers.allocation.code import parse_code
from pargym.envs.registers.allocation.loops import loop_depths
from pargym.envs.registers.allocation.problem import Machine

SUM = """\
  input v0@r0
  v1 = v0
  v2 = 0
L1:
  v0 = v1
  v0 = call f(v0)
  v2 = v2 + v0
  v1 = v1 - 1
  if v1 > 0 goto L1
  v0 = v2
  return v0"""


def problem(code, registers=3, caller_saved=2):
    return problem_of(parse_code(code), Machine(registers, caller_saved))


def test_a_function_worked_out_by_the_rules():
    found = problem(SUM)
    assert found.graph.edges == ((0, 1), (0, 2), (1, 2))
    assert found.allowed == ((0,), (-1, 2), (-1, 2))
    assert found.copies == ((0, 1, 9), (0, 2, 1))
    assert found.spill_costs == (3 * (4 + 4 * 8), 3 * (1 + 4 * 8), 3 * (2 + 2 * 8))
    assert found.base_cost == 3 + 4 * 8


def test_a_copy_alone_makes_no_interference():
    assert problem("input a\nb = a\nreturn a + b").graph.edges == ()
    assert problem("input a\nb = a\nb = b + 1\nreturn a + b").graph.edges == ((0, 1),)
    assert problem("input a\nb = -a\nreturn a + b").graph.edges == ((0, 1),)


def test_floats_take_the_second_bank():
    found = problem("float x, y\ninput n, x@r3\ny = x\ncall f()\nreturn scale(y, n)")
    assert found.registers == 6
    assert found.allowed == ((-1, 2), (3,), (-1, 5))
    assert found.graph.edges == ()


def test_a_store_and_an_indirect_call_read_their_variables():
    code = "input p, i, f\nx = 1\np[i] = x\ncall f()\nreturn"
    assert [i.reads for i in parse_code(code).instructions] == [(), (), (0, 1, 3), (2,), ()]


@pytest.mark.parametrize(
    "code",
    [
        SUM.upper(),
        SUM.replace(" = ", "=").replace("  ", "\t"),
        SUM.replace(" = ", " := "),
        SUM.replace("\n", "  # v7 = call g()\n\n"),
        SUM.replace("L1:\n", "L1:").replace("\n", ";\n"),
        SUM.replace("v0", "arg").replace("v1", "left").replace("v2", "total"),
        SUM.replace("if v1 > 0", "if (v1 % 2 >= 0)"),
        SUM.replace("v2", "v20"),
    ],
)
def test_other_spellings_pose_the_same_problem(code):
    assert problem(code) == problem(SUM)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("My function\n" + SUM, "line 1: 'My function' is not an instruction"),
        (SUM.replace("v2 + v0", "v2 + w"), "line 7: 'w' is read but never written"),
        (SUM.replace("v2 + v0", "add v2, v0"), "line 7: cannot read"),
        (SUM.replace("= v2 + v0", "+= v0"), "line 7"),
        (SUM.replace("v2 + v0", "v1 = v0"), "line 7: cannot read"),
        (SUM.replace("goto L1", "goto L2"), "line 9: 'L2' is not a label"),
        (SUM + "\nL1:", "line 12: the label 'L1' is used twice"),
        (SUM.replace("  v2 = 0\n", ""), "'v2' may be read before it is written"),
        (SUM.replace("v2 = 0", "v2@r1 = 0"), "'v2' is fixed in r1, but it lives across a call"),
        (SUM.replace("v2 = 0", "v2@r3 = 0"), "its registers are r0 to r2"),
        (SUM.replace("return v0", "return v0@r1"), "fixed in two registers"),
        ("return", "nothing to allocate"),
    ],
)
def test_faults_are_named(code, message):
    with pytest.raises(InputError, match=message):
        problem(code)


TOKENS = "input float if goto call return a b f L L: = @r1 ( ) [ ] , + 1 $g #"


@given(st.lists(st.sampled_from([*TOKENS.split(), *"   \n\n"]), max_size=25).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        found = problem(f"input a, b\n{text}")
    except InputError:
        return
    assert found.graph.size >= 2


@pytest.mark.parametrize(
    ("successors", "depths"),
    [
        ([[1], [2], [3], [2, 4], [1, 5], []], [0, 1, 2, 2, 1, 0]),
        ([[1], [2, 3], [1], [1, 4], []], [0, 1, 1, 1, 0]),  # Two ways back make one loop.
        ([[2], [], [1]], [0, 0, 0]),  # A jump upwards need not be a loop.
        ([[1, 2], [2], [1, 3], []], [0, 1, 1, 0]),  # Two entries.
        ([[1], [2], [3], [4], [3, 5], [2, 6], [1, 7], [0]], [1, 2, 3, 3, 3, 3, 2, 1]),
    ],
)
def test_loop_depths(successors, depths):
    assert loop_depths(successors) == depths
