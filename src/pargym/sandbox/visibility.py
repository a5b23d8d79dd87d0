"""Which files a command sees: the system's, its user's settings, and the tools that it names.

All else is absent, so a copy of pargym or an old run is out of reach without our knowing where it
lies. Within what is shown, those are searched for and hidden.
"""

import os
import re
import shlex
import shutil
import site
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import Literal

from pargym.sandbox.secrets import SEARCH_DEPTH, Secrets

Kind = Literal["read", "write", "copy", "link", "empty", "hide"]

_SEARCHED_SYSTEM = ("/usr", "/opt")
_OTHER_SYSTEM = ("/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/sys", "/nix", "/snap")
_CACHES_OF_CODE = (".cache/pip", ".cache/uv", ".cache/numba", ".local/share/Trash")
_HISTORIES = (".local/share/fish", ".local/share/atuin", ".histfile")
"""A shell's history holds the command line, and so the seed."""
_NOT_TOOLS = frozenset(
    {"PATH", "PWD", "INIT_CWD", "XDG_RUNTIME_DIR", "NUMBA_CACHE_DIR", "PYTHONPYCACHEPREFIX"}
)
_PROGRAM_FOLDERS = ("bin", "sbin", "shims")
_PATH_IN_TEXT = re.compile(r"""(?<![\w.:/*])~?/[^\s'"`;|&<>()=:,]+""")
_MOST_LINKS = 40


def plan_mounts(
    command: str, environment: Mapping[str, str], own: Mapping[Path, Kind], secrets: Secrets
) -> list[tuple[Kind, str]]:
    """What to put where, outermost first. The paths in `own` are shown wherever they lie."""
    view = _View(Path(environment.get("HOME", "/")), secrets)
    view.show_the_system()
    view.show_settings()
    search_path = environment.get("PATH", os.defpath)
    for folder in search_path.split(os.pathsep):
        view.show_programs(Path(folder))
        view.flat.add(Path(os.path.realpath(folder)))
    for name in environment.keys() - _NOT_TOOLS:
        for part in environment[name].split(os.pathsep):
            view.show(Path(part), "read")
    variables = {name: value for name, value in environment.items() if name != "PWD"}
    for word in _words(Template(command).safe_substitute(variables)):
        path = view.home / word[2:] if word.startswith("~/") else Path(word)
        if path.is_absolute():
            view.show_named(path)
        elif "/" not in word and (program := shutil.which(word, path=search_path)):
            view.show_named(Path(program))
    return view.mounts(own)


def _words(command: str) -> Iterator[str]:
    yield from _PATH_IN_TEXT.findall(command)
    with suppress(ValueError):  # The shell will say what is wrong.
        yield from (word.rpartition("=")[2] for word in shlex.split(command))


class _View:
    def __init__(self, home: Path, secrets: Secrets) -> None:
        self._secrets = secrets
        self._kinds: dict[Path, Kind] = {}
        self.flat: set[Path] = set()
        """Folders of programs, not searched in depth: under WSL, PATH holds all of Windows."""
        self.home = self._follow(home)
        self._temporary = self._follow(Path(tempfile.gettempdir()))
        self._private = {self.home, self._temporary, Path("/tmp"), Path("/var/tmp")}
        # The grader imports from these, so a command that wrote there could set its own reward.
        ours = (sys.prefix, sys.base_prefix, site.getusersitepackages(), *filter(None, sys.path))
        self._protected = {Path(each).resolve() for each in (*ours, *_SEARCHED_SYSTEM)}
        self._protected -= self._private
        self._system = {Path(each).resolve() for each in _OTHER_SYSTEM}

    def show_the_system(self) -> None:
        for name in (*_SEARCHED_SYSTEM, *_OTHER_SYSTEM, "/etc/resolv.conf", sys.base_prefix):
            self.show(Path(name), "read")
        self.show_programs(Path(sys.executable).parent)

    def show_settings(self) -> None:
        """Dot folders as they are, as tools renew their log-ins there; dot files as copies."""
        self._secrets.covered.update((self.home / name).resolve() for name in _CACHES_OF_CODE)
        self._secrets.sealed.update((self.home / name).resolve() for name in _HISTORIES)
        for path in self.home.glob(".*"):
            if "history" not in path.name:
                self.show(path, "write" if os.path.isdir(path) else "copy")  # noqa: PTH112
        for path in self.home.glob(".config/*"):
            if path.is_symlink():
                self.show(path, "write")

    def show_programs(self, folder: Path) -> None:
        """A folder of programs, with the installation that it is part of."""
        real = self.show(folder, "read")
        if real and real.name in _PROGRAM_FOLDERS:
            self.show(real.parent, "read")
            if (python := self.show(real / "python", "read")) and python.parent != real:
                self.show_programs(python.parent)

    def show_named(self, path: Path) -> None:
        """A folder, to be written too; or a file, with its neighbours and its interpreter."""
        if os.path.isdir(path):  # noqa: PTH112 (it does not raise for a name that is too long)
            self.show(path, "write")
        elif real := self.show(path, "read"):
            self.show_programs(path.parent)
            self.show_programs(real.parent)
            with suppress(OSError), real.open("rb") as file:
                if interpreter := re.match(rb"#! *(/\S+)", file.readline(4096)):
                    self.show_programs(Path(os.fsdecode(interpreter[1])).parent)

    def show(self, path: Path, kind: Kind) -> Path | None:
        """Show a file or folder if that is allowed, and return its real path if so."""
        if not path.is_absolute() or not os.access(path, os.R_OK):
            return None
        real = self._follow(path)
        if not (real.is_file() or real.is_dir()) or self._is_off_limits(real):
            return None
        if kind == "write" and _within(real, self._protected | self._system):
            kind = "read"
        if kind == "write" or real not in self._kinds:
            self._kinds[real] = kind
        return real

    def _is_off_limits(self, path: Path) -> bool:
        is_ours = any(
            each.parent == self._temporary and each.name.startswith("pargym-workspace-")
            for each in (path, *path.parents)
        )
        return (
            is_ours
            or any(each.is_relative_to(path) for each in self._private)
            or _within(path, {Path("/proc"), Path("/dev")})
            or self._secrets.forbid(path)
        )

    def _follow(self, path: Path, links_left: int = _MOST_LINKS) -> Path:
        """The real path. The links on the way to it are made inside too."""
        real = Path("/")
        for part in path.parts[1:]:
            real = real.parent if part == ".." else real / part
            if links_left and real.is_symlink() and not real.is_relative_to("/proc"):
                if not real.is_relative_to("/dev"):
                    self._kinds[real] = "link"
                real = self._follow(real.parent / real.readlink(), links_left - 1)
        return real

    def mounts(self, own: Mapping[Path, Kind]) -> list[tuple[Kind, str]]:
        for path, kind in self._kinds.items():
            if kind in ("read", "write") and not _within(path, self._system):
                self._secrets.search(path, 0 if path in self.flat else SEARCH_DEPTH)
        hidden = self._secrets.sealed | self._secrets.covered
        kinds = {p: k for p, k in self._kinds.items() if not _within(p, self._secrets.sealed)}
        for path in self._protected - kinds.keys():
            if _around(path, kinds) == "write":
                kinds[path] = "read"
        kinds |= dict.fromkeys(filter(os.path.exists, hidden), "hide")
        kinds |= dict.fromkeys(self._private - {Path("/")}, "empty")
        placed: dict[Path, Kind] = {}
        for path, kind in sorted((kinds | dict(own)).items()):
            around = _around(path, placed)
            if kind == "hide":
                is_needed = around in ("read", "write")
            else:
                # So that PATH cannot make a part of the settings read-only, unless Python is there.
                is_needed = kind != "read" or around not in ("read", "write")
                is_needed |= path in own or (around == "write" and path in self._protected)
            if is_needed:
                placed[path] = kind
        return [(kind, str(path)) for path, kind in placed.items()]


def _around(path: Path, kinds: Mapping[Path, Kind]) -> Kind | None:
    return next((kinds[parent] for parent in path.parents if parent in kinds), None)


def _within(path: Path, folders: Iterable[Path]) -> bool:
    return not {path, *path.parents}.isdisjoint(folders)
