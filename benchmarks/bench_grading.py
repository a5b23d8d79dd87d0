"""Grading, beside the first release. Set PARGYM_FIRST_RELEASE to a checkout of it (223222f).

Each side runs in processes of its own, which take turns, and the least CPU time counts.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pargym
from benchmarks.harness import ROOT, Row, first_release, python_with

TASKS = {"registers": ("path-8", "planted-64"), "warehouse": ("2x2", "6x6")}
SENTENCE = "Take the next one, give it the first place that is free, and check [0,1] again.\n"
ROUNDS = 3
FIRST = "the first release"


def reply_microseconds() -> float:
    """The mean over right and wrong answers: bare, after an explanation and after reasoning."""
    graded = []
    for name, task_ids in TASKS.items():
        env = pargym.make(name)
        for task in env.tasks(*task_ids, count=5):
            right = env.solve(task, "baseline")
            for answer in (right, right[1:] + right[:1]):
                for before in ("", SENTENCE * 20, f"<think>{SENTENCE * 200}</think>"):
                    graded.append((env, task, before + env.write_reply(task, answer)))
    times = []
    for _ in range(20):
        start = time.process_time()
        for env, task, reply in graded:
            env.grade_reply(task, reply)
        times.append(time.process_time() - start)
    return 1e6 * min(times) / len(graded)


def _replies(checkout: Path) -> float:
    return float(python_with(checkout, "-m", "benchmarks.bench_grading")[0])


def _evaluation(checkout: Path) -> float:
    command = "-m pargym eval registers:path-8 --agent random --count 20000 --workers 1 --out"
    with tempfile.TemporaryDirectory() as folder:
        return python_with(checkout, *command.split(), folder)[1]


def _side_by_side(figure: Callable[[Path], float], first: Path) -> tuple[float, str, float]:
    rounds = [(figure(ROOT), figure(first)) for _ in range(ROUNDS)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    return ours, FIRST, theirs


def measure() -> Iterator[Row]:
    if not (first := first_release()):
        print("grading: skipped, as PARGYM_FIRST_RELEASE is not set", file=sys.stderr)
        return
    yield Row("Grading a reply, CPU", "µs", *_side_by_side(_replies, first))
    yield Row("`eval` of 20,000 tiny episodes, CPU", "s", *_side_by_side(_evaluation, first))


if __name__ == "__main__":
    print(reply_microseconds())
