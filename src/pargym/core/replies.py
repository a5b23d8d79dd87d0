"""The one reader of model replies. It picks what a fair person would call the final answer.

A marked candidate is a tool call, a JSON action, a block, or what follows a label. The last of
those counts. Loose text counts only in a reply that marks nothing, so a model may check and
explain its answer afterwards. A family only says what has the shape of an answer in one segment.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from pargym.core.actions import (
    GENERIC_FIELDS,
    as_action,
    breaks_off_in_an_action,
    calls_as_json,
    decoded,
    json_calls,
)
from pargym.core.family import AnswerFormat
from pargym.core.labels import Label, is_attempt, is_one_word, is_sentence, labelled, points_back
from pargym.core.markers import without_reasoning
from pargym.core.messages import Message, Reply, ToolCall, model_messages
from pargym.core.segments import Segment, segments
from pargym.core.task import OPERATIONS, Action, Task

MAX_REPLY_CHARACTERS = 2_000_000

__all__ = ["MAX_REPLY_CHARACTERS", "Reply", "Segment", "Speech", "final_action", "speech"]

_Candidates = Iterator[Action | str]
"""Text stands for a final answer that cannot be read."""


class Speech(NamedTuple):
    """A reply without its reasoning."""

    messages: list[Message]
    reasoning_ended: bool = False
    is_too_long: bool = False


def speech(reply: Reply) -> Speech:
    """What a reply says outside its reasoning. One past the limit is left unread."""
    messages = model_messages(reply)
    has_ended, length = False, 0
    for message in messages:
        if (length := length + len(message.text)) > MAX_REPLY_CHARACTERS:
            return Speech([], is_too_long=True)
        message.text, ends, goes_on = without_reasoning(message.text)
        has_ended = (has_ended or ends or message.has_reasoning) and not goes_on
    return Speech(messages, has_ended)


def final_action(said: Speech, task: Task[Any], form: AnswerFormat[Any]) -> Action | None:
    """The one candidate that counts, or None if there is none or it cannot be read."""
    unreadable = None
    for found in _Reader(task, form).candidates(said.messages):
        if isinstance(found, str):
            if unreadable not in (None, found):
                return None
            unreadable = found
        else:
            action = as_action(found, form.field)
            return action if unreadable is None or _restates(unreadable, action) else None
    return None


def _restates(text: str, action: Action) -> bool:
    """Whether a text repeats an answer that is code, as a formula without the `return`."""
    whole, part = ("".join(str(each).split()) for each in (action.answer, text))
    return whole.endswith("return" + part.rstrip("."))


class _Reader(NamedTuple):
    task: Task[Any]
    form: AnswerFormat[Any]

    def candidates(self, messages: list[Message]) -> _Candidates:
        """The marked ones and then the loose ones, each the last first."""
        loose: list[Segment] = []
        for message in reversed(messages):
            for call in reversed(message.calls):
                if called := self._called(call):
                    yield called
            following: Segment | None = None
            for segment in reversed(segments(calls_as_json(message.text))):
                if segment.is_block:
                    yield from self._in_block(segment, is_firm=True)
                else:
                    yield from self._in_prose(segment, following)
                following = segment if segment.is_block else None
                if not segment.is_block or segment.introduction:
                    loose.append(segment)
        for segment in loose:  # A block that seemed to explain may be all there is.
            bare = replace(segment, introduction="") if segment.is_block else segment
            if found := self.form.find(self.task, bare):
                yield found

    def _in_block(self, block: Segment, is_firm: bool) -> _Candidates:
        is_json = block.text.lstrip().startswith("{")
        found = self._json(block) if is_json else None
        if found := found or self.form.find(self.task, block) or self._json(block):
            yield found
        elif block.is_final and is_attempt(block.text, bool if is_firm else self.form.resembles):
            yield block.text

    def _in_prose(self, prose: Segment, next_block: Segment | None) -> _Candidates:
        text, end = prose.text, len(prose.text)
        if self.form.is_source and (source := self.form.find(self.task, prose)):
            before = text[: max(0, text.find(source.answer))]  # Within it, `answer:` is no label.
            if any(labelled(before, self.form.field)):
                yield source
            return
        for label in labelled(text, self.form.field):
            if label.text:
                if found := self._json(Segment(text[label.start : end], is_block=False)):
                    yield found
                end = label.start
                yield from self._after(label)
            elif next_block and label.is_final:
                block = Segment(next_block.text, is_block=True, is_final=True)
                yield from self._in_block(block, label.is_firm)
        if breaks_off_in_an_action(text, self.form.field):
            yield Action("submit")
        if found := self._json(prose):
            yield found

    def _after(self, label: Label) -> _Candidates:
        text, is_remark = label.text, is_sentence(label.text)
        if not is_remark or (label.is_set_off and label.is_final and not points_back(text)):
            segment = Segment(text, is_block=False, is_final=label.is_final and not is_remark)
            if found := self.form.find(self.task, segment):
                yield found
        resembles = bool if label.is_firm and is_one_word(text) else self.form.resembles
        if label.is_final and is_attempt(text, resembles):
            yield text

    def _json(self, segment: Segment) -> Action | None:
        if "{" not in segment.text:
            return None
        field, found = self.form.field, None
        if self.form.find_json:
            found = self.form.find_json(self.task, segment)
            if '"name"' not in segment.text and GENERIC_FIELDS[0] not in segment.text:
                return found
        called = next(filter(None, map(self._called, json_calls(segment.text, field))), None)
        # Only a call knows the operation that its name gives, and only the family loose JSON.
        if called and found and as_action(called, field).answer == as_action(found, field).answer:
            found = called if as_action(called, field).operation == "check" else found
        return found or called

    def _called(self, call: ToolCall) -> Action | None:
        """A call's action. A call of another tool is none, unless it holds an answer."""
        arguments, field = decoded(call.arguments), self.form.field
        is_ours = call.name in OPERATIONS
        if not isinstance(arguments, Mapping):
            arguments = {GENERIC_FIELDS[0]: arguments} if is_ours else {}
        # Arrow gives every call in a column the keys of all the others, with nulls.
        given = {key: value for key, value in arguments.items() if value is not None}
        key = next((key for key in (field, *GENERIC_FIELDS) if key in given), None)
        operation = given.get("operation", call.name if is_ours else "submit")
        answer, takes_text = given.get(key), self.form.type is str
        is_plain = is_ours and key == field
        if isinstance(answer, str) and not (is_plain and takes_text):
            pieces = (Segment(each.text, True, each.is_final) for each in segments(answer)[::-1])
            if found := next(filter(None, (self.form.find(self.task, p) for p in pieces)), None):
                answer = as_action(found, field).answer
            elif not is_plain and not (is_ours and is_attempt(answer)):
                return None
        elif key is None:
            if not is_ours:
                return None
        elif not is_plain and (takes_text or _is_count(answer, self.form.type)):
            return None
        return Action("submit", {"operation": operation, field: answer})


def _is_count(answer: object, answer_type: object) -> bool:
    """Such as the 2 of `{"answer": 2}`."""
    return isinstance(answer, int | float) and answer_type is not int
