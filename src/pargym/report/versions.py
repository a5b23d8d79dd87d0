"""The versions of a coding agent's program, for the page to show the difference between two."""

from pathlib import Path
from typing import Any

from pargym.core.lines import Line
from pargym.workspace.loop import LAST
from pargym.workspace.program import UnreadableProgram, read_program


def versions_of(line: Line, run_folder: Path) -> dict[str, Any]:
    """Each version with its scores. Their files are lists of places in one table of text lines."""
    workspace = line["workspace"]
    kept = (run_folder / workspace["folder"]).resolve()
    is_inside = kept.is_relative_to(run_folder.resolve())  # The run may be someone else's.
    submissions = {str(n): each for n, each in enumerate(line["submissions"], start=1)}
    table: dict[str, int] = {}

    def files_of(name: str) -> dict[str, list[int]] | None:
        if not is_inside:
            return None
        try:
            files = read_program(kept / name).files
        except UnreadableProgram:
            return None
        return {
            file: [table.setdefault(each, len(table)) for each in text.splitlines()]
            for file, text in sorted(files.items())
        }

    titles = {"0": "start", **{name: f"submission {name}" for name in submissions}, LAST: "last"}
    versions = [
        {
            "title": title,
            **submissions.get(name, {}),
            "validation": workspace["validation"].get(name),
            "chosen": name == workspace["chosen"],
            "files": files_of(name),
        }
        for name, title in titles.items()
    ]
    return {"versions": versions, "lines": list(table), "folder": workspace["folder"]}
