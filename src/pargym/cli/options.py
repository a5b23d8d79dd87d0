"""The options that several commands share."""

from typing import Annotated

import typer

from pargym.core.environment import Effort
from pargym.core.episode import Reasoning
from pargym.core.seeds import Split
from pargym.core.task import Style

EnvArgument = Annotated[str, typer.Argument(metavar="ENV", help="An environment: see `list`.")]
SeedOption = Annotated[int, typer.Option(help="The first seed or, with --split, the split's seed.")]
CountOption = Annotated[int, typer.Option(min=1, help="Instances of each task.")]
SplitOption = Annotated[
    Split | None, typer.Option(case_sensitive=False, help="Derive the seeds from this split.")
]
EffortOption = Annotated[
    Effort, typer.Option(case_sensitive=False, help="How much work the reference solver does.")
]
LinesArgument = Annotated[
    str, typer.Argument(metavar="FILE", help="Task lines (JSON Lines), or - for standard input.")
]
StyleOption = Annotated[
    Style, typer.Option(case_sensitive=False, help="brief leaves the rules out of the prompt.")
]
ReasoningOption = Annotated[
    Reasoning,
    typer.Option(
        case_sensitive=False, help="required reads only what follows a reply's reasoning."
    ),
]
FromOption = Annotated[
    list[str] | None,
    typer.Option("--from", metavar="FILE", help="A file of your own instances. Repeatable."),
]
RegistersOption = Annotated[
    int | None, typer.Option(metavar="K", help="With code in --from: the machine's registers.")
]
CallerSavedOption = Annotated[
    int | None, typer.Option(metavar="C", help="How many of those registers a call destroys.")
]


def file_options(registers: int | None, caller_saved: int | None) -> dict[str, int]:
    """Those of the options for `--from` that were given."""
    given = {"registers": registers, "caller_saved": caller_saved}
    return {name: value for name, value in given.items() if value is not None}
