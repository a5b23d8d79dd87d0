import shlex

import pytest

from tests.adapters.snippets import snippet
from tests.support import run_pargym


@pytest.fixture
def pasted(tmp_path, monkeypatch):
    """Runs the export in a trainer's section of the docs, and returns the trainer's arguments."""
    monkeypatch.chdir(tmp_path)

    def paste(heading):
        export, train = snippet(heading, "sh").replace("\\\n", "").strip().split("\n")
        export = export.replace("train=4000", "train=2").replace("validation=100", "validation=1")
        assert run_pargym(*shlex.split(export)[1:]).returncode == 0
        return shlex.split(train.replace("$PWD", str(tmp_path)))

    return paste
