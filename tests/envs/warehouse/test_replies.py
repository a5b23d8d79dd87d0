import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pargym
from pargym.core.policies.sources import constant_source
from tests.support import vectors

env = pargym.make("warehouse")
[TINY] = env.read_tasks("2 2\n3 1 2")
RIGHT = "PEUSWPUSPUELSDLEDELSWD"
WRONG = "PEUSWPUEPUSLSDLEDELSWD"
POLICY = env.task("policy")
SOURCE = "import math\n\nLIMIT: int = 3\n\n" + constant_source("PD")


def read(reply, task=TINY):
    action = env.read_reply(task, reply)
    return action and action.answer


def test_labelled_replies():
    rows = [row for row in vectors("replies.jsonl") if row["env"] == "warehouse"]
    rewards = [
        env.grade_reply(env.task(r["task"], r["seed"]), r["completion"]).reward for r in rows
    ]
    assert rows and rewards == [row["expect"] for row in rows]


@pytest.mark.parametrize(
    "form",
    [
        "@",
        "```@```",
        "```text\n@\n```\nEND",
        "```\n@\n```\nSPEED UP",
        "```\n@\n```\n```\nEND\n```",
        "```\n@\nEND\n```",
        "```\nProgram:\n@\n```",
        "Here:\r\n\r\n  @\r\n\r\nEND\r\n",
        "<answer>@</answer>",
        "$\\boxed{\\text{@}}$",
        "`@`",
        "**@**",
        "Answer: `@`\nLN",
        "PEUSW\nstores the first one.\n**Final answer:** `@`",
        "So the program is @.",
        '```json\n{"program": "@"}\n```',
        '{\n  "operation": "submit",\n  "program": "@"\n}',
        f"```\n{WRONG}\n```\nNo, rather. Answer:\n@",
        f"{WRONG}\n\n@",
        f"```\n@\n```\nA first try was `{WRONG}`",
        "```\n@\n```\nFirst `PEUSW` stores 3.\n\n**PUS**\n\nThen it delivers with\n```\nLSD\n```",
    ],
)
def test_ways_to_present_a_program(form):
    assert read(form.replace("@", RIGHT)) == RIGHT


@pytest.mark.parametrize("last", [WRONG, "PD PD PD", "PUE", "N P UE"])
@pytest.mark.parametrize(
    "form",
    ["```\n{}\n```", "Final:\n{}", "<answer>{}</answer>", "**Answer:** `{}`", "The answer is {}."],
)
def test_a_later_wrong_program_displaces_a_right_one(form, last):
    assert read(f"```\n{RIGHT}\n```\n{form.format(last)}") == last.replace(" ", "")


@pytest.mark.parametrize(
    "reply", ["END", "PULL", "NEWS", RIGHT.lower(), f"<think>\n{RIGHT}", f"D\n{RIGHT}", TINY.prompt]
)
def test_what_is_no_program(reply):
    assert read(reply) is None


def test_two_programs_in_one_block_are_one_wrong_program():
    assert env.grade_reply(TINY, f"```\n{WRONG}\n\n{RIGHT}\n```").reward == 0


def test_a_program_may_start_on_its_labels_line():
    assert read("Answer: " + "\n".join(textwrap.wrap(RIGHT, 5))) == RIGHT


def test_a_wrapped_line_that_spells_end_is_kept():
    assert read("PUSL\nEND") == "PUSLEND"


@given(
    st.integers(0, 99),
    st.integers(1, 80),
    st.sampled_from(["\n", "\r\n", " ", "\n\n", " \n\t"]),
    st.booleans(),
)
def test_white_space_anywhere_is_dropped(seed, width, gap, fenced):
    program = env.solve(env.task("3x3", seed), "baseline")
    text = gap.join(textwrap.wrap(program, width))
    assert read(f"Here:\n```\n{text}\n```" if fenced else f"Here:\n{text}\nDone.") == program


@given(
    st.lists(
        st.sampled_from([*"PDUSE\n `:é\x1c", "END", "```", "answer", "def make_policy", RIGHT])
    )
)
def test_any_text_gives_only_operation_letters_or_source(pieces):
    text = "".join(pieces)
    assert set(read(text) or "") <= set("NWSEPDLU")
    assert "make_policy" in (read(text, POLICY) or "make_policy")


@pytest.mark.parametrize(
    "reply",
    [
        SOURCE,
        f"```python\n{SOURCE}```",
        f"Here is policy.py:\n\n{SOURCE}\nNote: with rows = 6 it stores nothing.",
        f"1. Save this:\n   ```python\n{textwrap.indent(SOURCE, '   ')}   ```",
        f"```python\n{constant_source('P')}```\nBetter:\n```python\n{SOURCE}```",
        f"```python\n{SOURCE}```\nTry it:\n```python\nprint(make_policy(None).act(case))\n```",
        f"```python\n{SOURCE}```\nThe function `def make_policy(context)` is the entry point.",
        f"```python\n{SOURCE}```\ndef make_policy is the entry point.",
        f"```python policy.py\n{SOURCE}```".replace(" ", "\N{NO-BREAK SPACE}"),
    ],
)
def test_ways_to_present_a_policy(reply):
    assert read(reply, POLICY).strip() == SOURCE.strip()


def test_source_that_holds_a_fence_survives_being_written_and_read():
    source = f'"""Use:\n```\nrun\n```\n"""\n{SOURCE}'
    assert read(env.write_reply(POLICY, source), POLICY) == source
