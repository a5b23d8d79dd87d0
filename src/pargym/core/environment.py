"""An environment: a named set of families, and the front that users call.

An author either lists families in a `FamilyEnvironment`, or fills in the methods here, which then
make an environment of one family.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar, Generic

from pargym.core.actions import as_action
from pargym.core.episode import Episode, Reasoning, grade_action, grade_only_reply
from pargym.core.errors import InputError, MissingExtraError, unknown
from pargym.core.extras import require
from pargym.core.family import (
    EFFORTS,
    POLICY_PREFIX,
    Answer,
    AnswerFormat,
    AnyFamily,
    Effort,
    Family,
    InstanceFile,
    OwnInstances,
    Policies,
    Solvers,
    View,
)
from pargym.core.grade import Grade
from pargym.core.probing import Auditor
from pargym.core.replies import Reply, Segment, Speech, final_action, speech
from pargym.core.seeds import Draws, Split, check_seed, check_split, derive_seed
from pargym.core.sequences import TaskSequence
from pargym.core.task import STYLES, Action, Instance, Observation, Style, Task

__all__ = ["EFFORTS", "SOLVERS", "AnyEnvironment", "Effort", "Environment"]

SOLVERS = ("reference", "baseline", "random")


class Environment(ABC, Generic[Instance, Answer]):
    """A kind of problem. It keeps no state, so one object serves any number of threads."""

    name: ClassVar[str]
    summary: ClassVar[str]
    classic_tasks: ClassVar[Sequence[str]]
    """The task ids used when none is named. The first is the default."""
    generated_tasks: ClassVar[Sequence[str]] = ()
    """Every other task id."""
    ladders: ClassVar[Mapping[str, Sequence[str]]] = {}
    """Named runs of task ids from easy to hard, for curricula."""
    answer_type: ClassVar[Any] = str
    """The type of a structured answer, which pydantic checks strictly before `judge` sees it."""
    answer_field: ClassVar[str] = "answer"
    """The answer's key in a JSON action."""
    max_steps: ClassVar[int] = 1
    requirements: ClassVar[Mapping[str, str]] = {}
    """Optional modules that grading needs, each with the extra that brings it."""
    splits_overlap: ClassVar[bool] = False
    """Says that an instance of one split may also be met in another."""

    policies: ClassVar[Policies | None] = None
    """The baseline and the reference as programs that stand alone, for policy tasks."""

    # What an author must supply.

    @abstractmethod
    def build(self, task_id: str, seed: int) -> Task[Instance]:
        """Make the task for a known id and a checked seed: the same one, for ever."""

    @abstractmethod
    def judge(self, task: Task[Instance], answer: Answer) -> Grade:
        """Grade an answer of the right type. Raise only for a fault that is not the answer's."""

    @abstractmethod
    def find_action(self, task: Task[Instance], segment: Segment) -> Action | None:
        """The last thing in one segment of a reply that has the shape of an answer."""

    @abstractmethod
    def reference(self, task: Task[Instance], effort: Effort) -> Answer:
        """The best solver's answer."""

    @abstractmethod
    def baseline(self, task: Task[Instance]) -> Answer:
        """The answer of the obvious simple method."""

    @abstractmethod
    def random(self, task: Task[Instance], draws: Draws) -> Answer:
        """An answer drawn at random."""

    # What an author may supply.

    def write_reply(self, task: Task[Instance], answer: Answer) -> str:
        """An answer as a model should write it; `read_reply` gets it back."""
        return f"```\n{answer}\n```"

    def answer_hint(self, task: Task[Instance]) -> str:
        """A sentence on the form of an answer, for a reply that held none."""
        return ""

    def demonstration(self, task: Task[Instance], effort: Effort = "default") -> Answer:
        """The best answer known, which unlike `reference` may use what the generator planted."""
        return self.reference(task, effort)

    def split_seed(self, task_id: str, split: Split, seed: int, index: int) -> int:
        """The seed of a split's instance number `index`."""
        return derive_seed(split, self.name, task_id, seed, index)

    def read_tasks(self, text: str) -> Iterable[Task[Instance]]:
        """A user's own instances, from the text of a file in the field's format."""
        raise InputError(f"{self.name} does not read instances from a file")

    def restore(self, observation: Observation) -> Task[Instance]:
        """A user's own instance again, from an observation that is not to be trusted."""
        raise InputError(f"{self.name} has no custom tasks")

    def is_instant(self, task_id: str) -> bool:
        """Whether building and grading take well under a millisecond, so need no thread."""
        return False

    def policy_context(self, task: Task[Instance]) -> Mapping[str, Any]:
        """What a sandboxed policy is told beside its observations. It must not betray the seed.

        The keys are any of `observation_space`, `action_space`, `metadata` and
        `environment_parameters`, with JSON values.
        """
        return {}

    def figures(self, task_id: str, grade: Grade) -> Mapping[str, float | None]:
        """An episode's share of a run's extra figures.

        Names that start with `mean_` are averaged, leaving out None; the others are added up.
        """
        return {}

    def draw(self, task: Task[Instance], answer: object) -> str:
        """An HTML fragment that shows any answer, or None, on its task. It holds no script."""
        return ""

    def drawing_assets(self) -> tuple[str, str]:
        """The CSS and the JavaScript that a page with `draw`'s fragments includes once."""
        return "", ""

    def auditor(self) -> Auditor | None:
        """The independent judge for `pargym audit`."""
        return None

    # What users call.

    @cached_property
    def task_ids(self) -> Sequence[str]:
        """Every task id, the classic ones first, but for `policy_task_ids`."""
        return (*self.classic_tasks, *self.generated_tasks)

    @cached_property
    def policy_task_ids(self) -> Sequence[str]:
        """`policy-TASK` for each task that has instances to hide."""
        return tuple(self._policy_family_of_id)

    def task(
        self, task_id: str | None = None, seed: int = 0, *, style: Style = "default"
    ) -> Task[Instance]:
        """The instance that a task id and a seed name."""
        task_id = self.classic_tasks[0] if task_id is None else self.check_task_id(task_id)
        return self.styled(self.family_named(task_id).build(task_id, check_seed(seed)), style)

    def styled(self, task: Task[Instance], style: Style) -> Task[Instance]:
        """A task with its prompt in a style. A family without a brief prompt keeps its own."""
        if style not in STYLES:
            raise unknown("style", style, STYLES)
        brief = self.family_of(task).brief if style == "brief" else None
        return replace(task, prompt=brief(task)) if brief else task

    def check_task_id(self, task_id: object) -> str:
        """The known id that `task_id` spells, in any letter case; or raise, with the nearest."""
        if isinstance(task_id, str) and (known := self._known_ids.get(task_id.strip().lower())):
            return known
        known_ids = self.task_ids
        if isinstance(task_id, str) and task_id.strip().lower().startswith(POLICY_PREFIX):
            solved = self._known_ids.get(task_id.strip().lower().removeprefix(POLICY_PREFIX))
            if solved and POLICY_PREFIX + solved in self._policy_family_of_id:
                return POLICY_PREFIX + solved
            if solved:
                raise InputError(f"{self.name}:{solved} has no instances to hide from a policy")
            known_ids = self.policy_task_ids
        raise unknown(f"{self.name} task", task_id, known_ids, f"see `pargym list {self.name}`")

    def seeds(
        self, task_id: str, *, seed: int = 0, count: int = 1, split: str | None = None
    ) -> Iterable[int]:
        """`count` seeds: from `seed` upward or, with a split, derived from `seed`."""
        seed = check_seed(seed)
        if count < 1:
            raise InputError(f"the count must be at least 1, not {count}")
        if split is None:
            return range(seed, check_seed(seed + count - 1) + 1)
        known_split = check_split(split)
        return (self.split_seed(task_id, known_split, seed, index) for index in range(count))

    def tasks(
        self,
        *task_ids: str,
        seed: int = 0,
        count: int = 1,
        split: str | None = None,
        style: Style = "default",
    ) -> Iterator[Task[Instance]]:
        """`count` instances of each task named, or of each classic task."""
        chosen = list(map(self.check_task_id, task_ids or self.classic_tasks))
        self.seeds(chosen[0], seed=seed, count=count, split=split)  # Refuses what is wrong.
        return _Instances(self, chosen, check_seed(seed), count, split, style)

    def solve(
        self,
        task: Task[Instance],
        agent: str = "reference",
        *,
        effort: Effort = "default",
        rollout: int = 0,
    ) -> Answer:
        """A built-in agent's answer. Only `random` differs from one rollout to the next."""
        if effort not in EFFORTS:
            raise unknown("effort", effort, EFFORTS)
        solvers: Solvers[Answer] = self.family_of(task).solvers
        if agent == "reference":
            return solvers.reference(task, effort)
        if agent == "baseline":
            return solvers.baseline(task)
        if agent == "random":
            return solvers.random(task, Draws("random", self.name, task.id, task.seed, rollout))
        raise unknown("agent", agent, SOLVERS)

    def episode(
        self,
        task: Task[Instance],
        max_steps: int | None = None,
        *,
        reasoning: Reasoning = "optional",
    ) -> Episode:
        """Start an episode, with fewer steps than the task allows if you wish."""
        if task.env != self.name:
            raise InputError(f"{self.name} cannot play a task of {task.env}")
        return Episode(self, task, max_steps, reasoning=reasoning)

    def grade(self, task: Task[Instance], answer: object) -> Grade:
        """Grade a structured answer, or a JSON action that holds one."""
        if self._needs_no_episode(task):
            return grade_action(self.family_of(task), task, answer)
        episode = self.episode(task, max_steps=1)
        episode.step(answer)
        assert episode.grade is not None
        return episode.grade

    def grade_reply(
        self,
        task: Task[Instance],
        reply: Reply,
        *,
        finish_reason: str | None = None,
        reasoning: Reasoning = "optional",
    ) -> Grade:
        """Grade a model's raw reply, as text or chat messages, as the only turn it has."""
        if self._needs_no_episode(task):
            return grade_only_reply(self, task, reply, finish_reason, reasoning)
        episode = self.episode(task, max_steps=1)
        if reasoning != "optional":  # A plug-in's own `episode` may not know the option.
            episode = Episode(self, task, 1, reasoning=reasoning)
        episode.reply(reply, finish_reason=finish_reason)
        assert episode.grade is not None
        return episode.grade

    def read_reply(self, task: Task[Instance], reply: Reply) -> Action | None:
        """The one candidate in a reply that counts as its final answer."""
        return final_action(speech(reply), task, self.family_of(task).answer)

    def check_requirements(self) -> None:
        """Raise `MissingExtraError` if grading needs something that is not installed."""
        for module, extra in self.requirements.items():
            require(module, extra)

    # What the rest of pargym calls.

    @cached_property
    def task_families(self) -> Sequence[AnyFamily]:
        """The environment's families. Here, the one that the author's methods make."""
        return (_family_of_methods(self),)

    def family_named(self, task_id: str) -> AnyFamily:
        """The family of a known task id."""
        family = self._family_of_id.get(task_id)
        if family is None and task_id.startswith(POLICY_PREFIX):
            family = self._policy_family_of_id.get(task_id)
        return family or self.task_families[0]

    def family_of(self, task: Task[Any]) -> AnyFamily:
        """The family of a task."""
        if task.family:
            return next(each for each in self.task_families if each.name == task.family)
        return self.family_named(task.id)

    def check_ready(self, task_ids: Iterable[str]) -> None:
        """Raise if this machine cannot grade these tasks."""
        self.check_requirements()
        for family in dict.fromkeys(map(self.family_named, task_ids)):
            family.check_ready()

    def read_speech(self, task: Task[Instance], said: Speech, reply: Reply) -> Action | None:
        """`read_reply`, for a reply whose reasoning has been dropped already."""
        if type(self).read_reply is not Environment.read_reply:
            return self.read_reply(task, reply)
        return final_action(said, task, self.family_of(task).answer)

    def read_file(self, file: InstanceFile) -> Iterator[Task[Instance] | InputError]:
        """A file's instances, with an error in place of each that cannot be made a task."""
        family, own = self._own_family(lambda own: own.claims_file(file))
        for option in sorted(file.options.keys() - set(own.options)):
            raise InputError(f"--{option.replace('_', '-')} does not apply to this kind of file")
        for found in own.read(file):
            yield found if isinstance(found, InputError) else replace(found, family=family.name)

    def own_task(self, observation: Observation) -> Task[Instance]:
        """A user's own instance again, from an observation that is not to be trusted."""
        family, own = self._own_family(lambda own: own.claims_observation(observation))
        return replace(own.restore(observation), family=family.name)

    def _needs_no_episode(self, task: Task[Any]) -> bool:
        """`episode` refuses another environment's task, and a plug-in may have its own."""
        return task.env == self.name and type(self).episode is Environment.episode

    def _own_family(
        self, claims: Callable[[OwnInstances[Any]], bool]
    ) -> tuple[AnyFamily, OwnInstances[Any]]:
        takers = [(family, family.own) for family in self.task_families if family.own]
        if not takers:
            raise InputError(f"{self.name} does not read instances from a file")
        return next((taker for taker in takers if claims(taker[1])), takers[0])

    def __getstate__(self) -> dict[str, Any]:
        """Families hold functions that cannot be pickled, and are made again when needed."""
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(Environment, name, None), cached_property)
        }

    @cached_property
    def _family_of_id(self) -> dict[str, AnyFamily]:
        return {task_id: family for family in self.task_families for task_id in family.task_ids}

    @cached_property
    def _policy_family_of_id(self) -> dict[str, AnyFamily]:
        from pargym.core.policies.wrapper import policy_family  # Loads the sandbox.

        wrapped = (policy_family(self.name, f) for f in self.task_families if f.has_policy_tasks)
        return {task_id: family for family in wrapped for task_id in family.task_ids}

    @cached_property
    def _known_ids(self) -> dict[str, str]:
        return {task_id.lower(): task_id for task_id in self.task_ids}


AnyEnvironment = Environment[Any, Any]


class _Instances(TaskSequence):
    def __init__(
        self,
        env: AnyEnvironment,
        task_ids: list[str],
        seed: int,
        count: int,
        split: str | None,
        style: Style,
    ) -> None:
        self.length = len(task_ids) * count
        self._env, self._task_ids, self._seed, self._count = env, task_ids, seed, count
        self._split = None if split is None else check_split(split)
        self._style = style

    def item(self, index: int) -> Task[Any]:
        place, number = divmod(index, self._count)
        task_id, seed = self._task_ids[place], self._seed + number
        if self._split:
            seed = self._env.split_seed(task_id, self._split, self._seed, number)
        return self._env.styled(self._env.task(task_id, seed), self._style)


def _family_of_methods(env: AnyEnvironment) -> AnyFamily:
    def with_floor(task: Task[Any]) -> Task[Any]:
        try:
            env.check_requirements()
        except MissingExtraError:  # Making a task needs no extra; the floor is then unknown.
            return task
        auditor = env.auditor()
        lazy = auditor.lazy_answers(task) if auditor and not task.floor else ()
        rewards = [family.grade(task, as_action(each, env.answer_field).answer) for each in lazy]
        return replace(task, floor=max(grade.reward for _, grade in rewards)) if rewards else task

    task_ids = (*env.classic_tasks, *env.generated_tasks)
    family: AnyFamily = Family(
        name=env.name,
        task_ids=task_ids,
        ladders=env.ladders,
        build=lambda task_id, seed: with_floor(env.build(task_id, seed)),
        answer=AnswerFormat(
            type=env.answer_type,
            field=env.answer_field,
            find=env.find_action,
            write=env.write_reply,
            hint=env.answer_hint,
        ),
        judge=lambda task, answer: env.judge(task, answer),
        solvers=Solvers(
            reference=env.reference,
            baseline=env.baseline,
            random=env.random,
            demonstration=env.demonstration,
        ),
        max_steps=env.max_steps,
        view=View(draw=env.draw, assets=env.drawing_assets),
        auditor=env.auditor,
        own=OwnInstances(
            read=lambda file: map(with_floor, env.read_tasks(file.text)),
            restore=lambda observation: with_floor(env.restore(observation)),
        ),
        policies=env.policies,
        policy_context=env.policy_context,
        figures=env.figures,
        splits_overlap=env.splits_overlap,
        is_mixed=True,
    )
    return family
