"""A small network that gives each variable a register, in order.

For each register it sees sums over the variables that it has put there: how many they are, and how
they relate to the next variable in the graph. Every register may be chosen, also one that clashes.
"""

import torch
from player import Choose, Observation, Player, Step
from torch import Tensor, nn


class Allocator(Player):
    LADDER = tuple(f"registers:planted-{size}" for size in (8, 12, 16, 24, 32))
    TARGET = "registers:planted-32"
    STEPS, GROUP, LEARNING_RATE, EXPLORATION = 240, 8, 1e-2, 0.0

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 16), nn.ReLU(), nn.Linear(16, 1))

    def forward(self, inputs: Tensor) -> Tensor:
        scores = self.layers(inputs[..., :4]).squeeze(-1)
        # Graphs are padded to one size. An id past a graph's own size is not in its alphabet.
        return (scores - 1e4 * inputs[..., 4]).log_softmax(-1)

    def write(
        self, observations: list[Observation], choose: Choose
    ) -> tuple[list[list[int]], list[Step]]:
        sizes = torch.tensor([len(seen["variables"]) for seen in observations])
        most = int(sizes.max())
        graphs = {id(seen): seen for seen in observations}  # A group shares its observation.
        graphs = {key: _pairs(seen["interference"], most) for key, seen in graphs.items()}
        pairs = torch.stack([graphs[id(seen)] for seen in observations])
        is_padding = (torch.arange(most) >= sizes[:, None]).float()[..., None]
        held, steps = torch.zeros(len(sizes), most, most), []
        for variable in range(most):
            live = torch.nonzero(sizes > variable).squeeze(1)
            sums = torch.log1p(held[live] @ pairs[live, variable])
            inputs = torch.cat([sums, is_padding[live]], -1)
            choices = choose(self(inputs))
            held[live, choices, variable] = 1
            steps.append((inputs, choices, live))
        registers = held.argmax(1).tolist()
        return [row[:size] for row, size in zip(registers, sizes.tolist(), strict=True)], steps


def _pairs(edges: list[list[int]], size: int) -> Tensor:
    """For two variables: 1, and the number of walks of length 1, 2 and 3 between them."""
    near = torch.zeros(size, size)
    near[tuple(torch.tensor(edges).T)] = 1
    near = near + near.T
    return torch.stack([torch.ones_like(near), near, near @ near, near @ near @ near / size], -1)
