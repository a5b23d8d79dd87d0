"""Spelling out a retrieval, given its relocations, as forklift operations.

It runs twice for each case, so it is plain Python, which needs no time to compile.
"""

from collections import defaultdict, deque
from itertools import pairwise
from typing import Any

from numpy.typing import NDArray

from pargym.envs.warehouse.solver.floor import Floor, Ints
from pargym.envs.warehouse.solver.routes import FAR


def write(floor: Floor, ranks: Ints, relocations: NDArray[Any]) -> str:
    """The operations that empty a full floor by way of the given relocations."""
    due = defaultdict(list)
    for move in relocations[["now", "source", "stand", "drop", "destination"]].tolist():
        due[move[0]].append(move[1:])
    driver = _Driver(floor, ranks)
    for rank in range(1, len(ranks)):
        for source, stand, drop, destination in due[rank]:
            driver.relocate(source, stand, drop, destination)
        driver.deliver(rank)
    return "".join(driver.operations)


class _Driver:
    def __init__(self, floor: Floor, ranks: Ints) -> None:
        self.grid: list[int] = floor.walled(ranks).tolist()
        self.letters = {-floor.width: "N", -1: "W", floor.width: "S", 1: "E"}
        self.forklift = self.entrance = floor.entrance
        self.operations: list[str] = []
        self.home = self._distances(self.entrance)

    def relocate(self, source: int, stand: int, drop: int, destination: int) -> None:
        self._drive(self._distances(stand))
        rank = self._handle("L", source, 0)
        self._drive(self._distances(drop))
        self._handle("U", destination, rank)
        self.home = self._distances(self.entrance)

    def deliver(self, rank: int) -> None:
        cell = self.grid.index(rank)
        out = self.home.copy() if self.forklift == self.entrance else self._distances(self.forklift)
        stands = [cell + step for step in self.letters if cell + step in out]
        self.grid[cell] = 0
        self._open(cell)
        stand = min(stands, key=lambda stand: out[stand] + self.home.get(stand, FAR))
        self._follow(self._way(stand, out)[::-1])
        self._handle("L", cell, 0)
        self._drive(self.home)
        self.operations.append("D")

    def _distances(self, start: int) -> dict[int, int]:
        """The fewest steps from `start` to each free cell that can be reached."""
        return self._relax({start: 0}, start) if not self.grid[start] else {}

    def _open(self, cell: int) -> None:
        """Bring the distances from home up to date with a cell that has become free."""
        around = [self.home[cell + step] + 1 for step in self.letters if cell + step in self.home]
        if around or cell == self.entrance:
            self.home[cell] = min(around, default=0)
            self._relax(self.home, cell)

    def _relax(self, distances: dict[int, int], start: int) -> dict[int, int]:
        queue = deque([start])
        while queue:
            cell = queue.popleft()
            for other in [cell + step for step in self.letters]:
                if not self.grid[other] and distances[cell] + 1 < distances.get(other, FAR):
                    distances[other] = distances[cell] + 1
                    queue.append(other)
        return distances

    def _way(self, start: int, distances: dict[int, int]) -> list[int]:
        """The cells from `start` to the one at distance 0."""
        way = [start]
        for left in reversed(range(distances[start])):
            cell = way[-1]
            way.append(next(cell + s for s in self.letters if distances.get(cell + s) == left))
        return way

    def _drive(self, distances: dict[int, int]) -> None:
        self._follow(self._way(self.forklift, distances))

    def _follow(self, way: list[int]) -> None:
        self.operations += [self.letters[after - cell] for cell, after in pairwise(way)]
        self.forklift = way[-1]

    def _handle(self, operation: str, cell: int, leaves: int) -> int:
        """Load or unload, leaving the rank `leaves` in the cell. Returns what was there."""
        self.operations.append(operation + self.letters[cell - self.forklift])
        was, self.grid[cell] = self.grid[cell], leaves
        return was
