"""`pargym export`. It writes files on this machine, and never sends anything."""

import json
from pathlib import Path
from typing import Annotated

import typer

from pargym.cli import options
from pargym.cli.jsonl import print_lines
from pargym.cli.options import CountOption, EffortOption, SeedOption, SplitOption
from pargym.cli.sizes import PromptSizes, TokenizerOption
from pargym.cli.terminal import say
from pargym.core.chat import ChatOptions, Paid
from pargym.core.errors import InputError, quote
from pargym.core.parallel import available_cores
from pargym.core.registry import environments, select
from pargym.core.seeds import Split, check_split
from pargym.training.dataset import write_dataset
from pargym.training.formats import LAYOUTS, FileFormat

command = typer.Typer(
    help="Write a data set, Harbor tasks, the task table or an OpenEnv submission request.",
    no_args_is_help=True,
)

SelectorArgument = Annotated[str, typer.Argument(metavar="[ENV[:TASK,...]]")]
SourceOption = Annotated[str, typer.Option(metavar="URL", help="Where the source is published.")]


@command.command("dataset")
def export_dataset(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    selectors: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ENV[:TASK,...]]...", help="By default, every classic set."),
    ] = None,
    splits: Annotated[
        list[str] | None,
        typer.Option("--split", metavar="SPLIT[=COUNT]", help="Repeatable. By default, train."),
    ] = None,
    count: CountOption = 1,
    seed: Annotated[int, typer.Option(help="The splits' seed.")] = 0,
    file_format: Annotated[
        FileFormat,
        typer.Option("--format", case_sensitive=False, help="A kind of file, or a trainer."),
    ] = "parquet",
    answers: Annotated[
        bool, typer.Option("--answers", help="Add the best known answer, for supervised training.")
    ] = False,
    effort: EffortOption = "default",
    files: options.FromOption = None,
    registers: options.RegistersOption = None,
    caller_saved: options.CallerSavedOption = None,
    style: options.StyleOption = "default",
    reward: Annotated[
        Paid, typer.Option(case_sensitive=False, help="What a trainer is paid for these rows.")
    ] = "reward",
    reasoning: options.ReasoningOption = "optional",
    max_steps: Annotated[
        int | None, typer.Option(min=1, help="Fewer turns than the task allows.")
    ] = None,
    tokenizer: TokenizerOption = None,
    max_prompt_tokens: Annotated[
        int | None,
        typer.Option(min=1, help="Warn of longer prompts. By default, the trainer's own default."),
    ] = None,
) -> None:
    """Write a data set, with its data card, for datasets.load_dataset or a trainer."""
    prompts = PromptSizes(tokenizer, max_prompt_tokens or LAYOUTS[file_format].prompt_limit)
    sizes = write_dataset(
        out,
        selectors or environments(),
        dict(_split_count(split, count) for split in splits or ["train"]),
        seed=seed,
        file_format=file_format,
        answers=answers,
        effort=effort,
        workers=available_cores(),
        options=ChatOptions(max_steps, style, reward, reasoning),
        files=files,
        file_options=options.file_options(registers, caller_saved),
        watch=prompts.add,
    )
    for remark in prompts.remarks():
        say(remark)
    say(f"Wrote {out}: " + ", ".join(f"{size:,} {split} rows" for split, size in sizes.items()))


def _split_count(option: str, default: int) -> tuple[Split, int]:
    name, equals, count = option.partition("=")
    if equals and not count.isdecimal():
        raise InputError(f"--split takes a name, or a name and a count (test=100): {quote(option)}")
    return check_split(name.lower()), int(count) if equals else default


@command.command("harbor")
def export_harbor(
    selectors: Annotated[list[str], typer.Argument(metavar="ENV:policy-TASK[,...]...")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    seed: SeedOption = 0,
    count: CountOption = 1,
    split: SplitOption = None,
    timeout: Annotated[
        int, typer.Option(min=1, metavar="SECONDS", help="The agent's time.")
    ] = 1800,
) -> None:
    """Write policy tasks as Harbor task folders."""
    from pargym.adapters.harbor.export import write_tasks

    tasks = [
        (env, task)
        for env, task_ids in map(select, selectors)
        for task in env.tasks(*task_ids, seed=seed, count=count, split=split)
    ]
    folders = write_tasks(out.expanduser(), tasks, timeout)
    say(f"Wrote {out}, with {len(folders):,} task{'s' * (len(folders) > 1)}. No image was built.")


@command.command("table")
def export_table(source: SourceOption, selector: SelectorArgument = "registers") -> None:
    """Print the task table, as JSON Lines."""
    from pargym.adapters.openenv.submission import task_table

    print_lines(task_table(*select(selector), source))


@command.command("submission")
def export_submission(
    image: Annotated[str, typer.Option(help="The container image that serves the environment.")],
    dataset: Annotated[str, typer.Option(help="Where the task table is published.")],
    source: SourceOption,
    selector: SelectorArgument = "registers",
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the two files go.")] = Path(),
    submission_id: Annotated[str | None, typer.Option()] = None,
    name: Annotated[str | None, typer.Option()] = None,
) -> None:
    """Write submission.json and tasks.jsonl, for a person to review and submit."""
    from pargym.adapters.openenv.submission import submission, task_table

    env, task_ids = select(selector)
    request = submission(
        env,
        task_ids,
        image=image,
        dataset=dataset,
        source=source,
        submission_id=submission_id,
        name=name,
    )
    table = "".join(json.dumps(row) + "\n" for row in task_table(env, task_ids, source))
    files = {
        out / "submission.json": json.dumps(request, indent=2) + "\n",
        out / "tasks.jsonl": table,
    }
    if taken := [str(path) for path in files if path.exists()]:
        raise InputError(
            f"nothing is overwritten: move {' and '.join(taken)}, or give another --out"
        )
    out.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
    say(f"Wrote {' and '.join(map(str, files))}. Nothing was sent: review them, then submit.")
