"""A chat's checks of a policy, kept in the episode's line as a coding agent's submissions are."""

import time
from typing import Any

from pargym.core.episode import Episode
from pargym.core.policies.problem import PolicyProblem


class CheckLog:
    """Call `note` after each step. It keeps nothing unless the task is a policy task."""

    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        self._started = time.monotonic()
        self._seconds: list[float] = []

    def note(self) -> None:
        if len(self._episode.checks) > len(self._seconds):
            self._seconds.append(round(time.monotonic() - self._started, 3))

    def fields(self) -> dict[str, Any]:
        problem = self._episode.task.instance
        if not self._seconds or not isinstance(problem, PolicyProblem):
            return {}
        submissions = [
            {"score": grade.reward, "seconds": seconds, "program": source}
            for (source, grade), seconds in zip(self._episode.checks, self._seconds, strict=True)
        ]
        return {"submissions": submissions, "baseline_score": problem.baseline_score()}
