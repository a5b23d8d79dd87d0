"""The smallest coding agent: it has no model, and tries more work until the score stops rising.

    pargym eval registers:policy-planted-64 --agent "command:python3 $PWD/examples/agent.py"

It does what any agent does: write program/policy.py, run ./submit, and read the feedback.
"""

import json
import subprocess
from pathlib import Path

POLICY = '''\
"""Colours greedily, over and over. Taking each register's variables together never needs more."""

import random

ROUNDS = {rounds}


def greedy(neighbours, order):
    registers = {{}}
    for variable in order:
        taken = {{registers.get(other) for other in neighbours[variable]}}
        registers[variable] = min(set(range(len(taken) + 1)) - taken)
    return registers


class Policy:
    def act(self, observation):
        order = list(range(len(observation["variables"])))
        neighbours = [set() for _ in order]
        for one, other in observation["interference"]:
            neighbours[one].add(other)
            neighbours[other].add(one)
        registers = greedy(neighbours, order)
        for _ in range(ROUNDS):
            places = random.sample(range(len(order)), len(order))
            random.shuffle(order)
            order.sort(key=lambda variable: places[registers[variable]])
            registers = greedy(neighbours, order)
        return [registers[variable] for variable in sorted(registers)]


def make_policy(context):
    return Policy()
'''

best = -1.0
for rounds in (0, 4, 16, 64, 256, 1024):
    Path("program/policy.py").write_text(POLICY.format(rounds=rounds))
    if subprocess.run(["./submit"], check=False).returncode:
        break  # The budget is spent.
    score = json.loads(Path("feedback/latest.json").read_text())["score"]
    if score < best or score == 1:
        break
    best = score
