"""What one episode of a policy that does nothing costs, in CPU time over all its processes.

Each figure is the difference between a long and a short job, which leaves start-up out. Set
PARGYM_WAREHOUSEMAN_PYTHON to an interpreter that has EvoPolicyGym and its `warehouseman` to measure
the original too.
"""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row
from pargym.sandbox import SandboxUnavailable, check_available

POLICY = """
class Idle:
    def act(self, observation):
        return ""

def make_policy(context):
    return Idle()
"""
OURS = """
import sys
from pathlib import Path
from pargym.sandbox import Policy
for _ in range(int(sys.argv[2])):
    with Policy(Path(sys.argv[1])) as policy:
        assert policy.act({}) == ""
"""
PLAIN = """
import subprocess, sys
play = "import policy; policy.make_policy(None).act({})"
for _ in range(int(sys.argv[2])):
    subprocess.run([sys.executable, "-c", play], cwd=sys.argv[1], check=True)
"""
ORIGINAL = """
import sys
from evopolicygym import EvaluationConfig, Program, evaluate
from evopolicygym.execution import ProcessExecution
from warehouseman import WarehousemanBenchmark
evaluate(
    Program.from_directory(sys.argv[1]),
    WarehousemanBenchmark(),
    execution=ProcessExecution.unsafe(),
    config=EvaluationConfig(episodes=int(sys.argv[2]), seed=0),
)
"""


def _job_seconds(python: str, script: str, folder: str, episodes: int) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([python, "-c", script, folder, str(episodes)], check=True, cwd=folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _episode_milliseconds(python: str, script: str, folder: str, episodes: int) -> float:
    short, long = (
        min(_job_seconds(python, script, folder, count) for _ in range(2))
        for count in (1, 1 + episodes)
    )
    return 1000 * (long - short) / episodes


def measure() -> Iterator[Row]:
    try:
        check_available()
    except SandboxUnavailable as error:
        print(f"no sandbox figures: {error}", file=sys.stderr)
        return
    original = os.environ.get("PARGYM_WAREHOUSEMAN_PYTHON")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "policy.py").write_text(POLICY, encoding="utf-8")
        yield Row(
            "CPU time of a policy's episode in the sandbox",
            "ms",
            _episode_milliseconds(sys.executable, OURS, folder, 200),
            "an unconfined subprocess",
            _episode_milliseconds(sys.executable, PLAIN, folder, 15),
            _episode_milliseconds(original, ORIGINAL, folder, 15) if original else None,
        )
