"""The desk scores submissions, outside the agent's sandbox, and keeps count of the budget."""

import json
import selectors
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pargym.core.errors import quote
from pargym.core.policies.problem import PolicyProblem, Results
from pargym.workspace.layout import FEEDBACK, PROGRAM
from pargym.workspace.program import Program, UnreadableProgram, read_program

_SCORED, _SPENT, _UNREADABLE = 0, 1, 2
_REPLY_SECONDS = 2


@dataclass(frozen=True)
class Submission:
    number: int
    seconds: float
    """When it was handed in, from the agent's start."""
    program: Program
    score: float
    completed: int
    """How many training instances got a valid answer."""


class Desk:
    def __init__(self, problem: PolicyProblem, workspace: Path, budget: int) -> None:
        self.submissions: list[Submission] = []
        self.started = time.monotonic()
        self._problem = problem
        self._workspace = workspace
        self._budget = budget

    def submit(self) -> tuple[int, str]:
        """Score the program as it is now. Returns the exit status and the text of `./submit`."""
        seconds = time.monotonic() - self.started
        if len(self.submissions) == self._budget:
            return _SPENT, f"Not scored: your budget of {self._budget} submissions is spent."
        try:
            program = read_program(self._workspace / PROGRAM)
        except UnreadableProgram as error:
            return _UNREADABLE, f"Not scored, and not counted: {error}"
        results = self._problem.run(program.source, self._problem.practice("train"))
        number = len(self.submissions) + 1
        self.submissions.append(
            Submission(number, seconds, program, results.score, results.completed)
        )
        self._write_feedback(number, results)
        lines = [f"Submission {number} of {self._budget}. {results.report()}"]
        if program.left_out:
            lines.append(f"Left out, as only plain .py files count: {quote(program.left_out)}")
        return _SCORED, "\n".join([*lines, f"Details are in {FEEDBACK}/{number}.json."])

    def _write_feedback(self, number: int, results: Results) -> None:
        """Written here, so that it is not lost if the agent's tool stops waiting for `./submit`."""
        content = {
            "submission": number,
            "submissions_left": self._budget - number,
            "score": results.score,
            "instances": results.details(),
        }
        with suppress(OSError):  # The agent can spoil its own workspace.
            for name in (f"{number}.json", "latest.json"):
                (self._workspace / FEEDBACK / name).write_text(json.dumps(content, indent=2) + "\n")

    @contextmanager
    def open(self, listener: socket.socket, on_fault: Callable[[], object]) -> Iterator[None]:
        """Serve `./submit` meanwhile. A fault of ours calls `on_fault`, and is raised after."""
        faults: list[Exception] = []
        closing, closer = socket.socketpair()

        def serve() -> None:
            try:
                with selectors.DefaultSelector() as waiting:
                    for source in (listener, closing):
                        waiting.register(source, selectors.EVENT_READ)
                    while all(key.fileobj is listener for key, _ in waiting.select()):
                        self._answer(listener.accept()[0])
            except Exception as error:
                faults.append(error)
                on_fault()

        server = threading.Thread(target=serve, daemon=True)
        with closing:
            with closer:
                server.start()
                yield
            server.join()  # A submission that was handed in on time counts.
        if faults:
            raise faults[0]

    def _answer(self, caller: socket.socket) -> None:
        with caller:
            status, message = self.submit()
            caller.settimeout(_REPLY_SECONDS)
            with suppress(OSError):
                caller.sendall(f"{status}\n{message}\n".encode(errors="replace"))
