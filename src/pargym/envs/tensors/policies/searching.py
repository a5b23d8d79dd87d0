"""A policy that finds tensor code for each stage of the spec, and joins the shortest into a line.

A stage's candidates come from its own expressions and from common idioms. Each is run, with NumPy,
beside the stage's loops on random inputs. The whole line is then checked against the whole spec.
"""

import ast
import random
import re
import warnings
from itertools import product
from types import CodeType
from typing import Any

import numpy

from pargym.envs.tensors.policies.idioms import guesses
from pargym.envs.tensors.policies.stages import SOURCE, SpecStage, pieces_of, split_spec

SIZES = ((5, 4), (3, 7), (1, 1), (2, 1), (1, 3), (6, 6), (9, 5), (4, 11), (2, 2), (13, 8))
SPREADS = (3, 40, 1)
"""The largest values. Small ones make ties, and large ones tell formulas apart."""
KEPT = 3
"""Candidates for each stage: the shortest alone may need more brackets than another."""

Scope = dict[str, Any]


class SearchingPolicy:
    """Answers with the shortest line that it finds to agree with the spec."""

    def act(self, observation: dict[str, Any]) -> str:
        """The line for one puzzle, or its first parameter if nothing was found."""
        with numpy.errstate(all="ignore"):
            try:
                found = _Search(observation).lines()
            except (LookupError, NameError, ValueError):  # A spec that it cannot take apart.
                found = []
        return f"return {min(found, key=len, default=observation['parameters'][0]['name'])}"


def make_policy(context: object) -> SearchingPolicy:
    """The entry point of a policy."""
    return SearchingPolicy()


class _Search:
    def __init__(self, observation: dict[str, Any]) -> None:
        self._draw = random.Random(0)
        self._domains = {each["name"]: each["description"] for each in observation["parameters"]}
        self._shapes = {name: _shape_in(words) for name, words in self._domains.items()}
        self._helpers: Scope = {}
        exec(observation["helpers"], self._helpers)
        self._helpers["arange"] = numpy.arange
        (function,) = ast.parse(observation["spec"]).body
        assert isinstance(function, ast.FunctionDef)
        self._stages = split_spec(function)

    def lines(self) -> list[str]:
        """Every expression found that agrees with the whole spec."""
        source = next(iter(self._domains))
        lines = [source]
        for stage in self._stages:
            joined = {_joined(code, line) for code in self._solve(stage, source) for line in lines}
            lines = sorted(joined, key=lambda line: (len(line), line))[:KEPT]
            source, self._shapes[stage.name] = stage.name, stage.sizes
        statements = [statement for stage in self._stages for statement in stage.statements]
        examples = self._examples(statements, source, None)
        return [line for line in lines if self._fits(line, examples)]

    def _solve(self, stage: SpecStage, source: str) -> list[str]:
        examples = self._examples(stage.statements, stage.name, source)
        nodes = [node for statement in stage.statements for node in ast.walk(statement)]
        read = {node.id for node in nodes if isinstance(node, ast.Name)} - {source}
        tensors = [name for name in self._domains if name in read and self._shapes[name]]
        masks = [name for name in tensors if self._domains[name].startswith("bool")]
        # NumPy takes a mask in a matrix product, but PyTorch does not.
        tensors = [f"(1 * {name})" if name in masks else name for name in tensors]
        candidates = dict.fromkeys(guesses(pieces_of(stage, source, self._shapes), tensors))
        return [code for code in candidates if self._fits(code, examples)]

    def _examples(
        self, statements: list[ast.stmt], result: str, source: str | None
    ) -> list[tuple[Scope, Any]]:
        """Inputs as arrays, with what the statements make of them. `source` gets random items."""
        loops = compile(ast.Module(statements, []), "spec", "exec")
        examples = []
        for spread, (i, j) in product(SPREADS, SIZES):
            scope: Scope = {"i": i, "j": j}
            for name in dict.fromkeys([*self._domains, *filter(None, [source])]):
                if self._shapes[name]:
                    scope[name] = self._random_list(name, scope, spread)
            arrays = {k: numpy.array(v) if isinstance(v, list) else v for k, v in scope.items()}
            exec(loops, scope)
            given = self._helpers | arrays | {SOURCE: arrays.get(source or "")}
            examples.append((given, numpy.array(scope[result])))
        return examples

    def _random_list(self, name: str, scope: Scope, spread: int) -> list[Any]:
        words = self._domains.get(name, "")
        pool: Any = (False, True) if words.startswith("bool") else range(-spread, spread + 1)
        if bound := re.search(r"from 0 to (.*)", words):
            pool = range(eval(bound[1], dict(scope)) + 1)
        *rows, columns = [eval(size, dict(scope)) for size in self._shapes[name]]
        table = [self._draw.choices(pool, k=columns) for _ in range(sum(rows) or 1)]
        return table if rows else table[0]

    def _fits(self, code: str, examples: list[tuple[Scope, Any]]) -> bool:
        with warnings.catch_warnings(action="ignore"):  # Python warns of guesses such as `1[0]`.
            compiled = compile(code, "guess", "eval")
        return all(_gives(compiled, scope, due) for scope, due in examples)


def _gives(code: CodeType, scope: Scope, expected: Any) -> bool:
    try:
        actual = eval(code, scope)
    except (ArithmeticError, AttributeError, LookupError, NameError, TypeError, ValueError):
        return False
    except DeprecationWarning:  # How an old NumPy reports some bad indexes.
        return False
    is_integers = isinstance(actual, numpy.ndarray) and actual.dtype == expected.dtype
    return is_integers and actual.shape == expected.shape and bool((actual == expected).all())


def _shape_in(description: str) -> list[str]:
    shape = re.search(r"shape \[(.*?)\]", description)
    return shape[1].split(", ") if shape else []


def _joined(code: str, previous: str) -> str:
    """A stage's code with the line so far in place of `X`, and no needless bracket or space."""
    return ast.unparse(ast.parse(code.replace(SOURCE, f"({previous})"))).replace(" ", "")
