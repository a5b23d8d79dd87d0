"""An endless stream over a weighted mix. Item i depends only on the seed and i, so a stream can
be resumed anywhere without replaying it."""

import bisect
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pargym.core.errors import InputError, quote
from pargym.core.registry import select
from pargym.core.seeds import Draws, Split, check_seed, check_split
from pargym.core.sequences import TaskSequence
from pargym.core.task import Style, Task

Selectors = str | Sequence[str] | Mapping[str, float]


class Mix:
    """Selectors (`ENV` or `ENV:TASK,TASK`) with weights, each shared evenly among its tasks."""

    def __init__(self, selectors: Selectors) -> None:
        if isinstance(selectors, str):
            selectors = [selectors]
        weighted = (
            list(selectors.items())
            if isinstance(selectors, Mapping)
            else [(selector, 1.0) for selector in selectors]
        )
        for selector, weight in weighted:
            if not isinstance(weight, int | float) or not 0 <= weight < math.inf:
                raise InputError(f"{quote(selector)} needs a weight of 0 or more: {quote(weight)}")
        if not any(weight for _, weight in weighted):
            raise InputError("a mix needs at least one task with a weight above 0")
        self.parts = [select(selector) for selector, _ in weighted]
        for env, task_ids in self.parts:
            for family in dict.fromkeys(map(env.family_named, task_ids)):
                family.check_ready()
        self._bounds = list(itertools.accumulate(weight for _, weight in weighted))

    def task(self, split: Split, seed: int, index: int, style: Style = "default") -> Task[Any]:
        """Item `index` of the stream with this seed."""
        draws = Draws("mix", split, seed, index)
        env, task_ids = self.parts[bisect.bisect(self._bounds, draws.fraction() * self._bounds[-1])]
        task_id = draws.choice(task_ids)
        return env.styled(env.task(task_id, env.split_seed(task_id, split, seed, index)), style)


class _Stream(TaskSequence):
    def __init__(self, mix: Mix, split: Split, seed: int, start: int, style: Style) -> None:
        self._mix, self._split, self._seed, self._style = mix, split, seed, style
        self.position = start

    def item(self, index: int) -> Task[Any]:
        return self._mix.task(self._split, self._seed, index, self._style)


def stream(
    mix: Selectors,
    *,
    seed: int = 0,
    split: str = "train",
    start: int = 0,
    style: Style = "default",
) -> Iterator[Task[Any]]:
    """Tasks without end, from item `start` on.

    >>> tasks = stream({"registers:planted-16": 3, "warehouse:2x3,3x3": 1}, seed=7)
    >>> next(tasks).env in ("registers", "warehouse")
    True
    """
    if start < 0:
        raise InputError(f"a stream starts at 0 or later, not {start}")
    return _Stream(Mix(mix), check_split(split), check_seed(seed), start, style)
