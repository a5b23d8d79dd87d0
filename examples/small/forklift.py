"""A small network that writes a forklift program, one operation at a time.

It sees the arrivals, and the floor as its own operations so far have left it. Nothing tells it
which operations are legal. Sampling stops after an illegal one, since the rest would not be read.
"""

import numpy as np
import torch
from player import Choose, Observation, Player, Step
from torch import Tensor, nn

OPERATIONS = ["N", "W", "S", "E", "LN", "LW", "LS", "LE", "UN", "UW", "US", "UE", "P", "D", ""]
TAKE, DELIVER, STOP = 12, 13, 14
SIDE = 3  # Of the largest floor. The grid has a wall around that.
WIDTH = SIDE + 2
ENTRANCE = WIDTH + 1
STRIDES = np.array([-WIDTH, -1, WIDTH, 1])
INSIDE = np.array([ENTRANCE + row * WIDTH + at for row in range(SIDE) for at in range(SIDE)])
WALL, KINDS = -1, 7  # A slot shows a wall, nothing, or how soon its shipment is due.
SLOTS = len(INSIDE) + len(STRIDES) + 4
INPUTS = SLOTS * KINDS + WIDTH**2 + len(OPERATIONS)


class Floors:
    """A batch of floors, each changed by the operations written for it."""

    def __init__(self, observations: list[Observation]) -> None:
        count = len(observations)
        self.grid = np.full((count, WIDTH**2), WALL)
        self.arrivals = np.zeros((count, SIDE**2 + 2), int)
        for index, seen in enumerate(observations):
            rows, columns = seen["rows"], seen["columns"]
            self.grid[index].reshape(WIDTH, WIDTH)[1 : rows + 1, 1 : columns + 1] = 0
            self.arrivals[index, : rows * columns - 1] = seen["arrivals"]
        self.place, self.last = np.full(count, ENTRANCE), np.full(count, STOP)
        self.held, self.taken, self.delivered = np.zeros((3, count), int)

    def inputs(self, live: np.ndarray) -> Tensor:
        row, place = live[:, None], self.place[live, None]
        cells = self.grid[row, np.hstack([INSIDE + 0 * place, place + STRIDES])]
        coming = self.arrivals[row, self.taken[row] + np.arange(3)]
        slots = np.hstack([cells, self.held[row], coming])
        kinds = np.where(slots > 0, np.minimum(slots - self.delivered[row], KINDS - 2), slots) + 1
        own = SLOTS * KINDS + np.hstack([place, WIDTH**2 + self.last[row]])
        ones = torch.from_numpy(np.hstack([kinds + KINDS * np.arange(SLOTS), own]))
        return torch.zeros(len(live), INPUTS).scatter_(1, ones, 1.0)

    def apply(self, live: np.ndarray, operation: np.ndarray) -> np.ndarray:
        """Returns the floors on which the program goes on."""
        place, held = self.place[live], self.held[live]
        target = place + STRIDES[operation % 4]
        there, arrival = self.grid[live, target], self.arrivals[live, self.taken[live]]
        moves = (operation // 4 == 0) & (there == 0)
        loads = (operation // 4 == 1) & (there > 0) & (held == 0)
        unloads = (operation // 4 == 2) & (there == 0) & (held > 0)
        takes = (operation == TAKE) & (place == ENTRANCE) & (held == 0) & (arrival > 0)
        delivers = (operation == DELIVER) & (place == ENTRANCE) & (arrival == 0)
        delivers &= held == self.delivered[live] + 1
        self.place[live], self.last[live] = np.where(moves, target, place), operation
        self.grid[live, target] = there * ~loads + held * unloads
        self.held[live] = held * ~(unloads | delivers) + there * loads + arrival * takes
        self.taken[live] += takes
        self.delivered[live] += delivers
        return live[moves | loads | unloads | takes | delivers]


class Driver(Player):
    LADDER = ("warehouse:2x2", "warehouse:2x3")
    TARGET = "warehouse:2x3"
    STEPS, GROUP, LEARNING_RATE, EXPLORATION = 3000, 32, 3e-3, 0.05
    MOST_OPERATIONS = 60

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(INPUTS, 96), nn.ReLU(), nn.Linear(96, 96), nn.ReLU(), nn.Linear(96, STOP + 1)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        return self.layers(inputs).log_softmax(-1)

    def write(
        self, observations: list[Observation], choose: Choose
    ) -> tuple[list[str], list[Step]]:
        floors, live, steps = Floors(observations), np.arange(len(observations)), []
        written = np.full((len(live), self.MOST_OPERATIONS), STOP)
        while len(live) and len(steps) < self.MOST_OPERATIONS:
            inputs = floors.inputs(live)
            choices = choose(self(inputs))
            written[live, len(steps)] = choices
            steps.append((inputs, choices, torch.from_numpy(live)))
            live = floors.apply(live, choices.numpy())
        return ["".join(row) for row in np.array(OPERATIONS, object)[written].tolist()], steps
