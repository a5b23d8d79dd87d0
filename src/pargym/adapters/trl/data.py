"""Tasks as the two kinds of data set that `GRPOTrainer` reads."""

import copy
from collections.abc import Iterable, Iterator
from itertools import count as numbers
from typing import Any, Self

from datasets import Dataset, DatasetInfo, Features, IterableDataset, List, Value
from datasets.iterable_dataset import ExamplesIterable

from pargym.core.errors import InputError
from pargym.core.registry import make
from pargym.core.selection import FileOptions, Files, choose, instances
from pargym.core.sequences import TaskSequence
from pargym.core.task import Style, Task
from pargym.training import AdaptiveCurriculum, Curriculum, training_row

_TEXT = Value("string")
_FEATURES = Features(
    prompt=List({"role": _TEXT, "content": _TEXT}), env=_TEXT, task=_TEXT, seed=_TEXT, ref=_TEXT
)
_REMEMBERED_CHARACTERS = 2**28

Row = dict[str, Any]


def dataset(
    selector: str,
    *more: str,
    seed: int | str = 0,
    count: int = 1,
    split: str | None = None,
    style: Style = "default",
    from_files: Files = None,
    from_options: FileOptions = None,
) -> Dataset:
    """`count` instances of each task that the selectors, `ENV` or `ENV:TASK,TASK`, name."""
    if from_files and more:
        raise InputError("from_files goes with one selector; join data sets for a mix")
    chosen = [
        instances(*choose(each, None, from_files), seed, count, split, from_files, from_options)
        for each in (selector, *more)
    ]
    rows = [training_row(task, style) for tasks in chosen for task in tasks]
    return Dataset.from_list(rows, features=_FEATURES)


def streaming_dataset(tasks: Iterable[Task[Any]], *, style: Style = "default") -> IterableDataset:
    """A data set that draws each task only when it is asked for.

    Each pass gives the same rows, except that a curriculum goes on from where it is.
    """
    rows: _Rows
    if isinstance(tasks, Curriculum | AdaptiveCurriculum):
        rows = _LiveRows(tasks, style)
    elif isinstance(tasks, TaskSequence) or not isinstance(tasks, Iterator):
        rows = _Rows(copy.copy(tasks), style)
    else:
        rows = _RememberedRows(tasks, style)
    # `from_generator` would pickle the tasks to name a cache, which a generator forbids.
    return _LiveDataset(ExamplesIterable(rows, {}), info=DatasetInfo(features=_FEATURES))


class _Rows:
    """Rows from tasks that can be gone through again."""

    def __init__(self, tasks: Any, style: Style) -> None:
        self._tasks = tasks
        self._style = style

    def __call__(self) -> Iterator[tuple[int, Row]]:
        return enumerate(map(self._row, copy.copy(self._tasks)))

    def __deepcopy__(self, memo: object) -> Self:
        """`datasets` copies a data set at each `map`, and all must draw from one curriculum."""
        return self

    def _row(self, task: Task[Any]) -> Row:
        make(task.env).check_ready([task.id])
        return training_row(task, self._style)


class _LiveRows(_Rows):
    """The trainer peeks at the first row and starts again, so a row is held until it moves on."""

    _held: Row | None = None

    def __call__(self) -> Iterator[tuple[int, Row]]:
        for index in numbers():
            self._held = self._held or self._row(next(self._tasks))
            yield index, self._held
            self._held = None


class _RememberedRows(_Rows):
    """Rows from any iterator. Those past the limit are taken to be of an endless one."""

    def __init__(self, tasks: Iterator[Task[Any]], style: Style) -> None:
        super().__init__(tasks, style)
        self._seen: list[Row] = []
        self._room = _REMEMBERED_CHARACTERS

    def __call__(self) -> Iterator[tuple[int, Row]]:
        for index in numbers():
            if index < len(self._seen):
                yield index, copy.deepcopy(self._seen[index])
            elif (task := next(self._tasks, None)) is None:
                return
            else:
                row = self._row(task)
                self._room -= len(task.prompt)
                if self._room < 0:
                    self._seen.clear()
                else:
                    self._seen.append(copy.deepcopy(row))
                yield index, row


class _LiveDataset(IterableDataset):  # type: ignore[misc]
    def shuffle(self, *args: object, **options: object) -> Self:
        """Keep the order, which is random already.

        The trainer shuffles through a buffer of 1,000 rows, by which a curriculum would lag.
        """
        return self
