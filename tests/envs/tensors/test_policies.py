import json
import subprocess
import sys

import pytest

import pargym
from pargym.envs.tensors.policies import baseline_source, reference_source

pytest.importorskip("torch")

ENV = pargym.make("tensors")
PLAY = """
import json, sys
sys.modules["pargym"] = sys.modules["torch"] = None
source, observations = json.load(sys.stdin)
exec(source)
print(json.dumps([make_policy(None).act(each) for each in observations]))
"""


def play(source, tasks):
    given = json.dumps([source, [task.observation for task in tasks]])
    command = [sys.executable, "-W", "error", "-c", PLAY]
    return json.loads(subprocess.check_output(command, input=given, text=True))


def test_the_searching_policy_solves_hard_puzzles_from_the_observation():
    tasks = list(ENV.tasks("generated-3", "generated-4", count=12, split="test"))
    classics = list(ENV.tasks())
    lines = play(reference_source("quick"), tasks + classics)
    solved = [ENV.grade(*pair).valid for pair in zip(tasks + classics, lines, strict=True)]
    assert sum(solved[: len(tasks)]) >= 22


def test_the_copying_policy_is_the_baseline():
    tasks = list(ENV.tasks("generated-1", "generated-2", count=10))
    assert play(baseline_source(), tasks) == [ENV.solve(task, "baseline") for task in tasks]
    assert "cumsum" not in baseline_source()
