"""Plays the baseline on a run's own instances, for a page that was given no baseline run."""

import time
from collections.abc import Sequence
from functools import lru_cache

from pargym.core.lines import Line
from pargym.core.refs import TaskRef
from pargym.core.registry import make
from pargym.evaluation.settings import Settings
from pargym.evaluation.statistics import Ledger
from pargym.report.survey import BASELINE_INSTANCES, Survey

BASELINE = "baseline"
_SECONDS = 5.0
_FEWEST_INSTANCES = 2


def play_baseline(env: str, surveys: Sequence[Survey]) -> tuple[Ledger, bool]:
    """The baseline's episodes, and whether they are only a sample of the runs' instances.

    Raises whatever stops the environment from loading or its baseline from playing.
    """
    make(env).check_requirements()
    known = {each: ref for survey in surveys for each, ref in survey.instances[env].items()}
    tasks = dict.fromkeys(task for survey in surveys for task in survey.run.settings.tasks[env])
    ledger = Ledger(Settings(agent=BASELINE, tasks={env: list(tasks)}), planned=len(known))
    played, deadline = 0, None
    # The order is random, so those played before the time runs out are a fair sample.
    for instance in sorted(known)[:BASELINE_INSTANCES]:
        if played >= _FEWEST_INSTANCES:
            deadline = deadline or time.monotonic() + _SECONDS  # Compiling is over by now.
            if time.monotonic() > deadline:
                break
        ledger.add(_play(known[instance]), instance.content)
        played += 1
    most = max(len(known), *(survey.summary.environments[env].instances for survey in surveys))
    return ledger, played < most


@lru_cache(maxsize=4 * BASELINE_INSTANCES)
def _play(text: str) -> Line:
    ref = TaskRef.read(text)
    env, task = ref.load() if ref.instance else ref.build()
    grade = env.grade(task, env.solve(task, BASELINE))
    return {
        "env": ref.env,
        "task": ref.task,
        "floor": task.floor,
        "reward": grade.reward,
        "valid": grade.valid,
        "figures": dict(env.family_of(task).figures(task.id, grade)),
    }
