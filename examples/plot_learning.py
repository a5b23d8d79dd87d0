"""Plot the learning curves in a folder, and print their table in Markdown.

Each JSON file in the folder is one run. `rewards` holds the exact reward on each held-out instance,
in the same order for all the runs of a task. `floor` and `baseline` are optional means.

    {"task": "tensors:generated-1", "method": "signal", "seed": 1, "floor": 0.0, "baseline": 0.98,
     "points": [{"step": 0, "rewards": [0, 1, 0]}, {"step": 20, "rewards": [1, 1, 0]}]}
"""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

RESAMPLES = 10_000
LEVELS = {"floor": ":", "baseline": "--"}


class Curves:
    """The runs of one method on one task."""

    def __init__(self, runs: list[dict[str, Any]]) -> None:
        runs = sorted(runs, key=lambda run: run["seed"])
        self.seeds = [run["seed"] for run in runs]
        self.steps = [point["step"] for point in runs[0]["points"]]
        self.levels = {name: runs[0][name] for name in LEVELS if name in runs[0]}
        if any([point["step"] for point in run["points"]] != self.steps for run in runs):
            raise ValueError("the seeds of a method must be scored at the same steps")
        by_seed = [[point["rewards"] for point in run["points"]] for run in runs]
        self.rewards = np.array(by_seed, dtype=float).swapaxes(0, 1)
        """By step, seed and instance."""


def read(folder: Path) -> dict[str, dict[str, Curves]]:
    """A folder's runs, by task and method."""
    runs: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for path in sorted(folder.glob("*.json")):
        try:
            run = json.loads(path.read_bytes())
            runs[run["task"]][run["method"]].append(run)
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{path.name} is not a run: {error!r}") from None
    if not runs:
        raise ValueError("it holds no JSON file")
    return {task: {name: Curves(each) for name, each in by.items()} for task, by in runs.items()}


def interval(values: np.ndarray) -> tuple[float, float]:
    """The 95% interval of the mean, by a bootstrap over both seeds (rows) and instances."""
    random = np.random.default_rng(0)
    seeds, instances = (random.multinomial(n, [1 / n] * n, RESAMPLES) / n for n in values.shape)
    low, high = np.quantile((seeds @ values * instances).sum(axis=1), [0.025, 0.975])
    return low, high


def estimate(values: np.ndarray, sign: str = "") -> str:
    """A mean with its interval."""
    low, high = interval(values)
    return f"{values.mean():{sign}.2f} ({low:{sign}.2f} to {high:{sign}.2f})"


def table(tasks: dict[str, dict[str, Curves]]) -> Iterator[str]:
    """The gain of each method, and the difference between methods on the same seeds."""
    yield "| Task | Floor | Baseline | Method | Start | End | Gain | Gain by seed |"
    yield "|---|---:|---:|---|---:|---|---|---|"
    for task, methods in tasks.items():
        for name, curves in methods.items():
            start, end = curves.rewards[0], curves.rewards[-1]
            levels = [f"{curves.levels[n]:.2f}" if n in curves.levels else "" for n in LEVELS]
            by_seed = ", ".join(f"{gain:+.2f}" for gain in (end - start).mean(axis=1))
            scores = [f"{start.mean():.2f}", estimate(end), estimate(end - start, "+"), by_seed]
            yield f"| {' | '.join([f'`{task}`', *levels, f'`{name}`', *scores])} |"
    yield ""
    for task, methods in tasks.items():
        for (first, ours), (second, theirs) in combinations(methods.items(), 2):
            if ours.seeds == theirs.seeds:
                lead = estimate(theirs.rewards[-1] - ours.rewards[-1], "+")
                yield f"- `{task}`, `{second}` minus `{first}` at the end: {lead}"


def draw(panel: Axes, methods: dict[str, Curves], colours: dict[str, str]) -> None:
    """One task: each method's mean and interval, and the levels to read them against."""
    for name, curves in methods.items():
        low, high = zip(*map(interval, curves.rewards), strict=True)
        means = curves.rewards.mean(axis=(1, 2))
        panel.plot(curves.steps, means, marker="o", markersize=3, color=colours[name], label=name)
        panel.fill_between(curves.steps, low, high, color=colours[name], alpha=0.15, linewidth=0)
    for name, level in next(iter(methods.values())).levels.items():
        panel.axhline(level, linestyle=LEVELS[name], color="grey", linewidth=1, label=name)
    panel.set(xlabel="training step", ylim=(-0.03, 1.03))
    panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    panel.spines[["top", "right"]].set_visible(False)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=Path("learning.png"))
    options = parser.parse_args()
    try:
        tasks = read(options.folder)
    except KeyError as error:
        sys.exit(f"cannot plot {options.folder}: a run lacks {error}")
    except (TypeError, ValueError) as error:
        sys.exit(f"cannot plot {options.folder}: {error}")
    print(*table(tasks), sep="\n")

    names = sorted({name for methods in tasks.values() for name in methods})
    colours = {name: f"C{number}" for number, name in enumerate(names)}
    figure = Figure(figsize=(max(6, 4 * len(tasks)), 3.4), layout="constrained")
    panels = figure.subplots(1, len(tasks), sharey=True, squeeze=False)[0]
    legend = {}
    for panel, (task, methods) in zip(panels, tasks.items(), strict=True):
        draw(panel, methods, colours)
        panel.set_title(task)
        legend |= {line.get_label(): line for line in panel.lines}
    panels[0].set_ylabel("held-out reward, 95% interval")
    figure.legend(handles=list(legend.values()), loc="outside lower center", ncols=5, frameon=False)
    options.out.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(options.out, dpi=110)


if __name__ == "__main__":
    main()
