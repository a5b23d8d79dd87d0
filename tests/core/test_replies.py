import json
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pargym
from pargym.core import segments as cutting
from pargym.core.lines import grade_line
from pargym.core.markers import without_reasoning
from pargym.core.messages import model_messages
from pargym.core.replies import MAX_REPLY_CHARACTERS, Segment
from tests.plugin.sorting import Sorting
from tests.support import vectors

MARKUP = [
    "```",
    "~~~",
    "\n",
    "python",
    "<answer>",
    "</answer>",
    "\\boxed{",
    "}",
    "{",
    "x",
    " ",
    "\r",
]
THINKING = ["<think>", "</think>"]


def markup(pieces):
    return st.lists(st.sampled_from(pieces), max_size=30).map("".join)


def segments(text):
    return cutting.segments(without_reasoning(text).text)


def assistant_texts(reply):
    return [message.text for message in model_messages(reply)]


def blocks(text):
    return [segment.text.strip() for segment in segments(text) if segment.is_block]


@pytest.mark.parametrize(
    "row", vectors("replies.jsonl") + vectors("replies-2.jsonl"), ids=lambda row: row["why"]
)
def test_model_labelled_replies(row):
    if row["env"] == "tensors":
        pytest.importorskip("torch")
    assert grade_line(row)["reward"] == row["expect"]


@pytest.mark.parametrize(
    "text",
    [
        "So:\n```\nPUE\n```\nDone.",
        "So:\r\n```text\r\nPUE\r\n```\r\n",
        "So: ```PUE``` there.",
        "```PUE\n```",
        "```Python\nPUE```",
        "``` python\nPUE\n```",
        "```python PUE```",
        '```python title="policy.py"\nPUE\n```',
        "```python policy.py\nPUE\n```",
        "```\N{NO-BREAK SPACE}python\n\N{ZERO WIDTH SPACE}PUE\n```",
        "~~~\nPUE\n~~~",
        "````\nPUE\n````",
        "Cut off:\n```json\nPUE",
        "I will use a ``` fence.\n```text\nPUE\n```",
        "<answer>PUE</answer>",
        "In <answer> tags: <ANSWER>\nPUE\n</ANSWER>",
        "<answer>\n```\nPUE\n```\n</answer>",
        "```xml\n<answer>PUE</answer>\n```",
        "$\\boxed{PUE}$",
        "\\boxed{ and then \\[\\boxed{\\texttt{PUE}}\\]",
        "<answer>\\boxed{PUE}</answer>",
        "<think>```\nNO\n```</think><think>\\boxed{NO}</think>\\boxed{PUE}<think>\\boxed{NO}",
    ],
)
def test_every_wrapping_gives_the_same_block(text):
    assert blocks(text) == ["PUE"]


def test_latex_in_a_box_is_read_as_the_text_it_shows():
    assert json.loads(*blocks(r'\boxed{\{"a\_b": \left[1,\,2\right]\}}')) == {"a_b": [1, 2]}
    assert blocks('\\boxed{{"a": [1]}}') == ['{"a": [1]}']


@pytest.mark.parametrize("space", ["\N{NO-BREAK SPACE}", "\N{NARROW NO-BREAK SPACE}"])
def test_typographic_spaces_are_spaces(space):
    code = "def flip(a, i):\n    return a[-1 - arange(i)]"
    assert blocks(f"```python\n{code}\n```".replace(" ", space)) == [code]


@pytest.mark.parametrize(
    "token", ["<|im_end|>", "</s><pad><pad>", "<\uff5cend\u2581of\u2581sentence\uff5c>"]
)
def test_a_tokenizers_marks_are_not_part_of_the_reply(token):
    assert [segment.text.strip() for segment in segments(f"PUE{token}")] == ["PUE"]


def test_a_longer_fence_may_hold_a_shorter_one():
    assert blocks("````python\ns = '```'\n````") == ["s = '```'"]


@given(markup(MARKUP + THINKING), markup(MARKUP))
def test_reasoning_never_matters(reasoning, text):
    assert segments(f"{reasoning}</think>{text}") == segments(text)
    assert segments(f"{text}<think>{reasoning.replace('</think>', '')}") == segments(text)


@given(markup(MARKUP + THINKING))
def test_text_at_the_end_is_never_lost(text):
    found = segments(text.replace("<think>", "") + " THE END")
    assert found[-1].text.endswith("THE END")


def test_only_the_assistant_speaks():
    messages = [
        {"role": "user", "content": "u"},
        {"role": "assistant", "content": [{"type": "reasoning", "text": "r"}, {"text": "a"}, "b"]},
        {"role": "tool", "content": "t"},
        SimpleNamespace(role="assistant", content=None),
    ]
    assert assistant_texts(messages) == ["ab", ""]
    assert assistant_texts({"role": "assistant", "content": "c"}) == ["c"]
    assert segments("a") == [Segment("a", is_block=False)]


@pytest.mark.parametrize(
    "reply",
    [
        7,
        [0, 1],
        ["text"],
        {"content": "x"},
        [{"role": "assistant", "content": 3}],
        [{"role": "user", "content": "u"}, {"role": "bot", "parts": [{"text": "x"}]}],
    ],
)
def test_what_is_no_reply_at_all_is_an_error_and_not_a_zero(reply):
    with pytest.raises(pargym.InputError):
        assistant_texts(reply)


def test_a_reply_past_the_limit_is_refused_unread():
    env = Sorting()
    task = env.task()
    reply = env.write_reply(task, env.solve(task)).rjust(MAX_REPLY_CHARACTERS)
    assert env.grade_reply(task, reply).reward == 1
    assert env.grade_reply(task, " " + reply).failure == "too_long"
