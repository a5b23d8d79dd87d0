"""Arranges the runs' scores and paired differences as the page's tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from pargym.core.errors import describe
from pargym.core.family import FigureNote
from pargym.evaluation.figures import figure_note
from pargym.evaluation.statistics import (
    Comparison,
    Difference,
    Ledger,
    Scores,
    Summary,
    shared_pass_rates,
)
from pargym.report.baseline import BASELINE, play_baseline
from pargym.report.survey import Survey

_Place = tuple[str, ...]
"""No name for everything, one for an environment, and two for a task."""
_Figure = TypeVar("_Figure", Scores, Difference)


class Pass(NamedTuple):
    """A row's pass@k, and the instances that it was taken on."""

    rate: float
    instances: int
    is_shared: bool


@dataclass(frozen=True)
class Row:
    """One agent's scores on a task, an environment or everything."""

    run: int | None
    """The run's position on the page, or None for a baseline that was played for the page."""
    scores: Scores
    differences: dict[str, Difference | None]
    """From each rival, by its label. None means that no instance is shared."""
    passes: dict[int, Pass]


@dataclass(frozen=True)
class Block:
    """The rows for one task, one environment or everything."""

    name: str
    rows: list[Row]
    baseline: float | None

    @property
    def floor(self) -> float | None:
        """That of the first run which has one. The first release stored none."""
        return next((row.scores.floor for row in self.rows if row.scores.floor is not None), None)


@dataclass(frozen=True)
class Board:
    """An environment's tables."""

    total: Block
    tasks: list[Block] = field(default_factory=list)
    note: str = ""
    baseline_sample: int | None = None
    """How many instances the baseline played, if that is not all of them."""

    @property
    def rivals(self) -> list[str]:
        """Those from whom a difference is shown."""
        return list(dict.fromkeys(name for row in self.total.rows for name in row.differences))

    @property
    def passes(self) -> list[int]:
        """The values of k for pass@k."""
        return sorted({k for row in self.total.rows for k in row.passes})

    @property
    def figures(self) -> dict[str, FigureNote]:
        """The environment's own figures."""
        names = (name for row in self.total.rows for name in row.scores.figures)
        return {name: figure_note(self.total.name, name) for name in names} if self.tasks else {}


@dataclass(frozen=True)
class _Entrant:
    run: int | None
    ledger: Ledger
    summary: Summary
    comparisons: dict[str, Comparison]


def scoreboards(surveys: Sequence[Survey], labels: Sequence[str]) -> list[Board]:
    """A board for each environment that was played and, if there are several, one for them all."""
    baseline = next((s for s in surveys if s.summary.agent == BASELINE), None)
    others = [survey for survey in surveys if survey is not baseline]
    rivals = {BASELINE: baseline} if baseline else {}
    if len(others) > 1:
        rivals[labels[surveys.index(others[0])]] = others[0]

    entrants = {
        survey: _Entrant(
            number,
            survey.ledger,
            survey.summary,
            {
                name: survey.ledger.less(rival.ledger)
                for name, rival in rivals.items()
                if survey not in (rival, baseline)
            },
        )
        for number, survey in enumerate(surveys)
    }
    environments = dict.fromkeys(env for s in surveys for env in s.summary.tasks if _tasks(s, env))
    boards = [_board(env, entrants) for env in environments]
    # Means over different environments do not belong on one scale.
    if len(boards) > 1 and all(_tasks(s, env) for s in surveys for env in environments):
        boards.append(Board(_block("all environments", (), list(entrants.values()))))
    return boards


def _tasks(survey: Survey, env: str) -> list[str]:
    """The tasks of which the run has an episode."""
    return [task for task in survey.summary.tasks.get(env, ()) if (env, task) in survey.played]


def _board(env: str, everyone: dict[Survey, _Entrant]) -> Board:
    present = {survey: each for survey, each in everyone.items() if _tasks(survey, env)}
    entrants, note, sample = list(present.values()), "", None
    has_baseline = any(survey.summary.agent == BASELINE for survey in present)
    if not has_baseline and any(survey.instances[env] for survey in present):
        try:
            ledger, is_sample = play_baseline(env, list(present))
        except Exception as error:  # The scores must be shown even where the environment is broken.
            note = f"No baseline here: {describe(error)}"
        else:
            entrants = _beside(ledger, entrants)
            note = "The baseline was played for this page, on the same instances."
            if is_sample:
                sample = entrants[-1].summary.overall.instances
                note = (
                    f"The baseline was played for this page, on a random {sample} of the same"
                    " instances; the difference from it is taken on those alone."
                )
    tasks = dict.fromkeys(task for survey in present for task in _tasks(survey, env))
    blocks = [_block(task, (env, task), entrants) for task in tasks]
    return Board(_block(env, (env,), entrants), blocks, note, sample)


def _beside(baseline: Ledger, entrants: list[_Entrant]) -> list[_Entrant]:
    compared = []
    for each in entrants:
        others = {name: other for name, other in each.comparisons.items() if name != BASELINE}
        compared.append(replace(each, comparisons={BASELINE: each.ledger.less(baseline)} | others))
    return [*compared, _Entrant(None, baseline, baseline.summary(), {})]


def _block(name: str, place: _Place, entrants: Sequence[_Entrant]) -> Block:
    rows, ledgers, baseline = [], [], None
    for entrant in entrants:
        summary = entrant.summary
        scores = _at(place, summary.overall, summary.environments, summary.tasks)
        if scores is None or not scores.episodes + scores.errors:
            continue
        differences = {
            rival: _at(place, each.overall, each.environments, each.tasks)
            for rival, each in entrant.comparisons.items()
        }
        rows.append(Row(entrant.run, scores, differences, {}))
        ledgers.append(entrant.ledger)
        if summary.agent == BASELINE and baseline is None:
            baseline = scores.mean_reward
    # Each run's largest k. For k = 1 it is the share at par.
    for k in {max(entrant.summary.overall.pass_at, default=1) for entrant in entrants} - {1}:
        _add_passes(k, place, rows, ledgers)
    return Block(name, rows, baseline)


def _add_passes(k: int, place: _Place, rows: list[Row], ledgers: list[Ledger]) -> None:
    """On the instances that the rows share or, if they share none, on each row's own."""
    able = [n for n, row in enumerate(rows) if k in row.scores.pass_at]
    for n in able:
        scores = rows[n].scores
        rows[n].passes[k] = Pass(scores.pass_at[k], scores.pass_instances[k], is_shared=False)
    if len(able) > 1:
        named = ledgers[able[0]].settings.named_tasks
        tasks = [task for task in named if task[: len(place)] == place]
        rates = shared_pass_rates([ledgers[n] for n in able], tasks, k)
        for n, rate in zip(able, rates, strict=False):
            rows[n].passes[k] = Pass(*rate, is_shared=True)


def _at(
    place: _Place,
    overall: _Figure | None,
    environments: dict[str, _Figure],
    tasks: dict[str, dict[str, _Figure]],
) -> _Figure | None:
    match place:
        case (env, task):
            return tasks.get(env, {}).get(task)
        case (env,):
            return environments.get(env)
    return overall
