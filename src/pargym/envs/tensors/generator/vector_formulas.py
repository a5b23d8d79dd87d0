"""Steps on a vector in which each item of the result is a formula of its place."""

from pargym.envs.tensors.generator.steps import Option, choice, formula, kind, marking

_ORDERS: tuple[Option, ...] = (
    ("reversed", "{n} - 1 - k"),
    ("rotated left by {s}", "(k + {s}) % {n:atom}"),
    ("rotated right by {s}", "(k - {s}) % {n:atom}"),
)
_DATA: tuple[Option, ...] = (
    ("{b}", "{b}[k]"),
    ("{original}", "{original}[k]"),
    *((f"{{b}} {words}", f"{{b}}[{place}]") for words, place in _ORDERS),
    *((f"{{a}} {words}", f"{{a}}[{place}]") for words, place in _ORDERS),
    ("the first item of {a}", "{a}[0]"),
    ("the first item of {b}", "{b}[0]"),
    ("the last item of {a}", "{a}[-1]"),
    ("the items of {b} that {place} points to", "{b}[{place}[k]]"),
)
_NUMBERS: tuple[Option, ...] = (
    ("the positions (0, 1, 2, ...)", "k"),
    ("the counting numbers (1, 2, 3, ...)", "(k + 1)"),
    ("the countdown (..., 3, 2, 1)", "({n} - k)"),
    ("the positions modulo {w}", "(k % {w})"),
    ("{f}", "{f}"),
)
_SCALED: tuple[Option, ...] = (("{b}", "{b}[k]"), ("the positions", "k"), ("{t}", "{t}"))
_MULTIPLICATION = ("Multiply {{x}} by {0}.", "{{x}}[k] * {0}")
_ARITHMETIC = (
    ("Add {0} to {{x}}.", "{{x}}[k] + {0}"),
    ("Subtract {0} from {{x}}.", "{{x}}[k] - {0}"),
    ("Subtract {{x}} from {0}.", "{0} - {{x}}[k]"),
    _MULTIPLICATION,
)
VALUE_TESTS: tuple[Option, ...] = (
    ("it is positive", "{x}[k] > 0"),
    ("it is negative", "{x}[k] < 0"),
    ("it is at least {t}", "{x}[k] >= {t}"),
    ("it is at most {t}", "{x}[k] <= {t}"),
    ("it is odd", "{x}[k] % 2 == 1"),
    ("it is a multiple of {w}", "{x}[k] % {w} == 0"),
    ("it is greater than {b}", "{x}[k] > {b}[k]"),
    ("it is at most {b}", "{x}[k] <= {b}[k]"),
    ("it differs from {b}", "{x}[k] != {b}[k]"),
    ("it is greater than its position", "{x}[k] > k"),
    ("it is at least the last item of {a}", "{x}[k] >= {a}[-1]"),
    ("it is less than the first item of {a}", "{x}[k] < {a}[0]"),
)
_MASK_TEST: Option = ("{g} is true", "{g}[k]")
OTHER_TESTS: tuple[Option, ...] = (
    _MASK_TEST,
    ("{g} is false", "not {g}[k]"),
    ("{b} is positive", "{b}[k] > 0"),
    ("{b} is even", "{b}[k] % 2 == 0"),
    ("{original} is positive", "{original}[k] > 0"),
    ("{original} is less than {b}", "{original}[k] < {b}[k]"),
)
_PLACE_TESTS: tuple[Option, ...] = (
    ("the position is a multiple of {w}", "k % {w} == 0"),
    ("the position is odd", "k % 2 == 1"),
    ("the position is less than {w}", "k < {w}"),
    ("the position is at least {s}", "k >= {s}"),
    ("the position is in the first half", "2 * k < {n}"),
    ("the position is among the last {w}", "k >= {n} - {w}"),
)
_TESTS = (*VALUE_TESTS, *OTHER_TESTS, *_PLACE_TESTS)
_FALLBACKS: tuple[Option, ...] = (
    ("take {b}", "{b}[k]"),
    ("take {original}", "{original}[k]"),
    ("put -1", "-1"),
    ("put the position", "k"),
    ("put the first item of {a}", "{a}[0]"),
    ("double it", "2 * {x}[k]"),
    ("negate it", "-{x}[k]"),
)

KINDS = (
    kind("shift", "rotated", (
        formula("Rotate {x} left by {s}.", "{x}[(k + {s}) % {n:atom}]"),
        formula("Rotate {x} right by {s}.", "{x}[(k - {s}) % {n:atom}]"),
        formula("Rotate {x} left by half its length, rounded down.",
                "{x}[(k + {n:product} // 2) % {n:atom}]"),
    )),
    kind("shift", "flipped", (
        formula("Reverse {x}.", "{x}[{n} - 1 - k]", with_helpers="flip({x}, {n})"),
        formula("Reverse all of {x} but its first item.", "{x}[-k % {n:atom}]",
                line="{x:atom}[-arange({n})]"),
    )),
    kind("shift", "shifted", (
        choice("Shift {x} right by {s}, letting zeros in.", "k >= {s}", "{x}[k - {s}]",
               line="{x:product} @ eye({n} + {s})[{s}:, :{n}]"),
        choice("Shift {x} left by {s}, letting zeros in.", "k + {s} < {n}", "{x}[k + {s}]",
               line="{x:product} @ eye({n} + {s})[:{n}, {s}:]"),
    ), 2),
    kind("stride", "sampled", (
        formula("Read {x} in steps of {w}, wrapping round, up to its old length.",
                "{x}[k * {w} % {n:atom}]"),
        formula("Fill each block of {w} items of {x} with the block's first item.",
                "{x}[k // {w} * {w}]"),
        formula("Repeat each item of {x} {w} times, and cut that to the old length.",
                "{x}[k // {w}]"),
        formula("Repeat the first {w} items of {x} over its whole length.", "{x}[k % {w}]"),
    )),
    kind("stride", "resized", (
        formula("Keep one item in {w} of {x}, starting with the first.", "{x}[k * {w}]",
                ("{blocks}",), line="{x:atom}[::{w}]"),
        formula("Write each item of {x} twice.", "{x}[k // 2]", ("{twice}",)),
        formula("Write {x} out twice, end to end.", "{x}[k % {n}]", ("{twice}",)),
        formula("Repeat {x}, or cut it, to length {o}.", "{x}[k % {n}]", ("{o}",)),
    )),
    kind("stride", "padded", choice(
        "Cut {x}, or pad it with zeros, to length {o}.", "k < {n}", "{x}[k]", shape=("{o}",),
        line="pad_to({x}, {n}, {o})",
    ), 3),
    kind("gather", "picked", (
        formula("Pick the items of {x} that {place} points to.", "{x}[{place}[k]]"),
        formula("Look up each item of {lookup} in {x}.", "{x}[{lookup}[k]]", ("{o}",)),
        formula("From each position of {x}, look {place} places ahead, wrapping round.",
                "{x}[(k + {place}[k]) % {n}]"),
        formula("Pick the items of {x} that {place} points to, counting from the end.",
                "{x}[{n} - 1 - {place}[k]]", line="{x:atom}[-1 - {place}]"),
    )),
    kind("gather", "looked_up", formula(
        "Use {x}, modulo {o}, as positions in {u}.", "{u}[{x}[k] % {o}]", inspects=True
    ), 2),
    kind("arithmetic", "combined", (
        formula(words.format(noun), item.format(operand),
                multiplies=(words, item) == _MULTIPLICATION)
        for words, item in _ARITHMETIC
        for noun, operand in _DATA
    )),
    kind("arithmetic", "adjusted", (
        formula(words.format(noun), item.format(operand))
        for words, item in _ARITHMETIC
        for noun, operand in _NUMBERS
    )),
    kind("arithmetic", "scaled", (
        formula(f"Multiply {{x}} by {{f}} and {verb} {noun}.", f"{{x}}[k] * {{f}} {sign} {operand}")
        for verb, sign in (("add", "+"), ("subtract", "-"))
        for noun, operand in _SCALED
    )),
    kind("arithmetic", "mapped", (
        formula("Take {x} modulo {f}.", "{x}[k] % {f}", inspects=True),
        formula("Divide {x} by {f}, rounding down.", "{x}[k] // {f}", inspects=True),
        formula("Negate {x} at the odd positions.", "{x}[k] * (-1) ** k"),
        formula("Divide {x} by 1, 2, 3, ..., rounding down.", "{x}[k] // (k + 1)", inspects=True),
    )),
    kind("mask", "masked", (
        choice(f"Keep {{x}} where {words}, and zero the rest.", test, "{x}[k]",
               inspects=(words, test) in VALUE_TESTS, is_mask=(words, test) == _MASK_TEST)
        for words, test in _TESTS
    )),
    kind("mask", "merged", (
        choice(f"Keep {{x}} where {words}; elsewhere, {fallback}.", test, "{x}[k]", item,
               inspects=(words, test) in VALUE_TESTS)
        for words, test in _TESTS
        for fallback, item in _FALLBACKS
    )),
    kind("mask", "marked", (
        marking(f"Replace {{x}} by 1 where {words}, and by 0 elsewhere.", test)
        for words, test in VALUE_TESTS
    )),
    kind("broadcast", "table", (
        formula(f"Make the table of each item of {{x}} (rows) {words} each item of {noun}.",
                f"{{x}}[r] {symbol} {operand}", ("{n}", columns), multiplies=symbol == "*")
        for words, symbol in (("plus", "+"), ("minus", "-"), ("times", "*"))
        for noun, operand, columns in (("{u}", "{u}[c]", "{o}"), ("{a}", "{a}[c]", "{n}"))
    )),
    kind("broadcast", "compared", (
        marking(f"Make the table with 1 where an item of {{x}} (rows) {words} an item of {noun}.",
                f"{{x}}[r] {symbol} {operand}", ("{n}", columns))
        for words, symbol in (("equals", "=="), ("exceeds", ">"), ("is at most", "<="))
        for noun, operand, columns in (("{u}", "{u}[c]", "{o}"), ("{a}", "{a}[c]", "{n}"))
    )),
    kind("broadcast", "spread", (
        choice("Put {x} on the diagonal of a square matrix of zeros.", "r == c", "{x}[c]",
               shape=("{n}", "{n}"), line="{x:product} * eye({n})"),
        choice("Make the square matrix whose row r is {x} with its first r items zeroed.",
               "r <= c", "{x}[c]", shape=("{n}", "{n}"), line="{x:product} * triu({n})"),
        choice("Put each item of {x} in its own row of {o} zeros, at the column that {bin} names.",
               "{bin}[r] == c", "{x}[r]", shape=("{n}", "{o}"),
               line="{x:atom}[:, None] * eye({o})[{bin}]"),
        formula("Make {o} rows, where row r is {x} times r.", "{x}[c] * r", ("{o}", "{n}")),
    )),
    kind("window", "windows", (
        formula("List as rows the {w} items of {x} from each position on, wrapping round.",
                "{x}[(r + c) % {n:atom}]", ("{n}", "{w}")),
        formula("Make {o} rows, where row r is {x} rotated right by r.",
                "{x}[(c - r) % {n}]", ("{o}", "{n}")),
    )),
    kind("window", "changes", choice(
        "Subtract from each item of {x} the one before it, if there is one.",
        "k > 0", "{x}[k] - {x}[k - 1]", "{x}[k]", line="diff({x}, {n})",
    ), 3),
)  # fmt: skip
