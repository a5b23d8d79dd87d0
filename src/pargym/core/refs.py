"""The one stored identity of a task, for lines, rows, run settings and adapters."""

import base64
import json
import zlib
from typing import Any, NamedTuple, Self

from pargym.core.caching import computed_once
from pargym.core.environment import AnyEnvironment
from pargym.core.errors import InputError, quote
from pargym.core.registry import make
from pargym.core.seeds import read_seed, stable_hash
from pargym.core.task import CUSTOM, Observation, Task

MAX_INSTANCE_BYTES = 64 * 2**20
# Counted in characters of prompts. A task takes about 20 bytes for each.
_KEPT_CHARACTERS = 16_000_000


class TaskRef(NamedTuple):
    """As text, `ENV:TASK@SEED`. For a user's own instance, it is packed in the seed's place."""

    env: str
    task: str
    seed: int = 0
    instance: str = ""

    @classmethod
    def of(cls, task: Task[Any]) -> Self:
        """The reference to a task."""
        if task.id == CUSTOM:
            return cls.own(task.env, task.observation)
        return cls(task.env, task.id, task.seed)

    @classmethod
    def own(cls, env: str, observation: Observation) -> Self:
        """The reference to the instance that an observation defines."""
        text = json.dumps(observation, separators=(",", ":"))
        return cls(env, CUSTOM, 0, base64.urlsafe_b64encode(zlib.compress(text.encode())).decode())

    @classmethod
    def read(cls, text: object) -> Self:
        """A reference from its text."""
        name, at, rest = text.strip().rpartition("@") if isinstance(text, str) else ("", "", "")
        env, colon, task = name.partition(":")
        if not (at and colon):
            raise InputError(f"a ref looks like 'registers:planted-16@7', not {quote(text)}")
        return cls(env, CUSTOM, 0, rest) if task == CUSTOM else cls(env, task, read_seed(rest))

    def __str__(self) -> str:
        return f"{self.env}:{self.task}@{self.instance or self.seed}"

    @property
    def label(self) -> str:
        """A short name that tells it from the environment's other instances."""
        digest = f"{stable_hash(self.instance):064x}"[:12]
        return f"{self.task}@{digest if self.instance else self.seed}"

    def build(self) -> tuple[AnyEnvironment, Task[Any]]:
        """The environment, and the task made anew."""
        env = make(self.env)
        if self.task == CUSTOM:
            return env, env.own_task(_unpacked(self.instance))
        return env, env.task(self.task, self.seed)

    def load(self) -> tuple[AnyEnvironment, Task[Any]]:
        """Like `build`, but the task is kept for other callers, so leave its observation alone."""
        return _load(self)


def load(ref: str) -> Task[Any]:
    """The task that the `ref` of a line or a row names."""
    return TaskRef.read(ref).build()[1]


def _unpacked(instance: str) -> Observation:
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(base64.urlsafe_b64decode(instance), MAX_INSTANCE_BYTES)
        observation = json.loads(data) if unpacker.eof else None
    except (ValueError, zlib.error, RecursionError):
        observation = None
    if not isinstance(observation, dict):
        limit = f"{MAX_INSTANCE_BYTES >> 20} MiB"
        raise InputError(f"the instance in the ref is cut short, damaged or larger than {limit}")
    return observation


def _weight(loaded: tuple[AnyEnvironment, Task[Any]]) -> int:
    return min(max(len(loaded[1].prompt), 4000), _KEPT_CHARACTERS)


_load = computed_once(TaskRef.build, _KEPT_CHARACTERS, _weight)
