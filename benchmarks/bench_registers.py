"""Register allocation: grading, making tasks, and solving."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import pargym
from benchmarks.harness import Row, cpu_seconds
from pargym.envs.registers import oracle
from pargym.envs.registers.families.generated import GENERATORS
from pargym.envs.registers.solver.search import search

ENV = pargym.make("registers")
TARGET_PER_SECOND = 10_000
INSTANCES = 100


def measure() -> Iterator[Row]:
    yield from _grading()
    yield from _making()
    yield from _scaling()


def _grading() -> Iterator[Row]:
    solved = [(task.id, task.seed, ENV.solve(task)) for task in ENV.tasks(count=4)]

    def ours() -> None:
        for task_id, seed, answer in solved:
            assert ENV.grade(ENV.task(task_id, seed), answer).reward == 1

    def plain() -> None:
        for task_id, seed, answer in solved:
            shown = ENV.task(task_id, seed).observation
            assert oracle.worth(shown, oracle.fewest_registers(shown), answer) == 1

    fast, slow = (1e6 * seconds / len(solved) for seconds in cpu_seconds(ours, plain))
    label = "registers: build a classic task and grade an allocation"
    yield Row(label, "µs", fast, "the oracle, with its search for the optimum", slow)
    yield Row(label, "µs", fast, f"the target of {TARGET_PER_SECOND:,}/s", 1e6 / TARGET_PER_SECOND)

    task = ENV.task("planted-64")
    answer = ENV.demonstration(task)
    fast, slow = cpu_seconds(
        lambda: ENV.grade(task, answer), lambda: oracle.worth(task.observation, 6, answer)
    )
    yield Row("registers: grade planted-64", "µs", 1e6 * fast, "the oracle, told par", 1e6 * slow)


def _making() -> Iterator[Row]:
    """Par comes with the task. Beside that stands the cost of also finding it by search."""
    for task_id in (f"{family}-{size}" for family in GENERATORS for size in (16, 64)):
        start = time.process_time()
        tasks = list(ENV.tasks(task_id, seed=1000, count=INSTANCES))
        made = time.process_time()
        assert all(search(task.instance.graph).lower_bound == task.par for task in tasks)
        ours, both = (1e3 * (end - start) / INSTANCES for end in (made, time.process_time()))
        yield Row(f"registers: make {task_id}", "ms", ours, "making it and solving for par", both)


def _scaling() -> Iterator[Row]:
    usual, large = (partial(_read_solve_and_grade, size, count()) for size in (500, 5_000))
    label = "registers: read, solve and grade a DIMACS graph of 5,000 live ranges"
    usual_seconds, large_seconds = cpu_seconds(usual, large, rounds=2)
    beside = "10 times the figure for 500"
    yield Row(label, "ms", 1e3 * large_seconds, beside, 1e4 * usual_seconds)
    yield Row(f"{label}, peak memory", "MB", _peak(large), beside, 10 * _peak(usual))


def _read_solve_and_grade(size: int, seeds: Iterator[int]) -> None:
    """Live ranges in straight-line code, as many to a variable as in the compiler graphs."""
    draws = pargym.Draws("benchmark", next(seeds))
    edges = [
        f"e {a} {b}"
        for a in range(1, size)
        for b in range(a + 1, min(size, a + draws.between(1, 45)) + 1)
    ]
    [task] = ENV.read_tasks("\n".join([f"p edge {size} {len(edges)}", *edges]))
    assert ENV.grade(task, ENV.solve(task)).reward == 1


def _peak(call: Callable[[], None]) -> float:
    tracemalloc.start()
    call()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6
