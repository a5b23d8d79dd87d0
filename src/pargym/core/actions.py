"""Actions in their other forms: a JSON value, a JSON object within text, and a tool call."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

from pargym.core.errors import unknown
from pargym.core.messages import ToolCall
from pargym.core.task import OPERATIONS, Action

GENERIC_FIELDS = ("answer", "final_answer")
"""The keys that work in every environment. A value is an answer as a reply would give it."""

_BARE = (str, list)  # Asking whether they are mappings is slow.
_DEEPEST = 4
_CLOSES_A_CALL = re.compile(r'["\]]\)\]?(?:<\|\w++\|>)?\Z')
_OPENING = re.compile(r'\{(?=\s*+")')
_OPEN_STRING = re.compile(r'\s*+:\s*+"(?>[^"\\]++|\\.)*+')
_TOKEN = re.compile(r'[{}]|"(?>[^"\\]++|\\.)*+"?', re.DOTALL)
_PARAMETER = r'<parameter(?:=| name=")(\w{1,40})"?[^<>]{0,20}>'


class _CallForm(NamedTuple):
    """How a chat template writes a call, other than in JSON."""

    sign: str
    """What every such call holds. It is much quicker to look for than a pattern."""
    name: str
    end: str
    key: str
    value_end: str


_CALL_FORMS = (
    _CallForm("<function=", r"<function=(\w{1,40})>", "</function>", _PARAMETER, "</parameter>"),
    _CallForm("<invoke ", r'<invoke name="(\w{1,40})">', "</invoke>", _PARAMETER, "</parameter>"),
    _CallForm(
        "<arg_key>",
        r"<tool_call>(\w{1,40})",
        "</tool_call>",
        r"<arg_key>(\w{1,40})</arg_key>\s*+<arg_value>",
        "</arg_value>",
    ),
    _CallForm(
        "<|tool_call>",
        r"<\|tool_call>call:(\w{1,40})(?=\{)",
        "}<tool_call|>",
        r'[{,](\w{1,40}):(?:<\|"\|>|(?=\[))',
        '<|"|>',
    ),
    _CallForm("submit(", r"(?m)(?:^|\[)(submit)\((?=\w++=)", "\n", r"\A(\w++)=", "\n"),
)


def as_action(value: object, field: str) -> Action:
    """An `Action`, its JSON form with the answer under `field`, or a bare answer to submit."""
    if type(value) in _BARE:
        return Action("submit", value)
    if isinstance(value, Action):
        if value.operation not in OPERATIONS:
            raise unknown("operation", value.operation, OPERATIONS)
        is_bare = type(value.answer) in _BARE or not isinstance(value.answer, Mapping)
        if is_bare or value.operation != "submit":
            return value
        value = value.answer
    if isinstance(value, Mapping) and ("operation" in value or field in value):
        operation = value.get("operation", "submit")
        if operation in OPERATIONS:
            return Action(operation, value.get(field))
    return Action("submit", value)


def json_calls(text: str, field: str) -> Iterator[ToolCall]:
    """The JSON objects in a text that are actions or calls, the last first."""
    for written in reversed(list(_objects(text))):
        is_promising = any(word in written for word in (field, "answer", "submit", "finish"))
        if is_promising and (call := _call_in(decoded(written), field, _DEEPEST)):
            yield call


def breaks_off_in_an_action(text: str, field: str) -> bool:
    """Whether a text ends within the string that is a JSON action's answer."""
    before, key, rest = text.rpartition(f'"{field}"')
    return bool(key) and "{" in before and bool(_OPEN_STRING.fullmatch(rest))


def calls_as_json(text: str) -> str:
    """A text with each tool call in JSON, where it stood."""
    for form in _CALL_FORMS:
        if form.sign[-1] in text and form.sign in text:
            text, *pieces = re.split(form.name, text)
            text += "".join(map(partial(_as_json, form), pieces[::2], pieces[1::2]))
    return text


def _as_json(form: _CallForm, name: str, rest: str) -> str:
    body, _, after = rest.partition(form.end)
    _, *pieces = re.split(form.key, body)
    values = (_leading_value(each.partition(form.value_end)[0].strip()) for each in pieces[1::2])
    arguments = dict(zip(pieces[::2], values, strict=True)) or decoded(body.strip() or "{}")
    call = json.dumps({"name": name, "arguments": arguments})
    # Escaped, so that no fence or tag within a value cuts the call apart.
    return "\n" + call.replace("`", r"\u0060").replace("<", r"\u003c") + "\n" + after


def _leading_value(text: str) -> object:
    """A list or a quoted string, though a call's closing bracket follows it. Else the text."""
    value = decoded(text.rpartition(")")[0] if _CLOSES_A_CALL.search(text) else text)
    return value if isinstance(value, list) or text[:1] == '"' != text[1:2] else text


def decoded(value: object) -> object:
    """The value of a JSON text. Anything else stays as it is."""
    try:
        return json.loads(value, strict=False) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value


def _objects(text: str) -> Iterator[str]:
    """The outermost objects, found in one pass. A parser tried at each brace is quadratic."""
    position = 0
    while opening := _OPENING.search(text, position):
        depth, position = 0, len(text)
        for token in _TOKEN.finditer(text, opening.start()):
            depth += {"{": 1, "}": -1}.get(token.group(), 0)
            if not depth:
                position = token.end()
                yield text[opening.start() : position]
                break
        else:  # Never closed, so its quotes may be out of step. The last line gets its own try.
            last_line = text.rfind("\n{")
            position = last_line if last_line > opening.start() else len(text)


def _call_in(value: object, field: str, depth: int) -> ToolCall | None:
    if not isinstance(value, dict) or not depth:
        return None
    for key in ("arguments", "parameters", "input"):
        if key in value and isinstance(value.get("name"), str):
            return ToolCall(value["name"], value[key])
    if not value.keys().isdisjoint((field, *GENERIC_FIELDS)) or value.get("operation") == "finish":
        return ToolCall("submit", value)
    inner = (_call_in(decoded(each), field, depth - 1) for each in reversed(value.values()))
    return next(filter(None, inner), None)
