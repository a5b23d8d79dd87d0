"""Steps on a matrix."""

from pargym.envs.tensors.generator.steps import (
    MATRIX,
    Option,
    PuzzleStep,
    accumulation,
    broadcast,
    choice,
    formula,
    kind,
    marking,
)

_ORDERS: tuple[tuple[str, str], ...] = (
    ("Reverse the order of the {lines} of {{x}}.", "{size} - 1 - k"),
    ("Rotate the {lines} of {{x}} by {{s}} towards the first.", "(k + {{s}}) % {atom}"),
    ("Rotate the {lines} of {{x}} by {{s}} towards the last.", "(k - {{s}}) % {atom}"),
    ("Replace the {lines} of {{x}}, in blocks of {{w}}, by each block's first.",
     "k // {{w}} * {{w}}"),
)  # fmt: skip
_NUMBERS: tuple[Option, ...] = (("its row's number", "r"), ("its column's number", "c"))
_OPERANDS: tuple[Option, ...] = (
    ("the matching item of {b}", "{b}[r][c]"),
    ("the matching item of {original}", "{original}[r][c]"),
    ("its row's item of {row}", "{row}[r]"),
    ("its column's item of {column}", "{column}[c]"),
    *_NUMBERS,
    ("the top item of its column in {a}", "{a}[0][c]"),
)
_ARITHMETIC = (
    ("Add to each item of {{x}} {0}.", "+"),
    ("Subtract from each item of {{x}} {0}.", "-"),
    ("Multiply each item of {{x}} by {0}.", "*"),
)
_VALUE_TESTS: tuple[Option, ...] = (
    ("it is positive", "{x}[r][c] > 0"),
    ("it is at most {t}", "{x}[r][c] <= {t}"),
    ("it is odd", "{x}[r][c] % 2 == 1"),
    ("it exceeds its row's item of {row}", "{x}[r][c] > {row}[r]"),
    ("it is at least its column's item of {column}", "{x}[r][c] >= {column}[c]"),
    ("it equals {b}", "{x}[r][c] == {b}[r][c]"),
)
_MASK_TESTS: tuple[Option, ...] = (
    ("{g} is true", "{g}[r][c]"),
    ("{row_mask} is true for the row", "{row_mask}[r]"),
    ("{column_mask} is true for the column", "{column_mask}[c]"),
)
_TESTS: tuple[Option, ...] = (
    *_VALUE_TESTS,
    *_MASK_TESTS,
    ("the column's number is less than the row's item of {length}", "c < {length}[r]"),
    ("the column's number is at least the row's item of {length}", "c >= {length}[r]"),
    ("it is on or below the diagonal", "r >= c"),
    ("it is above the diagonal", "r < c"),
    ("it is off the diagonal", "r != c"),
    ("the numbers of its row and column add up to an even number", "(r + c) % 2 == 0"),
    ("the column's number is a multiple of {w}", "c % {w} == 0"),
)


def _reordered(words: str, place: str, axis: int) -> PuzzleStep:
    size = MATRIX[axis]
    sentence = words.format(lines=("rows", "columns")[axis])
    place = place.format(size=size, atom=size.replace("}", ":atom}"))
    index = broadcast(place, (size,))
    if axis == 0:
        item, line = f"{{x}}[{place.replace('k', 'r')}][c]", f"{{x:atom}}[{index}]"
    else:
        item, line = f"{{x}}[r][{place.replace('k', 'c')}]", f"{{x:atom}}[:, {index}]"
    return formula(sentence, item, MATRIX, line=line)


def _added(
    words: str, body: str, line: str, shape: tuple[str, ...], *, multiplies: bool = False
) -> PuzzleStep:
    loops = f"for r in range({{n}}):\n    for c in range({{m}}):\n        {body}"
    return accumulation(words, loops, line, shape, multiplies=multiplies)


def _running(words: str, outer: str, inner: str, line: str) -> PuzzleStep:
    loops = f"""
        for {outer}:
            total = 0
            for {inner}:
                total += {{x}}[r][c]
                {{y}}[r][c] = total
        """
    return accumulation(words, loops, line, MATRIX)


KINDS = (
    kind("shift", "moved", (
        _reordered(words, place, axis) for words, place in _ORDERS for axis in (0, 1)
    )),
    kind("shift", "turned", (
        formula("Transpose {x}.", "{x}[c][r]", ("{m}", "{n}"),
                line="{x:atom}[arange({n}), arange({m})[:, None]]"),
        formula("Rotate each row r of {x} left by r.", "{x}[r][(r + c) % {m:atom}]", MATRIX,
                line="{x:atom}[arange({n})[:, None], "
                     "(arange({n})[:, None] + arange({m})) % {m:atom}]"),
    ), 2),
    kind("shift", "slid", (
        choice("Shift {x} down by {s}, letting zeros in.", "r >= {s}", "{x}[r - {s}][c]",
               shape=MATRIX, line="eye({n} + {s})[:{n}, {s}:] @ {x:atom}"),
        choice("Shift each row of {x} right by {s}, letting zeros in.", "c >= {s}",
               "{x}[r][c - {s}]", shape=MATRIX, line="{x:product} @ eye({m} + {s})[{s}:, :{m}]"),
    ), 2),
    kind("stride", "thinned", (
        formula("Keep one row in {w} of {x}, starting with the first.", "{x}[r * {w}][c]",
                ("{blocks}", "{m}"), line="{x:atom}[::{w}]"),
        formula("Keep one column in {w} of {x}, starting with the first.", "{x}[r][c * {w}]",
                ("{n}", "{column_blocks}"), line="{x:atom}[:, ::{w}]"),
    )),
    kind("stride", "flat", PuzzleStep(
        "Lay the rows of {x} end to end.",
        "for r in range({n}):\n    for c in range({m}):\n        {y}[r * {m} + c] = {x}[r][c]",
        "flatten({x}, {n}, {m})",
        ("{area}",),
    ), 3, last=True),
    kind("gather", "selected", (
        formula("Pick the rows of {x} that {place} points to.", "{x}[{place}[r]][c]", MATRIX,
                line="{x:atom}[{place}]"),
        formula("Pick the columns of {x} that {column_place} points to.",
                "{x}[r][{column_place}[c]]", MATRIX, line="{x:atom}[:, {column_place}]"),
    )),
    kind("gather", "taken", (
        formula("From each row of {x}, take the item in the column that {pick} names.",
                "{x}[k][{pick}[k]]", line="{x:atom}[arange({n}), {pick}]"),
        formula("Take the last row of {x}.", "{x}[-1][k]", ("{m}",), line="{x:atom}[-1]"),
        formula("Take the last column of {x}.", "{x}[k][-1]", line="{x:atom}[:, -1]"),
    )),
    kind("gather", "diagonal", (
        formula("Take the diagonal of {x}.", "{x}[k][k]", line="diag({x})"),
        formula("Take the diagonal of {x} that runs from top right to bottom left.",
                "{x}[k][{n} - 1 - k]", line="{x:atom}[arange({n}), -1 - arange({n})]"),
        formula("Take the items of {x} that lie {s} to the right of the diagonal, wrapping round.",
                "{x}[k][(k + {s}) % {n:atom}]",
                line="{x:atom}[arange({n}), (arange({n}) + {s}) % {n:atom}]"),
    ), square=True),
    kind("arithmetic", "blended", (
        formula(words.format(noun), f"{{x}}[r][c] {symbol} {operand}", MATRIX,
                line=broadcast(f"{{x}}[r][c] {symbol} {operand.replace('[0][c]', '[0]')}", MATRIX),
                multiplies=symbol == "*" and (noun, operand) not in _NUMBERS)
        for words, symbol in _ARITHMETIC
        for noun, operand in _OPERANDS
    )),
    kind("mask", "kept", (
        choice(f"Keep {{x}} where {words}, and zero the rest.", test, "{x}[r][c]", shape=MATRIX,
               inspects=(words, test) in _VALUE_TESTS, is_mask=(words, test) in _MASK_TESTS)
        for words, test in _TESTS
    )),
    kind("mask", "flags", (
        marking(f"Replace {{x}} by 1 where {words}, and by 0 elsewhere.", test, MATRIX)
        for words, test in _VALUE_TESTS
    )),
    kind("mask", "triangle", (
        choice("Zero {x} below its diagonal.", "r <= c", "{x}[r][c]", shape=MATRIX,
               line="{x:product} * triu({n})"),
        choice("Zero {x} on and above its diagonal.", "r > c", "{x}[r][c]", shape=MATRIX,
               line="{x:product} * (1 - triu({n}))"),
    ), 2, square=True),
    kind("scan", "running", (
        _running("Take the running totals along each row of {x}.",
                 "r in range({n})", "c in range({m})", "{x:product} @ triu({m})"),
        _running("Take the running totals up each column of {x}, from the bottom.",
                 "c in range({m})", "r in reversed(range({n}))", "triu({n}) @ {x:atom}"),
        _running("Take the running totals down each column of {x}.",
                 "c in range({m})", "r in range({n})", "(1 - triu({n}) + eye({n})) @ {x:atom}"),
    ), 2),
    kind("scatter", "gathered", (
        _added("Send each row of {x} to where {place} points, adding any that meet.",
               "{y}[{place}[r]][c] += {x}[r][c]", "eye({n})[:, {place}] @ {x:atom}", MATRIX),
        _added("Send each column of {x} to where {column_place} points, adding any that meet.",
               "{y}[r][{column_place}[c]] += {x}[r][c]", "{x:product} @ eye({m})[{column_place}]",
               MATRIX),
    ), 2),
    kind("reduction", "margins", (
        _added("Sum each row of {x}.", "{y}[r] += {x}[r][c]", "{x:product} @ ones({m})", ("{n}",)),
        _added("Sum each column of {x}.", "{y}[c] += {x}[r][c]", "ones({n}) @ {x:atom}", ("{m}",)),
        _added("Sum each row of {x}, weighting its items by {column}.",
               "{y}[r] += {x}[r][c] * {column}[c]", "{x:product} @ {column}", ("{n}",),
               multiplies=True),
        _added("Sum each column of {x}, weighting its items by {row}.",
               "{y}[c] += {x}[r][c] * {row}[r]", "{row} @ {x:atom}", ("{m}",), multiplies=True),
        _added("Sum each row of {x}, weighting each item by its column's number.",
               "{y}[r] += {x}[r][c] * c", "{x:product} @ arange({m})", ("{n}",)),
        _added("Add up the rows of {x} for which {row_mask} is true.",
               "if {row_mask}[r]:\n            {y}[c] += {x}[r][c]", "1 * {row_mask} @ {x:atom}",
               ("{m}",)),
    )),
)  # fmt: skip
