"""`pargym tasks`."""

from typing import Annotated

import typer

from pargym.cli import options
from pargym.cli.jsonl import print_lines
from pargym.cli.options import CountOption, EnvArgument, SeedOption, SplitOption
from pargym.cli.terminal import say
from pargym.core.environment import AnyEnvironment
from pargym.core.errors import InputError
from pargym.core.lines import task_line
from pargym.core.registry import make, select
from pargym.core.selection import read_files
from pargym.core.task import Style


def command(
    env: EnvArgument,
    task_ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TASK]...", help="By default, the classic set."),
    ] = None,
    seed: SeedOption = 0,
    count: CountOption = 1,
    split: SplitOption = None,
    files: options.FromOption = None,
    registers: options.RegistersOption = None,
    caller_saved: options.CallerSavedOption = None,
    style: options.StyleOption = "default",
) -> None:
    """Print task lines."""
    machine = options.file_options(registers, caller_saved)
    if files or machine:
        if task_ids or seed or count != 1 or split:
            raise InputError("--from takes no task, --seed, --count or --split: the file decides")
        raise typer.Exit(0 if _print_own_instances(make(env), files or [], machine, style) else 1)
    environment, chosen = select(f"{env}:{','.join(task_ids)}" if task_ids else env)
    tasks = environment.tasks(*chosen, seed=seed, count=count, split=split)
    print_lines(task_line(environment.styled(task, style)) for task in tasks)


def _print_own_instances(
    env: AnyEnvironment, files: list[str], machine: dict[str, int], style: Style
) -> bool:
    """Returns whether every instance could be made a task."""
    is_whole = True
    for source, found in read_files(env, files, machine):
        if isinstance(found, InputError):
            print_lines([{"source": source, "error": str(found)}])
            say(f"pargym: {source}: {found}")
            is_whole = False
            continue
        print_lines([task_line(env.styled(found, style)) | {"source": source}])
        if found.par_attained is False:
            say(f"{source}: par {found.par} is a proved limit, but not known to be attained")
    return is_whole
