"""What train.py needs of a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

Observation = dict[str, Any]
Choose = Callable[[Tensor], Tensor]
"""From each row of log-probabilities to one choice."""
Step = tuple[Tensor, Tensor, Tensor]
"""The network's inputs, the choices made, and the index of the answer that each belongs to."""


class Player(nn.Module, ABC):
    """Maps a step's inputs to log-probabilities, and writes answers with them."""

    LADDER: tuple[str, ...]
    TARGET: str
    STEPS: int
    GROUP: int
    LEARNING_RATE: float
    EXPLORATION: float

    @abstractmethod
    def write(
        self, observations: list[Observation], choose: Choose
    ) -> tuple[list[Any], list[Step]]:
        """An answer to each observation, and the steps that led to them."""
