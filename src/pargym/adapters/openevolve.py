"""An evaluator for OpenEvolve, which runs each program in our sandbox and within our limits.

An evaluator file needs two lines:

    from pargym.adapters.openevolve import evaluator
    evaluate = evaluator("warehouse:policy-8x8")
"""

import json
from collections.abc import Callable
from importlib.util import decode_source
from pathlib import Path
from typing import Any

from pargym.core.errors import InputError
from pargym.core.policies.problem import SOURCE_LIMIT, PolicyProblem, problem_of
from pargym.core.registry import select

__all__ = ["evaluator", "initial_program"]


def evaluator(task: str, *, seed: int = 0) -> Callable[[str], Any]:
    """OpenEvolve's `evaluate(program_path)` for `ENV:policy-TASK`.

    It scores on the training instances, so the hidden ones are left for grading the winner. A
    missing sandbox raises here, since OpenEvolve would turn an error in `evaluate` into a score.
    """
    from openevolve.evaluation_result import EvaluationResult

    problem = _problem(task, seed)
    instances = problem.practice("train")

    def evaluate(program_path: str) -> Any:
        try:
            source = decode_source(Path(program_path).read_bytes())
            if len(source) > SOURCE_LIMIT:
                raise ValueError(f"it is past the limit of {SOURCE_LIMIT:,} characters")
        except (SyntaxError, ValueError) as error:
            reason = f"The program cannot be read: {error}"
            return EvaluationResult({"combined_score": 0.0, "completed": 0.0}, {"feedback": reason})
        results = problem.run(source, instances)
        return EvaluationResult(
            {"combined_score": results.score, "completed": results.completed / len(instances)},
            {"feedback": results.report(), "instances": json.dumps(results.details())},
        )

    return evaluate


def initial_program(task: str, *, seed: int = 0) -> str:
    """The starting policy, under the task's rules as comments, which the model then sees."""
    problem = _problem(task, seed)
    rules = "".join(f"# {line}".rstrip() + "\n" for line in problem.rules.splitlines())
    return f"{rules}\n{problem.starting_source()}"


def _problem(selector: str, seed: int) -> PolicyProblem:
    env, task_ids = select(selector)
    if len(task_ids) != 1:
        raise InputError(f"name one task, as in {env.name}:policy-TASK")
    env.check_ready(task_ids)
    return problem_of(env.task(task_ids[0], seed))
