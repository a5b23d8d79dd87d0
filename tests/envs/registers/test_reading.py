import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pargym

env = pargym.make("registers")
TASK = env.task("path-8", 42)
RIGHT = [0, 1, 0, 0, 1, 1, 0, 1]
ITEMS = "0, 1, 0, 0, 1, 1, 0, 1"
WRONG = [0] * 8
ACTION = {"operation": "submit", "allocation": RIGHT}


def reward(reply, task=TASK):
    return env.grade_reply(task, reply).reward


@pytest.mark.parametrize(
    "reply",
    [
        json.dumps(ACTION, indent=2),
        repr(ACTION),
        f"So it's {{v0, v2}} and `{json.dumps(ACTION)}`, isn't it?",
        f"{{operation: submit, allocation: [{ITEMS},],}}",
        json.dumps({"action": ACTION}),
        json.dumps({"name": "act", "arguments": json.dumps(ACTION, indent=1)}),
        json.dumps(ACTION | {"note": f"not {WRONG} }}", "tried": WRONG}),
        json.dumps(ACTION | {"before": {"operation": "check", "allocation": WRONG}}),
        json.dumps(ACTION | {"note": "allocation: two registers"}),
        json.dumps({"answer": str(RIGHT)}),
        json.dumps({"operation": "check", "allocation": RIGHT}),
        json.dumps(ACTION)[:-1],
        '{"allocation": [\n' + "".join(f"  {r}, // near [1, 2], {{v3}}\n" for r in RIGHT) + "]}",
        "allocation = [0, 1, 0, 0,  # v0, v1, v2, v3\n 1, 1, 0, /* v7, last */ 1]",
        f"**Allocation:** **[{ITEMS}]**.",
        f"[{ITEMS.replace(',', '')}]",
        f"$$\\boxed{{{ITEMS}}}$$",
        f"<answer>{ITEMS}</answer>",
        "\\[ \\left[" + ITEMS.replace(" ", "\\ ") + "\\right] \\]",
        f"{WRONG} fails, so {RIGHT}",
        f"{json.dumps(ACTION | {'allocation': WRONG})} fails. Answer: {RIGHT}",
    ],
)
def test_ways_of_writing_the_right_answer(reply):
    assert reward(reply) == 1


@pytest.mark.parametrize(
    "afterword",
    [
        "Edges: " + str([[n, (n + 1) % 8] for n in range(8)]),
        "Edges: [(0, 1), (0, 5), (2, 5), (2, 7)]",
        "Edges: [" + ", ".join(f"{n}-{n + 1}" for n in range(8)) + "]",
        "```\n0 1\n0 5\n2 5\n2 7\n```",
        f"in the order {TASK.observation['variables']}",
        "in the order [v0, v1, v2, v3, v4, v5, v6, v7]",
        "The ids are [0, 1], and register 0 holds [0, 2, 3, 6].",
        '{"registers": 2}',
        '{"operation": "add"}',
        'in the form {"operation": "submit", "allocation": [...]}',
        '{"allocation": [r0, r1, \u2026, r7], "operation": "submit"}',
        TASK.prompt,
        'To send it: `step({"operation": "submit", "allocation": colours})`',
    ],
)
def test_what_is_not_an_answer_leaves_the_answer_standing(afterword):
    assert reward(f"{RIGHT}\n{afterword}") == 1
    assert env.grade_reply(TASK, afterword).failure == "unparsable"


@pytest.mark.parametrize(
    "later",
    [
        str(WRONG),
        str([float(register) for register in RIGHT]),
        str([bool(register) for register in RIGHT]),
        json.dumps([bool(register) for register in RIGHT]),
        json.dumps([str(register) for register in RIGHT]),
        str([None] * 8),
        f"[{'9' * 5000}, {ITEMS[3:]}]",
        f"[NaN, {ITEMS[3:]}]",
        '{"allocation": [0, 1]}',
        '{"allocation": null}',
        '{"allocation": [0, 0, 1, ...]}',
        f'{{"operation": {WRONG}',
        '{"operation": "submit"}',
        '{"operation": "submit", "allocation": [0, 1,',
        json.dumps({"allocation": [RIGHT]}),
        json.dumps({"allocation": str(RIGHT)}),
        json.dumps({"allocation": {"allocation": RIGHT}}),
        json.dumps({"allocation": WRONG, "or": RIGHT}),
        json.dumps({"allocation": WRONG, "or": ["]", RIGHT]}),
        json.dumps(ACTION | {"operation": "finish"}),
        json.dumps(ACTION | {"operation": "guess"}),
        json.dumps({"why?": "}", "allocation": RIGHT, "note": "{", "operation": "finish"}),
    ],
)
def test_a_later_bad_answer_is_the_one_candidate(later):
    episode = env.episode(TASK, max_steps=1)
    assert episode.reply(f"{json.dumps(ACTION)}\nFinal answer: {later}").reward == 0
    json.dumps(episode.answer, allow_nan=False)  # It goes into episodes.jsonl.


@pytest.mark.parametrize("graph", ["p edge 1 0", "p edge 2 1\ne 1 2", "p edge 3 1\ne 1 2"])
def test_echoes_earn_nothing_even_where_a_pair_is_as_long_as_an_answer(graph):
    [task] = env.read_tasks(graph)
    for echo in (task.prompt, json.dumps(task.observation), task.prompt.split("\n")[-1]):
        assert reward(echo, task) == 0
    assert reward(str(env.solve(task)), task) == 1


def test_a_check_in_a_reply_lets_the_episode_go_on():
    step = env.episode(TASK).reply(repr(ACTION | {"operation": "check"}))
    assert (step.done, step.reward, step.feedback) == (False, 0, "Valid; 2 registers.")


PIECES = [*"{}[]\"':,\\\n #01", "//", '"allocation":', '"operation":', '"finish"', ITEMS, "v1"]
noise = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
items = st.integers(-1, 8) | st.booleans() | st.none() | st.floats(0, 2) | st.just("1")
actions = st.fixed_dictionaries(
    {},
    optional={
        "note": noise,
        "operation": st.sampled_from(["check", "submit", "finish", "other", None, ["submit"]]),
        "allocation": st.just(RIGHT) | st.lists(items, max_size=9) | items | noise,
        "more": st.lists(noise | st.just(RIGHT), max_size=2),
    },
).filter(lambda action: "allocation" in action)


@given(actions, st.sampled_from([None, 2]))
def test_an_action_earns_the_same_as_text(action, indent):
    expected = env.grade(TASK, action).reward
    assert reward(f"First {RIGHT}, then {json.dumps(action, indent=indent)}.") == expected
    assert reward(repr(action)) == expected


@given(noise)
def test_no_noise_hides_a_final_answer(before):
    assert reward(f"{before}\n{json.dumps(ACTION)}") == 1
    assert reward(f"{RIGHT} {before}\n{WRONG}") == 0
