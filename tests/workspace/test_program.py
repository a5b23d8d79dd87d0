import ast
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pargym.core.policies.running import act_once
from pargym.workspace.program import UnreadableProgram, read_program
from tests.envs.warehouse.confined import needs_sandbox

POLICY = "class P:\n    def act(self, seen):\n        return {}\n\nmake_policy = lambda _: P()\n"


def folder(tmp_path, **files):
    for name, content in files.items():
        path = tmp_path / "program" / (name.replace("_DIR_", "/") + ".py")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / "program"


def test_a_file_from_windows_is_the_same_program(tmp_path):
    saved = b"\xef\xbb\xbf" + POLICY.replace("\n", "\r\n").encode()
    assert read_program(folder(tmp_path, policy=saved)).source == POLICY


@needs_sandbox
def test_modules_and_packages_work_as_one_source(tmp_path):
    program = folder(
        tmp_path,
        policy="from __future__ import annotations\nimport one, lib.two\n"
        + POLICY.format("one.N + lib.two.N // seen"),
        one="from dataclasses import dataclass\n@dataclass\nclass A:\n    a: 'int'\nN = A(1).a",
        lib_DIR_two="from . import three\nN = three.N",
        lib_DIR_three="N = 20  # 100%s",
    )
    source = read_program(program).source
    assert act_once(source, {}, 1, 5).action == 21
    crashed = act_once(source, {}, 0, 5)
    assert crashed.failure.reason.endswith("(policy.py, line 5)")
    assert "lib.two.N // seen" in crashed.printed


def test_links_and_pipes_are_left_out(tmp_path):
    program = folder(tmp_path, policy=POLICY)
    (tmp_path / "secret.py").write_text("SEED = 1")
    (program / "link.py").symlink_to(tmp_path / "secret.py")
    (program / "up").symlink_to(tmp_path)
    os.mkfifo(program / "pipe.py")
    read = read_program(program)
    assert (read.source, read.left_out) == (POLICY, ["link.py", "pipe.py", "up"])
    (tmp_path / "alias").symlink_to(program)
    with pytest.raises(UnreadableProgram, match="cannot be read"):
        read_program(tmp_path / "alias")


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"other": ""}, "is missing"),
        ({"policy": POLICY.encode("utf-16")}, "not UTF-8"),
        ({"policy": b"# coding: hex\nab"}, "not UTF-8"),
        ({"policy": "#" * 500_001}, "past the limit"),
        ({"policy": "", "big": "#" * 3_000_000}, "past the limit"),
        ({"policy": "", "a_DIR_" * 12 + "b": ""}, "levels"),
    ],
    ids=range(6),
)
def test_what_cannot_be_scored_is_named(tmp_path, files, reason):
    with pytest.raises(UnreadableProgram, match=reason):
        read_program(folder(tmp_path, **files))


@given(
    st.sampled_from([b"", b"\xef\xbb\xbf", b"# coding: latin-1\n"]),
    st.binary() | st.text().map(str.encode),
)
def test_any_file_is_refused_or_carried_whole(tmp_path_factory, start, content):
    place = tmp_path_factory.getbasetemp() / "any"
    try:
        program = read_program(folder(place, policy="", data=start + content))
    except UnreadableProgram:
        return
    (table,) = (n.value for n in ast.parse(program.source).body[4:5])
    assert ast.literal_eval(table) == program.files
