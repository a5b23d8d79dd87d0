"""A Python function as an agent."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pargym.core.chat import Chat, ChatOptions, Turn
from pargym.core.environment import AnyEnvironment
from pargym.core.grade import Grade
from pargym.core.task import Observation, Style, Task
from pargym.evaluation.agents.base import Agent, Trace, ending
from pargym.evaluation.agents.checks import CheckLog


@dataclass(frozen=True)
class FunctionAgent(Agent):
    """At each step the function gets the observation, with `prompt` and the `messages` so far.

    Text that it returns is read as a model's reply, and anything else as an action.
    """

    function: Callable[[Observation], object]
    options: ChatOptions

    @property
    def style(self) -> Style:
        return self.options.style

    def settings(self) -> dict[str, Any]:
        name = getattr(self.function, "__name__", type(self.function).__name__)
        chat = {"style": self.options.style, "reasoning": self.options.reasoning}
        return {"agent": f"function:{name}", "max_turns": self.options.max_steps, **chat}

    def play(
        self, env: AnyEnvironment, task: Task[Any], rollout: int, trace: Trace
    ) -> tuple[object, Grade]:
        chat = Chat(env, task, self.options)
        trace.say("user", chat.prompt)
        checks = CheckLog(chat.episode)
        while not chat.done:
            messages = [dict(message) for message in trace.transcript]
            seen = chat.episode.observation | {"prompt": chat.prompt, "messages": messages}
            said = self.function(seen)
            trace.say("assistant", str(said))
            step = chat.reply(Turn(said)) if isinstance(said, str) else chat.act(said)
            trace.say("user", step.message)
            checks.note()
        trace.more.update(checks.fields())
        return ending(chat.episode)
