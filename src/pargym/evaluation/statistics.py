"""A run's scores, and the paired difference of two runs, from one pass over the episodes.

An instance is held only until its last rollout has been read, so memory does not grow with a run.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import zip_longest
from typing import Any

from pargym.core.lines import Line
from pargym.core.policies.running import POLICY_FAILURE_PREFIX
from pargym.core.seeds import stable_hash
from pargym.core.task import CUSTOM
from pargym.evaluation.estimates import ONE, ClusteredMean, Interval, fixed, pass_at
from pargym.evaluation.folder import FORMAT_VERSION, Run

OUTCOMES = ("at_par", "valid", "wrong", "unparsable", "truncated", "policy_failure", "error")

_USUAL_K = (1, 2, 3, 4, 5, 8, 10, 16, 32, 64, 100, 128, 256)
_InstanceName = tuple[str, str, int]


@dataclass(frozen=True)
class Scores:
    """The figures for one task, one environment or a whole run. Errors are in no mean."""

    episodes: int
    """Episodes with a reward."""
    errors: int
    instances: int
    mean_reward: float | None
    standard_error: float | None
    interval: Interval | None
    """The 95% interval of the mean reward; it takes two instances."""
    at_par: float | None
    """The share of episodes with a reward of 1."""
    pass_at: dict[int, float]
    outcomes: dict[str, int]
    """A count for each of `OUTCOMES`."""
    failures: dict[str, int]
    """A count for each kind of failure, the commonest first."""
    usage: dict[str, int]
    figures: dict[str, float | None]
    """The environment's own figures."""


@dataclass(frozen=True)
class Summary:
    """A run's scores at every level. This is summary.json."""

    agent: str
    planned: int
    overall: Scores
    environments: dict[str, Scores]
    tasks: dict[str, dict[str, Scores]]

    @property
    def complete(self) -> bool:
        """Whether every planned episode has a reward."""
        return self.overall.episodes == self.planned

    def to_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, "complete": self.complete, **asdict(self)}


@dataclass(frozen=True)
class Difference:
    """The second run's mean reward less the first's, over the instances that both scored."""

    instances: int
    mean: float
    interval: Interval | None


@dataclass(frozen=True)
class Comparison:
    """Paired differences at every level. Where no instance is shared there is no entry."""

    overall: Difference | None
    environments: dict[str, Difference]
    tasks: dict[str, dict[str, Difference]]


def outcome(line: Line) -> str:
    """Which of `OUTCOMES` an episode had."""
    if "error" in line:
        return "error"
    if line["reward"] == 1:
        return "at_par"
    if line.get("valid"):
        return "valid"
    failure = str(line.get("failure"))
    if failure.startswith(POLICY_FAILURE_PREFIX):
        return "policy_failure"
    return failure if failure in ("unparsable", "truncated") else "wrong"


def summarize(run: Run) -> Summary:
    """The scores of all the episodes that are in the run's folder now."""
    settings = run.settings
    tallies = {name: _Tally() for name in settings.named_tasks}

    def counted() -> Iterator[Line]:
        for line in run.episodes():
            tallies[line["env"], line["task"]].add_episode(line)
            yield line

    for (env, task, _), instance in _instances(counted(), settings.rollouts):
        tallies[env, task].add_instance(instance)

    def scores(names: Iterable[tuple[str, str]], with_figures: bool = True) -> Scores:
        return _scores([tallies[name] for name in names], settings.rollouts, with_figures)

    return Summary(
        agent=settings.agent,
        planned=settings.episodes,
        overall=scores(tallies, with_figures=len(settings.tasks) == 1),
        environments={
            env: scores((env, task) for task in tasks) for env, tasks in settings.tasks.items()
        },
        tasks={
            env: {task: scores([(env, task)]) for task in tasks}
            for env, tasks in settings.tasks.items()
        },
    )


def compare(first: Run, second: Run) -> Comparison:
    """Pair the two runs by instance, which takes the instances' own difficulty out of the error."""
    shared = set(first.settings.named_tasks) & set(second.settings.named_tasks)
    by_task: dict[tuple[str, str], ClusteredMean] = defaultdict(ClusteredMean)
    unpaired: dict[_InstanceName, int] = {}
    for both in zip_longest(_signed_means(first, shared, -1), _signed_means(second, shared, 1)):
        for name, mean in filter(None, both):
            if name in unpaired:
                by_task[name[:2]].add(unpaired.pop(name) + mean)
            else:
                unpaired[name] = mean

    paired: dict[str, dict[str, ClusteredMean]] = defaultdict(dict)
    for env, task in first.settings.named_tasks:
        if (env, task) in by_task:
            paired[env][task] = by_task[env, task]
    return Comparison(
        overall=_difference(by_task.values()) if by_task else None,
        environments={env: _difference(tasks.values()) for env, tasks in paired.items()},
        tasks={
            env: {task: _difference([mean]) for task, mean in tasks.items()}
            for env, tasks in paired.items()
        },
    )


@dataclass(slots=True)
class _Instance:
    ended: int = 0
    scored: int = 0
    solved: int = 0
    reward: int = 0


def _instances(lines: Iterable[Line], rollouts: int) -> Iterator[tuple[_InstanceName, _Instance]]:
    """Gather the rollouts of each instance that has a reward."""
    unfinished: dict[_InstanceName, _Instance] = defaultdict(_Instance)
    for line in lines:
        is_own = line["task"] == CUSTOM
        name = (line["env"], line["task"], stable_hash(line["ref"]) if is_own else line["seed"])
        instance = unfinished[name]
        instance.ended += 1
        if "error" not in line:
            instance.scored += 1
            instance.solved += line["reward"] == 1
            instance.reward += fixed(line["reward"])
        if instance.ended == rollouts and unfinished.pop(name).scored:
            yield name, instance
    yield from ((name, instance) for name, instance in unfinished.items() if instance.scored)


def _signed_means(
    run: Run, tasks: set[tuple[str, str]], sign: int
) -> Iterator[tuple[_InstanceName, int]]:
    lines = (line for line in run.episodes() if (line["env"], line["task"]) in tasks)
    for name, instance in _instances(lines, run.settings.rollouts):
        yield name, sign * (instance.reward // instance.scored)


def _difference(parts: Iterable[ClusteredMean]) -> Difference:
    whole = ClusteredMean.of(parts)
    return Difference(whole.clusters, whole.mean or 0.0, whole.difference_interval())


class _Tally:
    """The running counts for one task."""

    def __init__(self) -> None:
        self.reward = ClusteredMean()
        self.records: Counter[tuple[int, int]] = Counter()
        """How many instances had each number of scored and of solved rollouts."""
        self.outcomes: Counter[str] = Counter()
        self.failures: Counter[str] = Counter()
        self.usage: Counter[str] = Counter()
        self.figure_totals: Counter[str] = Counter()
        self.figure_counts: Counter[str] = Counter()

    def add_episode(self, line: Line) -> None:
        self.outcomes[outcome(line)] += 1
        if failure := line.get("failure"):
            self.failures[failure] += 1
        if usage := line.get("usage"):
            self.usage.update(usage)
        for name, value in line.get("figures", {}).items():
            self.figure_totals[name] += fixed(value or 0)
            self.figure_counts[name] += value is not None

    def add_instance(self, instance: _Instance) -> None:
        self.reward.add(instance.reward, instance.scored)
        self.records[instance.scored, instance.solved] += 1


def _scores(tallies: list[_Tally], rollouts: int, with_figures: bool) -> Scores:
    reward = ClusteredMean.of(tally.reward for tally in tallies)
    outcomes = _sum(tally.outcomes for tally in tallies)
    failures = _sum(tally.failures for tally in tallies)
    return Scores(
        episodes=reward.count,
        errors=outcomes["error"],
        instances=reward.clusters,
        mean_reward=reward.mean,
        standard_error=reward.standard_error,
        interval=reward.reward_interval(),
        at_par=outcomes["at_par"] / reward.count if reward.count else None,
        pass_at=_pass_rates(_sum(tally.records for tally in tallies), rollouts),
        outcomes={name: outcomes[name] for name in OUTCOMES},
        failures=dict(sorted(failures.items(), key=lambda item: (-item[1], item[0]))),
        usage=dict(sorted(_sum(tally.usage for tally in tallies).items())),
        figures=_figures(tallies) if with_figures else {},
    )


def _pass_rates(records: Counter[tuple[int, int]], rollouts: int) -> dict[int, float]:
    rates = {}
    for k in sorted({*_USUAL_K, rollouts}):
        if usable := {record: count for record, count in records.items() if record[0] >= k}:
            chances = (pass_at(k, *record) * count for record, count in usable.items())
            rates[k] = math.fsum(chances) / sum(usable.values())
    return rates


def _figures(tallies: list[_Tally]) -> dict[str, float | None]:
    counts = _sum(tally.figure_counts for tally in tallies)
    figures: dict[str, float | None] = {}
    for name, total in _sum(tally.figure_totals for tally in tallies).items():
        if name.startswith("mean_"):
            figures[name] = total / (counts[name] * ONE) if counts[name] else None
        else:
            figures[name] = total / ONE if total % ONE else total // ONE
    return figures


def _sum(counters: Iterable[Counter[Any]]) -> Counter[Any]:
    total: Counter[Any] = Counter()
    for counter in counters:
        total.update(counter)  # Unlike `+`, this keeps counts of zero.
    return total
