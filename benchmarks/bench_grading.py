"""Grading, beside the first release. Set PARGYM_FIRST_RELEASE to a checkout of it (223222f).

Each side runs in processes of its own, which take turns, and the least CPU time counts.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

TASKS = {"registers": ("path-8", "planted-64"), "warehouse": ("2x2", "6x6")}
SENTENCE = "Take the next one, give it the first place that is free, and check [0,1] again.\n"
ROUNDS = 3
FIRST = "the first release"


def reply_microseconds() -> float:
    """The mean over right and wrong answers: bare, after an explanation and after reasoning."""
    import pargym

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


def _python(checkout: Path, *arguments: str) -> tuple[str, float]:
    """What a process prints with that checkout's pargym, and its CPU time."""
    before = os.times()
    printed = subprocess.check_output(
        [sys.executable, *arguments],
        env={**os.environ, "PYTHONPATH": str(checkout / "src")},
        stderr=subprocess.DEVNULL,
        text=True,
    )
    after = os.times()
    spent = after.children_user + after.children_system
    return printed, spent - before.children_user - before.children_system


def _replies(checkout: Path) -> float:
    return float(_python(checkout, __file__)[0])


def _evaluation(checkout: Path) -> float:
    command = "-m pargym eval registers:path-8 --agent random --count 20000 --workers 1 --out"
    with tempfile.TemporaryDirectory() as folder:
        return _python(checkout, *command.split(), folder)[1]


def _side_by_side(figure: Callable[[Path], float], first: Path) -> tuple[float, str, float]:
    rounds = [(figure(Path(__file__).parent.parent), figure(first)) for _ in range(ROUNDS)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    return ours, FIRST, theirs


def measure() -> Iterator[object]:
    from benchmarks.harness import Row

    if not (first := os.environ.get("PARGYM_FIRST_RELEASE")):
        print("grading: skipped, as PARGYM_FIRST_RELEASE is not set", file=sys.stderr)
        return
    yield Row("Grading a reply, CPU", "µs", *_side_by_side(_replies, Path(first)))
    yield Row("`eval` of 20,000 tiny episodes, CPU", "s", *_side_by_side(_evaluation, Path(first)))


if __name__ == "__main__":
    print(reply_microseconds())
