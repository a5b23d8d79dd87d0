"""How near a wrong line comes to a right one, judged by its results and never by its text.

So padding a line changes nothing, and an answer cannot gain by looking like the puzzle's own.

GRPO scales the differences within a group, so among wrong replies any pay at all is a full lesson.
Pay for the right shape, or for a line that leaves out the hard part, teaches short and safe lines.
"""

import ast
from collections.abc import Iterator
from functools import cached_property, lru_cache
from statistics import fmean
from typing import Any

from torch import Tensor

from pargym.envs.tensors.budget import CostError, Meter
from pargym.envs.tensors.grader import isolated
from pargym.envs.tensors.interpreter import Program, Variants, translate
from pargym.envs.tensors.mutants import changed_trees, own_tree, shortened_trees
from pargym.envs.tensors.operations import RunError
from pargym.envs.tensors.puzzle import Puzzle
from pargym.envs.tensors.trials import Trial, fixed_trials

NEAREST_MISS = 0.7
ONE_SLIP = 0.5
"""For the results of the right line with one number, name or operator changed."""
LUCK = 0.25
"""The progress that an unrelated line can make by chance, which earns nothing."""

_TRIALS = 6
_STYLES = ("small", "spread", "sparse")

_Items = tuple[Any, ...] | None
"""A result's items in one row, or None if it has none or has the wrong shape."""
_Results = tuple[_Items, ...]


def closeness(puzzle: Puzzle, expression: ast.expr) -> float:
    """From 0 to 0.7, so that the nearest miss stays well below a right answer."""
    with isolated():
        yardstick = _yardstick(puzzle)
        results = yardstick.results(translate(expression))
        earned = NEAREST_MISS * yardstick.progress(results)
        if earned < ONE_SLIP and all(results) and yardstick.is_one_slip(results):
            return ONE_SLIP
    return earned


class _Yardstick:
    """A few of a puzzle's short tests, and what answers that take no solving make of them."""

    def __init__(self, puzzle: Puzzle) -> None:
        fixed = fixed_trials(puzzle)
        plans = [plan for plan in fixed.short if plan.style in _STYLES]
        self._puzzle = puzzle
        self._variants = Variants(own_tree(puzzle))
        self._firsts: dict[int, _Items] = {}
        self._trials = [fixed[plan] for plan in plans[-_TRIALS:]]
        self._expected = [_flat(trial.expected) for trial in self._trials]

    def results(self, program: Program) -> _Results:
        return tuple(self._each_result(program))

    def _each_result(self, program: Program) -> Iterator[_Items]:
        meter = Meter()
        for trial in self._trials:
            try:
                yield _items(program(meter.for_next_test(), trial.arguments), trial)
            except (CostError, RunError):
                yield None

    def progress(self, results: _Results) -> float:
        """The share of right items, on a scale from a lucky lazy answer's to all of them."""
        if (agreement := self._agreement(results)) <= LUCK:
            return 0.0
        return max(0.0, (agreement - self._unearned) / (1 - self._unearned))

    def is_one_slip(self, results: _Results) -> bool:
        """Nearly every slip differs on the first test, so the other tests are seldom run."""
        program = self._variants.translate
        for index, tree in enumerate(self._slips):
            if index not in self._firsts:
                self._firsts[index] = next(self._each_result(program(tree)))
            if self._firsts[index] == results[0] and self.results(program(tree)) == results:
                return results not in self._lazy
        return False

    @cached_property
    def _lazy(self) -> set[_Results]:
        """Of a constant, of an input, and of the right line with a part left out."""
        inputs = map(ast.Name, self._puzzle.parameter_names)
        trees = (*inputs, *shortened_trees(self._puzzle))
        lines = {self.results(self._variants.translate(tree)) for tree in trees}
        return lines | {tuple((n,) * len(due) for due in self._expected) for n in (0, 1)}

    @cached_property
    def _unearned(self) -> float:
        # For `ones`, a constant is no lazy answer but the right one.
        best = max(share for share in map(self._agreement, self._lazy) if share < 1)
        return best + LUCK * (1 - best)

    @cached_property
    def _slips(self) -> list[ast.expr]:
        return list(changed_trees(self._puzzle))

    def _agreement(self, results: _Results) -> float:
        shares = []
        for trial, got, due in zip(self._trials, results, self._expected, strict=True):
            slack = trial.tolerance(self._puzzle)
            pairs = zip(got or (), due, strict=False)
            shares.append(sum(abs(ours - theirs) <= slack for ours, theirs in pairs) / len(due))
        return fmean(shares)


_yardstick = lru_cache(maxsize=128)(_Yardstick)


def _items(actual: object, trial: Trial) -> _Items:
    """A wrong dtype is overlooked: a mask that lacks only `1 *` is a near miss."""
    if isinstance(actual, Tensor) and (actual.shape or (1,)) == trial.shape:
        return tuple(actual.flatten().tolist())
    return None


def _flat(rows: list[Any]) -> list[Any]:
    return [item for row in rows for item in row] if isinstance(rows[0], list) else rows
