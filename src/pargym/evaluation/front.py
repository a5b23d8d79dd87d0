"""`pargym.evaluate`: an evaluation from Python."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import fields
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pargym.core.errors import InputError, unknown
from pargym.core.policies.running import unconfined
from pargym.core.seeds import check_seed, check_split
from pargym.core.selection import FileOptions, Files
from pargym.core.task import Observation
from pargym.evaluation import runner
from pargym.evaluation.agents import AgentOptions, make_agent
from pargym.evaluation.agents.function import FunctionAgent
from pargym.evaluation.causes import ErrorTeller
from pargym.evaluation.settings import Settings, chosen_with_files
from pargym.evaluation.statistics import Summary

_log = logging.getLogger(__name__)


def evaluate(
    tasks: str | Sequence[str],
    agent: str | Callable[[Observation], object] = "reference",
    *,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    count: int = 1,
    split: str | None = None,
    rollouts: int = 1,
    from_files: Files = None,
    from_options: FileOptions = None,
    workers: int | None = None,
    **agent_options: Any,
) -> Summary:
    """Do what `pargym eval` does, and return the scores. With `out`, the run folder is kept.

    The agent is a name as for `--agent`, or a function from an observation to an answer or reply.
    """
    known = [option.name for option in fields(AgentOptions)]
    for name in sorted(agent_options.keys() - set(known)):
        raise unknown("option", name, known)
    if min(count, rollouts, 1 if workers is None else workers) < 1:
        raise InputError("count, rollouts and workers must be at least 1")
    options = AgentOptions(**agent_options)
    with ExitStack() as stack:
        stack.enter_context(unconfined(options.unsafe_no_sandbox))
        if isinstance(agent, str):
            player, resources = make_agent(agent, options), runner.Resources(workers)
        else:  # A function may not be ready for threads, and may not be picklable.
            player = FunctionAgent(agent, options.chat)
            resources = runner.Resources(workers or 1, in_threads=True)
        selectors = [tasks] if isinstance(tasks, str) else list(tasks)
        if not selectors:
            raise InputError("name at least one environment or task")
        named, own = chosen_with_files(selectors, from_files, from_options)
        settings = Settings(
            tasks=named,
            own=own,
            seed=check_seed(seed),
            count=count,
            split=None if split is None else check_split(split),
            rollouts=rollouts,
            **player.settings(),
        )
        settings.check()
        folder = out or stack.enter_context(TemporaryDirectory(prefix="pargym-run-"))
        errors = ErrorTeller(partial(_log.warning, "An episode ended in an error: %s"))
        path = Path(folder).expanduser()
        return runner.evaluate(
            player, settings, path, resources, lambda progress: errors.tell(progress.last_error)
        )
