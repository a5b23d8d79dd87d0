"""An answer's grade and its training signal. PyTorch is loaded only for a line that will run."""

from pargym.core.grade import Grade
from pargym.core.task import Task
from pargym.envs.tensors.puzzle import Puzzle
from pargym.envs.tensors.rules import RuleError, explain, read_expression


def judge(task: Task[Puzzle], answer: str) -> Grade:
    """1 for a line that keeps the rules and passes every test, and otherwise 0."""
    try:
        expression = read_expression(answer, task.instance)
    except (SyntaxError, RuleError) as error:
        failure = "syntax_error" if isinstance(error, SyntaxError) else "broken_rule"
        return Grade(False, 0.0, explain(error), {"tests_passed": 0}, failure)

    from pargym.envs.tensors.grader import examine

    passed, outcome = examine(task.instance, expression)
    metrics: dict[str, float] = {"tests_passed": passed}
    if outcome:
        return Grade(False, 0.0, outcome.feedback(task.instance), metrics, outcome.failure)
    return Grade(True, 1.0, "Correct on every test.", metrics)


def signal(task: Task[Puzzle], answer: str, grade: Grade) -> float:
    """1 for a right line, 0 for one that breaks a rule, and between them by its results."""
    if grade.valid:
        return 1.0
    try:
        expression = read_expression(answer, task.instance)
    except (SyntaxError, RuleError):
        return 0.0

    from pargym.envs.tensors.closeness import closeness

    return closeness(task.instance, expression)
