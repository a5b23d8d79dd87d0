"""Layouts to start from, as shipments in reading order. `mirrored` exchanges the two phases."""

import itertools
from collections.abc import Callable

import numpy as np

from pargym.envs.warehouse.solver.floor import Floor, Ints

Pattern = Callable[[Floor, Ints, bool], Ints]


def outward(floor: Floor, storing_rank: Ints, mirrored: bool) -> Ints:
    """The two shipments of rank 1 beside the entrance, the rest outward by both their ranks."""
    urgency = np.arange(len(storing_rank)) + storing_rank
    urgency[1], urgency[storing_rank == 1] = (1, 2) if mirrored else (2, 1)
    shipments = np.empty_like(urgency)
    shipments[np.argsort(floor.depths, kind="stable")] = np.argsort(urgency, kind="stable")
    return shipments


def two_lanes(floor: Floor, storing_rank: Ints, mirrored: bool) -> Ints:
    """For narrow floors: along the long side, one sorted lane for each phase.

    Left to itself, annealing there often makes one phase perfect and the other hopeless.
    """
    shipments = np.zeros((floor.rows, floor.columns), np.int64)
    lanes = shipments if floor.rows <= floor.columns else shipments.T
    ranks, left = _ranks(storing_rank, mirrored), list(range(1, len(storing_rank)))
    for place, lane in itertools.product(range(lanes.shape[1]), (0, 1)):
        if place or lane:
            lanes[lane, place] = _take_first(left, ranks[lane])
    left.sort(key=lambda shipment: shipment + storing_rank[shipment])
    lanes[2:] = np.reshape(left, lanes[2:].T.shape).T
    return shipments.ravel()


def comb(floor: Floor, storing_rank: Ints, mirrored: bool) -> Ints:
    """One phase empties the left column and then the rows; the other, the top row and the columns.

    Only the other phase's border is wasteful. That suits orders in which whatever is early in one
    phase is late in the other, such as the sorted one, where annealing finds no foothold.
    """
    shipments = np.zeros((floor.rows, floor.columns), np.int64)
    by_row, by_column = _ranks(storing_rank, mirrored)
    left = list(range(1, len(storing_rank)))
    for depth in range(1, max(floor.rows, floor.columns)):
        if depth < floor.rows:
            shipments[depth, 0] = _take_first(left, by_row)
        if depth < floor.columns:
            shipments[0, depth] = _take_first(left, by_column)
    left.sort(key=lambda shipment: by_row[shipment])
    for column, members in enumerate(np.reshape(left, (floor.columns - 1, -1)), start=1):
        shipments[1:, column] = members[np.argsort(by_column[members])]
    return shipments.ravel()


def _ranks(storing_rank: Ints, mirrored: bool) -> tuple[Ints, Ints]:
    delivery_rank = np.arange(len(storing_rank))
    return (storing_rank, delivery_rank) if mirrored else (delivery_rank, storing_rank)


def _take_first(left: list[int], rank: Ints) -> int:
    first = min(left, key=lambda shipment: rank[shipment])
    left.remove(first)
    return first
