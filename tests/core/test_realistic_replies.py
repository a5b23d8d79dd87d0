"""Replies as chat and reasoning models write them, model-labelled with what a fair person pays."""

import ast
import json
import re
import textwrap
from functools import cache
from pathlib import Path

import pytest

import pargym

POLICY = """\
class Policy:
    def act(self, observation):
        answer = list(range(len(observation["variables"])))
        return answer

def make_policy(context):
    return Policy()"""
# The task, then a right, a wrong and a broken answer.
KINDS = {
    "registers": ("registers:path-8@42", "[0, 1, 0, 0, 1, 1, 0, 1]", str([0] * 8), "[0, 1, 0]"),
    "spill": ("registers:spill-8@0", "[2, 2, 1, -1, 1, -1, 0, 0]", str([0] * 8), "[2, -1, 0]"),
    "warehouse": ("warehouse:2x2@0", "PEUSWPUEPUSLEDLSDELSWD", "PEUSWPUEPUSLSDLEDELSWD", "PEUSWX"),
    "tensors": (
        "tensors:flip@0",
        "return a[i - 1 - arange(i)]",
        "return a[i - arange(i)]",
        "a.flip(0)",
    ),
    "policy": ("registers:policy-planted-8@0", POLICY, POLICY.replace("list", "set"), "class Pol"),
}
load = cache(pargym.load)


def cases():
    text = Path(__file__).with_name("realistic-replies.txt").read_text(encoding="utf-8")
    for found in re.finditer(r"^== (\S+) (\w+)\n(.*?)\n(?=== |\Z)", text, re.MULTILINE | re.DOTALL):
        initials, verdict, template = found.groups()
        line = text.count("\n", 0, found.start()) + 1
        for kind in KINDS:
            if initials == "*" or kind[0] in initials:
                yield pytest.param(kind, template, verdict == "PAID", id=f"line {line} {kind}")


def written(kind, template, field):
    _, right, wrong, broken = KINDS[kind]
    value, bad = (json.loads(each) if field == "allocation" else each for each in (right, wrong))
    words = {
        "BADACTION": json.dumps({"operation": "submit", field: bad}),
        "ACTION": json.dumps({"operation": "submit", field: value}),
        "GEMMA": right if field == "allocation" else f'<|"|>{right}<|"|>',
        "QUOTED": json.dumps(value),
    } | {"FIELD": field, "RIGHT": right, "WRONG": wrong, "BROKEN": broken}

    def word(found):
        indent = found[1] or ""
        return textwrap.indent(words[found[2]], indent)

    return re.sub(rf"(?m)(^ +)?(?<![A-Z_])({'|'.join(words)})", word, template)


def is_right(kind, answer):
    """Reading is under test, so the slow judges are left out."""
    right = KINDS[kind][1]
    if not isinstance(answer, str) or kind == "warehouse":
        return str(answer) == right
    try:
        code = ast.parse(textwrap.dedent(answer).strip())
    except SyntaxError:
        return False
    if kind == "tensors" and len(code.body) == 1 and isinstance(code.body[0], ast.FunctionDef):
        code = code.body[0].body[-1]
    return ast.unparse(code) == ast.unparse(ast.parse(right))


def is_paid(kind, template):
    task = load(KINDS[kind][0])
    env = pargym.make(task.env)
    action = env.read_reply(task, written(kind, template, env.family_of(task).answer.field))
    return action is not None and action.operation == "submit" and is_right(kind, action.answer)


@pytest.mark.parametrize(("kind", "template", "expected"), list(cases()))
def test_a_fair_person_would_agree(kind, template, expected):
    assert is_paid(kind, template) == expected
