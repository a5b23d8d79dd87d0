"""A data set on disk that `datasets.load_dataset` opens: a file for each split, and a data card."""

import itertools
import json
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pargym.core.chat import ChatOptions
from pargym.core.environment import AnyEnvironment, Effort
from pargym.core.errors import InputError, PargymError
from pargym.core.extras import require
from pargym.core.parallel import ordered_map
from pargym.core.refs import TaskRef
from pargym.core.registry import select
from pargym.core.seeds import Split, content_split
from pargym.core.selection import FileOptions, Files, own_tasks
from pargym.core.task import Task
from pargym.training.formats import LAYOUTS, Columns, FileFormat, Row
from pargym.training.rows import training_row
from pargym.training.tickets import write_ticket

_ROWS_PER_GROUP = 1000
# Stated, never inferred: a reader that guesses types loses a `par` that starts with many nulls.
_COLUMNS = {"prompt": "chat", "env": "string", "task": "string", "seed": "string", "par": "int64"}
_COLUMNS |= {"floor": "float64", "ref": "string"}
_ANSWER_COLUMNS = {"completion": "chat", "reward": "float64"}


def write_dataset(
    out: Path,
    selectors: Sequence[str],
    counts: Mapping[Split, int],
    *,
    seed: int,
    file_format: FileFormat,
    answers: bool,
    effort: Effort,
    workers: int,
    options: ChatOptions | None = None,
    files: Files = None,
    file_options: FileOptions = None,
    watch: Callable[[Row], None] = lambda row: None,
) -> dict[Split, int]:
    """Write `counts[split]` instances of each task, and return the rows of each split.

    A user's own instances are shared out among the splits by their content.
    """
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists and is not an empty folder; nothing is overwritten")
    layout, options = LAYOUTS[file_format], options or ChatOptions()
    if not layout.columns and options != ChatOptions(style=options.style):
        raise InputError("--reward, --reasoning and --max-steps need a trainer's --format")
    if layout.suffix == "parquet":
        require("pyarrow", "datasets")
    chosen: dict[AnyEnvironment, list[str]] = {}
    for selector in selectors:
        env, task_ids = select(selector)
        named = task_ids if ":" in selector or not files else []
        chosen[env] = list(dict.fromkeys([*chosen.get(env, []), *named]))
        if answers:
            env.check_ready(named)
    if files and len(chosen) != 1:
        raise InputError("--from needs exactly one environment")
    own = _by_split(own_tasks(next(iter(chosen)), files, file_options), list(counts))
    columns = {**_COLUMNS, **(_ANSWER_COLUMNS if answers else {}), **layout.columns}
    write = _write_parquet if layout.suffix == "parquet" else _write_json_lines
    named_tasks = sum(map(len, chosen.values()))
    sizes = {split: count * named_tasks + len(own[split]) for split, count in counts.items()}

    def rows(split: Split) -> Iterator[Row]:
        for env, task_ids in chosen.items():
            drawn = env.tasks(*task_ids, seed=seed, count=counts[split], split=split)
            tasks = itertools.chain(drawn if task_ids else (), own[split])
            styled = (env.styled(task, options.style) for task in tasks)
            if answers:
                pairs = ((env, task) for task in styled)
                yield from ordered_map(lambda pair: _answered_row(*pair, effort), pairs, workers)
            else:
                yield from map(_row, styled)

    def laid_out(split: Split) -> Iterator[Row]:
        for index, row in enumerate(rows(split)):
            watch(row)
            yield row | layout.fill(row, write_ticket(TaskRef.read(row["ref"]), options), index)

    out.mkdir(parents=True, exist_ok=True)
    # Files take their names only when all are whole, so a stopped export leaves no half a data set.
    with tempfile.TemporaryDirectory(dir=out, prefix=".") as scratch:
        for split in counts:
            write(Path(scratch, f"{split}.{layout.suffix}"), laid_out(split), columns)
        facts = {"chosen": chosen, "sizes": sizes, "seed": seed, "columns": columns}
        card = _card(**facts, suffix=layout.suffix, has_own=bool(files), extra=list(layout.columns))
        for name, text in {"README.md": card, **layout.files}.items():
            Path(scratch, name).write_text(text, encoding="utf-8")
        for path in Path(scratch).iterdir():
            path.rename(out / path.name)
    return sizes


def _by_split(tasks: list[Task[Any]], splits: list[Split]) -> dict[Split, list[Task[Any]]]:
    """Each split gets one task, lest it be empty, and the rest go where their content belongs."""
    distinct = {str(TaskRef.of(task)): task for task in tasks}
    if 0 < len(distinct) < len(splits):
        raise InputError(f"{len(splits)} splits need at least as many instances in --from")
    shares: dict[Split, list[Task[Any]]] = {split: [] for split in splits}
    for ref, task in distinct.items():
        split = content_split(ref)
        shares[split if split in splits else splits[0]].append(task)
    for share in shares.values():
        if distinct and not share:
            share.append(max(shares.values(), key=len).pop())
    return shares


def _row(task: Task[Any]) -> Row:
    return training_row(task) | {"par": task.par, "floor": task.floor}


def _answered_row(env: AnyEnvironment, task: Task[Any], effort: Effort) -> Row:
    family = env.family_of(task)
    reply = family.answer.write(task, family.solvers.best(task, effort))
    grade = env.grade_reply(task, reply)
    if not grade.valid:
        raise PargymError(f"our answer to {task} is invalid: {grade.feedback}")
    completion = [{"role": "assistant", "content": reply}]
    return _row(task) | {"completion": completion, "reward": grade.reward}


def _write_json_lines(path: Path, rows: Iterable[Row], columns: Columns) -> None:
    with path.open("w", encoding="utf-8") as file:
        for row in rows:
            print(json.dumps({name: row[name] for name in columns}), file=file)


def _write_parquet(path: Path, rows: Iterable[Row], columns: Columns) -> None:
    import pyarrow
    import pyarrow.parquet

    def typed(kind: Any) -> Any:
        if kind == "chat":
            return pyarrow.list_(typed({"role": "string", "content": "string"}))
        return kind if isinstance(kind, str) else pyarrow.struct(list(kind.items()))

    schema = pyarrow.schema({name: typed(kind) for name, kind in columns.items()})
    rows = iter(rows)
    with pyarrow.parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        while group := list(itertools.islice(rows, _ROWS_PER_GROUP)):
            writer.write_table(pyarrow.Table.from_pylist(group, schema))


def _card(**facts: object) -> str:
    import jinja2

    source = Path(__file__).with_name("card.md.jinja").read_text(encoding="utf-8")
    template = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True).from_string(source)
    return template.render(version=version("pargym"), **facts)
