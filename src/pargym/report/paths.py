"""Which runs a command line means, and where their page goes."""

from collections.abc import Sequence
from pathlib import Path

from pargym.core.errors import InputError
from pargym.evaluation.folder import REPORT_FILE, RUN_FILE

_PAGE_SUFFIXES = (".html", ".htm")


def find_runs(folders: Sequence[Path]) -> list[Path]:
    """Each run once. A folder of runs stands for them; a page that `*` caught is passed over."""
    runs: dict[Path, Path] = {}
    for folder in folders:
        if len(folders) > 1 and folder.suffix in _PAGE_SUFFIXES and folder.is_file():
            continue
        inside = [] if (folder / RUN_FILE).exists() else sorted(folder.glob(f"*/{RUN_FILE}"))
        for run in [path.parent for path in inside] or [folder]:
            runs.setdefault(run.resolve(), run)
    return list(runs.values())


def page_path(folders: Sequence[Path], out: Path | None) -> Path:
    """Only a name that ends like a page's is written over, so a slip cannot destroy a run."""
    if out is None and len(folders) > 1:
        return Path("comparison.html")
    if out is None:
        (source,) = folders
        if source.is_dir():
            return source / REPORT_FILE
        if source.is_file() and source.suffix.lower() not in _PAGE_SUFFIXES:
            return source.with_suffix(".html")
        return Path(REPORT_FILE)
    out = out.expanduser()
    if out.is_dir():
        return out / REPORT_FILE
    if out.suffix.lower() not in _PAGE_SUFFIXES:
        raise InputError(f"--out names a file that ends in .html, or an existing folder, not {out}")
    return out
