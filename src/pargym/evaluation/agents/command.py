"""A shell command as an agent: it works on a policy in a workspace, once for each episode."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pargym.core.environment import AnyEnvironment
from pargym.core.errors import InputError
from pargym.core.grade import Grade
from pargym.core.policies.problem import problem_of
from pargym.core.policies.running import is_unconfined, naming_the_way_out
from pargym.core.registry import make
from pargym.core.task import CUSTOM, Task
from pargym.evaluation.agents.base import Agent, HaltError, Trace
from pargym.evaluation.agents.secrets import command_secrets, hide
from pargym.sandbox.command import check_commands_can_be_confined
from pargym.workspace.loop import Terms, run_loop


@dataclass(frozen=True)
class CommandAgent(Agent):
    terms: Terms
    run_folder: Path | None = None

    is_local = True

    def settings(self) -> dict[str, Any]:
        command = self.terms.command
        return {
            "agent": f"command:{hide(command, list(command_secrets(command)))}",
            "submissions": self.terms.submissions,
            "timeout": self.terms.seconds,
            "unsafe_no_sandbox": is_unconfined(),
        }

    def for_run(self, folder: Path, tasks: Mapping[str, list[str]]) -> "CommandAgent":
        for name, task_ids in tasks.items():
            if CUSTOM in task_ids:
                raise InputError("a command writes a policy for generated instances; drop --from")
            for task_id in task_ids:
                problem_of(make(name).task(task_id))
        if not is_unconfined():
            with naming_the_way_out():
                check_commands_can_be_confined()
        return replace(self, run_folder=folder.resolve())

    def play(
        self, env: AnyEnvironment, task: Task[Any], rollout: int, trace: Trace
    ) -> tuple[object, Grade]:
        if self.run_folder is None:
            raise HaltError("a command needs a run folder; use `pargym eval`")
        name = re.sub(r"[^\w.-]", "-", f"{task.env}-{task.id}-{task.seed}-{rollout}")
        outcome = run_loop(problem_of(task), self.terms, self.run_folder, name)
        trace.more.update(outcome.fields)
        if outcome.source is None:
            return None, Grade.invalid("no_program", outcome.unreadable)
        return outcome.source, env.grade(task, outcome.source)
