"""Steps on a vector whose loops add up, carry something along or write to computed places."""

from pargym.envs.tensors.generator.steps import PuzzleStep, accumulation, broadcast, kind
from pargym.envs.tensors.generator.vector_formulas import OTHER_TESTS, VALUE_TESTS

_COMPARISONS = (("smaller", "<"), ("no smaller", ">="), ("equal to it", "=="))


def _running(words: str, line: str, *, backward: bool = False, before: bool = False) -> PuzzleStep:
    places = "reversed(range({n}))" if backward else "range({n})"
    body = ["total += {x}[k]", "{y}[k] = total"]
    first, second = reversed(body) if before else body
    loops = f"total = 0\nfor k in {places}:\n    {first}\n    {second}"
    return accumulation(words, loops, line)


def _scatter(words: str, place: str, bins: str, with_helpers: str = "") -> PuzzleStep:
    loops = f"for k in range({{n}}):\n    {{y}}[{place}] += {{x}}[k]"
    line = f"{{x:product}} @ eye({bins})[{broadcast(place)}]"
    return accumulation(words, loops, line, (bins,), with_helpers)


def _sum_over(
    words: str, others: str, test: str, term: str, line: str, *, inspects: bool = False
) -> PuzzleStep:
    body = f"if {test}:\n            {{y}}[k] += {term}" if test else f"{{y}}[k] += {term}"
    loops = f"for k in range({{n}}):\n    for m in {others}:\n        {body}"
    return accumulation(words, loops, line, inspects=inspects)


KINDS = (
    kind("scan", "totals", (
        _running("Take the running totals of {x}.", "cumsum({x})"),
        _running("Take the running totals of {x} from the right.", "triu({n}) @ {x:atom}",
                 backward=True),
        _running("Replace each item of {x} by the sum of those before it.",
                 "(1 - triu({n})) @ {x:atom}", before=True),
        _running("Replace each item of {x} by the sum of those after it.",
                 "{x:product} @ (1 - triu({n}))", backward=True, before=True),
    )),
    kind("scan", "counted", (
        accumulation(
            f"Go along {{x}} and keep a running count of the places where {words}.",
            f"""
            count = 0
            for k in range({{n}}):
                if {test}:
                    count += 1
                {{y}}[k] = count
            """,
            f"cumsum(1 * ({broadcast(test)}))",
            inspects=True,
        )
        for words, test in VALUE_TESTS
    ), 2),
    kind("scan", "subtotals", (
        accumulation(
            "Take the running totals of {x}, starting afresh wherever {g} is true.",
            """
            total = 0
            for k in range({n}):
                if {g}[k]:
                    total = 0
                total += {x}[k]
                {y}[k] = total
            """,
            "{x:product} @ (triu({n}) * (cumsum(1 * {g})[:, None] == cumsum(1 * {g})))",
        ),
        accumulation(
            "Take the running totals of {x} within each group, where {bin} names an item's group.",
            """
            sums = [0] * {o}
            for k in range({n}):
                sums[{bin}[k]] += {x}[k]
                {y}[k] = sums[{bin}[k]]
            """,
            "{x:product} @ (triu({n}) * ({bin}[:, None] == {bin}))",
        ),
        accumulation(
            "Going along {x}, subtract from each item the previous item's new value.",
            """
            carried = 0
            for k in range({n}):
                carried = {x}[k] - carried
                {y}[k] = carried
            """,
            "cumsum({x:product} * (-1) ** arange({n})) * (-1) ** arange({n})",
        ),
    ), 3),
    kind("pack", "packed", (
        accumulation(
            f"Move to the front the items of {{x}} where {words}, and fill up with zeros.",
            f"""
            count = 0
            for k in range({{n}}):
                if {test}:
                    {{y}}[count] = {{x}}[k]
                    count += 1
            """,
            f"compress({broadcast(test)}, {{x}}, {{n}})",
            inspects=(words, test) in VALUE_TESTS,
        )
        for words, test in (*OTHER_TESTS, *VALUE_TESTS[:2])
    ), 3),
    kind("pack", "dealt", accumulation(
        "Deal the items of {x}, in order, to the places where {g} is true, and zero the rest.",
        """
        count = 0
        for k in range({n}):
            if {g}[k]:
                {y}[k] = {x}[count]
                count += 1
        """,
        "{x:atom}[cumsum(1 * {g}) - 1] * {g}",
    ), 2),
    kind("pack", "held", accumulation(
        "At each place, show the latest item of {x} at which {g} was true, or 0 if there is none.",
        """
        carried = 0
        for k in range({n}):
            if {g}[k]:
                carried = {x}[k]
            {y}[k] = carried
        """,
        "compress({g}, {x}, {n})[cumsum(1 * {g}) - 1]",
    ), 3),
    kind("window", "window_sums", (
        _sum_over("Sum the window of up to {w} items of {x} that ends at each position.",
                  "range({w})", "k - m >= 0", "{x}[k - m]",
                  "{x:product} @ (triu({n}) - triu({n} + {w})[{w}:, :{n}])"),
        _sum_over("Sum the window of up to {w} items of {x} that starts at each position.",
                  "range({w})", "k + m < {n}", "{x}[k + m]",
                  "(triu({n}) - triu({n} + {w})[{w}:, :{n}]) @ {x:atom}"),
        _sum_over("Sum the {w} items of {x} from each position on, wrapping round.",
                  "range({w})", "", "{x}[(k + m) % {n:atom}]",
                  "{x:atom}[(arange({n})[:, None] + arange({w})) % {n:atom}] @ ones({w})"),
    ), 2),
    kind("window", "filtered", accumulation(
        "Slide the weights {u} along {x}, wrapping round, and sum the products at each position.",
        """
        for k in range({n}):
            for m in range({o}):
                {y}[k] += {x}[(k + m) % {n}] * {u}[m]
        """,
        "{x:atom}[(arange({n})[:, None] + arange({o})) % {n}] @ {u}",
        multiplies=True,
    ), 2),
    kind("scatter", "binned", (
        _scatter("Add each item of {x} to the one of {o} bins that {bin} names for it.",
                 "{bin}[k]", "{o}"),
        _scatter("Send each item of {x} to the position that {place} names, adding any that meet.",
                 "{place}[k]", "{n}"),
        _scatter("Deal the items of {x} in turn onto {o} piles, and sum each pile.",
                 "k % {o}", "{o}"),
        _scatter("Deal the items of {x} in turn onto {w} piles, and sum each pile.",
                 "k % {w}", "{w}"),
        _scatter("Sum {x} in blocks of {w}; the last block may be short.", "k // {w}", "{blocks}"),
        _scatter("Add each item of {x} to one of {o} bins, by {b} modulo {o}.",
                 "{b}[k] % {o}", "{o}"),
    ), 2),
    kind("scatter", "histogram", (
        accumulation(
            f"Count how many items of {{x}} leave each remainder modulo {bins}.",
            f"for k in range({{n}}):\n    {{y}}[{{x}}[k] % {bins}] += 1",
            f"ones({{n}}) @ eye({bins})[{{x:product}} % {bins}]",
            (bins,),
            f"bincount({{x:product}} % {bins}, {bins})",
            inspects=True,
        )
        for bins in ("{o}", "{w}")
    ), 2),
    kind("reduction", "grouped", (
        _sum_over("Replace each item of {x} by the sum of all the others.",
                  "range({n})", "m != k", "{x}[m]", "{x:product} @ (1 - eye({n}))"),
        *(
            _sum_over(f"For each place, sum {{x}} over the places with {words} item of {{b}}.",
                      "range({n})", f"{{b}}[m] {symbol} {{b}}[k]", "{x}[m]",
                      f"{{x:product}} @ (1 * ({{b}}[:, None] {symbol} {{b}}))")
            for words, symbol in (("a smaller", "<"), ("the same", "=="))
        ),
    ), 2),
    kind("reduction", "ranked", (
        _sum_over(f"For each item of {{x}}, count the items of {other} that are {words}.",
                  f"range({size})", f"{other}[m] {symbol} {{x}}[k]", "1",
                  f"ones({size}) @ (1 * ({other}[:, None] {symbol} {{x}}))", inspects=True)
        for words, symbol in _COMPARISONS
        for other, size in (("{u}", "{o}"), ("{a}", "{n}"))
    ), 2),
    kind("reduction", "product", accumulation(
        "Multiply {x}, as a row, by the matrix {weights}.",
        """
        for k in range({o}):
            for m in range({n}):
                {y}[k] += {x}[m] * {weights}[m][k]
        """,
        "{x:product} @ {weights}",
        ("{o}",),
        multiplies=True,
    )),
    kind("reduction", "summed", (
        accumulation("Add up {x}.", "for k in range({n}):\n    {y}[0] += {x}[k]",
                     "sum({x})", ("1",)),
        accumulation("Take the dot product of {x} and {b}.",
                     "for k in range({n}):\n    {y}[0] += {x}[k] * {b}[k]",
                     "sum({x:product} * {b})", ("1",), multiplies=True),
    ), last=True),
)  # fmt: skip
