"""The real command, stopped in the ways that long runs are."""

import os
import resource
import signal
import sys
from pathlib import Path

import pytest

from pargym.evaluation.agents.solver import SolverAgent
from tests.evaluation.running import episodes, run, started, stored, summary, wait_for
from tests.support import run_pargym

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads processes from /proc")
COUNT = 100


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    run(folder, count=COUNT)
    return folder


def command(folder, count=COUNT, workers=2):
    options = ("--agent", "random", "--count", count, "--workers", workers, "--out", folder)
    return "eval", "registers:path-8", *options


def children(pid):
    """The processes whose parent is `pid`."""
    return [int(path.name) for path in Path("/proc").glob("[0-9]*") if _stat(path.name)[1] == pid]


def is_running(pid):
    return _stat(pid)[0] not in ("Z", "X")


def _stat(pid):
    try:
        state, parent, *_ = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except (OSError, ValueError):
        return "X", 0
    return state, int(parent)


def test_workers_give_the_results_of_one_process(whole, tmp_path):
    run(tmp_path, count=COUNT, workers=2)
    assert (episodes(tmp_path), summary(tmp_path)) == (episodes(whole), summary(whole))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_keeps_its_episodes_and_leaves_no_process(tmp_path, stop):
    # The run is far too long to end by itself, and is stopped twice to show that it goes on.
    kept = b""
    for _ in range(2):
        with started(*command(tmp_path, count=10**7)) as process:
            wait_for(lambda kept=kept: stored(tmp_path) > kept.count(b"\n") + 1)
            workers = children(process.pid)
            os.killpg(process.pid, stop)
            complaints = process.communicate()[1]
        assert len(workers) == 2
        wait_for(lambda workers=workers: not any(map(is_running, workers)))
        assert "Traceback" not in complaints
        if stop == signal.SIGINT:
            assert (process.returncode, "resumes" in complaints) == (130, True)
            assert "run: pargym report" in complaints
        now = (tmp_path / "episodes.jsonl").read_bytes()
        assert now.startswith(kept)
        kept = now[: now.rindex(b"\n") + 1]
    (tmp_path / "episodes.jsonl").write_bytes(kept)
    numbers = [line["episode"] for line in episodes(tmp_path)]
    assert len(numbers) == len(set(numbers))


def test_a_full_disk_is_named_and_the_run_resumes(whole, tmp_path):
    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    result = run_pargym(*command(tmp_path, workers=1), preexec_fn=fill_up)
    assert result.returncode == 1
    assert "cannot write" in result.stderr
    assert 0 < stored(tmp_path) < COUNT
    assert run(tmp_path, count=COUNT).complete
    assert (episodes(tmp_path), summary(tmp_path)) == (episodes(whole), summary(whole))


class Deadly(SolverAgent):
    """Kills its worker on seed 5 once, and on seed 9 always."""

    def __init__(self, mark):
        super().__init__("random", "default")
        vars(self)["mark"] = mark

    def play(self, env, task, rollout, trace):
        print("A stray print does no harm.")
        if task.seed == 9 or (task.seed == 5 and not self.mark.exists()):
            if task.seed == 5:
                self.mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().play(env, task, rollout, trace)


def test_a_lost_worker_costs_only_the_episode_that_kills_it(whole, tmp_path):
    run(tmp_path / "run", agent=Deadly(tmp_path / "mark"), count=20, workers=2)
    lines, expected = episodes(tmp_path / "run"), episodes(whole)[:20]
    assert "lost its worker 3 times" in lines.pop(9)["error"]
    assert lines == expected[:9] + expected[10:]
