"""The sizes and values at which an answer's own constants say that it may change its behaviour.

A line that is right on the fixed tests and wrong elsewhere nearly always names the place: `i < 18`,
`a == 9 * 9 * 9`, `arange(9999)[:i]`, `i * i < 999`. So a part without parameters is worked out, and
a comparison, a division or a sum is solved for the point where it turns.
"""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import IntEnum
from itertools import pairwise
from math import isfinite, log2
from typing import Any, NamedTuple

from torch import Tensor

from pargym.envs.tensors.budget import CostError, Meter
from pargym.envs.tensors.cases import LONGEST_SHORT_TEST
from pargym.envs.tensors.classics import CLASSICS
from pargym.envs.tensors.interpreter import OPERATORS, mentions, translate
from pargym.envs.tensors.operations import RunError
from pargym.envs.tensors.puzzle import Puzzle

_SMALLEST = 3
"""The fixed tests are thick with smaller sizes and values."""
_INT64 = 2**63
_GRID = (2, 6, 17, 131, 1031, 2**17, 2**31, 2**45, _INT64 - 1)
_STEADY_RUN = 6
_CEILING_BITS = 256

_Curve = Callable[[int], Any]


class Role(IntEnum):
    """How surely a number is a bound on sizes."""

    VALUE = 0
    """It meets the data, or is subtracted. It may still be compared with a count."""
    SENTINEL = 1
    """It stands among positions or counts, which reach it in a large enough test."""
    BOUND = 2
    """A size, a position or a count is compared with it, divided by it or cut at it."""


class Threshold(NamedTuple):
    """A number, without its sign, that an answer points to."""

    number: int
    role: Role


def thresholds(puzzle: Puzzle, expression: ast.expr) -> list[Threshold]:
    """What an expression that has passed the short tests points to, once for each mention."""
    found = _Finder(puzzle).within(expression, Role.VALUE)
    return [each for each in found if each.number >= _SMALLEST]


class _Finder:
    def __init__(self, puzzle: Puzzle) -> None:
        self._data = {each.name for each in puzzle.parameters if each.kind in ("values", "sorted")}

    def within(self, node: ast.expr, role: Role) -> Iterator[Threshold]:
        """`role` is what a constant in this place would be."""
        if isinstance(node, ast.Name):
            return
        if (value := _constant(node)) is not None:
            yield from _numbers(value, role)
            return
        match node:
            case ast.BinOp(left, ast.FloorDiv() | ast.Mod(), right):
                yield from self._gate(left, right, is_division=True)
            case ast.Compare(first, _, others):
                for left, right in pairwise([first, *others]):
                    yield from self._gate(left, right, is_division=False)
            case ast.BinOp(left, symbol, right):
                role = self._among(left, right)
                right_role = Role.VALUE if isinstance(symbol, ast.Sub) else role
                inner = [*self.within(left, role), *self.within(right, right_role)]
                yield from inner
                if role and isinstance(symbol, ast.Mult | ast.Pow):
                    yield from _overflow(node)
                elif role and _is_compound(left, right) and _has_large(inner):
                    # Where a sum is 0, dividing by it fails and `0 ** it` is 1.
                    yield from (Threshold(x, Role.VALUE) for x in _turning_points(_curve(node), 1))
            case ast.Subscript(target, key):
                yield from self.within(target, Role.SENTINEL)
                yield from self.within(key, Role.BOUND)
            case ast.Call(ast.Name(name), arguments, keywords):
                given = [*arguments, *(keyword.value for keyword in keywords)]
                role = self._among(*given) if name == "where" else _role_of_argument(name)
                for argument in given:
                    yield from self.within(argument, role)
            case _:
                for child in ast.iter_child_nodes(node):
                    if isinstance(child, ast.expr):
                        yield from self.within(child, role)

    def _gate(self, left: ast.expr, right: ast.expr, *, is_division: bool) -> Iterator[Threshold]:
        role = Role.BOUND if self._among(left, right) else Role.VALUE
        if not is_division and (self._is_below(left, right) or self._is_below(right, left)):
            role = Role.VALUE
        yield from self.within(left, role)
        yield from self.within(right, role)
        if not _is_compound(left, right):
            return
        ours, theirs = _curve(left), _curve(right)

        def gap(x: int) -> Any:
            one, other = ours(x), theirs(x)
            if one == other != 0 and ours(2 * x) == theirs(2 * x) and type(one - other) is float:
                raise FloatingPointError  # `x + 0.5` has been rounded to `x`, which is no bound.
            return abs(one) - abs(other) if is_division else one - other

        for sign in (1,) if role else (1, -1):
            yield from (Threshold(point, role) for point in _turning_points(gap, sign))

    def _is_below(self, number: ast.expr, other: ast.expr) -> bool:
        """Whether a negative constant meets a size or a position, which never gets down to it."""
        while isinstance(other, ast.Subscript):
            other = other.value
        match other:
            case ast.Name() | ast.Attribute() | ast.Call(ast.Name("arange")):
                return isinstance(value := _constant(number), int | float) and value < 0
        return False

    def _among(self, *neighbours: ast.expr) -> Role:
        return Role.VALUE if any(map(self._is_data, neighbours)) else Role.SENTINEL

    def _is_data(self, node: ast.AST) -> bool:
        """Whether its items follow the puzzle's values, and are not sizes, places or counts."""
        match node:
            case ast.Name(name):
                return name in self._data
            case ast.Attribute() | ast.Compare() | ast.Constant():
                return False
            case ast.Subscript(target):
                return self._is_data(target)
            case ast.BinOp(left, _, right):
                return self._is_data(left) or self._is_data(right)
        return any(map(self._is_data, ast.iter_child_nodes(node)))


def _is_compound(*sides: ast.expr) -> bool:
    return any(isinstance(side, ast.BinOp) for side in sides)


def _has_large(found: list[Threshold]) -> bool:
    return any(each.number >= _SMALLEST for each in found)


def _role_of_argument(helper: str) -> Role:
    return Role.BOUND if helper == "arange" or CLASSICS[helper].size_names else Role.SENTINEL


def _constant(node: ast.expr) -> Any:
    """The value of a part without parameters, or None."""
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.Slice | ast.Tuple) or mentions(node)[0]:
        return None
    try:
        return translate(node)(Meter(), {})
    except (CostError, RunError):  # A chain of comparisons can stop before it gets here.
        return None


def _numbers(value: Any, role: Role) -> Iterator[Threshold]:
    if isinstance(value, Tensor):
        yield from (Threshold(size, Role.BOUND) for size in value.shape)
        if value.numel() and not value.is_complex():
            yield from _numbers(value.min().item(), role)
            yield from _numbers(value.max().item(), role)
    elif isinstance(value, list | tuple):
        yield Threshold(len(value), Role.BOUND)
        for item in (*value[:8], *value[8:][-8:]):
            yield from _numbers(item, role)
    elif isinstance(value, int) or (isinstance(value, float) and isfinite(value)):
        is_below_every_place = value < 0 and role is Role.SENTINEL
        yield Threshold(abs(int(value)), Role.VALUE if is_below_every_place else role)


def _curve(node: ast.expr) -> _Curve:
    """Arithmetic as a function of one unknown, which stands for every part that is not constant."""
    value = _constant(node)
    if isinstance(value, Tensor) and value.numel() and not value.is_complex():
        value = value.max().item()
    if isinstance(value, int | float):
        return lambda x: value
    match node:
        case ast.UnaryOp(sign, operand):
            inner = _curve(operand)
            return (lambda x: -inner(x)) if isinstance(sign, ast.USub) else inner
        case ast.BinOp(left, ast.Pow(), right):
            base, exponent = _curve(left), _curve(right)
            return lambda x: _power(abs(base(x)), exponent(x))
        case ast.BinOp(left, symbol, right) if not isinstance(symbol, ast.Mod | ast.MatMult):
            function, ours, theirs = OPERATORS[type(symbol)], _curve(left), _curve(right)
            return lambda x: function(ours(x), theirs(x))
    return lambda x: x


def _power(base: Any, exponent: Any) -> Any:
    """A power that stops growing at the ceiling, so that it is quick for any exponent."""
    if base and exponent * log2(base) >= _CEILING_BITS:
        return 2**_CEILING_BITS
    return base**exponent


def _overflow(node: ast.BinOp) -> Iterator[Threshold]:
    """Where a product of sizes or positions leaves int64, if a test could get there."""
    curve = _curve(node)
    with suppress(ArithmeticError):
        if abs(curve(2**17)) >= _INT64:
            for point in _turning_points(lambda x: abs(curve(x)) - _INT64, 1):
                yield Threshold(point, Role.VALUE)


def _turning_points(gap: _Curve, sign: int) -> Iterator[int]:
    """Where `gap` changes its sign for good, going out from zero in the direction `sign`."""

    def side(x: int) -> int | None:
        try:
            value = gap(sign * x)
        except ArithmeticError:
            return None
        return int(value > 0) - int(value < 0)

    def bisect(low: int, high: int, is_past: Callable[[int], bool]) -> int:
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if is_past(middle) else (middle, high)
        return high

    def turns(low: int, high: int, near: int | None, far: int | None) -> Iterator[int]:
        leaves = bisect(low, high, lambda x: side(x) != near)
        arrives = bisect(low, high, lambda x: side(x) == far)
        # `x // 2 * 2 == x` changes at every step, and has no threshold.
        is_steady = all(
            side(leaves - 1 - step) == near and side(arrives + step) == far
            for step in range(_STEADY_RUN)
        )
        if is_steady or arrives <= LONGEST_SHORT_TEST:
            yield from {leaves, max(leaves, arrives - 1)}

    for (low, near), (high, far) in pairwise((x, side(x)) for x in _GRID):
        if near != far and None not in (near, far):
            yield from turns(low, high, near, far)
