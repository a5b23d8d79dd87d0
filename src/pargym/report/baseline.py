"""Plays the baseline on a run's own instances, for a page that was given no baseline run."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from pargym.core.lines import Line
from pargym.core.registry import make
from pargym.evaluation import compare, summarize
from pargym.evaluation.settings import Settings
from pargym.evaluation.statistics import Comparison, Summary
from pargym.report.survey import BASELINE_INSTANCES, Instance, Survey, with_lines

BASELINE = "baseline"
_SECONDS = 5.0
_FEWEST_INSTANCES = 2


@dataclass(frozen=True)
class PlayedBaseline:
    """The baseline in one environment, and each run's difference from it on the same instances."""

    summary: Summary
    comparisons: dict[Survey, Comparison]
    is_sample: bool


def play_baseline(env: str, surveys: Sequence[Survey]) -> PlayedBaseline:
    """Raises whatever stops the environment from loading or its baseline from playing."""
    make(env).check_requirements()
    known = sorted({instance for survey in surveys for instance in survey.rewards[env]})
    played: dict[Instance, Line] = {}
    deadline = None
    # The order is random, so those played before the time runs out are a fair sample.
    for instance in known[:BASELINE_INSTANCES]:
        if len(played) >= _FEWEST_INSTANCES:
            deadline = deadline or time.monotonic() + _SECONDS  # Compiling is over by now.
            if time.monotonic() > deadline:
                break
        played[instance] = _play(env, instance)

    tasks = [task for survey in surveys for task in survey.run.settings.tasks[env]]
    settings = Settings(agent=BASELINE, tasks={env: list(dict.fromkeys(tasks))})
    baseline = with_lines(surveys[0].run, played.values, settings)
    comparisons = {}
    for survey in surveys:
        lines = [
            _line(env, instance, reward)
            for instance in played
            for reward in survey.rewards[env].get(instance, ())
        ]
        comparisons[survey] = compare(baseline, with_lines(survey.run, lines.copy))
    most = max(len(known), *(survey.summary.environments[env].instances for survey in surveys))
    return PlayedBaseline(summarize(baseline), comparisons, is_sample=len(played) < most)


@lru_cache(maxsize=4 * BASELINE_INSTANCES)
def _play(name: str, instance: Instance) -> Line:
    env = make(name)
    task = env.task(instance.task, instance.seed)
    grade = env.grade(task, env.solve(task, BASELINE))
    figures = dict(env.family_of(task).figures(task.id, grade))
    return _line(name, instance, grade.reward) | {"valid": grade.valid, "figures": figures}


def _line(env: str, instance: Instance, reward: float) -> Line:
    return {"env": env, "task": instance.task, "seed": instance.seed, "reward": reward}
