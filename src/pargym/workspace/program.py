"""Reads an agent's `program/` folder, and makes it the single source that a policy task takes.

The agent may be changing the folder meanwhile, and we can read what it cannot. So no link is ever
followed: each name is opened from its folder's descriptor.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import decode_source
from pathlib import Path

from pargym.core.errors import describe, quote
from pargym.core.policies.problem import SOURCE_LIMIT

ENTRY = "policy.py"

_MOST_ENTRIES = 1_000
_DEEPEST = 10
_LOADER = '''\
"""A folder of modules as one file. It makes them importable, and runs policy.py."""

import importlib.util
import linecache
import sys

FILES = {
%s}


class Folder:
    def find_spec(self, name, path=None, target=None):
        stem = name.replace(".", "/")
        is_package = any(file.startswith(stem + "/") for file in FILES)
        file = stem + ("/__init__.py" if is_package else ".py")
        if is_package or file in FILES:
            return importlib.util.spec_from_loader(name, self, origin=file, is_package=is_package)

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        self.run(module.__spec__.origin, vars(module))

    def run(self, file, scope, files=FILES, sources=linecache.cache):
        text = files.get(file, "")
        sources[file] = (len(text), None, text.splitlines(True), file)
        exec(compile(text, file, "exec"), scope)


sys.meta_path.append(Folder())
sys.modules["policy"] = policy = type(sys)("policy")
Folder().run("policy.py", vars(policy))
make_policy = getattr(policy, "make_policy", None)
'''


class UnreadableProgram(Exception):
    """The folder holds no program that could be scored. The message is for the agent."""


@dataclass(frozen=True)
class Program:
    """The Python files of a folder, by their paths in it."""

    files: dict[str, str]
    left_out: list[str] = field(default_factory=list, compare=False)

    @property
    def source(self) -> str:
        """One `policy.py` that does what the folder does."""
        if self.files.keys() == {ENTRY}:
            return self.files[ENTRY]
        return _LOADER % "".join(f"    {n!r}: {t!r},\n" for n, t in sorted(self.files.items()))

    def write(self, folder: Path) -> None:
        for name, text in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")


def read_program(folder: Path) -> Program:
    """The program in a folder, or `UnreadableProgram` with the reason."""
    reader = _Reader()
    try:
        with _opened(folder, os.O_DIRECTORY) as descriptor:
            reader.read_folder(descriptor, "")
    except OSError as error:
        raise UnreadableProgram(f"{folder.name}/ cannot be read: {error.strerror}.") from None
    if ENTRY not in reader.files:
        raise UnreadableProgram(f"{folder.name}/{ENTRY} is missing, or is not a plain file.")
    program = Program(reader.files, sorted(reader.left_out))
    if len(program.source) > SOURCE_LIMIT:
        raise _too_long()
    return program


class _Reader:
    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.left_out: list[str] = []
        self._entries = 0
        self._bytes_left = 4 * SOURCE_LIMIT  # The most that UTF-8 can take.

    def read_folder(self, folder: int, prefix: str) -> None:
        with os.scandir(folder) as entries:
            for entry in entries:
                self._entries += 1
                if self._entries > _MOST_ENTRIES or prefix.count("/") > _DEEPEST:
                    raise UnreadableProgram(
                        f"The program has over {_MOST_ENTRIES:,} files or {_DEEPEST} levels."
                    )
                name = prefix + entry.name
                if entry.name.startswith(".") or entry.name == "__pycache__":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    with _opened(entry.name, os.O_DIRECTORY, folder) as inner:
                        self.read_folder(inner, name + "/")
                elif name.endswith(".py") and entry.is_file(follow_symlinks=False):
                    with _opened(entry.name, os.O_NONBLOCK, folder) as file:
                        self.files[name] = self._read_file(file, name)
                else:
                    self.left_out.append(name)

    def _read_file(self, file: int, name: str) -> str:
        if not stat.S_ISREG(os.fstat(file).st_mode):
            raise UnreadableProgram(f"{quote(name)} is not a plain file.")
        data = os.read(file, self._bytes_left + 1)
        self._bytes_left -= len(data)
        if self._bytes_left < 0:
            raise _too_long()
        try:
            text = decode_source(data)
            text.encode()  # Some codecs that a file can name give what UTF-8 cannot store.
        except (SyntaxError, ValueError, LookupError) as error:
            raise UnreadableProgram(f"{quote(name)} is not UTF-8: {describe(error)}") from None
        return text


@contextmanager
def _opened(name: Path | str, flags: int, folder: int | None = None) -> Iterator[int]:
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | flags, dir_fd=folder)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _too_long() -> UnreadableProgram:
    return UnreadableProgram(f"The program is past the limit of {SOURCE_LIMIT:,} characters.")
