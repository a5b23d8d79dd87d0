"""Grading right answers to the hardest tensor puzzles, beside the limit that we set for it.

It uses the public interface alone, so it also runs with an earlier release on `PYTHONPATH`.
"""

import time
from collections.abc import Iterator

import pargym
from benchmarks.harness import Row, cpu_seconds

LIMIT_MS = 4.0
PUZZLES = 100


def measure() -> Iterator[Row]:
    env = pargym.make("tensors")
    env.grade(env.task("flip"), "return a")  # Loads PyTorch.
    answers = [(task, env.solve(task)) for task in env.tasks("generated-4", count=PUZZLES)]

    def grade_all() -> None:
        if not all(env.grade(task, answer).valid for task, answer in answers):
            raise RuntimeError("a right answer was refused")

    start = time.process_time()
    grade_all()
    first = time.process_time() - start
    (again,) = cpu_seconds(grade_all)
    label = "tensors: grade a right generated-4 answer"
    yield Row(label, "ms", again * 1e3 / PUZZLES, "the limit", LIMIT_MS)
    label = "tensors: the same for a new puzzle, whose tests must be made"
    yield Row(label, "ms", first * 1e3 / PUZZLES, "the limit", LIMIT_MS)
