"""Tables of what a blocked shipment is expected to waste, for the annealer and for the beam."""

import functools

import numpy as np

from pargym.envs.warehouse.solver.compiling import inlined
from pargym.envs.warehouse.solver.floor import Grid, Ints
from pargym.envs.warehouse.solver.tuning import Charges, Curve

UNIT = 16
"""Scores are whole numbers, the same on every machine: this many to a wasted character."""
RANKS = 512
"""A power of two above every rank."""
INTERIOR, NO_SIDE, DEEP, BORDER = 0, 1, 2, 4
"""A row of the table is the sum of those that apply."""


@functools.cache
def curve_table(curve: Curve, scale: float = UNIT) -> Ints:
    """A curve's value at every rank."""
    return np.array([round(curve.at(rank) * scale) for rank in range(RANKS)], np.int64)


@functools.cache
def charge_table(charges: Charges, border_factor: float = 1.0) -> Grid:
    """The charge at `situation * RANKS + rank`. It is never 0, which means not blocked."""
    table = np.empty((2 * BORDER, RANKS), np.int64)
    table[:BORDER] = curve_table(charges.interior)
    table[[NO_SIDE, DEEP + NO_SIDE]] += curve_table(charges.interior_without_side)
    table[[DEEP, DEEP + NO_SIDE]] += curve_table(charges.deep)
    table[DEEP + NO_SIDE] += curve_table(charges.deep_without_side)
    table[BORDER:] = curve_table(charges.border, UNIT * border_factor)
    table[[BORDER + NO_SIDE, BORDER + DEEP + NO_SIDE]] += curve_table(charges.border_without_side)
    return np.maximum(table, 1).ravel().astype(np.int16)


@inlined
def situation(kind: int, rank: int, parents_reached: int, sides_cleared: int) -> int:
    """A blocked shipment's row, from the earlier time of its inner and of its outer neighbours."""
    return kind + DEEP * (parents_reached > rank) + NO_SIDE * (sides_cleared > rank)
