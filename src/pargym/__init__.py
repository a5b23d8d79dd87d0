"""Verifiable environments with a proved par.

>>> import pargym
>>> env = pargym.make("registers")
>>> task = env.task("wheel-8", seed=42)
>>> env.grade(task, env.solve(task)).reward
1.0
"""

from typing import TYPE_CHECKING

from pargym.core.environment import Environment
from pargym.core.episode import Episode, Step
from pargym.core.errors import InputError, MissingExtraError, PargymError
from pargym.core.families import FamilyEnvironment
from pargym.core.family import AnswerFormat, Family, Solvers, View
from pargym.core.grade import Grade
from pargym.core.probing import Auditor
from pargym.core.refs import load
from pargym.core.registry import environments, make
from pargym.core.seeds import Draws, draw_in_split, split_of
from pargym.core.segments import Segment
from pargym.core.task import Action, Task

if TYPE_CHECKING:
    from pargym.evaluation.front import evaluate

__version__ = "0.1.0"

__all__ = [
    "Action",
    "AnswerFormat",
    "Auditor",
    "Draws",
    "Environment",
    "Episode",
    "Family",
    "FamilyEnvironment",
    "Grade",
    "InputError",
    "MissingExtraError",
    "PargymError",
    "Segment",
    "Solvers",
    "Step",
    "Task",
    "View",
    "draw_in_split",
    "environments",
    "evaluate",
    "load",
    "make",
    "split_of",
]


def __getattr__(name: str) -> object:
    if name == "evaluate":  # It loads pydantic and the sandbox, which grading alone does not need.
        from pargym.evaluation.front import evaluate

        return evaluate
    raise AttributeError(f"module 'pargym' has no attribute {name!r}")
