"""The floor as the solver sees it: one flat array, with a wall on every side."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Grid = NDArray[np.int16]
"""A number for each cell, walls included. Mostly a rank: when its shipment leaves, from 1."""

WALL = 30_000
"""The rank of a wall, which never leaves."""


class Layout(NamedTuple):
    """A full floor."""

    shipments: Ints
    """In reading order, with 0 at the entrance."""
    evictions: Grid
    """The estimate's guess at when each site is vacated early, kept for further annealing."""


@dataclass(frozen=True)
class Floor:
    """Cell `cell + 1` lies east of `cell`, and `cell + width` south. Rows share a side wall."""

    rows: int
    columns: int

    @property
    def width(self) -> int:
        return self.columns + 1

    @property
    def size(self) -> int:
        return (self.rows + 2) * self.width + 1

    @property
    def entrance(self) -> int:
        return self.width + 1

    @property
    def cells(self) -> Ints:
        """The cells inside the walls, in reading order."""
        rows, columns = np.indices((self.rows, self.columns), np.int64)
        return np.ravel(self.entrance + rows * self.width + columns)

    @property
    def depths(self) -> Ints:
        """How far each of `cells` is from the entrance."""
        return np.ravel(np.indices((self.rows, self.columns), np.int64).sum(axis=0))

    @property
    def on_border(self) -> NDArray[np.bool_]:
        """Which of `cells` lie in the top row or the left column."""
        return np.ravel(np.indices((self.rows, self.columns)).min(axis=0) == 0)

    def walled(self, values: Ints) -> Grid:
        """Values in reading order, laid out between the walls."""
        grid = np.full(self.size, WALL, np.int16)
        grid[self.cells] = values
        return grid
