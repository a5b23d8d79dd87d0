"""`pargym report`."""

from pathlib import Path
from typing import Annotated

import typer

from pargym.cli.terminal import printable


def command(
    folders: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...",
            help="Run folders, folders of them, or files of graded lines (- for standard input).",
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The page: by default in the folder, beside the file, or comparison.html.",
        ),
    ] = None,
    include: Annotated[
        list[str] | None,
        typer.Option(
            metavar="EPISODE,...",
            help="Episodes that a large run's page must hold, by number or as ENV:TASK@SEED.",
        ),
    ] = None,
) -> None:
    """Write one HTML page for a run, or to compare several, and print its path."""
    from pargym.report import write_report
    from pargym.report.paths import find_runs, page_path

    page = page_path(folders, out)
    write_report(find_runs(folders), page, include=include or ())
    print(printable(str(page)))
