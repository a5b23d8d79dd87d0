"""What has the shape of an answer in a reply: a block, or a line, with a `return`.

In prose the word is also English ("this will return a[0]"), so there it counts only where it is
set as code (at the start of a line, between backticks, after a label such as "Answer:") or where
the rest of the line is plainly tensor code.
"""

import re
from typing import Any

from pargym.core.labels import explains, is_sentence
from pargym.core.segments import Segment
from pargym.core.task import Action, Task
from pargym.envs.tensors.source import MAX_CODE_CHARACTERS, bare_code, parse

_RETURN = re.compile(r"(?:^|[:;`>*])[ \t]*+return\b", re.MULTILINE)
_STATEMENT = re.compile(r"return\b(?!\s*+(?:\.\.\.|…|<[\w ]++>)?\s*+$)")
_ENGLISH = re.compile(r"return\s++[a-z]++(?:[.:,]?$|:|\s++(?!(?:if|and|or)\b)[a-z`]|-[a-z]{3})")
_NAME_ALONE = re.compile(r"return\s++\w++$")
_INLINE_CODE = re.compile(r"`([^`]++)`|<code>((?>[^<\n]++|<(?!/?code>))++)</code>")
_LABEL = re.compile(r"(?:^(?:[->+]?|\d+[.)])|^[^=]*:|(?i:answer|solution) is)$")
_FULL_STOP = re.compile(r"(?<=[\])])\.$")
_TENSOR_CODE = re.compile(r"\b(?:arange|where|ones|eye|triu|outer)\(|@|None\]")
_DEF = re.compile(r"^[ \t]*+def[ \t]++(\w++)", re.MULTILINE)
_PLACEHOLDER = re.compile(r"return\s*+(?:\.\.\.|…|<[\w ]++>)\s*+\Z")

_SIGNATURE_ALONE = re.compile(r"\s*+def [^\n]*:\s*+")
_ONE_FORMULA = re.compile(r"\s*+return\b[^\na-z]*+[a-z][^\n]*+\s*+")
_OPENS_CODE = re.compile(
    r"[`$(-]*+(?:def |return\b"
    r"|(?!(?:torch\.tensor|tensor|print)\()[a-z_][\w.]*+(?:[\[(]| [-+*@%=] ))"
)


def resembles(text: str) -> bool:
    return bool(_OPENS_CODE.match(text))


def find_answer(task: Task[Any], segment: Segment) -> Action | None:
    code = find_code(segment, task.instance.name)
    if code is None or _SIGNATURE_ALONE.fullmatch(code):
        return None
    # A trace, or the body of the spec, has a `return` too.
    if explains(segment.introduction) and not (
        _DEF.search(code) or _ONE_FORMULA.fullmatch(bare_code(code))
    ):
        return None
    return Action("submit", code)


def find_code(segment: Segment, name: str) -> str | None:
    """The code of the last answer in one segment, to the puzzle whose function has this name."""
    text, opening = segment.text, segment.text.lstrip()
    holds_prose = segment.is_final and (opening.startswith("**") or is_sentence(opening))
    code = _in_block(text, name) if segment.is_block and not holds_prose else _in_prose(text, name)
    return None if code is None or _PLACEHOLDER.search(code.partition("#")[0]) else code


def _in_block(text: str, name: str) -> str | None:
    block = text.strip("\n").rstrip()
    if block.lstrip().startswith("`"):
        block = block.strip("` ")
    if "def" not in block:
        return block if "return" in block and _RETURN.search(bare_code(block)) else None
    # Imports, helpers and tests beside the puzzle's own function are not held against it.
    lines = block.split("\n")
    starts = [(n, found[1]) for n, line in enumerate(lines) if (found := _DEF.match(line))]
    if own := [start for start, defined in starts if defined == name]:
        start, end = own[-1], _end_of_def(lines, own[-1])
        while start and lines[start - 1].lstrip().startswith("@"):
            start -= 1
        return "\n".join(lines[start:end]).rstrip()
    outside, end = [], 0
    for start, _ in starts:
        if start >= end:
            outside += lines[end:start]
            end = _end_of_def(lines, start)
    return block if _RETURN.search(bare_code("\n".join(outside + lines[end:]))) else None


def _end_of_def(lines: list[str], start: int) -> int:
    depth = _indent(lines[start])
    for number in range(start + 1, len(lines)):
        line = lines[number]
        if _indent(line) <= depth and line.lstrip()[:1] not in ("", "#", ")"):
            return number
    return len(lines)


def _in_prose(text: str, name: str) -> str | None:
    if "return" not in text:
        return None
    lines = text.split("\n")
    number = len(lines)
    while (number := number - 1) >= 0:
        line = lines[number].strip()
        if "return" not in line:
            continue
        if _is_code(line):
            start, code = _with_its_def(lines, number) or (number, _FULL_STOP.sub("", line))
            defined = _DEF.match(code)
            if not defined or defined[1] == name:
                return code
            number = start  # Another function, such as the spec.
        elif mentioned := _code_in_prose(line):
            return mentioned
    return None


def _is_code(text: str) -> bool:
    if _STATEMENT.match(text):
        return bool(_NAME_ALONE.match(text)) or not _ENGLISH.match(text)
    is_compound = text.startswith("def ") or ";" in text
    return is_compound and bool(_RETURN.search(bare_code(text))) and _parses(text)


def _parses(text: str) -> bool:
    try:
        return len(text) <= MAX_CODE_CHARACTERS and bool(parse(bare_code(text)).body)
    except SyntaxError:
        return False


def _code_in_prose(line: str) -> str | None:
    for ticked, tagged in reversed(_INLINE_CODE.findall(line)):
        code = str(ticked or tagged).strip()
        if _is_code(code) and not code.endswith(("[...]", "(...)")):
            return code
    before, word, rest = line.rpartition("return")
    code = word + rest.rstrip("*. ")
    is_meant = _LABEL.search(before.rstrip("* ")[-20:]) or _TENSOR_CODE.search(code)
    is_word = not before[-1:].isalnum()
    return code if is_meant and is_word and _is_code(code) and _parses(code) else None


def _with_its_def(lines: list[str], number: int) -> tuple[int, str] | None:
    """The whole of an unfenced function, so that its other statements are not overlooked."""
    depth, end = _indent(lines[number]), number + 1
    for start in reversed(range(number)):
        if lines[start].lstrip().startswith("def ") and _indent(lines[start]) < depth:
            while end < len(lines) and (not lines[end].strip() or _indent(lines[end]) >= depth):
                end += 1
            return start, "\n".join(lines[start:end])
        if lines[start].strip() and not _indent(lines[start]):
            break
    return None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
