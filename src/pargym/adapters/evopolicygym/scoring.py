"""Scores a policy as EvoPolicyGym's `evaluate` would, but in our sandbox and with pargym alone."""

import hashlib
import logging
import os
import tempfile
from pathlib import Path

from pargym.adapters.evopolicygym.benchmark import WarehousemanBenchmark
from pargym.adapters.evopolicygym.values import (
    EpisodeRecord,
    EpisodeSpec,
    Feedback,
    InvalidAction,
    Program,
    Transition,
)
from pargym.core.policies.running import start_policy
from pargym.envs.warehouse.context import policy_context
from pargym.sandbox import Limits, PolicyFailure

_POLICY_SEED_DOMAIN = b"evopolicygym/policy-seed/v1\0"
_FAILURE_CODES = {"crash": "exception", "memory": "exception", "timeout": "timeout"}

_log = logging.getLogger(__name__)


def score_policy(
    program: Program | str | os.PathLike[str],
    *,
    split: str = "validation",
    episodes: int = 1,
    seed: int = 0,
    episode_timeout_seconds: float = 30.0,
    unsafe: bool = False,
) -> Feedback:
    """Run a `Program` or a policy folder on a split's first cases. Each failure is logged."""
    benchmark = WarehousemanBenchmark()
    planned = benchmark.episodes(split, seed=seed, count=episodes)
    limits = Limits(cpu_seconds=episode_timeout_seconds, wall_seconds=episode_timeout_seconds)
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(program, str | os.PathLike):
            folder = Path(program)
        else:
            program.write_to(folder := Path(scratch, "policy"))
        return benchmark.feedback(
            _play(folder, episode, _policy_seed(seed, index), limits, unsafe)
            for index, episode in enumerate(planned)
        )


def _policy_seed(seed: int, index: int) -> int:
    """EvoPolicyGym's own, so that a policy that draws from it scores the same in both."""
    digest = hashlib.sha256(_POLICY_SEED_DOMAIN + seed.to_bytes(8) + index.to_bytes(8)).digest()
    return int.from_bytes(digest[:8])


def _play(
    folder: Path, episode: EpisodeSpec, policy_seed: int, limits: Limits, unsafe: bool
) -> EpisodeRecord:
    environment = WarehousemanBenchmark().make_environment(episode)
    observation = environment.reset()
    context = policy_context() | {"policy_seed": policy_seed}
    try:
        with start_policy(folder, context, limits, unsafe) as policy:
            action = policy.act(observation)
        transition = Transition(action, environment.step(action))
    except PolicyFailure as failure:
        code, reason = _FAILURE_CODES.get(failure.kind, "protocol_error"), failure.reason
    except InvalidAction as error:
        code, reason = "invalid_action", error.__notes__[0]
    else:
        return EpisodeRecord(episode, policy_seed, observation, (transition,))
    _log.warning("the policy failed on seed %d: %r", episode.environment_seed, reason)
    return EpisodeRecord(episode, policy_seed, observation, (), code)
