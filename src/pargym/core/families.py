"""An environment that is put together from families."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pargym.core.environment import Environment
from pargym.core.errors import InputError
from pargym.core.family import AnyFamily, Effort, InstanceFile
from pargym.core.grade import Grade
from pargym.core.probing import Auditor
from pargym.core.seeds import Draws, Split
from pargym.core.segments import Segment
from pargym.core.task import Action, Observation, Task


class FamilyEnvironment(Environment[Any, Any]):
    """Set `name`, `summary` and `task_families`. The first family holds the classic tasks.

    Each method of `Environment` is handed on to the task's family.
    """

    task_families: Sequence[AnyFamily]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        families = vars(cls).get("task_families")
        if families is None:
            return
        first = families[0]
        cls.classic_tasks = tuple(vars(cls).get("classic_tasks", first.task_ids))
        every_id = (task_id for family in families for task_id in family.task_ids)
        cls.generated_tasks = tuple(each for each in every_id if each not in cls.classic_tasks)
        cls.ladders = {name: rungs for each in families for name, rungs in each.ladders.items()}
        cls.answer_type, cls.answer_field = first.answer.type, first.answer.field
        cls.max_steps = first.max_steps

    def build(self, task_id: str, seed: int) -> Task[Any]:
        return self.family_named(task_id).build(task_id, seed)

    def judge(self, task: Task[Any], answer: Any) -> Grade:
        return self.family_of(task).judge(task, answer)

    def find_action(self, task: Task[Any], segment: Segment) -> Action | None:
        return self.family_of(task).answer.find(task, segment)

    def reference(self, task: Task[Any], effort: Effort) -> Any:
        return self.family_of(task).solvers.reference(task, effort)

    def baseline(self, task: Task[Any]) -> Any:
        return self.family_of(task).solvers.baseline(task)

    def random(self, task: Task[Any], draws: Draws) -> Any:
        return self.family_of(task).solvers.random(task, draws)

    def demonstration(self, task: Task[Any], effort: Effort = "default") -> Any:
        return self.family_of(task).solvers.best(task, effort)

    def write_reply(self, task: Task[Any], answer: Any) -> str:
        return self.family_of(task).answer.write(task, answer)

    def answer_hint(self, task: Task[Any]) -> str:
        return self.family_of(task).answer.hint(task)

    def split_seed(self, task_id: str, split: Split, seed: int, index: int) -> int:
        derive = self.family_named(task_id).split_seed or super().split_seed
        return derive(task_id, split, seed, index)

    def read_tasks(self, text: str, **options: int) -> list[Task[Any]]:
        return list(_all_or_error(self.read_file(InstanceFile(text, options=options))))

    def restore(self, observation: Observation) -> Task[Any]:
        return self.own_task(observation)

    def is_instant(self, task_id: str) -> bool:
        family = self.family_named(task_id)
        return family.is_instant and task_id in family.task_ids

    def policy_context(self, task: Task[Any]) -> Mapping[str, Any]:
        return self.family_of(task).policy_context(task)

    def figures(self, task_id: str, grade: Grade) -> Mapping[str, float | None]:
        return self.family_named(task_id).figures(task_id, grade)

    def draw(self, task: Task[Any], answer: object) -> str:
        return self.family_of(task).view.draw(task, answer)

    def drawing_assets(self) -> tuple[str, str]:
        assets = [family.view.assets() for family in self.task_families]
        styles, scripts = (dict.fromkeys(kind) for kind in zip(*assets, strict=True))
        return "\n".join(filter(None, styles)), "\n".join(filter(None, scripts))

    def auditor(self) -> Auditor | None:
        return self.task_families[0].auditor()


def _all_or_error(found: Iterator[Task[Any] | InputError]) -> Iterator[Task[Any]]:
    for each in found:
        if isinstance(each, InputError):
            raise each
        yield each
