"""A spec cut into stages that each fill one list, and the tensor code that a stage suggests."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

SOURCE = "X"
"""Stands for the previous stage's result in a stage's code."""


@dataclass
class SpecStage:
    """The statements that fill the list `name`, whose dimensions are `sizes`."""

    name: str
    sizes: list[str]
    statements: list[ast.stmt]


@dataclass
class Pieces:
    """The expressions in a stage's loops, as tensor code. Each is kept once, in order."""

    conditions: dict[str, None] = field(default_factory=dict)
    values: dict[str, None] = field(default_factory=dict)
    places: dict[str, None] = field(default_factory=dict)
    sizes: dict[str, None] = field(default_factory=dict)


def split_spec(function: ast.FunctionDef) -> list[SpecStage]:
    """A stage starts with a list of zeros, at the top or straight after a loop."""
    stages: list[SpecStage] = []
    for statement in function.body[:-1]:
        is_open = stages and not isinstance(stages[-1].statements[-1], ast.For)
        match statement:
            case ast.Assign([ast.Name(name)], value) if not is_open and list_sizes(value):
                stages.append(SpecStage(name, list_sizes(value), [statement]))
            case _:
                stages[-1].statements.append(statement)
    return stages


def list_sizes(node: ast.expr) -> list[str]:
    """The dimensions of a new list of zeros, or nothing for any other expression."""
    match node:
        case ast.BinOp(ast.List(), ast.Mult(), size):
            return [ast.unparse(size)]
        case ast.ListComp(row, [ast.comprehension(iter=ast.Call(args=[size]))]):
            return [ast.unparse(size), *list_sizes(row)]
    return []


def pieces_of(stage: SpecStage, source: str, shapes: dict[str, list[str]]) -> Pieces:
    """Each loop's variable becomes an `arange`: first all along one axis, then one as a column."""
    nodes = [node for statement in stage.statements[1:] for node in ast.walk(statement)]
    loops = {ast.unparse(n.target): _stop(n.iter) for n in nodes if isinstance(n, ast.For)}
    pieces = Pieces(sizes=dict.fromkeys([*stage.sizes, *shapes[source], *loops.values()]))
    for column in (None, *(loops if len(loops) > 1 else ())):
        axes = {name: f"arange({n}){'[:, None]' * (name == column)}" for name, n in loops.items()}
        copier = _Vectoriser(axes, source, shapes)
        for node in nodes:
            if isinstance(node, ast.If):
                pieces.conditions |= dict.fromkeys(copier.copies(node.test))
            elif isinstance(node, ast.Assign | ast.AugAssign):
                pieces.values |= dict.fromkeys(copier.copies(node.value))
            elif isinstance(node, ast.Subscript):
                pieces.places |= dict.fromkeys(copier.copies(node.slice))
    return pieces


def _stop(loop: ast.expr) -> str:
    """The end of `range(...)` or of `reversed(range(...))`."""
    calls = (node for node in ast.walk(loop) if isinstance(node, ast.Call))
    return next(ast.unparse(each.args[-1]) for each in calls if ast.unparse(each.func) == "range")


@dataclass
class _Vectoriser:
    axes: dict[str, str]
    source: str
    shapes: dict[str, list[str]]

    def copies(self, node: ast.expr) -> Iterator[str]:
        """The expression on tensors, unless it reads what the loops carry along."""
        try:
            yield self._copy(node)
        except KeyError:
            return

    def _copy(self, node: ast.expr) -> str:
        match node:
            case ast.Constant():
                return ast.unparse(node)
            case ast.Name(name):
                return name if self.shapes.get(name) == [] else self.axes[name]
            case ast.Subscript(ast.Subscript(ast.Name(name), row), column):
                return self._item(name, [self._copy(row), self._copy(column)])
            case ast.Subscript(ast.Name(name), place):
                return self._item(name, [self._copy(place)])
            case ast.UnaryOp(ast.Not(), operand):
                return f"({self._copy(operand)} == 0)"
            case ast.UnaryOp(sign, operand):
                return f"({ast.unparse(ast.UnaryOp(sign, self._name(operand)))})"
            case ast.BinOp(left, symbol, right):
                return f"({ast.unparse(ast.BinOp(self._name(left), symbol, self._name(right)))})"
            case ast.Compare(left, signs, [right]):
                return f"({ast.unparse(ast.Compare(self._name(left), signs, [self._name(right)]))})"
        raise KeyError

    def _name(self, node: ast.expr) -> ast.Name:
        return ast.Name(self._copy(node))

    def _item(self, name: str, places: list[str]) -> str:
        """Indices that only run over a whole dimension are left out."""
        whole = [f"arange({size})" for size in self.shapes[name]]
        name = SOURCE if name == self.source else name
        if len(whole) != len(places):
            raise KeyError
        if places == whole[:1] or places == [f"{whole[0]}[:, None]", whole[-1]]:
            return name
        if places == [f"{whole[0]}[:, None]"]:
            return f"{name}[:, None]"
        if places[1:] == whole[1:] and places[0].isdigit():
            return f"{name}[{places[0]}]"
        return f"{name}[{', '.join(places)}]"
