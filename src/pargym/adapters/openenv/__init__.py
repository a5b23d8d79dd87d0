"""Any environment as an OpenEnv server. `pargym serve ENV` runs it."""

import math
import os
from typing import TYPE_CHECKING

from pargym.adapters.openenv.limits import IDLE_SECONDS, MAX_SESSIONS
from pargym.adapters.openenv.service import Service
from pargym.core.chat import ChatOptions, Paid
from pargym.core.environment import AnyEnvironment
from pargym.core.episode import Reasoning
from pargym.core.extras import require
from pargym.core.registry import make
from pargym.core.selection import FileOptions, Files, own_tasks
from pargym.core.task import Style

if TYPE_CHECKING:
    from fastapi import FastAPI

__all__ = ["create_app"]


def create_app(
    env: str | AnyEnvironment,
    *,
    max_sessions: int = MAX_SESSIONS,
    idle_timeout: float = IDLE_SECONDS,
    session_timeout: float = math.inf,
    style: Style = "default",
    reward: Paid = "reward",
    reasoning: Reasoning = "optional",
    from_files: Files = None,
    from_options: FileOptions = None,
) -> "FastAPI":
    """The ASGI application for an environment, warm and ready for an ASGI server of your own."""
    env = make(env) if isinstance(env, str) else env
    chat, own = (
        ChatOptions(None, style, reward, reasoning),
        own_tasks(env, from_files, from_options),
    )
    service = Service(env, max_sessions, idle_timeout, session_timeout, chat, own)
    require("openenv", "openenv")
    env.check_requirements()
    os.environ.setdefault("GRADIO_ANALYTICS_ENABLED", "False")  # OpenEnv imports Gradio.

    from pargym.adapters.openenv.app import build_app

    return build_app(service)
