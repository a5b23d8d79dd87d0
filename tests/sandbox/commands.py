"""What tests of confined commands share."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pytest

from pargym.sandbox import SandboxUnavailable, check_available
from pargym.sandbox.command import check_commands_can_be_confined

_PATH = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])

try:
    check_available()
    with patch.dict(os.environ, HOME="/nonexistent", PATH=_PATH):
        check_commands_can_be_confined()
    _obstacle = ""
except SandboxUnavailable as error:
    _obstacle = str(error)

needs_namespaces = pytest.mark.skipif(bool(_obstacle), reason=_obstacle)


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    """A command gets its user's settings, and a test's must not get the real ones."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("PATH", _PATH)
    return folder


def running(mark):
    """Whether any process has this in its command line."""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if mark.encode() in path.read_bytes():
                return True
    return False
