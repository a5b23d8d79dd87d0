"""A language model as an agent: a plain chat, with a turn for each step of the episode."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pargym.core.chat import Chat, ChatOptions
from pargym.core.environment import AnyEnvironment
from pargym.core.grade import Grade
from pargym.core.task import Style, Task
from pargym.evaluation.agents.base import Agent, Trace, ending
from pargym.evaluation.agents.checks import CheckLog
from pargym.evaluation.agents.endpoint import Endpoint
from pargym.evaluation.agents.secrets import hide, named_secrets


@dataclass(frozen=True)
class ModelAgent(Agent):
    endpoint: Endpoint
    system_prompt: str | None
    options: ChatOptions

    waits_on_network = True

    @property
    def style(self) -> Style:
        return self.options.style

    def settings(self) -> dict[str, Any]:
        sampling = self.endpoint.sampling
        return {
            "agent": f"model:{self.endpoint.model}",
            "base_url": self.endpoint.public_url,
            "system_prompt": self.system_prompt,
            "sampling": hide(sampling, list(named_secrets(sampling))),
            "max_turns": self.options.max_steps,
            "style": self.options.style,
            "reasoning": self.options.reasoning,
        }

    def play(
        self, env: AnyEnvironment, task: Task[Any], rollout: int, trace: Trace
    ) -> tuple[object, Grade]:
        chat = Chat(env, task, self.options)
        if self.system_prompt:
            trace.say("system", self.system_prompt)
        trace.say("user", chat.prompt)
        checks = CheckLog(chat.episode)
        while not chat.done:
            completion = self.endpoint.complete([_message(turn) for turn in trace.transcript])
            notes = {"reasoning": completion.reasoning} if completion.reasoning else {}
            if completion.tool_calls:
                notes["tool_calls"] = json.dumps(completion.tool_calls)
            trace.say("assistant", completion.text, finish_reason=completion.finish_reason, **notes)
            for name, count in completion.usage.items():
                trace.usage[name] = trace.usage.get(name, 0) + count
            trace.say("user", chat.reply(completion.turn).message)
            checks.note()
        trace.more.update(checks.fields())
        return ending(chat.episode)

    def prepare(self, env: AnyEnvironment, task_id: str) -> None:
        """Make the client, or each thread would load the certificates for one of its own."""
        with suppress(Exception):  # The episodes will meet the same fault, and hide its secrets.
            _ = self.endpoint.completions


def _message(turn: dict[str, str]) -> dict[str, str]:
    """A model that spends every token on reasoning says nothing, which servers refuse as input."""
    content = turn["content"] if turn["content"].strip() else turn.get("tool_calls", "(no reply)")
    return {"role": turn["role"], "content": content}
