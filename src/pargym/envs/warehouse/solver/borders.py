"""Plans the top row and the left column, where nearly all of a good layout's waste arises.

A border cell has one neighbour on the entrance's side, so a border is free only if it rises in
both ranks. Annealing seldom finds a long enough chain of that kind; dynamic programming does.
"""

import numpy as np
from numpy.typing import NDArray

from pargym.envs.warehouse.solver.charges import curve_table
from pargym.envs.warehouse.solver.floor import WALL, Floor, Ints, Layout
from pargym.envs.warehouse.solver.tuning import BorderTuning

_SCALE = 64
"""Prices are whole numbers, this many to a character."""
_IMPOSSIBLE = np.int16(15_000)


def planned(
    floor: Floor, storing_rank: Ints, mirrored: bool, tuning: BorderTuning, seed: int
) -> Layout:
    """Each border starts with one phase's first shipment. The rest lie outward by both ranks."""
    delivery_rank, random = np.arange(len(storing_rank)), np.random.default_rng(seed)
    top, left = delivery_rank[1 : floor.columns], delivery_rank[floor.columns :: floor.columns]
    phases = [(delivery_rank, storing_rank, floor.size), (storing_rank, delivery_rank, 0)]
    free = (delivery_rank > 1) & (storing_rank > 1)
    shipments, evictions = np.zeros_like(storing_rank), np.full(2 * floor.size, WALL, np.int16)
    longer_first = sorted((top, left), key=len, reverse=True)
    for cells, (own, other, other_sites) in zip(
        longer_first, phases[::-1] if mirrored else phases, strict=True
    ):
        first, choices = int(np.argmax(own == 1)), np.flatnonzero(free)
        prices = tuning.per_rank * own / len(own) + tuning.noise * random.random(len(own))
        rising = _chain(own, other, first, choices, len(cells), prices, tuning)
        if len(rising) > 1 and other[rising[1]] < other[first]:
            evictions[other_sites + floor.cells[cells[0]]] = other[rising[1]] - 1
        free[rising] = False
        latest_first = [shipment for shipment in np.argsort(-own) if free[shipment]]
        shipments[cells] = rising + latest_first[: len(cells) - len(rising)][::-1]
        free[shipments[cells]] = False
    rest, inner = np.flatnonzero(free), np.flatnonzero(~floor.on_border)
    outward = inner[np.argsort(floor.depths[inner], kind="stable")]
    shipments[outward] = rest[np.argsort(rest + storing_rank[rest], kind="stable")]
    return Layout(shipments, evictions)


def _chain(
    own: Ints,
    other: Ints,
    first: int,
    choices: Ints,
    length: int,
    prices: NDArray[np.float64],
    tuning: BorderTuning,
) -> list[int]:
    """The cheapest chain of up to `length` shipments that rises in both ranks after `first`.

    The chain may start lower than `first` in the other phase, at the price of evicting `first`.
    """
    if length == 1:
        return [first]
    a, b = own[choices], other[choices]
    price = np.rint(_SCALE * prices[choices]).astype(np.int16)
    barred = _IMPOSSIBLE * ((a[:, None] >= a) | (b[:, None] >= b))
    eviction = (b < other[first]) * curve_table(tuning.eviction, _SCALE)[b]
    # For each length from 2, the cheapest chain that ends with each choice.
    cheapest = [price + eviction.astype(np.int16)]
    while len(cheapest) < length - 1:
        cheapest.append(np.minimum((barred + cheapest[-1][:, None]).min(0) + price, _IMPOSSIBLE))
    totals = [int(row.min()) - _SCALE * tuning.missing * size for size, row in enumerate(cheapest)]
    *shorter, last = cheapest[: np.argmin(totals) + 1]
    backwards = [last.argmin()]
    for row in reversed(shorter):
        backwards.append((row + barred[:, backwards[-1]]).argmin())
    return [first, *choices[backwards[::-1]].tolist()]
