"""One episode of the loop: a workspace, the agent's command, validation and one final grading."""

import os
import shutil
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from pargym.core.errors import InputError, PargymError
from pargym.core.policies.problem import PolicyProblem
from pargym.core.policies.running import is_unconfined, naming_the_way_out
from pargym.core.scratch import make_scratch, remove_scratch
from pargym.sandbox.command import Command
from pargym.workspace import layout
from pargym.workspace.desk import Desk, Submission
from pargym.workspace.hiding import secrets_of
from pargym.workspace.program import ENTRY, Program, UnreadableProgram, read_program

FOLDER = "workspaces"
"""In a run folder, it has a folder for each episode."""
LOG = "agent.log"
LAST = "last"
SUBMISSIONS = 10
SECONDS = 1800.0

_BEST_SUBMISSIONS = 2
_LOG_END_BYTES = 2**20
_QUOTED_BYTES = 300


@dataclass(frozen=True)
class Terms:
    """What is run, and its budget."""

    command: str
    submissions: int
    seconds: float | None
    interactive: bool = False

    def __post_init__(self) -> None:
        if self.submissions < 0:
            raise InputError("the number of submissions cannot be negative")


@dataclass(frozen=True)
class Outcome:
    source: str | None
    """The chosen program, or None if the agent left none."""
    unreadable: str
    """Why the last program could not be read, if so."""
    fields: dict[str, Any]
    """What the episode's line says of the loop."""


def run_loop(problem: PolicyProblem, terms: Terms, run_folder: Path, name: str) -> Outcome:
    """Let the agent work, keep every version of its program in the run folder, and choose one."""
    place = f"{FOLDER}/{name}"
    kept = run_folder / place
    shutil.rmtree(kept, ignore_errors=True)  # What an interrupted attempt left.
    start = Program({ENTRY: problem.starting_source()})
    start.write(kept / "0")
    # First, so that the grader loads, or fails, before the agent's time and money are spent.
    baseline_score = problem.baseline_score()
    with _scratch() as scratch:
        workspace = scratch / "workspace"
        layout.write_start(workspace, problem)
        task = layout.describe_files(problem)
        task += layout.describe_the_loop(terms.submissions, terms.seconds)
        (workspace / "TASK.md").write_text(task, encoding="utf-8")
        desk = Desk(problem, workspace, terms.submissions)
        try:
            status, seconds = _attend(terms, desk, workspace, run_folder, kept / LOG)
        finally:
            for each in desk.submissions:
                each.program.write(kept / str(each.number))
        last, unreadable = None, ""
        try:
            last = read_program(workspace / layout.PROGRAM)
            last.write(kept / LAST)
        except UnreadableProgram as error:
            unreadable = str(error)
    if status and last == start and not desk.submissions and not terms.interactive:
        raise _never_started(status, kept / LOG)
    candidates = _candidates(last, desk.submissions)
    validation = _validate(problem, candidates)
    chosen = max(candidates, key=lambda version: validation.get(version, 0), default=None)
    fields = {
        "submissions": [
            {"score": each.score, "seconds": round(each.seconds, 3), "completed": each.completed}
            for each in desk.submissions
        ],
        "baseline_score": baseline_score,
        "workspace": {
            "folder": place,
            "chosen": chosen,
            "unchanged": chosen is not None and candidates[chosen] == start,
            "validation": validation,
            "exit_status": status,
            "seconds": round(seconds, 3),
        },
    }
    return Outcome(candidates[chosen].source if chosen else None, unreadable, fields)


def _attend(
    terms: Terms, desk: Desk, workspace: Path, run_folder: Path, log: Path
) -> tuple[int | None, float]:
    """Run the command and serve it. Returns its exit status, None at a time-out, and its time."""
    address = workspace.with_name("desk") / "socket"
    address.parent.mkdir()
    layout.write_submit(workspace, address)
    with socket.socket(socket.AF_UNIX) as listener:
        _bind(listener, address)
        listener.listen()
        with naming_the_way_out():
            command = Command(
                terms.command,
                workspace,
                None if is_unconfined() else secrets_of(run_folder),
                # We write the feedback, so the agent must not be able to put a link in its place.
                beside=(address.parent, workspace / layout.FEEDBACK),
                interactive=terms.interactive,
            )
        desk.started = time.monotonic()
        with command, _logging(command.output, log), desk.open(listener, command.stop):
            try:
                return command.wait(terms.seconds), time.monotonic() - desk.started
            finally:
                command.stop()


def _bind(listener: socket.socket, address: Path) -> None:
    """A socket's path may have about 100 bytes, which a cluster's TMPDIR can use up."""
    folder = os.open(address.parent, os.O_RDONLY)
    try:
        short = f"/proc/self/fd/{folder}/{address.name}"
        listener.bind(short if sys.platform == "linux" else str(address))
    finally:
        os.close(folder)


def _candidates(last: Program | None, submissions: list[Submission]) -> dict[str, Program]:
    """Different programs, by the names of their versions. The first wins a tie."""
    candidates: dict[str, Program] = {}
    for each in sorted(submissions, key=lambda each: (each.score, each.number), reverse=True):
        if len(candidates) < _BEST_SUBMISSIONS and each.program not in candidates.values():
            candidates[str(each.number)] = each.program
    if last is not None and last not in candidates.values():
        candidates[LAST] = last
    return candidates


def _validate(problem: PolicyProblem, candidates: dict[str, Program]) -> dict[str, float]:
    if len(candidates) < 2:
        return {}
    tasks = problem.practice("validation")
    return {name: problem.run(program.source, tasks).score for name, program in candidates.items()}


def _never_started(status: int, log: Path) -> PargymError:
    """A missing program or a wrong key must not pass for the starting policy's score."""
    said = " ".join(log.read_bytes()[-_QUOTED_BYTES:].decode(errors="replace").split())
    return PargymError(
        f"the command exited with status {status} before it changed or submitted anything"
        f"{f': {said!r}' if said else ''}. It runs in the workspace, so name files of your own by"
        " their absolute paths"
    )


@contextmanager
def _logging(output: IO[bytes] | None, path: Path) -> Iterator[None]:
    """Keep the start and the end of the output, the start as it comes."""
    if output is None:
        yield
        return
    tail, total = bytearray(), 0

    def drain() -> None:
        nonlocal total
        try:
            while chunk := output.read(2**16):
                room = max(0, _LOG_END_BYTES - total)
                total += len(chunk)
                log.write(chunk[:room])
                tail.extend(chunk[room:])
                del tail[:-_LOG_END_BYTES]
        except ValueError:  # An unconfined child kept the pipe open after the episode.
            pass

    with path.open("wb", buffering=0) as log:
        reader = threading.Thread(target=drain, daemon=True)
        reader.start()
        try:
            yield
        finally:
            reader.join(1 if is_unconfined() else None)
            if (dropped := total - 2 * _LOG_END_BYTES) > 0:
                log.write(f"\n[{dropped:,} bytes left out]\n".encode())
            log.write(bytes(tail))


@contextmanager
def _scratch() -> Iterator[Path]:
    folder = make_scratch("pargym-workspace-")
    try:
        yield folder
    finally:
        remove_scratch(folder)
