"""Every line that is one small edit away from a right one: the near misses."""

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from pargym.envs.tensors.puzzle import Puzzle
from pargym.envs.tensors.rules import MAX_LINE, read_expression

_SWAPS: tuple[tuple[type[Any], ...], ...] = (
    (ast.Add, ast.Sub, ast.Mult),
    (ast.FloorDiv, ast.Mod, ast.Mult),
    (ast.MatMult, ast.Mult),
    (ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE),
)
_HELPER_SWAPS = (("arange", "ones"), ("eye", "triu"), ("flip", "roll", "diff"), ("cumsum", "sum"))

_Edit = Callable[[ast.AST], Iterator[ast.AST]]


def mutants(puzzle: Puzzle) -> list[str]:
    """The mutants of a puzzle's reference line that are short enough to be run."""
    trees = (*changed_trees(puzzle), *shortened_trees(puzzle))
    lines = (f"return {ast.unparse(each).replace(' ', '')}" for each in trees)
    original = puzzle.line.replace(" ", "")
    unique = dict.fromkeys(line for line in lines if line.replace(" ", "") != original)
    return [line for line in unique if len(line) <= MAX_LINE]


def changed_trees(puzzle: Puzzle) -> Iterator[ast.expr]:
    """The reference line with a number, a name or an operator changed, or two operands swapped."""
    return _trees(puzzle, lambda node: _changes(node, puzzle))


def shortened_trees(puzzle: Puzzle) -> Iterator[ast.expr]:
    """The reference line with one operation left out."""
    return _trees(puzzle, _operands)


@lru_cache(maxsize=128)
def own_tree(puzzle: Puzzle) -> ast.expr:
    """The reference line. Its mutants share the nodes that they leave unchanged."""
    return read_expression(puzzle.line, puzzle)


def _trees(puzzle: Puzzle, edit: _Edit) -> Iterator[ast.expr]:
    edited = _edited(own_tree(puzzle), edit)
    return (tree for tree in edited if isinstance(tree, ast.expr))


def _edited(node: ast.AST, edit: _Edit) -> Iterator[ast.AST]:
    yield from edit(node)
    if isinstance(node, ast.Name | ast.Constant):
        return
    kind: Callable[..., ast.AST] = type(node)
    values = [getattr(node, field) for field in node._fields]
    for place, value in enumerate(values):
        others: Iterable[object] = ()
        if isinstance(value, ast.AST):
            others = _edited(value, edit)
        elif isinstance(value, list):
            others = (
                [*value[:index], other, *value[index + 1 :]]
                for index, child in enumerate(value)
                for other in _edited(child, edit)
            )
        for other in others:
            yield kind(*values[:place], other, *values[place + 1 :])


def _operands(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(left, _, right):
            yield from (left, right)
        case ast.UnaryOp(_, operand) | ast.Subscript(operand):
            yield operand
        case ast.Call(_, arguments):
            yield from arguments


def _changes(node: ast.AST, puzzle: Puzzle) -> Iterator[ast.AST]:
    match node:
        case ast.Constant(int(number)):
            yield from (ast.Constant(number + 1), ast.Constant(abs(number - 1)))
        case ast.Name(name):
            for group in (puzzle.parameter_names, *_HELPER_SWAPS):
                if name in group:
                    yield from (ast.Name(other) for other in group if other != name)
        case ast.BinOp(left, symbol, right):
            yield ast.BinOp(right, symbol, left)
        case ast.Call(function, arguments):
            yield ast.Call(function, [*arguments[:-2], *arguments[:-3:-1]], [])
        case _:
            for kinds in _SWAPS:
                if isinstance(node, kinds):
                    yield from (other() for other in kinds if not isinstance(node, other))
