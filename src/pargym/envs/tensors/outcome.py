"""What an answer did on one test, as plain data, and the feedback that says so."""

from dataclasses import dataclass, replace
from functools import reduce
from math import inf, isnan
from operator import getitem
from typing import Any

from pargym.envs.tensors.cases import LONGEST_SHORT_TEST, Case
from pargym.envs.tensors.puzzle import Puzzle

_START_SHOWN = 6
_HEADLINES = {
    "not_a_tensor": "The result is not a tensor",
    "wrong_shape": "Wrong shape",
    "wrong_dtype": "Wrong dtype",
    "wrong_value": "Wrong values",
    "runtime_error": "The line fails",
    "too_costly": "Too costly",
}


@dataclass(frozen=True)
class Result:
    """What an answer returned. Only a tensor has a shape, and only a small one has its values."""

    dtype: str
    shape: tuple[int, ...] | None = None
    values: Any = None

    @classmethod
    def of_lists(cls, rows: list[Any]) -> "Result":
        """A vector or a matrix of integers or truth values."""
        is_matrix = isinstance(rows[0], list)
        first = rows[0] if is_matrix else rows
        shape = (len(rows), len(first)) if is_matrix else (len(rows),)
        return cls("bool" if isinstance(first[0], bool) else "int64", shape, rows)

    @property
    def kind(self) -> str:
        """The dtype and the shape, in words."""
        return self.dtype if self.shape is None else f"{self.dtype}, shape {list(self.shape)}"


@dataclass(frozen=True)
class Outcome:
    """A test and how it failed, with the answer's result or the reason that it has none."""

    case: Case | None
    """None where the test was too large to make."""
    failure: str
    actual: Result | None = None
    message: str = ""
    tolerance: float = 0.0

    @property
    def headline(self) -> str:
        """What went wrong, in a sentence."""
        reason = f": {self.message.rstrip('.')}" if self.message else ""
        return f"{_HEADLINES[self.failure]}{reason}."

    def feedback(self, puzzle: Puzzle) -> str:
        """The input, the expected result and the actual one."""
        if self.case is None:
            return self.headline
        given = ", ".join(f"{name} = {show(value)}" for name, value in self.case.arguments.items())
        expected = expected_result(puzzle, self.case)
        lines = [
            self.headline,
            f"Input: {given}",
            f"Expected: {show(expected.values)} ({expected.kind})",
        ]
        if self.actual and self.actual.values is None:
            lines.append(f"Actual: {self.actual.kind}")
        elif self.actual:
            lines.append(f"Actual: {show(self.actual.values)} ({self.actual.kind})")
            if self.failure == "wrong_value" and _is_cut_short(self.actual):
                place = largest_difference(expected.values, self.actual.values)
                due, got = (reduce(getitem, place, each.values) for each in (expected, self.actual))
                lines.append(f"At {place}, expected {show(due)} and got {show(got)}.")
        return "\n".join(lines)


def _is_cut_short(result: Result) -> bool:
    return max(result.shape or (0,)) > LONGEST_SHORT_TEST


def expected_result(puzzle: Puzzle, case: Case) -> Result:
    """The spec's result in the same form as an answer's."""
    return replace(Result.of_lists(case.expected), dtype=puzzle.dtype)


def show(value: Any) -> str:
    """A number or nested lists as text, with the lists of a long test cut short."""
    if not isinstance(value, list):
        return f"{value:.8g}" if isinstance(value, float) else str(value)
    if len(value) <= LONGEST_SHORT_TEST:
        return f"[{', '.join(map(show, value))}]"
    return f"[{', '.join(map(show, value[:_START_SHOWN]))}, ... {len(value)} in all]"


def largest_difference(expected: list[Any], actual: list[Any]) -> list[int]:
    """The index at which two results of one shape are furthest apart."""

    def gap(ours: Any, theirs: Any) -> float:
        if isinstance(ours, list):
            return max(map(gap, ours, theirs))
        return inf if isnan(theirs) else float(abs(ours - theirs))

    gaps = list(map(gap, expected, actual))
    place = gaps.index(max(gaps))
    if isinstance(expected[place], list):
        return [place, *largest_difference(expected[place], actual[place])]
    return [place]
