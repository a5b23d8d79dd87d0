import pytest

import pargym
from pargym.envs.registers import policies

env = pargym.make("registers")


def act(source, task):
    assert "import pargym" not in source and "from pargym" not in source
    namespace = {"__name__": "policy"}
    exec(source, namespace)
    return namespace["make_policy"](None).act(task.observation)


@pytest.mark.parametrize(
    ("kind", "task_id"),
    [
        ("colouring", "planted-48"),
        ("colouring", "loop-48"),
        ("colouring", "program-24"),
        ("allocation", "spill-24"),
        ("allocation", "function-24"),
    ],
)
def test_the_baseline_is_the_agents_and_the_reference_does_better(kind, task_id):
    task = env.task(task_id, 1)
    baseline = getattr(policies, f"{kind}_baseline_source")()
    assert act(baseline, task) == env.solve(task, "baseline")
    reference = getattr(policies, f"{kind}_reference_source")("quick")
    assert env.grade(task, act(reference, task)).reward == 1
