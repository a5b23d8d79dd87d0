"""`pargym demo`."""

from pathlib import Path
from typing import Annotated

import typer

from pargym.cli.options import EffortOption
from pargym.cli.terminal import say
from pargym.core.environment import SOLVERS

# Tasks on which the baseline falls short of the reference.
_TASKS = {
    "registers": "planted-64,spill-32,function-16",
    "warehouse": "official",
    "tensors": "generated-1,generated-2,generated-3",
}
_COUNTS = {"registers": 4, "warehouse": 8, "tensors": 6}
_COST = "mean_normalized_cost"


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("runs/demo"),
    effort: EffortOption = "default",
) -> None:
    """Score the built-in agents on the three environments, and write a page that compares them."""
    from pargym.cli.runs import installed, run
    from pargym.cli.tables import print_agents
    from pargym.evaluation.agents.solver import SolverAgent
    from pargym.evaluation.folder import REPORT_FILE
    from pargym.evaluation.runner import Resources
    from pargym.evaluation.settings import Settings, chosen_tasks
    from pargym.evaluation.store import fresh_folder
    from pargym.report import write_report
    from pargym.report.page import Report

    tasks = chosen_tasks(f"{env}:{_TASKS[env]}" for env in installed(_TASKS))
    folders, summaries = [], []
    for name in SOLVERS:
        agent = SolverAgent(name, effort)
        settings = Settings(tasks=tasks, counts=_COUNTS, split="validation", **agent.settings())
        folders.append(fresh_folder(out, name))
        summary, report = run(agent, settings, folders[-1], Resources(in_threads=True))
        summaries.append(summary)
        (report or Report(folders[-1:])).write(folders[-1] / REPORT_FILE)
    write_report(folders, out / REPORT_FILE)
    print_agents(summaries, _COST)
    if "tensors" in tasks:
        print("In tensors, the reference gives the line that was stored with each puzzle.")
    say(f"Open {out / REPORT_FILE}")
    raise typer.Exit(0 if all(summary.complete for summary in summaries) else 1)
