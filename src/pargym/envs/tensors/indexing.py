"""Subscripts, priced before they run: index tensors broadcast, so a small one can ask for much."""

import operator
from typing import Any

import torch
from torch import Tensor

from pargym.envs.tensors.budget import (
    CostError,
    Meter,
    admit_dimensions,
    broadcast_extent,
    count_items,
    extent,
)
from pargym.envs.tensors.operations import CPU, SEQUENCES, attempt

_FAR = 2**31
"""A slice's bound that is past the end of any tensor here. PyTorch warns of far larger ones."""


def subscript(meter: Meter, target: Any, key: Any) -> Any:
    """`target[key]`."""
    if not isinstance(target, Tensor):
        return attempt(operator.getitem, target, key)
    if isinstance(key, Tensor) and key.dtype is torch.int64:  # The usual case, in short.
        row = 1 if target.ndim == 1 else extent(target.shape[1:])
        meter.admit_tensor(extent(key.shape) * row)
        admit_dimensions(key.ndim + target.ndim - 1)
        return attempt(operator.getitem, target, key)
    if type(key) is tuple and len(key) == target.ndim == 2 and _is_whole(key[0]):
        columns = key[1]
        if isinstance(columns, Tensor) and columns.dtype is torch.int64 and columns.ndim == 1:
            meter.admit_tensor(extent((target.shape[0], columns.shape[0])))
            return attempt(operator.getitem, target, key)
    items = key if isinstance(key, tuple) or _reads_as_tuple(key) else (key,)
    admit_dimensions(len(items))
    items = tuple([item if item is None else _prepared(meter, item) for item in items])
    if any(isinstance(item, Tensor | bool) for item in items):
        _admit_gather(meter, target.shape, items)
    result = attempt(operator.getitem, target, items)
    admit_dimensions(result.ndim)
    return result


def column(target: Any) -> Any:
    """`target[:, None]`, which most answers hold and which costs nothing."""
    if type(target) is Tensor and target.ndim == 1:
        return target.unsqueeze(1)
    result = attempt(operator.getitem, target, (slice(None), None))
    admit_dimensions(result.ndim)
    return result


def _is_whole(item: Any) -> bool:
    return type(item) is slice and item.start is item.stop is item.step is None


def _reads_as_tuple(key: Any) -> bool:
    """PyTorch takes `a[[rows, columns]]` for `a[rows, columns]`, but warns as it does so."""
    return (
        isinstance(key, list)
        and len(key) < 32
        and any(not isinstance(item, int | float | complex) for item in key)
    )


def _prepared(meter: Meter, item: Any) -> Any:
    if isinstance(item, slice):
        if _is_whole(item):
            return item
        if (step := _clamped(item.step)) == _FAR:
            raise CostError(f"it slices with a step of {_FAR:,} or more")
        return slice(_clamped(item.start), _clamped(item.stop), step)
    if isinstance(item, SEQUENCES):
        meter.admit_sequence(count_items(item))
        return attempt(_index_tensor, item)
    return item


def _clamped(bound: Any) -> int | None:
    return None if bound is None else max(-_FAR, min(_FAR, int(attempt(operator.index, bound))))


def _index_tensor(items: Any) -> Tensor:
    inferred = torch.tensor(items, device=CPU)
    if inferred.dtype is torch.bool or inferred.dtype is torch.int64:
        return inferred
    return torch.tensor(items, dtype=torch.int64, device=CPU)


def _admit_gather(meter: Meter, shape: torch.Size, items: tuple[Any, ...]) -> None:
    """The result has the indices' broadcast shape, times what is left of the other dimensions."""
    spans = [_span(item) for item in items]
    index_shapes: list[tuple[int, ...]] = []
    rest, axis = 1, 0
    for item, span in zip(items, spans, strict=True):
        if item is Ellipsis:
            span = max(0, len(shape) - sum(spans))
            rest *= extent(shape[axis : axis + span])
        elif isinstance(item, slice) and axis < len(shape) and (item.step or 0) >= 0:
            rest *= len(range(shape[axis])[item.start : item.stop : item.step or 1]) or 1
        elif isinstance(item, Tensor) and item.dtype is torch.bool:
            chosen = int(item.count_nonzero())
            meter.admit_tensor(chosen * span)  # A mask becomes one index for each dimension.
            meter.spend(item.numel())
            index_shapes.append((chosen,))
        elif isinstance(item, Tensor):
            index_shapes.append(item.shape)
        axis += span
    meter.admit_tensor(broadcast_extent(*index_shapes) * rest * extent(shape[axis:]))


def _span(item: Any) -> int:
    """How many of the target's dimensions an index stands for."""
    if isinstance(item, Tensor):
        return item.ndim if item.dtype is torch.bool else 1
    return 0 if item is None or item is Ellipsis or isinstance(item, bool) else 1
