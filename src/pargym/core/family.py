"""A family is one kind of task with a parameter, such as `planted-N`. It is made of small parts,
which families may share. Every part is a plain function that keeps no state."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar, get_args

from pargym.core.errors import InputError, quote
from pargym.core.grade import Grade
from pargym.core.probing import Auditor
from pargym.core.seeds import Draws, Split
from pargym.core.segments import Segment
from pargym.core.task import Action, Instance, Observation, Task

Answer = TypeVar("Answer")
Effort = Literal["quick", "default", "high"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)
POLICY_PREFIX = "policy-"
"""Before a task id, it names the task of writing a policy that solves such tasks."""
Finder = Callable[[Task[Any], Segment], Action | None]


@dataclass(frozen=True, kw_only=True)
class AnswerFormat(Generic[Answer]):
    """What an answer is, and how a reply holds one."""

    type: Any
    """The type of a structured answer, which pydantic checks strictly before the judge sees it."""
    field: str = "answer"
    """The answer's key in a JSON action."""
    find: Finder
    """The last thing in one segment of a reply that has the shape of an answer."""
    write: Callable[[Task[Any], Answer], str] = lambda task, answer: f"```\n{answer}\n```"
    """An answer as a model should write it."""
    hint: Callable[[Task[Any]], str] = lambda task: ""
    """A sentence on the form of an answer, for a reply that held none."""
    typical: Callable[[Task[Any]], Answer] | None = None
    """Something as long as a good answer and quick to make, where the baseline's would mislead."""
    find_json: Finder | None = None
    """The last JSON action in a segment, where more than strict JSON should be understood."""
    resembles: Callable[[str], object] = lambda text: " " not in text
    """Whether a text that `find` cannot read is still a try at an answer, and no mere remark."""
    meaning: str = ""
    """What a structured answer is, for the prompts of policy tasks. By default, its schema."""
    is_source: bool = False
    """Whether an answer is a program of many lines, in which `answer:` is no label."""

    def checked(self, answer: object) -> Answer:
        """The answer in its type, or `ValueError`. Python callers may hold arrays and tuples."""
        try:
            return self._validate(_plain(answer), strict=True)
        except ValueError:
            if not isinstance(answer, list | tuple):
                raise
        return self._validate(list(map(_plain, answer)), strict=True)

    @cached_property
    def _validate(self) -> Callable[..., Answer]:
        from pydantic import TypeAdapter  # Slow to import, and listing tasks does not need it.

        return TypeAdapter(self.type).validator.validate_python


@dataclass(frozen=True, kw_only=True)
class Solvers(Generic[Answer]):
    """The built-in agents."""

    reference: Callable[[Task[Any], Effort], Answer]
    baseline: Callable[[Task[Any]], Answer]
    random: Callable[[Task[Any], Draws], Answer]
    demonstration: Callable[[Task[Any], Effort], Answer] | None = None
    """The best answer known, where the generator planted one that `reference` cannot find."""

    def best(self, task: Task[Any], effort: Effort) -> Answer:
        return (self.demonstration or self.reference)(task, effort)


@dataclass(frozen=True, kw_only=True)
class Policies:
    """Solvers as programs that stand alone, for the family's policy tasks."""

    baseline: Callable[[], str]
    reference: Callable[[Effort], str]


@dataclass(frozen=True, kw_only=True)
class View:
    """The picture of an answer in a report."""

    draw: Callable[[Task[Any], object], str] = lambda task, answer: ""
    """An HTML fragment that shows any answer, or None, on its task. It holds no script."""
    assets: Callable[[], tuple[str, str]] = lambda: ("", "")
    """The CSS and the JavaScript that a page with such fragments includes once."""


@dataclass(frozen=True)
class FigureNote:
    """How a table heads one of a family's own figures."""

    label: str
    better: Literal["lower", "higher"] | None = None
    par: float | None = None


@dataclass(frozen=True)
class InstanceFile:
    """A file of a user's own instances."""

    text: str
    name: str = ""
    options: Mapping[str, int] = field(default_factory=dict)
    """What the user said beside it, such as `registers` for `--registers`."""


@dataclass(frozen=True, kw_only=True)
class OwnInstances(Generic[Instance]):
    """Makes tasks of a user's own. Each has the id `custom`, and its observation defines it."""

    read: Callable[[InstanceFile], Iterable[Task[Instance] | InputError]]
    """An error in place of a task is about that instance alone, and the others go on."""
    restore: Callable[[Observation], Task[Instance]]
    """The task again, from an observation that is not to be trusted."""
    options: Sequence[str] = ()
    """The options that `read` understands."""
    claims_file: Callable[[InstanceFile], bool] = lambda file: False
    claims_observation: Callable[[Observation], bool] = lambda observation: False
    """What no family claims goes to the environment's first family that takes own instances."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Family(Generic[Instance, Answer]):
    """One kind of task."""

    name: str
    task_ids: Sequence[str]
    build: Callable[[str, int], Task[Instance]]
    """Makes the task for one of `task_ids` and a checked seed: the same one, for ever."""
    answer: AnswerFormat[Answer]
    judge: Callable[[Task[Instance], Answer], Grade]
    """Grades an answer of the right type. It raises only for a fault that is not the answer's."""
    solvers: Solvers[Answer]

    ladders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Named runs of task ids from easy to hard, for curricula."""
    max_steps: int = 1
    """More than one lets an agent check answers before it submits."""
    check: Callable[[Task[Instance], Answer], Grade] | None = None
    """Judges a check that is not the last step, where the judge itself would tell too much."""
    check_price: float = 0.5
    """The share of the signal that each step before the last one costs."""
    signal: Callable[[Task[Instance], Answer, Grade], float] | None = None
    """The training signal of a judged answer. By default it follows from reward and floor."""
    brief: Callable[[Task[Instance]], str] | None = None
    """The prompt without the rules, for a model that knows them."""
    view: View = field(default_factory=View)
    auditor: Callable[[], Auditor | None] = lambda: None
    """The independent judge for `pargym audit`."""
    own: OwnInstances[Instance] | None = None
    policies: Policies | None = None
    has_policy_tasks: bool = True
    """False where a task is one fixed instance, which leaves nothing to hide from a policy."""
    policy_context: Callable[[Task[Instance]], Mapping[str, Any]] = lambda task: {}
    """What a sandboxed policy is told beside its observations. It must not betray the seed."""
    figures: Callable[[str, Grade], Mapping[str, float | None]] = lambda task_id, grade: {}
    """An episode's share of a run's extra figures: `mean_` names are averaged, others added."""
    figure_notes: Mapping[str, FigureNote] = field(default_factory=dict)
    table_columns: Callable[[Task[Instance]], Mapping[str, Any]] | None = None
    """A task's columns in `pargym export table`, in place of its par and seed."""
    split_seed: Callable[[str, Split, int, int], int] | None = None
    """The seed of a split's instance, from task id, split, seed and index, if not the usual."""
    splits_overlap: bool = False
    """Says that an instance of one split may also be met in another."""
    seed_is_public: bool = False
    """Whether a seed tells no more than the observation, so that a server may show it."""
    is_instant: bool = False
    """Whether building and grading take well under a millisecond, so need no thread."""
    is_mixed: bool = False
    """Whether its tasks may be of several kinds, so that each waits for grading on its own."""
    remembers_verdicts: bool = False
    """For a slow judge of short text, whose verdict rests on the instance and answer alone."""
    check_ready: Callable[[], None] = lambda: None
    """Raises if this machine cannot grade these tasks. It is called when they are chosen."""

    def typical_reply(self, task: Task[Instance]) -> str:
        """A reply about as long as a good one that has no reasoning."""
        return self.answer.write(task, (self.answer.typical or self.solvers.baseline)(task))

    def grade(
        self, task: Task[Instance], answer: object, *, is_check: bool = False
    ) -> tuple[Answer | None, Grade]:
        """The verdict on any value, with the answer in its type if it has that type."""
        if answer is None:
            reason = "No answer given."
        else:
            try:
                checked = self.answer.checked(answer)
            except ValueError:
                reason = f"{quote(answer)} is not a well-formed answer."
            else:
                judge = self.check if is_check and self.check else self.judge
                return checked, judge(task, checked)
        return None, Grade.invalid("malformed", f"{reason} {self.answer.hint(task)}".strip())


AnyFamily = Family[Any, Any]


def _plain(value: object) -> object:
    if isinstance(value, tuple):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else value
