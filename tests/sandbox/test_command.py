import os
import shlex
import socket
import sys
import uuid
from pathlib import Path

import pytest

import pargym
from pargym.sandbox import SandboxUnavailable
from pargym.sandbox.command import Command
from pargym.sandbox.secrets import Secrets
from tests.sandbox.commands import home, needs_namespaces, running  # noqa: F401

pytestmark = [needs_namespaces, pytest.mark.usefixtures("home")]


def write(path, text="secret"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture
def run(tmp_path):
    def run(script, secrets=None):
        (tmp_path / "work").mkdir(exist_ok=True)
        with Command(script, tmp_path / "work", secrets or Secrets()) as command:
            return command.output.read().decode()

    return run


def test_copies_clones_and_runs_are_hidden_even_when_named(run, tmp_path):
    shared = tmp_path / "shared"
    files = [
        write(shared / name)
        for name in (
            "clone/src/pargym/envs/solver.py",
            "clone/.git/packed",
            "clone/tests/vectors",
            "clone/README.md",
            "venv/lib/python3.12/site-packages/pargym/envs/solver.py",
            "venv/lib/python3.12/site-packages/pargym/core/seeds.py",
            "old/run/run.json",
            "old/run/episodes.jsonl",
            "pargym-0.1.0-py3-none-any.whl",
        )
    ]
    write(shared / "notes", "open")
    write(shared / "clone/.venv/bin/tool", "tool")
    named = shlex.join(str(file) for file in files if file.name != "README.md")
    said = run(f"grep -r . {shared}; cat {named} {shared}/clone/.venv/bin/tool")
    assert "secret" not in said
    assert "notes:open" in said and said.endswith("tool")


def test_what_is_not_named_is_absent_and_so_is_pargym(run, tmp_path):
    write(tmp_path / "other" / "file")
    said = run(
        f"cat ../other/file {pargym.__file__}; {sys.executable} -c 'import numpy, pargym.core'"
    )
    assert "secret" not in said and '"""' not in said
    assert "No module named 'pargym" in said


def test_settings_work_but_history_and_documents_do_not(run, home):  # noqa: F811
    write(home / ".tool" / "login", "token ")
    write(home / ".toolrc", "setting ")
    write(home / ".bash_history")
    write(home / "project" / "file")
    said = run(
        "cd; cat .tool/login .toolrc .bash_history project/file;"
        " echo new > .tool/login; echo new > .draft; mv .draft .toolrc && echo renamed"
    )
    assert said.startswith("token setting ") and "secret" not in said and "renamed" in said
    assert (home / ".tool" / "login").read_text() == "new\n"
    assert (home / ".toolrc").read_text() == "setting "


def test_a_named_script_has_its_neighbours_but_cannot_change_them_or_python(run, tmp_path):
    write(tmp_path / "agent" / "helper.py", "print('helped')")
    script = write(tmp_path / "agent" / "main.py", "import helper; open(helper.__file__, 'w')")
    said = run(f"{sys.executable} {script}; test -w {sys.prefix} || echo Python is safe")
    assert "helped" in said and "Read-only" in said and "Python is safe" in said


def test_other_processes_are_out_of_sight(run):
    said = run("cat /proc/[0-9]*/cmdline")
    assert "keeper.py" in said
    assert Path("/proc/self/cmdline").read_text() not in said


def test_the_network_can_be_used(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        call = f"import socket; socket.create_connection({server.getsockname()}).send(b'hello')"
        assert run(shlex.join([sys.executable, "-c", call])) == ""
        with server.accept()[0] as caller:
            assert caller.recv(5) == b"hello"


@pytest.mark.parametrize(("ending", "status"), [("exit 3", 3), ("sleep 100", None)])
def test_no_process_is_left_behind(tmp_path, ending, status):
    mark = uuid.uuid4().hex
    script = f"setsid sh -c 'echo up; sleep 100; : {mark}' & read line < /dev/null; sleep .2; "
    with Command(script + ending, tmp_path, Secrets()) as command:
        assert command.output.readline() == b"up\n"
        assert running(mark)
        assert command.wait(10 if status else 0.3) == status
    assert not running(mark)


def test_a_system_without_namespaces_is_refused(tmp_path, monkeypatch):
    keeper = Path(pargym.__file__).parent / "sandbox/_guest/keeper.py"
    broken = write(tmp_path / "keeper.py", keeper.read_text().replace("0x10000000", "1"))
    monkeypatch.setattr("pargym.sandbox.command._KEEPER", broken)
    with pytest.raises(SandboxUnavailable, match="user namespaces"):
        Command("touch ran", tmp_path, Secrets())
    assert "ran" not in os.listdir(tmp_path)  # noqa: PTH208
