"""The environment `pargym` for SkyRL. Importing this registers it."""

import sys
from collections.abc import Mapping
from typing import Any

from pargym.core.extras import require

require("skyrl_gym", "skyrl")
# ruff: noqa: E402

from skyrl_gym.envs.base_text_env import BaseTextEnv
from skyrl_gym.envs.registration import register, registry

from pargym.core.chat import Chat, Turn
from pargym.core.lines import read_ref
from pargym.training.tickets import open_ticket

__all__ = ["ChatEnv", "main"]

_OPTIONS = ("max_steps", "reward", "reasoning")


class ChatEnv(BaseTextEnv):  # type: ignore[misc]
    """One row's chat. Options in `env_config` override those of the row."""

    def __init__(
        self, env_config: Mapping[str, Any] | None = None, extras: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__()
        self._row = extras or {}
        self._overrides = {name: (env_config or {}).get(name) for name in _OPTIONS}
        self._opened: Chat | None = None

    @property
    def _chat(self) -> Chat:
        """Opened late, since SkyRL calls the constructor on its event loop."""
        if self._opened is None:
            ticket = self._row.get("label") or str(read_ref(self._row))
            self._opened = open_ticket(ticket, **self._overrides)
            episode = self._opened.episode
            most = int(self._row.get("max_turns") or episode.steps_remaining)
            self.max_turns = episode.steps_remaining = min(episode.steps_remaining, most)
        return self._opened

    def init(self, prompt: list[dict[str, str]]) -> tuple[list[dict[str, str]], dict[str, Any]]:
        return prompt, {"max_turns": self._chat.episode.steps_remaining}

    def step(self, action: str) -> dict[str, Any]:
        chat = self._chat
        was_done, step = chat.done, chat.reply(Turn(action))
        self.turns = chat.episode.steps_taken
        return {
            "observations": [] if step.done else [{"role": "user", "content": step.message}],
            "reward": 0.0 if was_done else chat.paid,
            "done": step.done,
            "metadata": {"feedback": step.feedback},
        }

    def get_metrics(self) -> dict[str, float]:
        return self._chat.logged | {"turns": self._chat.episode.steps_taken}


def _register() -> None:
    if "pargym" not in registry:
        register("pargym", "pargym.adapters.skyrl:ChatEnv")


def _train(config: Any) -> None:
    from skyrl.train.entrypoints.main_base import BasePPOExp

    _register()  # This runs in a process of Ray's.
    BasePPOExp(config).run()


def main() -> None:
    """SkyRL's own training, for `trainer.override_entrypoint=pargym.adapters.skyrl`."""
    import ray
    from skyrl.train.config import SkyRLTrainConfig
    from skyrl.train.utils import initialize_ray, validate_cfg

    options = [each for each in sys.argv[1:] if not each.startswith("trainer.override_entrypoint=")]
    validate_cfg(config := SkyRLTrainConfig.from_cli_overrides(options))
    initialize_ray(config)
    ray.get(ray.remote(num_cpus=1)(_train).remote(config))


_register()
