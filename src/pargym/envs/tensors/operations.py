"""Python's operators on PyTorch's tensors, each priced before it runs."""

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from pargym.envs.tensors.budget import (
    PRODUCTS_PER_ELEMENT,
    Meter,
    admit_integer,
    broadcast_extent,
    count_items,
    extent,
)

Operator = Callable[[Any, Any], Any]
SEQUENCES = (list, tuple)
CPU = torch.device("cpu")

_COMPARISONS = (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
_PLAIN = frozenset((operator.add, operator.sub, operator.mul, *_COMPARISONS))
_LOWEST = -(2**63)


class RunError(Exception):
    """Python or PyTorch refuses what the answer asks for."""


def attempt(function: Callable[..., Any], *arguments: Any) -> Any:
    """Run one of the answer's operations. Only here is an exception the answer's fault."""
    try:
        return function(*arguments)
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as e:
        if isinstance(e, RecursionError) or "allocate memory" in str(e):
            raise  # The host is in trouble, and a right answer would have failed too.
        message = str(e).partition("\n")[0]
        raise RunError(f"{type(e).__name__}: {message:.200}") from None


def arange(meter: Meter, n: Any) -> Tensor:
    """The helper `arange`."""
    count = max(0, n if type(n) is int else attempt(operator.index, n))
    meter.admit_tensor(count)
    return torch.arange(count, dtype=torch.int64, device=CPU)


def where(meter: Meter, q: Any, a: Any, b: Any) -> Any:
    """The helper `where`, which is arithmetic."""
    if type(q) is Tensor and q.dtype is torch.bool and _is_like(a, q) and _is_like(b, q):
        meter.admit_elements(4 * q.numel())
        return torch.where(q, a, b)  # The same result as the four operations below.
    chosen = binary(meter, operator.mul, q, a)
    # Inverting a Python bool warns from 3.12 on.
    inverse = unary(meter, operator.invert, int(q) if isinstance(q, bool) else q)
    return binary(meter, operator.add, chosen, binary(meter, operator.mul, inverse, b))


def _is_like(value: Any, mask: Tensor) -> bool:
    return type(value) is Tensor and value.dtype is torch.int64 and value.shape == mask.shape


def times_one(meter: Meter, operand: Any) -> Any:
    """`1 * operand`, which is how an answer turns a mask into numbers."""
    if type(operand) is Tensor and operand.dtype is torch.bool:
        meter.admit_elements(operand.numel())
        return operand.long()
    return binary(meter, operator.mul, 1, operand)


def unary(meter: Meter, function: Callable[[Any], Any], operand: Any) -> Any:
    """A sign, or the inversion in `where`."""
    if isinstance(operand, Tensor):
        meter.admit_elements(operand.numel())
    return attempt(function, operand)


def binary(meter: Meter, function: Operator, left: Any, right: Any) -> Any:
    """Arithmetic other than `@`, or a comparison."""
    if function in _PLAIN:  # The usual cases, in short.
        if type(left) is Tensor:
            if type(right) is int or (type(right) is Tensor and left.shape == right.shape):
                meter.admit_elements(left.numel())
                return attempt(function, left, right)
            if type(right) is Tensor:
                meter.admit_tensor(broadcast_extent(left.shape, right.shape))
                return attempt(function, left, right)
        elif type(left) is int and type(right) is Tensor:
            meter.admit_elements(right.numel())
            return attempt(function, left, right)
    if isinstance(left, SEQUENCES) or isinstance(right, SEQUENCES):
        return _on_sequences(meter, function, left, right)
    if isinstance(left, Tensor):
        if isinstance(right, Tensor) and left.shape != right.shape:
            meter.admit_tensor(broadcast_extent(left.shape, right.shape))
        else:
            meter.admit_elements(left.numel())
    elif isinstance(right, Tensor):
        meter.admit_elements(right.numel())
    else:
        _admit_numbers(function, left, right)
        return attempt(function, left, right)
    if function is operator.truediv or _is_inexact(left) or _is_inexact(right):
        left, right = _as_float32(function, left, right), _as_float32(function, right, left)
    elif function is operator.floordiv or function is operator.mod:
        _refuse_overflow(left, right)
    return attempt(function, left, right)


def _admit_numbers(function: Operator, left: Any, right: Any) -> None:
    if isinstance(left, int) and isinstance(right, int):
        if function is operator.mul:
            admit_integer(left.bit_length() + right.bit_length())
        elif function is operator.pow and abs(left) > 1:
            admit_integer(left.bit_length() * right)


def _is_inexact(value: Any) -> bool:
    return type(value) is float or type(value) is complex


def _as_float32(function: Operator, value: Any, other: Any) -> Any:
    """Promote as PyTorch does by default, since the host may have set another default dtype."""
    if not isinstance(value, Tensor) or value.is_floating_point() or value.is_complex():
        return value
    # What PyTorch refuses to do with a bool tensor must still fail.
    is_unsigned = isinstance(other, int) and other >= 2**63
    is_refused = value.dtype is torch.bool and (function is operator.sub or is_unsigned)
    return value if is_refused else value.to(torch.float32)


def _refuse_overflow(dividend: Any, divisor: Any) -> None:
    """Dividing the lowest int64 by -1 traps the processor, which would kill the process."""
    if _holds(divisor, -1) and _holds(dividend, _LOWEST):
        raise RunError("OverflowError: the lowest int64 cannot be divided by -1")


def _holds(value: Any, number: int) -> bool:
    if isinstance(value, Tensor):
        return value.dtype is torch.int64 and bool((value == number).any())
    return isinstance(value, int) and (value - number) % 2**64 == 0  # PyTorch wraps 2^63 and up.


def _on_sequences(meter: Meter, function: Operator, left: Any, right: Any) -> Any:
    both = isinstance(left, SEQUENCES) and isinstance(right, SEQUENCES)
    if function is operator.mul and not both:
        sequence, times = (left, right) if isinstance(left, SEQUENCES) else (right, left)
        meter.admit_sequence(count_items(sequence) * max(0, attempt(operator.index, times)))
    elif function is operator.add:
        meter.admit_sequence(count_items(left) + count_items(right))
    elif function in _COMPARISONS and both and isinstance(left, list) == isinstance(right, list):
        return _compare_sequences(meter, function, left, right)
    return attempt(function, left, right)


def _compare_sequences(meter: Meter, function: Operator, left: Any, right: Any) -> Any:
    """Python's own comparison would broadcast the tensors inside without asking the budget."""
    meter.admit_sequence(min(len(left), len(right)))
    is_equality = function is operator.eq or function is operator.ne
    if not (is_equality and isinstance(left, list) and len(left) != len(right)):
        for ours, theirs in zip(left, right, strict=False):
            if ours is not theirs and not attempt(bool, binary(meter, operator.eq, ours, theirs)):
                if is_equality:
                    return function is operator.ne
                return binary(meter, function, ours, theirs)
    return function(len(left), len(right))


def matmul(meter: Meter, left: Any, right: Any) -> Any:
    """The operator `@`."""
    if type(left) is type(right) is Tensor:
        copied, made, work = _price_of_product(left.shape, right.shape)
        if copied:
            meter.admit_tensor(copied)
        meter.admit_tensor(made)
        if work:
            meter.spend(work)
        if left.dtype is right.dtype is torch.float32:
            # The host may have allowed float32 products to be rounded to bfloat16.
            return attempt(operator.matmul, left.double(), right.double()).float()
    return attempt(operator.matmul, left, right)


@lru_cache(maxsize=4096)
def _price_of_product(left: tuple[int, ...], right: tuple[int, ...]) -> tuple[int, int, int]:
    """The elements copied, the elements made, and the work of the multiplications."""
    if not left or not right:
        return 0, 0, 0
    rows, inner = left[-2:] if len(left) > 1 else (1, left[0])
    their_inner, columns = right[-2:] if len(right) > 1 else (right[0], 1)
    if inner != their_inner:
        return 0, 0, 0
    if len(right) > 2:  # Both sides may be copied once for each matrix of the batch.
        batch = broadcast_extent(left[:-2], right[:-2])
        copied = batch * extent((inner, max(rows, columns)))
    else:
        batch, copied = extent(left[:-2]), 0
    made = batch * (rows or 1) * (columns or 1)
    return copied, made, made * inner // PRODUCTS_PER_ELEMENT
