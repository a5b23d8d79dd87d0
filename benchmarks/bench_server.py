"""The server's CPU time for each message, beside the same game on OpenEnv's stock `create_app`.

Each server is a process of its own, measured from outside by psutil. An episode is a reset, a
check and a submission. Set PARGYM_REGISTER_LAB to a checkout of Compiler Register Lab for the
original's figures, which stop at one session because it turns the ninth away.
"""

import asyncio
import contextlib
import importlib.util
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pargym
from benchmarks.harness import Row

SESSIONS = (1, 1000)
MESSAGES_A_ROUND = 3000
ROUNDS = 3
STOCK = "stock create_app"

Script = list[str]


def stock_app() -> Any:
    """The baseline: our game, played the way OpenEnv's template has it."""
    from openenv.core.env_server import Environment, State, create_app

    from pargym.adapters.openenv.schemas import action_model, observation_model

    env = pargym.make("registers")
    shown = observation_model(env)

    class Stock(Environment):  # type: ignore[misc]
        SUPPORTS_CONCURRENT_SESSIONS = True
        state = State()

        def reset(self, seed: int, task_id: str) -> Any:
            self.episode = env.episode(env.task(task_id, seed))
            return shown(**self.episode.task.observation, reward=0.0)

        def step(self, action: Any) -> Any:
            step = self.episode.step(pargym.Action(action.operation, action.allocation))
            return shown(task_id=self.episode.task.id, **vars(step))

    return create_app(Stock, action_model(env), shown, max_concurrent_envs=2 * max(SESSIONS))


@dataclass
class Server:
    process: Any
    port: int

    def cpu_seconds(self) -> float:
        return float(sum(self.process.cpu_times()[:2]))

    def wait_until_listening(self) -> None:
        while self.process.poll() is None:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                return
            time.sleep(0.2)
        raise RuntimeError(f"{self.process.args} did not start")


@contextlib.contextmanager
def started(*arguments: str, folder: str | Path) -> Iterator[Server]:
    import psutil

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = psutil.Popen(
        [sys.executable, "-m", *arguments, "--host", "127.0.0.1", "--port", str(port)],
        cwd=folder,
        env={**os.environ, "GRADIO_ANALYTICS_ENABLED": "False"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        yield Server(process, port)
    finally:
        if process.poll() is None:
            process.kill()
        process.wait()


def scripts() -> list[Script]:
    env = pargym.make("registers")
    found = []
    for task in env.tasks(count=10):
        answer = env.solve(task)
        messages = [
            {"type": "reset", "data": {"task_id": task.id, "seed": task.seed}},
            {"type": "step", "data": {"operation": "check", "allocation": [0] * len(answer)}},
            {"type": "step", "data": {"operation": "submit", "allocation": answer}},
        ]
        found.append([json.dumps(message) for message in messages])
    return found


async def one_round(server: Server, clients: list[Any], games: list[Script]) -> float:
    """Microseconds of the server's CPU for each message."""
    episodes = MESSAGES_A_ROUND // 3 // len(clients)

    async def play(number: int, client: Any) -> None:
        for episode in range(episodes):
            for message in games[(number + episode) % len(games)]:
                await client.send(message)
                answer = await client.recv()
            if json.loads(answer)["data"].get("reward") != 1:
                raise RuntimeError(f"an optimal allocation got {answer}")

    before = server.cpu_seconds()
    await asyncio.gather(*(play(number, client) for number, client in enumerate(clients)))
    return 1e6 * (server.cpu_seconds() - before) / (3 * episodes * len(clients))


async def compare(servers: list[Server], sessions: int, games: list[Script]) -> Row:
    """The servers take turns, so that a busy spell of the machine falls on all of them."""
    from websockets.asyncio.client import connect

    crowds = [
        [await connect(f"ws://127.0.0.1:{server.port}/ws", proxy=None) for _ in range(sessions)]
        for server in servers
    ]
    rounds = [
        [await one_round(*pair, games) for pair in zip(servers, crowds, strict=True)]
        for _ in range(ROUNDS)
    ]
    cpu = [sum(figures) / ROUNDS for figures in zip(*rounds, strict=True)]
    label = f"{sessions:,} session{'s' * (sessions > 1)}"
    await asyncio.gather(*(client.close() for crowd in crowds for client in crowd))
    return Row(f"Server CPU a message, {label}", "µs", cpu[0], STOCK, *cpu[1:])


def measure() -> Iterator[Row]:
    if importlib.util.find_spec("openenv") is None:
        print("server: skipped, as the openenv extra is not installed", file=sys.stderr)
        return
    from pargym.adapters.openenv.server import make_room

    make_room(2 * max(SESSIONS))
    root = Path(__file__).parent.parent
    launches = [
        started("pargym", "serve", "registers", folder=root),
        started("uvicorn", "--factory", "benchmarks.bench_server:stock_app", folder=root),
    ]
    if original := os.environ.get("PARGYM_REGISTER_LAB"):
        launches.append(started("uvicorn", "server.app:app", folder=original))
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(launch) for launch in launches]
        games = scripts()
        for server in servers:
            server.wait_until_listening()
        for sessions in SESSIONS:
            yield asyncio.run(compare(servers if sessions <= 8 else servers[:2], sessions, games))
