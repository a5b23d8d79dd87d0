"""Lays out the plots of coding agents' scores, against their submissions and against time."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean
from typing import NamedTuple

from pargym.report.scoreboard import Board
from pargym.report.survey import MOST_ATTEMPTS, Attempt, Survey

EDGES = LEFT, RIGHT, TOP, BOTTOM = 44, 440, 14, 214
"""The edges of a plot, in the units of its SVG."""

_MOST_CURVES = 12
_MOST_STEPS = 200
_TIME_UNITS = (("hours", 3600), ("minutes", 60), ("seconds", 1))


class Point(NamedTuple):
    x: float
    y: float
    text: str


class Curve(NamedTuple):
    run: int
    episode: int | None
    """None for the mean of a run's episodes."""
    points: list[Point]
    is_faint: bool


@dataclass(frozen=True)
class Plot:
    across: str
    ticks: list[tuple[float, str]]
    curves: list[Curve]


@dataclass(frozen=True)
class Progress:
    """The two plots of one task, which share their scale of scores."""

    name: str
    runs: list[int]
    plots: list[Plot]
    ticks: list[tuple[float, str]]
    baseline: Point
    """On the training instances, like the submissions."""
    hidden_baseline: Point | None
    finals: list[tuple[int, Point]]
    """Each run's mean reward on the hidden instances."""
    note: str


def progress_of(surveys: Sequence[Survey], boards: Sequence[Board]) -> list[Progress]:
    """For each task on which a coding agent worked."""
    names = dict.fromkeys(
        name for s in surveys for name in s.run.settings.named_tasks if name in s.attempts
    )
    baselines = {(b.total.name, task.name): task.baseline for b in boards for task in b.tasks}
    return [
        _progress(
            ":".join(name),
            {run: sorted(s.attempts[name]) for run, s in enumerate(surveys) if name in s.attempts},
            baselines.get(name),
        )
        for name in names
    ]


def _progress(name: str, runs: dict[int, list[Attempt]], hidden_baseline: float | None) -> Progress:
    attempts = [attempt for each in runs.values() for attempt in each]
    baseline = fmean(attempt.baseline for attempt in attempts)
    finals = {run: fmean(attempt.reward for attempt in each) for run, each in runs.items()}
    lowest = min(baseline, *finals.values(), *(s for each in attempts for s in each.scores), 0.95)
    lowest = lowest if hidden_baseline is None else min(lowest, hidden_baseline)
    step = _step(1 - lowest)
    span = min(1, step * math.ceil((1 - lowest) / step + 0.2))

    def level(score: float) -> Point:
        return Point(RIGHT, height(score), f"{score:.3f}")

    def height(score: float) -> float:
        return round(TOP + (BOTTOM - TOP) * (1 - score) / span, 1)

    longest = max((each.seconds[-1] for each in attempts if each.seconds), default=1)
    unit, seconds = next((u for u in _TIME_UNITS if longest > 3 * u[1]), _TIME_UNITS[-1])
    plots = [
        _plot("submissions", runs, lambda a: range(1, len(a.scores) + 1), height, least_step=1),
        _plot(
            unit, runs, lambda a: [each / seconds for each in a.seconds], height, least_step=0.01
        ),
    ]
    scores = (1 - step * n for n in range(int(span / step + 1e-9) + 1))
    note = ""
    if not any(each.scores for each in attempts):
        note = "Nothing was submitted, so only the last program was scored."
    elif (most := max(map(len, runs.values()))) > _MOST_CURVES:
        note = f"Only the first {_MOST_CURVES} episodes of a run have a thin line."
        if most == MOST_ATTEMPTS:
            note += f" The means are of the first {MOST_ATTEMPTS}."
    return Progress(
        name,
        list(runs),
        plots,
        [(height(score), f"{abs(score):.2f}") for score in scores],
        level(baseline),
        None if hidden_baseline is None else level(hidden_baseline),
        [(run, level(reward)) for run, reward in finals.items()],
        note,
    )


def _plot(
    across: str,
    runs: dict[int, list[Attempt]],
    places: Callable[[Attempt], Sequence[float]],
    height: Callable[[float], float],
    least_step: float,
) -> Plot:
    last = max(
        (x for each in runs.values() for attempt in each for x in places(attempt)), default=1
    )
    step = max(least_step, _step(max(last, least_step)))
    steps = max(1, math.ceil(last / step))

    def point(x: float, score: float) -> Point:
        left = round(LEFT + (RIGHT - LEFT) * x / (steps * step), 1)
        return Point(left, height(score), f"{score:.3f}")

    curves = []
    for run, attempts in runs.items():
        submitted = [each for each in attempts if each.scores]
        for each in submitted[:_MOST_CURVES]:
            points = list(map(point, places(each), each.scores))
            curves.append(Curve(run, each.episode, points, is_faint=len(submitted) > 1))
        if len(submitted) > 1:
            mean = _mean_best([(places(each), each.scores) for each in submitted])
            curves.append(Curve(run, None, [point(*each) for each in mean], is_faint=False))
    return Plot(across, [(point(step * n, 1).x, f"{step * n:g}") for n in range(steps + 1)], curves)


def _mean_best(series: list[tuple[Sequence[float], list[float]]]) -> list[tuple[float, float]]:
    """The mean of each episode's best score so far, from where all of them have one."""
    bests = [(places, list(accumulate(scores, max))) for places, scores in series]
    start = max(places[0] for places, _ in series)
    changes = sorted({x for places, _ in series for x in places if x >= start})
    return [
        (x, fmean(best[bisect_right(places, x) - 1] for places, best in bests))
        for x in changes[:: -1 - len(changes) // _MOST_STEPS][::-1]
    ]


def _step(span: float) -> float:
    """A round distance between ticks, which gives at most six steps."""
    power = 10.0 ** math.floor(math.log10(span / 6))
    return next(power * factor for factor in (1, 2, 5, 10) if span <= 6.0001 * power * factor)
