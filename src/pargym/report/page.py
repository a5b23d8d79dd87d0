"""Puts the page together: one file that loads nothing and runs only the scripts it came with."""

import base64
import hashlib
import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import jinja2

import pargym
from pargym.core.environment import SOLVERS
from pargym.core.errors import InputError, PargymError
from pargym.core.policies.view import SOURCE_VIEW
from pargym.core.registry import make
from pargym.evaluation import Run, open_run
from pargym.report import wording
from pargym.report.episodes import choose_episodes
from pargym.report.scoreboard import scoreboards
from pargym.report.survey import Survey

MAX_RUNS = 24

_FOLDER = Path(__file__).parent / "templates"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
_TEMPLATES.filters.update(wording.FILTERS)
_TEMPLATES.globals.update(OUTCOMES=wording.OUTCOME_NAMES)


def write_report(run_folders: Sequence[Path], out: Path) -> None:
    """Write the page for one run, or for several side by side. A run need not be finished."""
    if not 1 <= len(run_folders) <= MAX_RUNS:
        raise InputError(f"a report takes from 1 to {MAX_RUNS} runs, not {len(run_folders)}")
    runs = [open_run(folder) for folder in run_folders]
    out = Path(out)
    draft = out.with_name(f".{out.name}.{os.getpid()}")
    try:
        page = _render(runs)
        out.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(page, encoding="utf-8", errors="backslashreplace", newline="\n")
        draft.replace(out)
    except OSError as error:
        raise PargymError(f"cannot write the report {out}: {error}") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _render(runs: Sequence[Run]) -> str:
    with tempfile.TemporaryFile() as spool:
        surveys = [Survey(run, spool) for run in runs]
        episodes = choose_episodes(surveys)
    labels = _labels(runs)
    styles, scripts = _assets(dict.fromkeys(e["env"] for e in episodes if e.get("drawing")))
    data = {"runs": labels, "outcomes": wording.OUTCOME_NAMES, "episodes": episodes}
    return _TEMPLATES.get_template("page.html").render(
        policy=_security_policy(styles, scripts),
        styles=styles,
        scripts=scripts,
        # With no "<" in it, nothing in the data can end its element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        surveys=surveys,
        labels=labels,
        boards=scoreboards(surveys, labels),
        shown=len(episodes),
        total=sum(s.summary.overall.episodes + s.summary.overall.errors for s in surveys),
        version=pargym.__version__,
    )


def _labels(runs: Sequence[Run]) -> list[str]:
    """The end of each agent's name, with its folder or its position where that is ambiguous."""
    agents = [run.settings.agent for run in runs]
    labels = [Path(agent.partition(":")[2]).name or agent for agent in agents]
    # A program in a folder named `baseline` must not pass for ours.
    labels = [a if label in SOLVERS else label for a, label in zip(agents, labels, strict=True)]
    for extras in ([run.folder.resolve().name for run in runs], range(1, len(runs) + 1)):
        counts = Counter(labels)
        labels = [
            f"{label} ({extra})" if counts[label] > 1 else label
            for label, extra in zip(labels, extras, strict=True)
        ]
    return labels


def _assets(environments: Iterable[str]) -> tuple[list[str], list[str]]:
    """Each gets an element of its own, so that a fault in one environment's spares the rest."""
    styles, scripts = [(_FOLDER / "page.css").read_text(encoding="utf-8")], []
    styles.append(SOURCE_VIEW.assets()[0])  # Every environment has policy tasks.
    for name in environments:
        with suppress(Exception):  # A plug-in's drawings then go without.
            style, script = make(name).drawing_assets()
            styles.append(style)
            scripts.append(script)
    scripts.append((_FOLDER / "page.js").read_text(encoding="utf-8"))
    return [_inline(css) for css in styles if css], [_inline(js) for js in scripts if js]


def _inline(code: str) -> str:
    """Code as a browser will read it from the page, which is what the policy's hashes cover."""
    return re.sub(r"(?i)</(?=script|style)", r"<\\/", re.sub(r"\r\n?", "\n", code))


def _security_policy(styles: Sequence[str], scripts: Sequence[str]) -> str:
    def hashes(codes: Sequence[str]) -> str:
        digests = (hashlib.sha256(code.encode()).digest() for code in codes)
        return " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)

    return (
        f"default-src 'none'; script-src {hashes(scripts)}; style-src {hashes(styles)}; "
        "style-src-attr 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
    )
