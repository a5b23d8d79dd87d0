"""`pargym play`."""

import contextlib
from typing import Annotated, Any

import typer

from pargym.cli import options
from pargym.cli.agent_options import UnsafeOption
from pargym.cli.options import EnvArgument, SeedOption, SplitOption
from pargym.cli.terminal import printable, say
from pargym.core.environment import AnyEnvironment
from pargym.core.selection import choose, instances
from pargym.core.task import Task


def command(
    env: EnvArgument,
    task_id: Annotated[str | None, typer.Argument(metavar="[TASK]")] = None,
    seed: SeedOption = 0,
    split: SplitOption = None,
    files: options.FromOption = None,
    registers: options.RegistersOption = None,
    caller_saved: options.CallerSavedOption = None,
    style: options.StyleOption = "default",
    unsafe_no_sandbox: UnsafeOption = False,
) -> None:
    """Play a task yourself, with the prompt and the feedback that a model gets."""
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401  # Brings editing, and lifts the terminal's limit on a line.

    environment, chosen = choose(env, task_id, files)
    machine = options.file_options(registers, caller_saved)
    for task in instances(environment, chosen[:1], seed, 1, split, files, machine):
        if not _play(environment, environment.styled(task, style)):
            break


def _play(environment: AnyEnvironment, task: Task[Any]) -> bool:
    """Returns whether there is more input."""
    print(printable(task.prompt), flush=True)
    say(f"\n{task.env} {task.id}, seed {task.seed}. Enter sends a line; put several inside ```.")
    episode = environment.episode(task)
    while not episode.done:
        reply = _read_reply()
        step = episode.step({"operation": "finish"}) if reply is None else episode.reply(reply)
        print(printable(step.message))
    print(f"Reward: {step.reward:.4g}" + (f" (par is {task.par})" if task.par else ""))
    return reply is not None


def _read_reply() -> str | None:
    """One line, or a whole fenced block; None at the end of the input."""
    lines: list[str] = []
    fences = 0
    with contextlib.suppress(EOFError):
        while not lines or fences % 2:
            line = input("... " if lines else "> ")
            if lines or line.strip():
                lines.append(line)
                fences += line.count("```")
    return "\n".join(lines) or None
