"""The one reader of model replies. It picks what a fair person would call the final answer.

A marked candidate is a tool call, a JSON action, a block, or what follows a label. The last of
those counts. Loose text counts only in a reply that marks nothing, so a model may check and
explain its answer afterwards. A family only says what has the shape of an answer in one segment.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pargym.core.actions import GENERIC_FIELD, as_action, decoded, json_calls, tagged_calls
from pargym.core.family import AnswerFormat
from pargym.core.labels import is_attempt, labelled
from pargym.core.markers import without_reasoning
from pargym.core.messages import Message, Reply, ToolCall, model_messages
from pargym.core.segments import Segment, segments
from pargym.core.task import OPERATIONS, Action, Task

MAX_REPLY_CHARACTERS = 2_000_000

__all__ = ["MAX_REPLY_CHARACTERS", "Reply", "Segment", "Speech", "final_action", "speech"]


@dataclass(frozen=True)
class Speech:
    """A reply without its reasoning."""

    messages: list[Message]
    reasoning_ended: bool = False
    is_too_long: bool = False


def speech(reply: Reply) -> Speech:
    """What a reply says outside its reasoning. One past the limit is left unread."""
    messages = model_messages(reply)
    if sum(len(message.text) for message in messages) > MAX_REPLY_CHARACTERS:
        return Speech([], is_too_long=True)
    has_ended = False
    for message in messages:
        spoken = without_reasoning(message.text)
        message.text = spoken.text
        has_ended |= spoken.reasoning_ended or message.has_reasoning
        has_ended &= not spoken.is_reasoning
    return Speech(messages, has_ended)


def final_action(said: Speech, task: Task[Any], form: AnswerFormat[Any]) -> Action | None:
    """The one candidate that counts, or None if there is none or it cannot be read."""
    reader = _Reader(task, form)
    loose: list[Segment] = []
    for message in reversed(said.messages):
        for action in reader.marked(message, loose):
            return action and as_action(action, form.field)
    found = next(filter(None, (form.find(task, segment) for segment in loose)), None)
    return found and as_action(found, form.field)


@dataclass(frozen=True)
class _Reader:
    """Yields marked candidates, the last first. None is a final answer that cannot be read."""

    task: Task[Any]
    form: AnswerFormat[Any]

    def marked(self, message: Message, loose: list[Segment]) -> Iterator[Action | None]:
        calls = [*tagged_calls(message.text), *message.calls]
        yield from filter(None, map(self._called, reversed(calls)))
        skipped: Segment | None = None
        for segment in reversed(segments(message.text)):
            if segment.is_block:
                yield from self._in_block(segment)
                skipped = segment
            else:
                yield from self._in_prose(segment, skipped)
                skipped = None
                loose.append(segment)

    def _in_block(self, block: Segment) -> Iterator[Action | None]:
        if block.text.lstrip().startswith("{"):
            yield from self._json(block)
        if found := self.form.find(self.task, block):
            yield found
        yield from self._json(block)
        if block.is_final and is_attempt(block.text):
            yield None

    def _in_prose(self, prose: Segment, next_block: Segment | None) -> Iterator[Action | None]:
        end = len(prose.text)
        for label in () if self.form.is_source else labelled(prose.text, self.form.field):
            start = prose.text.rfind(label.text, 0, end)
            if label.text:
                yield from self._json(Segment(prose.text[start:end], is_block=False))
                end = start
                if found := self.form.find(self.task, label):
                    yield found
                if label.is_final and is_attempt(label.text):
                    yield None
            elif next_block and label.is_final:
                yield from self._in_block(replace(next_block, is_final=True))
        yield from self._json(Segment(prose.text[:end], is_block=False))

    def _json(self, segment: Segment) -> Iterator[Action]:
        field = self.form.field
        called = next(filter(None, map(self._called, json_calls(segment.text, field))), None)
        found = self.form.find_json(self.task, segment) if self.form.find_json else None
        # Only a call knows the operation that its name gives, and only the family loose JSON.
        if called and found and as_action(called, field).answer == as_action(found, field).answer:
            found = called if as_action(called, field).operation == "check" else found
        yield from filter(None, (found, called))

    def _called(self, call: ToolCall) -> Action | None:
        """A call's action. A call of another tool is none, unless it carries our field."""
        arguments, field = decoded(call.arguments), self.form.field
        is_ours = call.name in OPERATIONS
        if not isinstance(arguments, Mapping):
            arguments = {GENERIC_FIELD: arguments}
        # Arrow gives every call in a column the keys of all the others, with nulls.
        given = {key: value for key, value in arguments.items() if value is not None}
        if not is_ours and field not in given:
            return None
        operation = given.get("operation", call.name if is_ours else "submit")
        answer = given.get(field, given.get(GENERIC_FIELD))
        if isinstance(answer, str) and (field not in given or self.form.type is not str):
            pieces = reversed(segments(answer))
            finds = (self.form.find(self.task, replace(each, is_block=True)) for each in pieces)
            if found := next(filter(None, finds), None):
                answer = as_action(found, field).answer
            elif field not in given and not is_attempt(answer):
                return None
        elif field not in given and isinstance(answer, int | float) and self.form.type is not int:
            return None  # A count, such as {"answer": 2}.
        return Action("submit", {"operation": operation, field: answer})
