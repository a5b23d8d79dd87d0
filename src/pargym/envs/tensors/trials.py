"""Tests as tensors, and how a result is compared with what one expects."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from pargym.envs.tensors.budget import extent
from pargym.envs.tensors.cases import Case, Fill, Plan, as_lists, carry_out, plans
from pargym.envs.tensors.operations import CPU
from pargym.envs.tensors.outcome import Outcome, Result
from pargym.envs.tensors.puzzle import Puzzle

TOLERANCE = 1e-5
"""For floats, as a share of the largest endpoint."""
_MOST_SHOWN = 2_000


@dataclass(frozen=True, slots=True)
class Trial:
    """A test ready to run. No allowed operation writes to a tensor, so answers can share it."""

    arguments: dict[str, Any]
    expected: list[Any]
    shape: tuple[int, ...]

    @classmethod
    def expecting(cls, arguments: dict[str, Any], rows: list[Any]) -> "Trial":
        """The trial whose result should be a vector or a matrix given as lists."""
        shape = (len(rows), len(rows[0])) if isinstance(rows[0], list) else (len(rows),)
        return cls(arguments, rows, shape)

    def mismatch(self, puzzle: Puzzle, actual: object) -> str | None:
        """The name of the failure, if `actual` is not the expected result."""
        if not isinstance(actual, Tensor):
            return "not_a_tensor"
        if puzzle.name == "sum" and actual.ndim == 0:
            actual = actual[None]
        if actual.shape != self.shape:
            return "wrong_shape"
        if actual.dtype is not (torch.int64 if puzzle.dtype == "int64" else torch.float32):
            return "wrong_dtype"
        if puzzle.dtype == "int64":
            return None if actual.tolist() == self.expected else "wrong_value"
        slack = self.tolerance(puzzle)
        pairs = zip(actual.tolist(), self.expected, strict=True)
        return None if all(abs(got - due) <= slack for got, due in pairs) else "wrong_value"

    def tolerance(self, puzzle: Puzzle) -> float:
        """How far off an item may be."""
        if puzzle.dtype == "int64":
            return 0.0
        endpoints = [abs(int(each)) for each in self.arguments.values() if isinstance(each, Tensor)]
        return TOLERANCE * max(1, *endpoints)

    def wrong_result(self, puzzle: Puzzle, failure: str, actual: object) -> Outcome:
        """The outcome for a result that `mismatch` has refused."""
        result = describe(actual, extent(self.shape))
        return Outcome(self.as_case(), failure, result, tolerance=self.tolerance(puzzle))

    def as_case(self) -> Case:
        """The same test in plain lists."""
        return Case(plain(self.arguments), self.expected)


class FixedTrials:
    """A puzzle's fixed tests. Each is made when first reached, since most answers fail early."""

    def __init__(self, puzzle: Puzzle) -> None:
        self.short = [plan for plan in plans(puzzle) if not plan.is_long]
        self.long = plans(puzzle)[len(self.short) :]
        self.spec = puzzle.load_spec()
        self._puzzle = puzzle
        self._made: dict[Plan, Trial] = {}

    def __getitem__(self, plan: Plan) -> Trial:
        if (trial := self._made.get(plan)) is None:
            recipe, case = carry_out(self._puzzle, self.spec, plan)
            arguments = {
                name: _as_tensor(each) if isinstance(each, Fill) else each
                for name, each in recipe.items()
            }
            trial = self._made[plan] = Trial.expecting(arguments, case.expected)
        return trial


fixed_trials = lru_cache(maxsize=128)(FixedTrials)


@lru_cache(maxsize=4096)
def _as_tensor(fill: Fill) -> Tensor:
    dtype = torch.bool if fill.kind == "mask" else torch.int64
    return torch.tensor(as_lists(fill), dtype=dtype, device=CPU)


def plain(arguments: dict[str, Any]) -> dict[str, Any]:
    """Arguments with lists in place of tensors, as a spec takes them."""
    return {
        name: value.tolist() if isinstance(value, Tensor) else value
        for name, value in arguments.items()
    }


def describe(actual: object, expected_elements: int = 0) -> Result:
    """What an answer returned, without the values of a needlessly large tensor."""
    if not isinstance(actual, Tensor):
        return Result(f"Python {type(actual).__name__}")
    is_small = actual.ndim <= 2 and extent(actual.shape) <= max(_MOST_SHOWN, expected_elements)
    dtype = str(actual.dtype).removeprefix("torch.")
    return Result(dtype, tuple(actual.shape), actual.tolist() if is_small else None)
