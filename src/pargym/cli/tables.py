"""Scores as tables. A number is never cut short or wrapped, however narrow the terminal is."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pargym.cli.terminal import printable
from pargym.core.family import FigureNote
from pargym.evaluation.figures import figure_note
from pargym.evaluation.statistics import Scores, Summary
from pargym.report.scoreboard import Board

_ANY_WIDTH = 1000
_COUNTED = {
    "wrong": "wrong",
    "unparsable": "unparsable",
    "truncated": "truncated",
    "policy_failure": "policy failures",
    "error": "errors",
}


def print_run(summary: Summary, boards: Sequence[Board]) -> None:
    """A row for each task and environment, then the environments' own figures and the tokens."""
    rows = dict(_rows(summary))
    blocks = {board.total.name: board.total for board in boards}
    blocks |= {f"{board.total.name}:{b.name}": b for board in boards for b in board.tasks}
    largest_k = max(summary.overall.pass_at, default=1)
    has_repeats = summary.overall.instances < summary.overall.episodes
    is_model = summary.agent.startswith("model:")
    columns = [
        name
        for name in _COUNTED
        if summary.overall.outcomes[name] or name == "error" or (is_model and "policy" not in name)
    ]
    cells = []
    for label, scores in rows.items():
        block = blocks.get(label)
        row = {"task": label} | _score_cells(scores)
        if has_repeats:
            row["instances"] = f"{scores.instances:,}"
        if largest_k > 1:
            row[f"pass@{largest_k}"] = _pass_rate(scores, largest_k)
        row["baseline"] = _reward(block.baseline if block else None)
        row["floor"] = _reward(block.floor if block else scores.floor)
        cells.append(row | {_COUNTED[name]: f"{scores.outcomes[name]:,}" for name in columns})
    _print_table(cells, text_columns=1)
    for board in boards:
        if sample := board.baseline_sample:
            print(printable(f"{board.total.name}: the baseline played a random {sample} instances"))
    for label, scores in rows.items():
        if scores.figures and label != "all":
            env = label.partition(":")[0]
            figures = (_figure(figure_note(env, name), v) for name, v in scores.figures.items())
            print(printable(f"{label}: {'; '.join(figures)}"))
    if usage := summary.overall.usage:
        print(", ".join(f"{name} {count:,}" for name, count in usage.items()))


def print_agents(summaries: Sequence[Summary], cost: str) -> None:
    """Runs of the same tasks side by side, with the figure named `cost` beside its par."""
    rows = []
    for env in summaries[0].environments:
        for summary in summaries:
            scores = summary.environments[env]
            mean_cost = _number(scores.figures[cost]) if cost in scores.figures else ""
            row = {"environment": env, "agent": summary.agent} | _score_cells(scores)
            row |= {"floor": _reward(scores.floor), "errors": f"{scores.errors:,}"}
            rows.append(row | {"cost": mean_cost})
        if (par_cost := figure_note(env, cost).par) is not None:
            par = {"environment": env, "agent": "par", "reward": "1.000"}
            rows.append(dict.fromkeys(rows[0], "") | par | {"cost": _number(par_cost)})
    _print_table(rows, text_columns=2)
    print("Par, a reward of 1, is a limit that no answer beats. A lower cost is better.")
    print("The floor is the best reward that can be had without reading the instance.")


def _rows(summary: Summary) -> Iterator[tuple[str, Scores]]:
    for env, tasks in summary.tasks.items():
        for task, scores in tasks.items():
            yield f"{env}:{task}", scores
        if len(tasks) > 1:
            yield env, summary.environments[env]
    if len(summary.tasks) > 1:
        yield "all", summary.overall


def _score_cells(scores: Scores) -> dict[str, str]:
    return {
        "episodes": f"{scores.episodes:,}",
        "reward": _reward(scores.mean_reward),
        "95% interval": "{:.3f}-{:.3f}".format(*scores.interval) if scores.interval else "-",
        "at par": _share(scores.at_par),
    }


def _pass_rate(scores: Scores, k: int) -> str:
    """Says how many instances count, where errors left some with fewer than k episodes."""
    used = scores.pass_instances.get(k, scores.instances)
    return _share(scores.pass_at.get(k)) + (f" on {used:,}" if used < scores.instances else "")


def _figure(note: FigureNote, value: float | None) -> str:
    text = f"{note.label} {_number(value)}"
    if note.par is None:
        return text
    return f"{text} (par {note.par:g}{f', {note.better} is better' if note.better else ''})"


def _reward(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.1%}"


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"


def _print_table(rows: list[dict[str, str]], text_columns: int) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for place, heading in enumerate(rows[0]):
        table.add_column(Text(heading), justify="left" if place < text_columns else "right")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row.values()))
    Console(width=_ANY_WIDTH).print(table)
