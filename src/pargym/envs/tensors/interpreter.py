"""Turns an allowed expression into nested closures, so that its tree is walked once, not per test.

A helper runs as its own reference line through the same closures, so it pays the same prices.
"""

import ast
import operator
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from math import inf
from typing import Any

from torch import Tensor

from pargym.envs.tensors import operations
from pargym.envs.tensors.budget import Meter, count_items
from pargym.envs.tensors.cases import LONGEST_SHORT_TEST
from pargym.envs.tensors.classics import CLASSICS
from pargym.envs.tensors.indexing import column, subscript
from pargym.envs.tensors.operations import Operator, RunError, attempt, binary, matmul, unary
from pargym.envs.tensors.rules import read_expression

Scope = Mapping[str, Any]
Program = Callable[[Meter, Scope], Any]

_Translator = Callable[[ast.expr | None], Program]

_LARGEST_REMEMBERED = 131
_MOST_SHARED_ELEMENTS = 4_000
OPERATORS: dict[type[ast.AST], Operator] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


def translate(expression: ast.expr, sizes: Collection[str] = ()) -> Program:
    """The program for an expression that has passed `rules.read_expression`.

    `sizes` names the parameters that are Python ints. A part that depends on those alone is
    computed once for each size of the short tests.
    """

    def thrifty(node: ast.expr | None) -> Program:
        if isinstance(node, ast.BinOp | ast.Compare | ast.Subscript):
            names, has_call = mentions(node)
            if has_call and names and names.issubset(sizes):
                return _shared_part(_Part(ast.dump(node), node))
        return _translate(node, thrifty)

    return thrifty(expression) if sizes else _plain(expression)


class Variants:
    """Translates lines that are built from the very nodes of one line, for a few fixed scopes.

    Each shared node is computed, and paid for, once in each scope. The caller keeps the scopes.
    """

    def __init__(self, line: ast.expr) -> None:
        self._shared: dict[ast.AST | None, Program | None] = dict.fromkeys(ast.walk(line))

    def translate(self, node: ast.expr | None) -> Program:
        if node not in self._shared:
            return _translate(node, self.translate)
        if (program := self._shared[node]) is None:
            program = self._shared[node] = _once_a_scope(_translate(node, self.translate))
        return program


def _once_a_scope(body: Program) -> Program:
    known: dict[int, Any] = {}

    def run(meter: Meter, scope: Scope) -> Any:
        if (key := id(scope)) not in known:
            known[key] = body(meter, scope)
        return known[key]

    return run


def _plain(node: ast.expr | None) -> Program:
    return _translate(node, _plain)


@dataclass(frozen=True)
class _Part:
    spelling: str
    node: ast.expr = field(compare=False)


@lru_cache(maxsize=256)  # Parts such as `1 - triu(i)` recur from one answer to the next.
def _shared_part(part: _Part) -> Program:
    names = mentions(part.node)[0]
    return _remembered(_plain(part.node), names, LONGEST_SHORT_TEST, _MOST_SHARED_ELEMENTS)


def mentions(node: ast.AST | None) -> tuple[set[str], bool]:
    """The parameters that an expression names, and whether it calls a helper."""
    names: set[str] = set()
    has_call, waiting = False, [node]
    while waiting:
        match waiting.pop():
            case ast.Name(name):
                names.add(name)
            case ast.BinOp(left, _, right) | ast.Subscript(left, right):
                waiting += (left, right)
            case ast.Call(_, arguments, keywords):
                has_call = True
                waiting += (*arguments, *keywords)
            case ast.AST() as other:
                waiting += ast.iter_child_nodes(other)
    return names, has_call


def _translate(node: ast.expr | None, translate: _Translator) -> Program:
    match node:
        case None:
            return lambda meter, scope: None
        case ast.Constant(value):
            return lambda meter, scope: value
        case ast.Name(name):
            return lambda meter, scope: scope[name]
        case ast.Attribute(owner):
            inner = translate(owner)
            return lambda meter, scope: attempt(getattr, inner(meter, scope), "shape")
        case ast.UnaryOp(sign, operand):
            inner = translate(operand)
            signed = operator.neg if isinstance(sign, ast.USub) else operator.pos
            return lambda meter, scope: unary(meter, signed, inner(meter, scope))
        case ast.BinOp(left, ast.MatMult(), right):
            return _pair(matmul, translate(left), translate(right))
        case ast.BinOp(ast.Constant(1 as one), ast.Mult(), right) if type(one) is int:
            inner = translate(right)
            return lambda meter, scope: operations.times_one(meter, inner(meter, scope))
        case ast.BinOp(left, symbol, right):
            return _binary(OPERATORS[type(symbol)], translate(left), translate(right))
        case ast.Compare(left, [comparison], [right]):
            return _binary(OPERATORS[type(comparison)], translate(left), translate(right))
        case ast.Compare():
            return _chain(node, translate)
        case ast.Subscript(target, ast.Tuple([ast.Slice(None, None, None), ast.Constant(None)])):
            inner = translate(target)
            return lambda meter, scope: column(inner(meter, scope))
        case ast.Subscript(ast.Attribute(owner), ast.Constant(int(axis))):
            inner = translate(owner)
            return lambda meter, scope: attempt(_size, inner(meter, scope), axis)
        case ast.Subscript(target, key):
            return _pair(subscript, translate(target), translate(key))
        case ast.Slice(None, None, None):
            return lambda meter, scope: slice(None)
        case ast.Slice(lower, upper, step):
            bounds = translate(lower), translate(upper), translate(step)
            return lambda meter, scope: slice(*[bound(meter, scope) for bound in bounds])
        case ast.Tuple(items):
            return _display(tuple, items, translate)
        case ast.List(items):
            return _display(list, items, translate)
        case ast.Call(ast.Name(name)):
            return _call(name, node, translate)
    raise AssertionError(f"the rules let {ast.dump(node)} through")


def _size(tensor: Any, axis: int) -> Any:
    return tensor.shape[axis]


def _pair(function: Callable[[Meter, Any, Any], Any], left: Program, right: Program) -> Program:
    return lambda meter, scope: function(meter, left(meter, scope), right(meter, scope))


def _binary(function: Operator, left: Program, right: Program) -> Program:
    return lambda meter, scope: binary(meter, function, left(meter, scope), right(meter, scope))


def _chain(node: ast.Compare, translate: _Translator) -> Program:
    """`x < y < z`, which Python reads as `x < y and y < z`."""
    first = translate(node.left)
    links = [
        (OPERATORS[type(comparison)], translate(operand))
        for comparison, operand in zip(node.ops, node.comparators, strict=True)
    ]

    def run(meter: Meter, scope: Scope) -> Any:
        left, result = first(meter, scope), True
        for function, operand in links:
            if not attempt(bool, result):
                break
            right = operand(meter, scope)
            left, result = right, binary(meter, function, left, right)
        return result

    return run


def _display(
    kind: Callable[[list[Any]], Any], nodes: list[ast.expr], translate: _Translator
) -> Program:
    items = [_as_new_object(node, translate(node)) for node in nodes]
    is_flat = all(isinstance(node, ast.Constant | ast.Slice | ast.Name) for node in nodes)

    def run(meter: Meter, scope: Scope) -> Any:
        values = [item(meter, scope) for item in items]
        if not is_flat:
            meter.admit_sequence(count_items(values))
        return kind(values)

    return run


def _as_new_object(node: ast.expr, program: Program) -> Program:
    """Lists compare their items by identity first, so a remembered tensor must not show as one."""
    if not mentions(node)[1]:
        return program

    def run(meter: Meter, scope: Scope) -> Any:
        value = program(meter, scope)
        return value.detach() if isinstance(value, Tensor) else value

    return run


def _call(name: str, node: ast.Call, translate: _Translator) -> Program:
    parameters, body = _helper(name)
    names = [*parameters[: len(node.args)], *(str(keyword.arg) for keyword in node.keywords)]
    values = [translate(each) for each in (*node.args, *(each.value for each in node.keywords))]
    if len(values) != len(parameters) or set(names) != set(parameters):

        def refuse(meter: Meter, scope: Scope) -> Any:
            raise RunError(f"TypeError: the call does not fit {name}({', '.join(parameters)})")

        return refuse
    if len(values) == 1:
        (key,), (value,) = names, values
        return lambda meter, scope: body(meter, {key: value(meter, scope)})
    bound = list(zip(names, values, strict=True))
    return lambda meter, scope: body(meter, {key: value(meter, scope) for key, value in bound})


@cache
def _helper(name: str) -> tuple[tuple[str, ...], Program]:
    if name == "where":
        return ("q", "a", "b"), lambda meter, scope: operations.where(meter, **scope)
    if name == "arange":
        return ("n",), _remembered(_arange, "n", _LARGEST_REMEMBERED)
    puzzle = CLASSICS[name]
    body = translate(read_expression(puzzle.line, puzzle), puzzle.size_names)
    if name in ("ones", "eye", "triu"):
        body = _remembered(body, puzzle.parameter_names, _LARGEST_REMEMBERED)
    return puzzle.parameter_names, body


def _arange(meter: Meter, scope: Scope) -> Tensor:
    return operations.arange(meter, scope["n"])


def _remembered(body: Program, names: Collection[str], largest: int, most: float = inf) -> Program:
    """A program of one or two sizes, computed once for small ones but paid for every time.

    A result that took more than `most` elements to make is not kept.
    """
    known: dict[tuple[int, int], tuple[Any, int, int]] = {}
    first, last = min(names), max(names)

    def run(meter: Meter, scope: Scope) -> Any:
        key = one, other = scope[first], scope[last]
        if not (type(one) is type(other) is int and 0 <= one <= largest >= other >= 0):
            return body(meter, scope)
        if key not in known:
            elements, work = meter.elements, meter.work
            value = body(meter, scope)
            made = meter.elements - elements
            if made <= most and not isinstance(value, operations.SEQUENCES):
                known[key] = value, made, meter.work - work - made
            return value
        value, made, other_work = known[key]
        meter.work += other_work
        meter.admit_elements(made)
        return value

    return run
