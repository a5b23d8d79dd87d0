"""Applies Landlock and seccomp. What can be worked out once is, in the warm parent."""

import contextlib
import ctypes
import errno
import os
import signal
import socket
import sys
from pathlib import Path
from typing import Any

from . import python_files, system_calls

_PR_SET_PDEATHSIG = 1
_CAPABILITY_VERSION = 0x20080522
_CAP_DAC_READ_SEARCH = 1 << 2
_MACHINES = ("x86_64", "aarch64")


class Unavailable(Exception):
    """The system lacks something that confinement needs."""


class Confinement:
    """The steps that confine a process, to be taken in the order in which they stand here."""

    def __init__(self, import_roots: list[str]) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._obstacle = ""
        try:
            self._prepare(import_roots)
        except Exception as error:  # An unconfined policy can still run.
            self._obstacle = str(error)

    def _prepare(self, import_roots: list[str]) -> None:
        if sys.platform != "linux" or os.uname().machine not in _MACHINES:
            raise Unavailable(f"it takes Linux on {' or '.join(_MACHINES)}")
        if not Path("/proc/self/stat").exists():
            raise Unavailable("/proc is not mounted")
        self._listable, self._readable = python_files.find()
        sys.path += import_roots
        try:
            import landlock
            import pyseccomp
        except RuntimeError:
            raise Unavailable("libseccomp is missing; install libseccomp2 or libseccomp") from None
        finally:
            del sys.path[-len(import_roots) :]
        self._landlock, self._seccomp = landlock, pyseccomp
        try:
            ctypes.set_errno(0)  # The binding takes any errno, however old, for a failure.
            landlock.landlock_abi_version()
        except OSError as error:
            raise Unavailable(
                f"Landlock is not available ({os.strerror(error.errno or 0)}); it takes Linux 5.13"
                " or later with `landlock` among its security modules"
            ) from None
        self._allowed_calls = system_calls.allowed_calls(pyseccomp)

    def die_with(self, parent: int) -> None:
        """Have the kernel kill this process if the warm parent is killed."""
        if sys.platform == "linux":
            self._libc.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
        if os.getppid() != parent:
            os._exit(1)

    def restrict_files(self, folder: str | None, files: list[str]) -> None:
        """Leave only Python's files and the policy's, and those only to be read."""
        if self._obstacle:
            raise Unavailable(self._obstacle)
        access = self._landlock.FSAccess
        ctypes.set_errno(0)
        descriptor = _next_descriptor()  # The binding has no way to close its rule set.
        rules = self._landlock.Ruleset()
        rules.allow(*self._listable, *([folder] if folder else []), rules=access.READ_DIR)
        rules.allow(os.devnull, rules=access.READ_FILE | access.WRITE_FILE)
        for path in (*self._readable, *files):
            with contextlib.suppress(FileNotFoundError):
                rules.allow(path, rules=access.READ_FILE)
        rules.apply()
        os.close(descriptor)
        self._drop_capabilities()

    def _drop_capabilities(self) -> None:
        """Root keeps one power: to read, within Landlock's rules, a folder that is another's."""
        header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0)
        sets = (ctypes.c_uint32 * 6)()
        self._libc.capget(header, sets)
        kept = sets[0] & _CAP_DAC_READ_SEARCH
        if self._libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
            raise Unavailable(f"capabilities cannot be dropped: {os.strerror(ctypes.get_errno())}")

    def gate_threads(self, caller: socket.socket) -> None:
        """Load the filter of exceptions, and hand the caller the say over each new thread."""
        seccomp = self._seccomp
        gate = _next_descriptor()
        try:
            system_calls.exceptions(seccomp, seccomp.NOTIFY).load()
        except OSError:
            # Some containers have taken the one listener that a process can have.
            self._load(system_calls.exceptions(seccomp, seccomp.ERRNO(errno.EAGAIN)))
        else:
            socket.send_fds(caller, [b" "], [gate])
            os.close(gate)

    def restrict_calls(self) -> None:
        """Leave only the system calls that computing needs."""
        self._load(self._allowed_calls)

    @staticmethod
    def _load(calls: Any) -> None:
        try:
            calls.load()
        except OSError as error:
            raise Unavailable(f"seccomp filters cannot be loaded ({error.strerror})") from None


def _next_descriptor() -> int:
    """The kernel always uses the lowest free descriptor, and this process has one thread."""
    descriptor = os.dup(0)
    os.close(descriptor)
    return descriptor
