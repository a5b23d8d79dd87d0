"""Actions in their other forms: a JSON value, a JSON object within text, and a tool call."""

import json
import re
from collections.abc import Iterator, Mapping

from pargym.core.errors import unknown
from pargym.core.messages import ToolCall
from pargym.core.task import OPERATIONS, Action

GENERIC_FIELD = "answer"
"""The key that tools use in every environment. Its value is an answer as a reply would give it."""

_DEEPEST = 4
_OPENING = re.compile(r'\{(?=\s*+")')
_TOKEN = re.compile(r'[{}]|"(?>[^"\\]++|\\.)*+"?', re.DOTALL)
_FUNCTION_TAG = re.compile(r"<function=(\w{1,40})>")
_PARAMETER_TAG = re.compile(r"<parameter=(\w{1,40})>((?>[^<]++|<(?!/?parameter))*+)</parameter>")


def as_action(value: object, field: str) -> Action:
    """An `Action`, its JSON form with the answer under `field`, or a bare answer to submit."""
    if isinstance(value, Action):
        if value.operation not in OPERATIONS:
            raise unknown("operation", value.operation, OPERATIONS)
        if value.operation != "submit" or not isinstance(value.answer, Mapping):
            return value
        value = value.answer
    if isinstance(value, Mapping) and ("operation" in value or field in value):
        operation = value.get("operation", "submit")
        if operation in OPERATIONS:
            return Action(operation, value.get(field))
    return Action("submit", value)


def json_calls(text: str, field: str) -> Iterator[ToolCall]:
    """The JSON objects in a text that are actions or calls, the last first."""
    if any(f'{key}"' in text or f'{key}\\"' in text for key in (field, GENERIC_FIELD, "finish")):
        for written in reversed(list(_objects(text))):
            if call := _call_in(decoded(written), field, _DEEPEST):
                yield call


def tagged_calls(text: str) -> Iterator[ToolCall]:
    """The calls that a text writes as `<function=NAME><parameter=KEY>`, in order."""
    pieces = _FUNCTION_TAG.split(text)
    for name, body in zip(pieces[1::2], pieces[2::2], strict=True):
        arguments = {key: value.strip() for key, value in _PARAMETER_TAG.findall(body)}
        yield ToolCall(name, arguments)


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
        if key in value and value.get("name") in OPERATIONS:
            return ToolCall(value["name"], value[key])
    if field in value or GENERIC_FIELD in value or value.get("operation") == "finish":
        return ToolCall("submit", value)
    inner = (_call_in(decoded(each), field, depth - 1) for each in reversed(value.values()))
    return next(filter(None, inner), None)
