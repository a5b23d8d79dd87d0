"""The core's chat, for frameworks that store a task as plain fields and run on an event loop."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Self

from pargym.core.chat import Chat, ChatOptions, Turn
from pargym.core.lines import read_ref
from pargym.core.messages import value_of
from pargym.core.refs import TaskRef
from pargym.core.registry import make
from pargym.core.task import Task


@dataclass(frozen=True)
class Game:
    """A task's reference and the chat's options: all that a framework must store to grade."""

    ref: TaskRef
    options: ChatOptions

    @classmethod
    def of(cls, task: Task[Any], options: ChatOptions) -> Self:
        """The game on `task`, with its number of steps filled in."""
        steps = make(task.env).episode(task, options.max_steps).steps_remaining
        return cls(TaskRef.of(task), replace(options, max_steps=steps))

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> Self:
        """The game again, from its fields among others."""
        name = {key: stored.get(key) for key in ("env", "seed", "ref")}
        return cls(read_ref(name | {"task": stored["task_id"]}), ChatOptions.among(stored))

    def to_json(self) -> dict[str, Any]:
        ref = self.ref
        name = {"env": ref.env, "task_id": ref.task, "seed": str(ref.seed), "ref": str(ref)}
        return name | self.options.to_json()

    @property
    def name(self) -> str:
        """What tells it from the environment's other instances."""
        return self.ref.label

    def start(self) -> Chat:
        return Chat.open(self.ref, self.options)

    def replay(self, turns: Sequence[Turn]) -> Chat:
        """Scoring from the turns alone lets a framework score a stored log, or another solver's."""
        chat = self.start()
        if self.options.max_steps == 1 and len(turns) > 1:  # A solver's own dialogue is one reply.
            for turn in turns:
                chat.check_endpoint(turn)
            whole = [message for turn in turns for message in turn.reply or ()]
            turns = [turns[-1]._replace(reply=whole)]
        return chat.replay(turns)


def model_turns(messages: Iterable[Any]) -> Iterator[list[Any]]:
    """A chat's messages, but for the user's, in a list for each of the model's turns."""
    for is_user, turn in groupby(messages, lambda m: value_of(m, "role") in ("user", "system")):
        if not is_user:
            yield list(turn)
