"""Allocation on a real machine: making tasks, the baseline, and real code.

For real code, name a folder of `.ll` files: `IR_FOLDER=ir python -m benchmarks allocation`.
"""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean

import pargym
from benchmarks.harness import Row
from pargym.core.family import InstanceFile

ENV = pargym.make("registers")
INSTANCES = 30
MAKING_TARGET_MS = {"spill-16": 20, "function-16": 20, "spill-128": 2000, "function-64": 2000}
MACHINE = {"registers": 6, "caller_saved": 3}
USUAL_VARIABLES = 500


def measure() -> Iterator[Row]:
    ENV.task("spill-32")  # Loads the solver.
    for task_id in (*MAKING_TARGET_MS, "spill-32", "function-32"):
        yield from _generated(task_id)
    if folder := os.environ.get("IR_FOLDER"):
        yield from _real_code(Path(folder))


def _baseline_reward(task: pargym.Task) -> float:
    return ENV.grade(task, ENV.solve(task, "baseline")).reward


def _generated(task_id: str) -> Iterator[Row]:
    tasks, milliseconds = [], []
    for seed in range(1000, 1000 + INSTANCES):
        start = time.process_time()
        tasks.append(ENV.task(task_id, seed))
        milliseconds.append(1e3 * (time.process_time() - start))
    label = f"allocation: make {task_id} with its par"
    if target := MAKING_TARGET_MS.get(task_id):
        yield Row(label, "ms", mean(milliseconds), "the target", target)
    if len(tasks[0].observation["variables"]) >= 32:
        label, baseline = f"allocation: {task_id}", mean(map(_baseline_reward, tasks))
        yield Row(f"{label}, Chaitin and Briggs's reward", "", baseline, "the target", 0.9)


def _real_code(folder: Path) -> Iterator[Row]:
    usual, refused, largest = [], 0, (0, 0.0, 0.0, 0.0)
    for path in sorted(folder.rglob("*.ll")):
        start = time.process_time()
        for task in ENV.read_file(InstanceFile(path.read_text("utf-8"), path.name, MACHINE)):
            if isinstance(task, pargym.InputError):
                refused += 1
                continue
            best = ENV.grade(task, ENV.solve(task))
            assert best.valid and (best.reward == 1) == task.par_attained
            seconds, size = time.process_time() - start, len(task.observation["variables"])
            baseline = _baseline_reward(task)
            largest = max(largest, (size, seconds, best.reward, baseline))
            if size <= USUAL_VARIABLES:
                usual.append((best.reward, baseline, task.floor))
            start = time.process_time()
    if not usual:
        raise SystemExit(f"{folder} holds no .ll file with a function that can be modelled")
    rewards, baselines, floors = zip(*usual, strict=True)
    label = f"allocation: {len(usual)} real functions of up to {USUAL_VARIABLES} variables"
    missed = 100 * mean(reward < 1 for reward in rewards)
    yield Row(f"{label} ({refused} refused), par not attained", "%", missed, "the target", 5)
    yield Row(f"{label}, Chaitin and Briggs's reward", "", mean(baselines), "floor", mean(floors))
    size, seconds, reward, baseline = largest
    label = f"allocation: the largest real function, {size:,} variables"
    yield Row(f"{label}, read and solved", "s", seconds, "the target", 60)
    yield Row(f"{label}, cost / bound", "", 1 / reward, "Chaitin and Briggs", 1 / baseline)
