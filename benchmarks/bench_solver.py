"""The warehouse solver: its first use, and its cost and time at the default effort.

Set PARGYM_FIRST_RELEASE to a checkout of that release to get its figures as the original's.
The two then run at the same time, so that a busy machine slows both alike.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness import Row, first_release

SCRIPT = """
import json, statistics, time, pargym

env = pargym.make("warehouse")
env.solve(env.task("3x3"), effort="quick")
first = time.process_time()
tasks = list(env.tasks(split="validation", count=40))
costs = [env.grade(task, env.solve(task)).metrics["normalized_cost"] for task in tasks]
print(json.dumps([first, statistics.fmean(costs) - 20, (time.process_time() - first) / 40]))
"""
FIGURES = (
    ("the first solve after an install, CPU", "s", 10),
    ("mean cost above par (20), 40 validation cases", "", 0.3),
    ("CPU for each of those cases", "s", 1),
)


def _figures(variables: dict[str, str]) -> list[float]:
    with tempfile.TemporaryDirectory() as empty:
        variables = {**os.environ, **variables, "NUMBA_CACHE_DIR": empty}
        output = subprocess.check_output([sys.executable, "-c", SCRIPT], env=variables)
    return list(json.loads(output))


def measure() -> Iterator[Row]:
    first = first_release()
    versions = [{}, {"PYTHONPATH": f"{first}/src"}] if first else [{}]
    with ThreadPoolExecutor() as pool:
        ours, *theirs = pool.map(_figures, versions)
    for index, (label, unit, target) in enumerate(FIGURES):
        original = theirs[0][index] if theirs else None
        yield Row(f"warehouse solver: {label}", unit, ours[index], "the target", target, original)
