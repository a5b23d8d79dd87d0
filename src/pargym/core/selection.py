"""The arguments by which every command and adapter is told which tasks to serve."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from numbers import Integral
from typing import Any

from pargym.core.environment import AnyEnvironment
from pargym.core.errors import InputError, PargymError, quote
from pargym.core.family import InstanceFile
from pargym.core.files import read_instance_file
from pargym.core.registry import select
from pargym.core.seeds import read_seed
from pargym.core.task import Task

TaskIds = str | Sequence[str] | None
"""A list of task ids, or one string with commas between them. None means the classic set."""
Files = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None
"""One file of a user's own instances, or several."""
FileOptions = Mapping[str, int] | None

_log = logging.getLogger(__name__)


def choose(
    selector: str, tasks: TaskIds = None, from_files: Files = None
) -> tuple[AnyEnvironment, list[str]]:
    """The environment and task ids of `ENV` or `ENV:TASK,TASK`, or of `ENV` and `tasks`.

    Files take the place of the classic set, and come beside tasks that are named.
    """
    if not isinstance(selector, str):
        raise InputError(f"name tasks as 'ENV' or 'ENV:TASK,TASK', not as {quote(selector)}")
    if tasks not in (None, [], ()):
        listed = ",".join(map(str, tasks)) if isinstance(tasks, list | tuple) else tasks
        selector = f"{selector}{',' if ':' in selector else ':'}{listed}"
    env, task_ids = select(selector)
    if from_files and ":" not in selector:
        task_ids = []
    env.check_ready(task_ids)
    return env, task_ids


def instances(
    env: AnyEnvironment,
    task_ids: Sequence[str],
    seed: int | str,
    count: int,
    split: str | None,
    from_files: Files = None,
    from_options: FileOptions = None,
) -> Iterator[Task[Any]]:
    """`count` instances of each task, in turns so that the first few cover all; then the files'."""
    if isinstance(count, bool) or not isinstance(count, Integral):
        raise InputError(f"the count must be a whole number, not {quote(count)}")
    each = [env.tasks(name, seed=read_seed(seed), count=count, split=split) for name in task_ids]
    generated = (task for turn in zip(*each, strict=True) for task in turn)
    return chain(generated, own_tasks(env, from_files, from_options))


def own_tasks(env: AnyEnvironment, files: Files, options: FileOptions = None) -> list[Task[Any]]:
    """The instances in a user's files. One that cannot be a task is left out, with a warning."""
    tasks = []
    for path, found in read_files(env, files, options):
        if isinstance(found, InputError):
            _log.warning("%s: left out: %s", path, found)
        else:
            tasks.append(found)
    if files and not tasks:
        raise PargymError("the files hold no instance that can be made a task")
    return tasks


def read_files(
    env: AnyEnvironment, files: Files, options: FileOptions = None
) -> Iterable[tuple[str, Task[Any] | InputError]]:
    """Each file's name with each of its instances, or with the reason why one is no task."""
    if options and not files:
        raise InputError(f"--{next(iter(options)).replace('_', '-')} needs --from")
    for each in [files] if isinstance(files, str | os.PathLike) else files or ():
        path = os.fspath(each)
        file = InstanceFile(read_instance_file(path), path, options or {})
        try:
            yield from ((path, found) for found in env.read_file(file))
        except InputError as error:
            # The call was right and the file is not, which is exit status 1.
            raise PargymError(f"{path}: {error}") from None
