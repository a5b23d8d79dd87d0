"""JSON Lines in and out, a line at a time. A line that fails gets an `error`; the rest go on."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO

from pargym.cli.terminal import say
from pargym.core.errors import InputError, describe
from pargym.core.files import open_text
from pargym.core.lines import Line, without_verdict
from pargym.core.parallel import ordered_map

MAX_LINE_CHARACTERS = 64 * 2**20
MAX_NESTING = 100

_TOO_DEEP = f"the line nests lists and objects deeper than the limit of {MAX_NESTING}"
_ERRORS_TOLD = 5
_KEPT_OF_A_LONG_LINE = 200


def print_lines(lines: Iterable[Line]) -> None:
    """Write lines to standard output."""
    for line in lines:
        print(json.dumps(line))


def transform(path: str, work: Callable[[Line], Line], workers: int) -> bool:
    """Print `work` of each line of a file, in order. Returns whether every line was handled."""
    count = errors = 0
    numbered = _numbered_lines(open_text(path, errors="surrogateescape"))
    for number, text, error in ordered_map(lambda item: _handle(work, *item), numbered, workers):
        # Flushed at once, so that a program can send one line and wait for its answer.
        sys.stdout.write(text + "\n")
        sys.stdout.flush()
        count += 1
        if error is not None:
            errors += 1
            if errors <= _ERRORS_TOLD:
                say(f"pargym: line {number}: {error}")
    if errors:
        say(f"pargym: {errors} of {count} lines could not be handled; see their `error` field")
    return not errors


def _numbered_lines(file: TextIO) -> Iterator[tuple[int, str]]:
    with file:
        for number, text in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
            rest = text
            while len(text) > MAX_LINE_CHARACTERS and rest and not rest.endswith("\n"):
                rest = file.readline(2**20)
            # Files that were joined end to end have a byte-order mark at each seam.
            text = text.removesuffix("\n").removeprefix("\ufeff")
            if text.strip():
                yield number, text


def _handle(work: Callable[[Line], Line], number: int, text: str) -> tuple[int, str, str | None]:
    try:
        line = _parse(text)
    except InputError as error:
        kept = text if len(text) <= MAX_LINE_CHARACTERS else text[:_KEPT_OF_A_LONG_LINE]
        return number, json.dumps({"line": number, "text": kept, "error": str(error)}), str(error)
    try:
        return number, json.dumps(work(line)), None
    except Exception as error:  # Even a fault of ours is this line's error, and never a reward.
        reason = describe(error)
        return number, json.dumps(without_verdict(line) | {"error": reason}), reason


def _parse(text: str) -> Line:
    if len(text) > MAX_LINE_CHARACTERS:
        raise InputError(f"the line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
    try:
        text.encode()
        line = json.loads(text)
    except UnicodeError:
        raise InputError("the line is not UTF-8 text; save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"not JSON ({error.msg}, column {error.colno}); each line must be one whole JSON object"
        ) from None
    except ValueError:
        digits = sys.get_int_max_str_digits()
        raise InputError(f"the line has a number of more than {digits:,} digits") from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    if not isinstance(line, dict):
        raise InputError("each line must be one JSON object, not a list or a lone value")
    if text.count("[") + text.count("{") > MAX_NESTING and _is_too_deep(line):
        raise InputError(_TOO_DEEP)
    return line


def _is_too_deep(line: Line) -> bool:
    level: list[Any] = [line]
    for _ in range(MAX_NESTING):
        inside = (item.values() if isinstance(item, dict) else item for item in level)
        level = [value for values in inside for value in values if isinstance(value, dict | list)]
        if not level:
            return False
    return True
