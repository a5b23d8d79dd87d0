"""The common ways to say a loop in tensor code, filled in with a stage's own pieces."""

from collections.abc import Iterator
from itertools import product

from pargym.envs.tensors.policies.stages import Pieces

SMALL_NUMBERS = (1, 2, 3, 4)


def guesses(pieces: Pieces, tensors: list[str]) -> Iterator[str]:
    """Candidates for a stage, in terms of `X`. Most are wrong, or do not even run."""
    yield from _formulas(pieces)
    yield from _selections(pieces)
    yield from _sums(pieces, tensors)
    for matrix in _matrices(pieces, tensors):
        yield from (f"X @ ({matrix})", f"({matrix}) @ X", f"X * ({matrix})")
        yield f"X[:, None] * ({matrix})"


def _formulas(pieces: Pieces) -> Iterator[str]:
    yield from pieces.values
    for condition, value in product(pieces.conditions, pieces.values):
        yield f"{value} * {condition}"
        yield from (f"where({condition}, {value}, {other})" for other in pieces.values)


def _selections(pieces: Pieces) -> Iterator[str]:
    yield from ("X[-1]", "X[:, -1]", "diag(X)")
    for step in SMALL_NUMBERS:
        yield from (f"X[::{step}]", f"X[:, ::{step}]")
    for place in pieces.places:
        yield from (f"X[{place}]", f"X[:, {place}]", f"X[-1 - {place}]")
    for size in pieces.sizes:
        yield from (f"{helper}(X, {size})" for helper in ("flip", "roll", "diff"))
        yield from (f"X[-arange({size})]", f"X[arange({size}), -1 - arange({size})]")
        yield from (f"X[-1 - arange({size})]", f"X[:, -1 - arange({size})]")
        yield from (f"X[arange({size}), {place}]" for place in pieces.places)
        for other in pieces.sizes:
            yield from (f"{helper}(X, {size}, {other})" for helper in ("flatten", "pad_to"))


def _sums(pieces: Pieces, tensors: list[str]) -> Iterator[str]:
    yield "cumsum(X)"
    yield from (f"sum({value})" for value in pieces.values)
    for size in pieces.sizes:
        signs = f"(-1) ** arange({size})"
        yield f"cumsum(X * {signs}) * {signs}"
        for place in pieces.places:
            yield f"bincount({place}, {size})"
            yield from (f"ones({other}) @ eye({size})[{place}]" for other in pieces.sizes)
            yield from (f"X[{place}] @ {weights}" for weights in (f"ones({size})", *tensors))
        for condition in pieces.conditions:
            packed, ranks = f"compress({condition}, X, {size})", f"cumsum(1 * {condition})"
            yield from (ranks, packed, f"{packed}[{ranks} - 1]", f"X[{ranks} - 1] * {condition}")
            yield from (f"ones({size}) @ (1 * {condition})", f"1 * {condition} @ ones({size})")


def _matrices(pieces: Pieces, tensors: list[str]) -> Iterator[str]:
    """Constant factors: a loop that moves or adds up items is a product with one of them."""
    yield from (*tensors, *(f"1 * {each}" for each in pieces.conditions))
    for size in pieces.sizes:
        eye, triu = f"eye({size})", f"triu({size})"
        yield from (f"ones({size})", f"arange({size})", eye, triu)
        yield from (f"1 - {eye}", f"1 - {triu}", f"1 - {triu} + {eye}")
        for shift in SMALL_NUMBERS:
            down, right = f"[{shift}:, :{size}]", f"[:{size}, {shift}:]"
            yield from (f"eye({size} + {shift}){down}", f"eye({size} + {shift}){right}")
            yield f"{triu} - triu({size} + {shift}){down}"
        for place in pieces.places:
            yield from (f"{eye}[{place}]", f"{eye}[:, {place}]")
        for group in (*tensors, *(f"cumsum({name})" for name in tensors)):
            yield f"{triu} * ({group}[:, None] == {group})"
