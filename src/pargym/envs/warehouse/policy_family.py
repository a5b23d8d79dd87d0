"""`warehouse:policy`, whose answer is a policy that is scored on hidden official cases."""

import re

from pargym.core.family import AnswerFormat, Family, Solvers, View
from pargym.core.grade import Grade
from pargym.core.task import Task
from pargym.envs.warehouse import generator, policies, programs, prompts, replies
from pargym.envs.warehouse.cases import INSTRUCTION_LIMIT, Case
from pargym.envs.warehouse.context import policy_context


def _build(task_id: str, seed: int) -> Task[tuple[Case, ...]]:
    observation = {
        "hidden_cases": generator.HIDDEN_CASES,
        "cpu_seconds": prompts.POLICY_CPU_SECONDS,
        "instruction_limit": INSTRUCTION_LIMIT,
    }
    cases = generator.hidden_cases(seed)
    return Task("warehouse", task_id, seed, observation, prompts.POLICY_PROMPT, cases)


def _judge(task: Task[tuple[Case, ...]], source: str) -> Grade:
    from pargym.envs.warehouse.policy_grader import grade_policy

    return grade_policy(task.instance, source)


def _write(task: object, source: str) -> str:
    fence = "`" + max(["``", *re.findall("`+", source)], key=len)
    return f"{fence}python\n{source.rstrip()}\n{fence}"


def _draw(task: object, answer: object) -> str:
    from pargym.envs.warehouse import view

    return view.draw_policy(answer)


POLICY: Family[tuple[Case, ...], str] = Family(
    name="policy",
    task_ids=("policy",),
    build=_build,
    answer=AnswerFormat(
        type=str,
        field="program",
        find=lambda task, segment: replies.submission(replies.find_policy(segment)),
        write=_write,
        hint=lambda task: prompts.POLICY_HINT,
        is_source=True,
    ),
    judge=_judge,
    solvers=Solvers(
        reference=lambda task, effort: policies.reference_source(effort),
        baseline=lambda task: policies.baseline_source(),
        random=lambda task, draws: policies.constant_source(programs.random_program(1, draws)),
    ),
    view=View(draw=_draw, assets=programs.assets),
    auditor=programs.auditor,
    policy_context=lambda task: policy_context(),
    figures=lambda task_id, grade: programs.figures(grade, generator.HIDDEN_CASES),
)
