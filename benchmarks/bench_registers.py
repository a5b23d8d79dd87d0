"""Colouring: building and grading the classic tasks, against the stated rate."""

from collections.abc import Iterator

import pargym
from benchmarks.harness import Row, cpu_seconds

ENV = pargym.make("registers")
TARGET_PER_SECOND = 10_000


def measure() -> Iterator[Row]:
    solved = [(task.id, task.seed, ENV.solve(task)) for task in ENV.tasks(count=4)]

    def build_and_grade() -> None:
        for task_id, seed, answer in solved:
            assert ENV.grade(ENV.task(task_id, seed), answer).reward == 1

    [seconds] = cpu_seconds(build_and_grade)
    label = "registers: build a classic task and grade an allocation"
    yield Row(label, "µs", 1e6 * seconds / len(solved), "the target", 1e6 / TARGET_PER_SECOND)
