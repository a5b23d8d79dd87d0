"""The versions of an agent's policy, for the page to show the difference between two."""

from pathlib import Path
from typing import Any

from pargym.core.lines import Line
from pargym.workspace.loop import LAST
from pargym.workspace.program import ENTRY, UnreadableProgram, read_program

_Files = dict[str, str]


def versions_of(line: Line, run_folder: Path) -> dict[str, Any]:
    """Each version with its scores. Their files are lists of places in one table of text lines."""
    submissions = {str(n): each for n, each in enumerate(line["submissions"], start=1)}
    if workspace := line.get("workspace"):
        names = ("0", *submissions, LAST)
        programs = {name: _kept(run_folder, f"{workspace['folder']}/{name}") for name in names}
    else:  # A chat, whose line holds its programs.
        workspace = {"chosen": LAST, "validation": {}, "folder": None}
        programs = {name: {ENTRY: each["program"]} for name, each in submissions.items()}
        programs[LAST] = {ENTRY: line["answer"]} if isinstance(line["answer"], str) else {}
    table: dict[str, int] = {}

    def tabled(text: str) -> list[int]:
        return [table.setdefault(each, len(table)) for each in text.splitlines()]

    versions = [
        {
            "title": {"0": "start", LAST: "last"}.get(name, f"submission {name}"),
            **{key: submissions.get(name, {}).get(key) for key in ("score", "seconds")},
            "validation": workspace["validation"].get(name),
            "chosen": name == workspace["chosen"],
            "files": {file: tabled(text) for file, text in sorted(files.items())} or None,
        }
        for name, files in programs.items()
    ]
    return {"versions": versions, "lines": list(table), "folder": workspace["folder"]}


def _kept(run_folder: Path, place: str) -> _Files:
    folder = (run_folder / place).resolve()
    if not folder.is_relative_to(run_folder.resolve()):  # The run may be someone else's.
        return {}
    try:
        return read_program(folder).files
    except UnreadableProgram:
        return {}
