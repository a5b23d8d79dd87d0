import importlib.util
import json
import re
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import jinja2
import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pargym
from pargym.core import segments as cutting
from pargym.core.lines import grade_line
from pargym.core.markers import END_OF_TURN, REASONING, without_reasoning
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


ANSWERS = {
    "registers": ("path-8", 42, "[0, 1, 0, 0, 1, 1, 0, 1]", "[0, 1, 0, 0, 1, 1, 0]"),
    "warehouse": ("2x2", 0, "PEUSWPUEPUSLEDLSDELSWD", "PEUSWX"),
    "tensors": ("flip", 0, "return a[i - 1 - arange(i)]", "return a[i - 1"),
}


@pytest.fixture(params=ANSWERS)
def paid(request):
    """The reward for a reply in which `@` stands for a right answer and `%` for a malformed one."""
    if request.param == "tensors":
        pytest.importorskip("torch")
    env = pargym.make(request.param)
    task_id, seed, right, malformed = ANSWERS[request.param]
    task = env.task(task_id, seed)
    value = json.loads(right) if env.answer_type is not str else right

    def reward(reply, **options):
        if callable(reply):
            reply = reply({env.answer_field: value})
        else:
            reply = reply.replace("%", malformed).replace("@", right)
        return env.grade_reply(task, reply, **options).reward

    return reward


@pytest.mark.parametrize(
    "reply",
    [
        "Answer: @\nI checked it twice.",
        "**Final answer:** `@`",
        "### Final Answer\n\n@",
        "```\n%\n```\nNo. Final answer: @",
        "```\n%\n```\nThe answer is @.",
        "```\n@\n```\nThat is my final answer.",
        "```\n@\n```\nFinal answer: see above.",
        "```\n@\n```\n**Final answer:** 2 registers",
        "```\n@\n```\nSo the best is $\\boxed{22}$.",
        '```\n@\n```\n{"answer": 2}',
        "```\n@\n```\nThe answer is right because nothing is left over.",
        "```\n@\n```\nFinal check: all is well. My first try, %, was not.",
        "```\n@\n```\nSolution:\nFirst we look at the task.",
        "<answer>@</answer><reasoning>Not\n```\n%\n```</reasoning>",
        "<answer>\n```\n@\n```\n</answer>",
        "<answer>@",
        "```\n@\n```<|im_end|>\n<|im_start|>user\nAnswer: %",
        "<|channel|>analysis<|message|>%<|end|><|start|>assistant<|channel|>final<|message|>@",
        "analysisTry\n```\n%\n```\nassistantfinal@",
        "<tool_call>\n<function=submit>\n<parameter=answer>\n@\n</parameter>\n</function>",
        lambda action: f"Done: {json.dumps(action)}. Any questions?",
        lambda action: f"```json\n{json.dumps(action, indent=2)}\n```",
        lambda action: json.dumps({"name": "submit", "arguments": json.dumps(action)}),
        lambda action: [
            {"type": "reasoning", "summary": []},
            {"type": "function_call", "name": "submit", "arguments": json.dumps(action)},
        ],
        lambda action: {
            "role": "model",
            "parts": [{"functionCall": {"name": "submit", "args": action}}],
        },
        lambda action: [{"text": "Hmm.", "thought": True}, {"text": json.dumps(action)}],
        lambda action: [{"type": "text", "text": letter} for letter in json.dumps(action)],
        lambda action: [{"type": "server_tool_use"}, {"type": "text", "text": json.dumps(action)}],
        lambda action: [{"toolUse": {"name": "submit", "input": action}}],
        lambda action: [
            {"type": "custom_tool_call", "name": "submit", "input": json.dumps(action)}
        ],
        lambda action: {
            "role": "assistant",
            "tool_calls": [{"custom": {"name": "submit", "input": str(*action.values())}}],
        },
        lambda action: numpy.array([{"role": "assistant", "content": json.dumps(action)}]),
    ],
)
def test_the_final_answer_is_paid_in_every_environment(paid, reply):
    assert paid(reply) == 1


@pytest.mark.parametrize(
    "reply",
    [
        "```\n@\n```\nFinal answer: %",
        "```\n@\n```\nNo. Final:\n```\n%\n```",
        "```\n@\n```\n<answer>%</answer>",
        "```\n@\n```\n$\\boxed{%}$",
        "```\n@\n```\nFinal answer: I cannot solve it.",
        "```\n@\n```\n<answer>none</answer>",
        '```\n@\n```\n{"operation": "finish"}',
        "<think><reasoning>x</reasoning>\n```\n@\n```",
        "Hmm.<|endoftext|></think>\n```\n@\n```",
        lambda action: json.dumps(action | {"operation": "finish"}),
        lambda action: [{"type": "text", "text": t} for t in ("<think>", json.dumps(action))],
        lambda action: [{"type": "reasoning", "content": [{"text": json.dumps(action)}]}],
    ],
)
def test_a_withdrawn_draft_is_not(paid, reply):
    assert paid(reply) == 0


@pytest.mark.parametrize(("opener", "closers"), REASONING.items())
def test_no_marker_lets_a_draft_through(paid, opener, closers):
    block = "\n```\n@\n```\n"
    assert paid(opener + block) == paid(f"{opener}{block}{closers[0]}I give up.") == 0
    assert paid(f"{opener}Hmm.{closers[0]}{block}", reasoning="required") == 1


def test_a_reply_that_shows_no_end_of_reasoning_may_be_all_reasoning(paid):
    block = "```\n@\n```\nand then"
    assert paid(block, finish_reason="length") == paid(block, reasoning="required") == 0
    assert paid(f"Hmm.</think>{block}", finish_reason="length") == paid(block) == 1
    for fault in ("abort", "content_filter", "novel"):
        with pytest.raises(pargym.PargymError, match=fault):
            paid(block, finish_reason=fault)


def test_the_markers_cover_the_chat_templates_that_trl_ships():
    spec = importlib.util.find_spec("trl")
    if spec is None:
        pytest.skip("needs trl")
    from transformers.utils.chat_template_utils import render_jinja_template

    thought = dict.fromkeys(("reasoning_content", "reasoning", "thinking"), "A DRAFT")
    chat = [
        {"role": "user", "content": "TASK"},
        {"role": "assistant", "content": "SAID", **thought},
    ]
    rendered = 0
    for path in sorted(Path(spec.origin).with_name("chat_templates").glob("*.jinja")):
        with suppress(jinja2.TemplateError, TypeError):
            template = path.read_text(encoding="utf-8")
            [text] = render_jinja_template([chat], chat_template=template, eos_token="</s>")[0]
            if "SAID" not in text:
                continue
            rendered += 1
            users_end = re.compile(rf"TASK\s*(?:{'|'.join(map(re.escape, END_OF_TURN))})?")
            spoken = without_reasoning(users_end.split(text)[-1]).text
            assert "SAID" in spoken and "A DRAFT" not in spoken, path.name
    assert rendered > 40
