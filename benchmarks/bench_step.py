"""One training step's grading, through verl's `compute_score` from threads, on one core.

A new process grades, so no task and no verdict is known beforehand.
"""

import multiprocessing
import os
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pargym
from benchmarks.harness import Row
from pargym.training import stream, training_row

PROMPTS, THREADS, TARGET_PER_SECOND = 1024, 8, 2000
MIX = (
    "registers:planted-16,planted-32,program-16",
    "warehouse:3x3,4x4,6x6",
    "tensors:generated-1,generated-2,generated-3",
)
_THOUGHT = "So v3 could take [0, 1, 2], or `a[i - 1]`. Wait, that is not the final answer yet.\n"
_REASONING_CHARACTERS = 16_000


def replies(seed: int, prompts: int) -> Iterator[tuple[str, str]]:
    """Groups of 8: five good answers, two with the same slip and one with another."""
    for task, _ in zip(stream(MIX, seed=seed), range(prompts), strict=False):
        env, draws = pargym.make(task.env), pargym.Draws("step", task.seed)
        good = env.baseline(task) if task.env == "warehouse" else env.demonstration(task)
        auditor = env.family_of(task).auditor()
        assert auditor is not None
        first, second = (auditor.damaged(task, good, draws) for _ in range(2))
        for answer in draws.shuffled([good] * 5 + [first] * 2 + [second]):
            thought = f"{draws.fraction()}\n" + _THOUGHT * (_REASONING_CHARACTERS // len(_THOUGHT))
            said = f"Here is my answer.\n\n{env.write_reply(task, answer)}"
            yield training_row(task)["ref"], f"<think>\n{thought}</think>\n\n{said}"


def grade_step(warm_up: list[tuple[str, str]], step: list[tuple[str, str]]) -> float:
    """The CPU seconds for the step, making its tasks included."""
    from pargym.adapters.verl import compute_score

    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    def score(pair: tuple[str, str]) -> float:
        return compute_score("pargym", pair[1], pair[0])["score"]

    with ThreadPoolExecutor(THREADS) as threads:
        list(threads.map(score, warm_up))
        start = time.process_time()
        paid = list(threads.map(score, step))
        seconds = time.process_time() - start
    if not 0.4 < sum(paid) / len(paid) < 0.9:
        raise RuntimeError("the replies did not earn what they should")
    return seconds


def measure() -> Iterator[Row]:
    warm_up, step = list(replies(1, 24)), list(replies(0, PROMPTS))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        seconds = fresh.submit(grade_step, warm_up, step).result()
    label = f"Grade a training step of {len(step):,} long replies"
    yield Row(label, "s", seconds, "2,000 replies a second", len(step) / TARGET_PER_SECOND)
