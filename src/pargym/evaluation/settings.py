"""What a run is: the settings that decide its results, and the episodes that they call for."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, PositiveInt

from pargym.core.environment import Effort
from pargym.core.episode import Reasoning
from pargym.core.errors import InputError, quote
from pargym.core.refs import TaskRef
from pargym.core.registry import make, select
from pargym.core.seeds import Split
from pargym.core.selection import FileOptions, Files, own_tasks
from pargym.core.task import CUSTOM, Style

MAX_EPISODES = 100_000_000


class Job(NamedTuple):
    """One episode to play. Its number is its place in the run, however the work is shared out."""

    number: int
    env: str
    task: str
    seed: int
    rollout: int
    instance: str = ""

    @property
    def ref(self) -> TaskRef:
        return TaskRef(self.env, self.task, self.seed, self.instance)


class Settings(BaseModel):
    """All that changes a run's results, and no secret. This is `settings` in run.json."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    agent: str
    tasks: dict[str, list[str]]
    seed: int = 0
    count: PositiveInt = 1
    counts: dict[str, PositiveInt] = {}
    """The environments that have a count of their own, as in the demo."""
    own: dict[str, list[str]] = {}
    """For each environment with the task `custom`, the refs of the user's own instances."""
    split: Split | None = None
    style: Style = "default"
    reasoning: Reasoning = "optional"
    rollouts: PositiveInt = 1
    effort: Effort | None = None
    max_turns: int | None = None
    submissions: int | None = None
    timeout: float | None = None
    """These two are a command's budget."""
    policy_sha256: str | None = None
    unsafe_no_sandbox: bool = False
    base_url: str | None = None
    system_prompt: str | None = None
    sampling: dict[str, Any] = {}

    @cached_property
    def named_tasks(self) -> list[tuple[str, str]]:
        """Each environment and task id, in the order of play."""
        return [(env, task) for env, tasks in self.tasks.items() for task in tasks]

    @cached_property
    def episodes(self) -> int:
        """How many episodes the whole run has."""
        return self._first_instances[-1] * self.rollouts

    @cached_property
    def _first_instances(self) -> list[int]:
        return list(accumulate((self.instances(*name) for name in self.named_tasks), initial=0))

    def instances(self, env: str, task: str) -> int:
        """How many instances of a task the run plays."""
        return len(self.own.get(env, ())) if task == CUSTOM else self.counts.get(env, self.count)

    def check(self) -> None:
        """Refuse, before anything is written, a run that could not be played to its end."""
        if self.episodes > MAX_EPISODES:
            raise InputError(f"{self.episodes:,} episodes are past the limit of {MAX_EPISODES:,}")
        for name, task in self.named_tasks:
            if task != CUSTOM:
                count = self.instances(name, task)
                make(name).seeds(task, seed=self.seed, count=count, split=self.split)
        for name, tasks in self.tasks.items():
            make(name).check_ready(tasks)

    def job(self, number: int) -> Job:
        """The episode with this number: by task, then by seed, then by rollout."""
        instance, rollout = divmod(number, self.rollouts)
        position = bisect_right(self._first_instances, instance) - 1
        index = instance - self._first_instances[position]
        env, task = self.named_tasks[position]
        if task == CUSTOM:
            return Job(number, env, task, 0, rollout, TaskRef.read(self.own[env][index]).instance)
        if self.split is None:
            return Job(number, env, task, self.seed + index, rollout)
        seed = make(env).split_seed(task, self.split, self.seed, index)
        return Job(number, env, task, seed, rollout)

    def differences(self, other: "Settings") -> Iterator[str]:
        """Why `other` would give different results, a phrase for each reason."""
        mine, theirs = self._what_decides_results(), other._what_decides_results()
        for name, value in mine.items():
            if value == theirs[name]:
                continue
            if name == "own":
                yield "the instances from --from have changed"
            elif name != "policy_sha256":
                yield f"{name} was {quote(value)}, not {quote(theirs[name])}"
            elif value and theirs[name]:
                yield "the policy folder's files have changed"

    def _what_decides_results(self) -> dict[str, Any]:
        """The settings without the order of the tasks or the place of a policy folder."""
        return self.model_dump() | {
            "agent": "program" if self.policy_sha256 else self.agent,
            "tasks": sorted(f"{env}:{task}" for env, task in self.named_tasks),
        }


def chosen_tasks(selectors: Iterable[str]) -> dict[str, list[str]]:
    """The tasks that several `ENV[:TASK,...]` name, each once."""
    tasks: dict[str, list[str]] = {}
    for env, named in map(select, selectors):
        tasks[env.name] = list(dict.fromkeys([*tasks.get(env.name, []), *named]))
    return tasks


def chosen_with_files(
    selectors: Sequence[str], files: Files, options: FileOptions
) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """A run's `tasks` and `own`. Files take the place of the classic set."""
    if not files and not options:
        return chosen_tasks(selectors), {}
    names = list(chosen_tasks(selectors))
    if len(names) != 1:
        raise InputError("--from needs exactly one environment, as in `eval registers --from FILE`")
    tasks = chosen_tasks(selector for selector in selectors if ":" in selector)
    refs = (str(TaskRef.of(task)) for task in own_tasks(make(names[0]), files, options))
    return {names[0]: [*tasks.get(names[0], []), CUSTOM]}, {names[0]: list(dict.fromkeys(refs))}
