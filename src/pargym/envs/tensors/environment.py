"""The `tensors` environment. Only grading and drawing load PyTorch."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from pargym.core.environment import Effort, Environment
from pargym.core.grade import Grade
from pargym.core.probing import Auditor
from pargym.core.replies import Segment
from pargym.core.seeds import Draws
from pargym.core.task import Action, Task
from pargym.envs.tensors.baseline import copy_spec
from pargym.envs.tensors.classics import CLASSICS
from pargym.envs.tensors.guessing import random_line
from pargym.envs.tensors.judging import judge
from pargym.envs.tensors.prompt import observation, prompt
from pargym.envs.tensors.puzzle import Puzzle
from pargym.envs.tensors.replies import find_code

_LEVELS = {f"generated-{level}": level for level in (1, 2, 3, 4)}


class Tensors(Environment[Puzzle, str]):
    """Write a PyTorch function as one line, from broadcasting and indexing alone."""

    name = "tensors"
    summary = "Write a PyTorch function as one line, from broadcasting and indexing alone"
    classic_tasks = tuple(CLASSICS)
    generated_tasks = tuple(_LEVELS)
    ladders: ClassVar[Mapping[str, Sequence[str]]] = {"generated": generated_tasks}
    answer_type = str
    answer_field = "code"
    requirements: ClassVar[Mapping[str, str]] = {"torch": "tensors", "threadpoolctl": "tensors"}

    def build(self, task_id: str, seed: int) -> Task[Puzzle]:
        if task_id in CLASSICS:
            puzzle = CLASSICS[task_id]
        else:
            from pargym.envs.tensors.generator.compose import generate  # Builds its tables.

            puzzle = generate(_LEVELS[task_id], seed)
        return Task(self.name, task_id, seed, observation(puzzle), prompt(puzzle), puzzle)

    def judge(self, task: Task[Puzzle], answer: str) -> Grade:
        self.check_requirements()
        return judge(task, answer)

    def find_action(self, task: Task[Puzzle], segment: Segment) -> Action | None:
        code = find_code(segment)
        return None if code is None else Action("submit", code)

    def reference(self, task: Task[Puzzle], effort: Effort) -> str:
        return task.instance.line

    def baseline(self, task: Task[Puzzle]) -> str:
        return copy_spec(task.observation)

    def random(self, task: Task[Puzzle], draws: Draws) -> str:
        return random_line(task.observation, draws)

    def write_reply(self, task: Task[Puzzle], answer: str) -> str:
        return f"```python\n{answer}\n```"

    def answer_hint(self, task: Task[Puzzle]) -> str:
        return "Give one line that starts with the word return, in a code block."

    def draw(self, task: Task[Puzzle], answer: object) -> str:
        from pargym.envs.tensors.view import draw

        return draw(task.instance, answer)

    def drawing_assets(self) -> tuple[str, str]:
        from pargym.envs.tensors.view import CSS

        return CSS, ""

    def auditor(self) -> Auditor:
        self.check_requirements()
        from pargym.envs.tensors.auditor import TensorsAuditor

        return TensorsAuditor()
