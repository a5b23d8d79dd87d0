"""A step of a puzzle, written three times over: as a sentence, as loops and as tensor code.

The texts are `str.format` templates. Their fields are filled by `draft.Fields`:

- `x` is what the step reads and `y` what it writes; `n` is x's length or its rows, `m` its
  columns, and `o` the dimension that a vector does not have;
- `s` (a shift), `t` (a threshold), `w` (a width) and `f` (a factor) are small constants;
- `a` is the first parameter, and `original` is the same but only after the first step;
- the names in `draft.COMPANIONS` are further parameters, which the step brings with it.

`{x:atom}` and `{x:product}` add the brackets that tensor code needs in that place.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from textwrap import dedent, indent

Option = tuple[str, str]
"""A choice within a step: its words, and a formula of the place `k`, or of `r` and `c`."""

VECTOR = ("{n}",)
MATRIX = ("{n}", "{m}")


@dataclass(frozen=True)
class PuzzleStep:
    """One way to make `y` from `x`."""

    words: str
    loops: str
    line: str
    shape: tuple[str, ...]
    with_helpers: str = ""
    """A shorter line, for the levels where every classic puzzle may be called."""
    multiplies: bool = False
    """Whether it multiplies data by data, after which wide values would overflow."""
    accumulates: bool = False
    """Whether the loops add up or carry something along, which no formula of a place does."""
    makes_flags: bool = False
    """Whether its result holds only 0 and 1."""
    inspects: bool = False
    """Whether it compares or divides the items of `x`, which is idle if they are flags."""


@dataclass(frozen=True)
class Kind:
    """Steps that differ only in their options."""

    family: str
    name: str
    steps: tuple[PuzzleStep, ...]
    level: int = 1
    """The lowest level that uses it."""
    square: bool = False
    """Whether it needs a square matrix."""
    last: bool = False
    """Whether no step may follow it."""


def kind(
    family: str,
    name: str,
    steps: PuzzleStep | Iterable[PuzzleStep],
    level: int = 1,
    *,
    square: bool = False,
    last: bool = False,
) -> Kind:
    """A `Kind` of one step or of several."""
    listed = (steps,) if isinstance(steps, PuzzleStep) else tuple(steps)
    return Kind(family, name, listed, level, square, last)


def accumulation(
    words: str,
    loops: str,
    line: str,
    shape: tuple[str, ...] = VECTOR,
    with_helpers: str = "",
    *,
    multiplies: bool = False,
    inspects: bool = False,
) -> PuzzleStep:
    """A step that adds up or carries a value along. Its loops and line are both written out."""
    loops = dedent(loops).strip()
    return PuzzleStep(words, loops, line, shape, with_helpers, multiplies, True, inspects=inspects)


def formula(
    words: str,
    item: str,
    shape: tuple[str, ...] = VECTOR,
    *,
    line: str = "",
    with_helpers: str = "",
    multiplies: bool = False,
    inspects: bool = False,
) -> PuzzleStep:
    """A step that sets every item of `y` to a formula of its place."""
    loops = _over(shape, f"{_target(shape)} = {item}")
    line = line or broadcast(item, shape)
    return PuzzleStep(words, loops, line, shape, with_helpers, multiplies, inspects=inspects)


def choice(
    words: str,
    condition: str,
    item: str,
    otherwise: str = "0",
    shape: tuple[str, ...] = VECTOR,
    *,
    line: str = "",
    inspects: bool = False,
    is_mask: bool = False,
) -> PuzzleStep:
    """A step that sets an item to one formula where a condition holds, and to another elsewhere.

    `is_mask` says that the condition is an item of a mask, and so needs no brackets.
    """
    body = f"if {condition}:\n    {_target(shape)} = {item}"
    if otherwise == "0":
        copied = f"{item} * {condition}" if is_mask else f"{item} * ({condition})"
    else:
        body += f"\nelse:\n    {_target(shape)} = {otherwise}"
        copied = f"where({condition}, {item}, {otherwise})"
    line = line or broadcast(copied, shape)
    return PuzzleStep(words, _over(shape, body), line, shape, inspects=inspects)


def marking(words: str, condition: str, shape: tuple[str, ...] = VECTOR) -> PuzzleStep:
    """A step that puts 1 where a condition on the items of `x` holds, and 0 elsewhere."""
    return replace(choice(words, condition, "1", shape=shape, inspects=True), makes_flags=True)


def broadcast(item: str, shape: tuple[str, ...] = VECTOR) -> str:
    """The tensor code for a formula of a place."""
    code = re.sub(r"not (\{\w+\}\[\w\])", r"\1 == 0", item)
    code = re.sub(r"\}(\[k\]|\[r\]\[c\]|\[c\])", "}", code).replace("}[r]", "}[:, None]")
    code = re.sub(r"\bk\b", f"arange({shape[0]})", code)
    code = re.sub(r"\br\b", f"arange({shape[0]})[:, None]", code)
    code = re.sub(r"\bc\b", f"arange({shape[-1]})", code)
    code = re.sub(r"(^|\(|, |[<>=] )\{x\}(?=$|[,)]| [-+<>=!])", r"\1{x:sum}", code)
    code = re.sub(r"(^|\(|, |[-+] )\{x\}(?=$|[,)]| [*%/])", r"\1{x:product}", code)
    return code.replace("{x}", "{x:atom}")


def _target(shape: tuple[str, ...]) -> str:
    return "{y}[k]" if len(shape) == 1 else "{y}[r][c]"


def _over(shape: tuple[str, ...], body: str) -> str:
    for place, size in reversed(list(zip("k" if len(shape) == 1 else "rc", shape, strict=True))):
        body = f"for {place} in range({size}):\n{indent(body, '    ')}"
    return body
