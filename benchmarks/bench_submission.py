"""What `./submit` adds to a policy's own time, as the agent waits for it."""

import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import pargym
from benchmarks.harness import Row
from pargym.core.policies.problem import problem_of
from pargym.sandbox import SandboxUnavailable
from pargym.workspace.loop import Terms, run_loop

LIMIT_MILLISECONDS = 300
SUBMISSIONS = 12
TASKS = (
    ("warehouse", "policy-8x8"),
    ("registers", "policy-planted-64"),
    ("tensors", "policy-generated-3"),
)


def _own_seconds(source: str, observations: list[object]) -> float:
    """The policy's work alone, in this process."""
    scope: dict = {"__name__": __name__}
    exec(source, scope)
    start = time.perf_counter()
    for observation in observations:
        scope["make_policy"](None).act(observation)
    return time.perf_counter() - start


def measure() -> Iterator[Row]:
    added = []
    for name, task_id in TASKS:
        problem = problem_of(pargym.make(name).task(task_id))
        terms = Terms("while ./submit; do :; done; true", SUBMISSIONS, 600)
        try:
            with tempfile.TemporaryDirectory() as folder:
                submissions = run_loop(problem, terms, Path(folder), "0").fields["submissions"]
        except SandboxUnavailable as error:
            print(f"no submission figures: {error}", file=sys.stderr)
            return
        times = [each["seconds"] for each in submissions]
        each = min(later - earlier for earlier, later in pairwise(times))
        seen = [task.observation for task in problem.practice("train")]
        own = min(_own_seconds(problem.starting_source(), seen) for _ in range(3))
        added.append(1000 * (each - own))
    label = "Time that ./submit adds to the policy's own, in the slowest environment"
    yield Row(label, "ms", max(added), "the limit", LIMIT_MILLISECONDS)
