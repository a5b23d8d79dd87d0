"""Forklift programs: how fast they are graded.

Set PARGYM_WAREHOUSEMAN_PYTHON to an interpreter that has EvoPolicyGym's own `warehouseman`
installed, to get its figures too. It cannot share ours, since both have the same import name.
"""

import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import pargym
from benchmarks.harness import Row, cpu_seconds
from pargym.envs.warehouse.oracle import deserved_reward

ENV = pargym.make("warehouse")
GRADED = 8

# The original is timed by the same harness.
ORIGINAL = """
import json, sys
from warehouseman.simulation import WarehouseSimulation, generate_case
from benchmarks.harness import cpu_seconds

pairs = [(generate_case(seed), program) for seed, program in json.load(sys.stdin)]
run = lambda: [WarehouseSimulation(case).execute(program) for case, program in pairs]
print(1e3 * cpu_seconds(run, rounds=3)[0] / len(pairs))
"""

Solved = list[tuple[pargym.Task[Any], str]]


def measure() -> Iterator[Row]:
    tasks = ENV.tasks(split="validation", count=GRADED)
    solved = [(task, ENV.solve(task, "baseline")) for task in tasks]
    length = fmean(len(program) for _, program in solved)

    def grade() -> None:
        assert all(ENV.grade(task, program).reward for task, program in solved)

    def grade_plainly() -> None:
        assert all(deserved_reward(task.observation, program) for task, program in solved)

    ours, plain = (1e3 * each / GRADED for each in cpu_seconds(grade, grade_plainly))
    label = f"warehouse: grade a program of {length:,.0f} characters"
    yield Row(label, "ms", ours, "a simulator in plain Python", plain, _original(solved))


def _original(solved: Solved) -> float | None:
    python = os.environ.get("PARGYM_WAREHOUSEMAN_PYTHON")
    if not python:
        return None
    job = json.dumps([(task.seed, program) for task, program in solved])
    root = Path(__file__).parent.parent
    return float(subprocess.check_output([python, "-c", ORIGINAL], input=job, cwd=root, text=True))
