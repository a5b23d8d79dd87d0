"""Runs one command in namespaces of its own, and ends all that it started.

A script for a bare interpreter: `keeper.py FD`. The plan comes as a line on that socket. A line
goes back once the command is about to start, or cannot. When the socket closes, all is killed.

Landlock would not do here. It can neither hide other processes' command lines, which hold seeds,
nor end a child that has left its session. Bubblewrap would, but most systems lack it.
"""

import contextlib
import ctypes
import json
import os
import shutil
import signal
import socket
import sys
import threading
from pathlib import Path
from typing import Any, NoReturn

# From linux/sched.h, linux/mount.h and linux/prctl.h.
_NEW_MOUNTS, _NEW_IPC, _NEW_USERS, _NEW_PROCESSES = 0x20000, 0x8000000, 0x10000000, 0x20000000
_NO_SUID_DEV_EXEC, _BIND, _RECURSIVE, _UNBINDABLE, _PRIVATE = 14, 1 << 12, 1 << 14, 1 << 17, 1 << 18
_DETACH = 2
_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE, _READ_ONLY = 442, -100, 0x8000, 1
_PIVOT_ROOT = {"x86_64": 155, "aarch64": 41}
_PR_SET_NO_NEW_PRIVS = 38
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_DEVICE_LINKS = {
    "ptmx": "pts/ptmx",
    "fd": "/proc/self/fd",
    "stdin": "fd/0",
    "stdout": "fd/1",
    "stderr": "fd/2",
}
_TERMINAL_SIGNALS = (signal.SIGINT, signal.SIGQUIT)

_libc = ctypes.CDLL(None, use_errno=True)


def main() -> NoReturn:
    caller = socket.socket(fileno=int(sys.argv[1]))
    caller.set_inheritable(False)
    plan = json.loads(caller.makefile("rb").readline())
    for number in _TERMINAL_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    try:
        if plan["mounts"] is not None:
            _unshare(_NEW_PROCESSES | _NEW_IPC)
            # The child is the namespace's first process: when it ends, the kernel ends the rest.
            if first := os.fork():
                os._exit(_wait_for(first))
            _build_root(Path(plan["root"]), plan["mounts"])
        if not (command := os.fork()):
            _become_the_command(plan, caller)
    except OSError as error:
        caller.sendall(json.dumps({"obstacle": str(error)}).encode() + b"\n")
        os._exit(1)

    def stop(status: int) -> NoReturn:
        for kill in (os.killpg, os.kill):  # All that can be done for an unconfined command.
            with contextlib.suppress(OSError):
                kill(command, signal.SIGKILL)
        os._exit(status)

    def follow_the_caller() -> None:
        with contextlib.suppress(OSError):
            caller.recv(1)
        stop(128 + signal.SIGKILL)

    threading.Thread(target=follow_the_caller, daemon=True).start()
    stop(_wait_for(command))


def _wait_for(child: int) -> int:
    """Its exit status, as a shell would give it. Orphans are collected meanwhile."""
    while (ended := os.wait())[0] != child:
        pass
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


def _become_the_command(plan: dict[str, Any], caller: socket.socket) -> NoReturn:
    if plan["mounts"] is not None:
        _unshare(0)  # Mounts that come from an outer namespace cannot be undone.
        _call("prctl", _PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    if not plan["interactive"]:
        os.setsid()
    for number in (*_TERMINAL_SIGNALS, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.chdir(plan["folder"])
    caller.sendall(b"{}\n")
    os.execve("/bin/sh", ["sh", "-c", plan["command"]], plan["environment"])


def _unshare(more: int) -> None:
    user, group = os.geteuid(), os.getegid()
    _call("unshare", _NEW_USERS | _NEW_MOUNTS | more)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")


def _build_root(root: Path, mounts: list[list[str]]) -> None:
    _mount("none", Path("/"), flags=_RECURSIVE | _PRIVATE)
    _mount("tmpfs", root, "tmpfs")
    _mount("none", root, flags=_UNBINDABLE)
    _mount("proc", _folder(root / "proc"), "proc", _NO_SUID_DEV_EXEC)
    _mount("devpts", _folder(root / "dev/pts"), "devpts", options="newinstance,ptmxmode=0666")
    _folder(root / "dev/shm")
    for name in _DEVICES:
        _bind(Path("/dev", name), root / "dev" / name)
    for name, destination in _DEVICE_LINKS.items():
        (root / "dev" / name).symlink_to(destination)
    for kind, path in mounts:
        with contextlib.suppress(FileNotFoundError):  # It has gone since the plan was made.
            _place(kind, Path(path), root / path.lstrip("/"))
    os.chdir(root)
    _call("syscall", ctypes.c_long(_PIVOT_ROOT[os.uname().machine]), b".", b".")
    _call("umount2", b".", _DETACH)
    os.chdir("/")


def _place(kind: str, source: Path, target: Path) -> None:
    if kind == "empty":
        _mount("tmpfs", _folder(target), "tmpfs")
    elif kind == "hide" and target.is_dir():
        _mount("tmpfs", target, "tmpfs")
    elif kind == "hide":
        _mount(os.devnull, target, flags=_BIND)
    elif kind in ("read", "write"):
        _bind(source, target)
        if kind == "read":
            attributes = (ctypes.c_uint64 * 4)(_READ_ONLY)
            number, folder, flags, size = map(
                ctypes.c_long, (_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE, ctypes.sizeof(attributes))
            )
            _call("syscall", number, folder, bytes(target), flags, attributes, size)
    elif not os.path.lexists(target):
        _folder(target.parent)
        if kind == "link":
            target.symlink_to(source.readlink())
        else:
            shutil.copy(source, target)


def _bind(source: Path, target: Path) -> None:
    if source.is_dir():
        _folder(target)
    elif source.exists() and not target.exists():
        _folder(target.parent)
        target.touch()
    _mount(str(source), target, flags=_BIND | _RECURSIVE)


def _folder(path: Path) -> Path:
    path.mkdir(parents=True, exist_ok=True)
    return path


def _mount(source: str, target: Path, kind: str = "", flags: int = 0, options: str = "") -> None:
    names = os.fsencode(source), bytes(target), kind.encode()
    _call("mount", *names, ctypes.c_ulong(flags), options.encode())


def _call(name: str, *arguments: object) -> None:
    if _libc[name](*arguments) < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{name}: {os.strerror(number)}")


if __name__ == "__main__":
    main()
