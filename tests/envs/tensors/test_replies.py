import pytest
from hypothesis import given
from hypothesis import strategies as st

import pargym
from tests.support import vectors

pytestmark = pytest.mark.filterwarnings("error")

ENV = pargym.make("tensors")
TASK = ENV.task("flip")
LINE = "return a[i - 1 - arange(i)]"
BLOCK = f"```python\n{LINE}\n```\n"
PIECES = ["return", " a", "\n", " ", "`", "```", ":", "def f():", ";", "'", "#", "**", "[0]", "1if"]


def found(reply):
    action = ENV.read_reply(TASK, reply)
    return action and action.answer.strip()


@pytest.mark.parametrize(
    "row",
    [row for row in vectors("replies.jsonl") if row["env"] == "tensors"],
    ids=lambda row: row["why"],
)
def test_vectors(row):
    pytest.importorskip("torch")
    assert ENV.grade_reply(ENV.task(row["task"]), row["completion"]).reward == row["expect"]


@pytest.mark.parametrize(
    "reply",
    [
        f"The answer is `{LINE}`.",
        f"Not `return a`, but **`{LINE}`**",
        f"**Answer:** {LINE}",
        f"The answer is {LINE}.",
        f"So we {LINE}",
        f"**{LINE}**",
        f"- {LINE}",
        f"{LINE}.",
        BLOCK + "- `return a[...]` picks the items.",
        BLOCK + "- i=1: return a[0]",
        BLOCK + "Output:\n```\nflip([1, 2, 3]) will return [3, 2, 1]\n```",
        f"<answer>{LINE}</answer>",
        f"<answer>`{LINE}`</answer>",
        f"<code>{LINE}</code>",
        f"$\\boxed{{\\texttt{{{LINE}}}}}$",
        f"```python\r\n{LINE}",
        f"return a\nNo:\n    {LINE}\nDone.",
        BLOCK + "For i = 1 it will return a[0].",
        BLOCK + "For i = 1 we return a",
        BLOCK + "So flip(a, 3) should return [3, 2, 1]",
        BLOCK + "This is one `return` statement, in place of `return ...`.",
        BLOCK + "We index from the end and\nreturn the items in reverse.",
        BLOCK + "- return type: int64",
        BLOCK + "Indices count down; return value is int64.",
        BLOCK + "```python\nflip(a, 3)  # should return [3, 2, 1]\nprint('return')\n```",
    ],
)
def test_the_line_is_found(reply):
    assert found(reply) == LINE


@pytest.mark.parametrize(
    "last",
    [
        "return a",
        "return a[i - 1",
        "return a if i else a",
        f"a = a * 0; {LINE}",
        f"def flip(a, i):\n    {LINE}\n    print(1)",
        f"def flip(a, i):\n    a = a * 0\n\n    {LINE}",
    ],
)
def test_a_later_bad_answer_counts(last):
    assert found(f"{LINE}\nOr:\n{last}") == last
    assert found(f"{BLOCK}Final answer:\n{last}") == last


def test_a_block_is_taken_whole():
    assert found(f"```python\nimport torch\n{LINE}\n```") == f"import torch\n{LINE}"


@pytest.mark.parametrize("task_id", [*ENV.classic_tasks, *ENV.ladders["generated"]])
def test_an_echoed_prompt_holds_no_answer(task_id):
    task = ENV.task(task_id)
    assert ENV.read_reply(task, task.prompt) is None


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_only_what_was_written_is_found(reply):
    code = found(reply)
    assert code is None or ("return" in code and code in reply)
