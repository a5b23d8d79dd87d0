"""A stream of tasks that climbs a ladder as the reported rewards rise."""

from collections import deque
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from pargym.core.errors import InputError, quote
from pargym.core.seeds import Draws, check_seed, check_split
from pargym.core.task import Task
from pargym.training.ladders import named_ladder
from pargym.training.mix import Mix

STATE_FORMAT = 1


class Curriculum:
    """An endless iterator of tasks from the current rung, with some review of the rungs below.

    `ladder` is `ENV:LADDER` (see `pargym list ENV`), or a list of rungs, each `ENV:TASK,TASK`.
    It climbs once the last `window` rewards on the current rung average `threshold` or more.
    """

    def __init__(
        self,
        ladder: str | Sequence[str],
        *,
        seed: int = 0,
        split: str = "train",
        threshold: float = 0.8,
        window: int = 64,
        review: float = 0.2,
    ) -> None:
        self.rungs = named_ladder(ladder) if isinstance(ladder, str) else list(ladder)
        if not self.rungs:
            raise InputError("a ladder needs at least one rung")
        if not (0 < threshold <= 1 and 0 <= review < 1 and window >= 1):
            raise InputError("a curriculum needs 0 < threshold <= 1, 0 <= review < 1, window >= 1")
        self.level = 0
        """The index in `rungs` of the current rung."""
        self._mixes = [Mix(rung) for rung in self.rungs]
        self._seed = check_seed(seed)
        self._split = check_split(split)
        self._threshold = threshold
        self._review = review
        self._drawn = 0
        self._rewards: deque[float] = deque(maxlen=window)

    def __iter__(self) -> "Curriculum":
        return self

    def __next__(self) -> Task[Any]:
        index = self._drawn
        self._drawn += 1
        draws = Draws("curriculum", self._seed, index)
        level = draws.below(self.level) if draws.fraction() < self._review else self.level
        return self._mixes[level].task(self._split, self._seed, index)

    def report(self, env: str, task_id: str, reward: float) -> None:
        """Record one episode's reward. Those from other rungs, which may come late, are ignored."""
        if not 0 <= reward <= 1:
            raise InputError(f"a reward is in [0, 1], not {quote(reward)}")
        current = self._mixes[self.level].parts
        if not any(env == known.name and task_id in task_ids for known, task_ids in current):
            return
        self._rewards.append(float(reward))
        is_full = len(self._rewards) == self._rewards.maxlen
        if is_full and fmean(self._rewards) >= self._threshold and self.level + 1 < len(self.rungs):
            self.level += 1
            self._rewards.clear()

    def state_dict(self) -> dict[str, Any]:
        """All that is needed to go on from here, as plain JSON values."""
        return {
            "format": STATE_FORMAT,
            "rungs": list(self.rungs),
            "seed": str(self._seed),
            "split": self._split,
            "level": self.level,
            "drawn": self._drawn,
            "rewards": list(self._rewards),
        }

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from a saved state, which must come from the same ladder, seed and split."""
        ours = self.state_dict()
        if missing := ours.keys() - state.keys():
            raise InputError(f"not a curriculum's state: it has no {', '.join(sorted(missing))}")
        for name in ("format", "rungs", "seed", "split"):
            if state[name] != ours[name]:
                raise InputError(
                    f"the saved curriculum has {name} {quote(state[name])}, not {quote(ours[name])}"
                )
        if state["level"] not in range(len(self.rungs)):
            raise InputError(f"the saved level {quote(state['level'])} is not on the ladder")
        self.level, self._drawn = int(state["level"]), int(state["drawn"])
        self._rewards = deque(map(float, state["rewards"]), maxlen=self._rewards.maxlen)
