"""One synchronous conversation over an episode.

`eval` and every adapter are translations of it, so they cannot disagree about a reply or a fault.
"""

import os
import threading
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, NamedTuple, Self, get_args

from pargym.core.environment import AnyEnvironment
from pargym.core.episode import REASONINGS, Episode, Reasoning, Step
from pargym.core.errors import InputError, quote, unknown
from pargym.core.faults import check_prompt_kept, is_cut_off
from pargym.core.grade import Grade
from pargym.core.messages import Reply
from pargym.core.parallel import available_cores
from pargym.core.refs import TaskRef
from pargym.core.task import STYLES, Style, Task
from pargym.core.verdicts import Remembering

Paid = Literal["reward", "signal"]

_UNFINISHED = Grade.invalid("unfinished", "The chat ended before an answer was submitted.")
_turns: dict[object, threading.BoundedSemaphore] = {}
if hasattr(os, "register_at_fork"):  # A child must not wait for a thread of its parent's.
    os.register_at_fork(after_in_child=_turns.clear)


@dataclass(frozen=True)
class ChatOptions:
    """The options that every adapter takes, by these names."""

    max_steps: int | None = None
    """Fewer turns than the task allows."""
    style: Style = "default"
    reward: Paid = "reward"
    """Which of the two numbers the trainer is paid."""
    reasoning: Reasoning = "optional"
    """With `required`, only what follows the end of the model's reasoning is read."""

    def __post_init__(self) -> None:
        choices = {"style": STYLES, "reward": get_args(Paid), "reasoning": REASONINGS}
        for name, known in choices.items():
            if getattr(self, name) not in known:
                raise unknown(name, getattr(self, name), known)
        if self.max_steps is not None and self.max_steps < 1:
            raise InputError(f"an episode needs at least 1 step, not {quote(self.max_steps)}")

    @classmethod
    def among(cls, stored: Mapping[str, Any]) -> Self:
        """The options among other fields. Those that are absent or null have their defaults."""
        given = ((option.name, stored.get(option.name)) for option in fields(cls))
        return cls(**{name: value for name, value in given if value is not None})

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class Turn(NamedTuple):
    """A model's reply, with what its endpoint told about it."""

    reply: Reply
    finish_reason: object = None
    prompt_tokens: int | None = None


class Chat:
    """A prompt, then replies and feedback in turn. Its methods block, and any thread may call."""

    def __init__(self, env: AnyEnvironment, task: Task[Any], options: ChatOptions) -> None:
        self.env = env
        self.options = options
        host = Remembering(env)
        self.episode = Episode(host, task, options.max_steps, reasoning=options.reasoning)

    @classmethod
    def open(cls, ref: TaskRef, options: ChatOptions) -> Self:
        """A new chat on the task that a reference names."""
        return cls(*ref.load(), options)

    @property
    def prompt(self) -> str:
        """The first user message."""
        return self.env.styled(self.episode.task, self.options.style).prompt

    @property
    def done(self) -> bool:
        return self.episode.done

    @property
    def grade(self) -> Grade:
        """The verdict. A chat that the model left before it submitted has earned nothing."""
        return self.episode.grade or _UNFINISHED

    @property
    def paid(self) -> float:
        """The number that the trainer asked for."""
        return float(getattr(self.grade, self.options.reward))

    @property
    def scores(self) -> dict[str, float]:
        """What a trainer logs beside it. The keys are the same for every task and answer."""
        grade = self.grade
        return {"reward": float(grade.reward), "signal": grade.signal, "valid": float(grade.valid)}

    @property
    def logged(self) -> dict[str, float]:
        """`scores`, for trainers in whose logs `reward` means what was paid."""
        scores = self.scores
        return {"exact_reward": scores.pop("reward"), **scores}

    def check_endpoint(self, turn: Turn) -> None:
        """Raise `EndpointError` if a turn shows a fault. `reply` does this too."""
        is_cut_off(turn.finish_reason)
        if turn.prompt_tokens:
            check_prompt_kept(self.prompt, turn.prompt_tokens)

    def reply(self, turn: Turn) -> Step:
        """Play one of the model's turns. The step's `message` is the next user message."""
        self.check_endpoint(turn)
        with self._turn_to_grade():
            return self.episode.reply(turn.reply, finish_reason=turn.finish_reason)

    def act(self, action: object) -> Step:
        """Play a structured action."""
        with self._turn_to_grade():
            return self.episode.step(action)

    def replay(self, turns: Iterable[Turn]) -> Self:
        """Play all the turns of a chat that has taken place."""
        for turn in turns:
            if not self.done:
                self.reply(turn)
        return self

    def _turn_to_grade(self) -> AbstractContextManager[object]:
        """The one limit on concurrent grading: as many at once as there are cores, by family.

        Hundreds of replies may arrive together, and a grader that runs a program against a clock
        would time out right answers. A slow family does not hold up a quick one.
        """
        family = self.episode.family
        if family.is_instant:
            return nullcontext()
        queue = (family, self.episode.task.id) if family.is_mixed else family
        return _turns.get(queue) or _turns.setdefault(
            queue, threading.BoundedSemaphore(available_cores())
        )
