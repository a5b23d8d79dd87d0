"""Grading right answers to the hardest tensor puzzles, beside our limit and the first release.

Each side runs in processes of its own, which take turns, and the least CPU time counts.
"""

import json
from collections.abc import Iterator

from benchmarks.harness import ROOT, Row, first_release, python_with

LIMIT_MS = 4.0
ROUNDS = 3
SCRIPT = """
import json, time, pargym

env = pargym.make("tensors")
env.grade(env.task("flip"), "return a")  # Loads PyTorch.
answers = [(task, env.solve(task)) for task in env.tasks("generated-4", count=100)]

def milliseconds():
    start = time.process_time()
    assert all(env.grade(task, answer).valid for task, answer in answers)
    return 1e3 * (time.process_time() - start) / len(answers)

first = milliseconds()
print(json.dumps([min(milliseconds() for _ in range(5)), first]))
"""
LABELS = (
    "tensors: grade a right generated-4 answer",
    "tensors: the same for a new puzzle, whose tests must be made",
)


def measure() -> Iterator[Row]:
    checkouts = list(filter(None, (ROOT, first_release())))
    rounds = [
        [json.loads(python_with(checkout, "-c", SCRIPT)[0]) for checkout in checkouts]
        for _ in range(ROUNDS)
    ]
    for index, label in enumerate(LABELS):
        ours, *theirs = (min(each[index] for each in side) for side in zip(*rounds, strict=True))
        yield Row(label, "ms", ours, "the limit", LIMIT_MS, *theirs)
