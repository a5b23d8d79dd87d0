"""The columns that each trainer reads, and the small files that point it at our adapter."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Row = dict[str, Any]
Columns = Mapping[str, Any]
"""Each name with its type: `chat`, one of Arrow's names, or the columns of a nested record."""
FileFormat = Literal["parquet", "jsonl", "verl", "skyrl", "slime", "openrlhf"]


@dataclass(frozen=True)
class Layout:
    """What a trainer needs beside the columns that every data set has."""

    suffix: Literal["parquet", "jsonl"]
    columns: Columns = field(default_factory=dict)
    fill: Callable[[Row, str, int], Row] = lambda row, ticket, index: {}
    """Those columns, from the plain row, its ticket and its place in the file."""
    files: Mapping[str, str] = field(default_factory=dict)
    prompt_limit: int | None = None
    """The trainer's default limit on a prompt's tokens."""


def _verl(row: Row, ticket: str, index: int) -> Row:
    return {
        "data_source": f"pargym/{row['env']}/{row['task']}",  # verl reports validation by this.
        "reward_model": {"style": "rule", "ground_truth": ticket},
        "extra_info": {"index": index},
    }


def _label(row: Row, ticket: str, index: int) -> Row:
    return {"label": ticket}


LAYOUTS: Mapping[FileFormat, Layout] = {
    "parquet": Layout("parquet"),
    "jsonl": Layout("jsonl"),
    "verl": Layout(
        "parquet",
        {
            "data_source": "string",
            "reward_model": {"style": "string", "ground_truth": "string"},
            "extra_info": {"index": "int64"},
        },
        _verl,
        {"agent_loop.yaml": "- name: pargym\n  _target_: pargym.adapters.verl.loop.ChatLoop\n"},
        prompt_limit=512,
    ),
    "skyrl": Layout(
        "parquet",
        {"env_class": "string", "label": "string"},
        lambda row, ticket, index: {"env_class": "pargym", "label": ticket},
        prompt_limit=512,
    ),
    "slime": Layout("jsonl", {"label": "string"}, _label),
    "openrlhf": Layout(
        "jsonl",
        {"label": "string", "datasource": "string"},
        lambda row, ticket, index: {"label": ticket, "datasource": f"{row['env']}:{row['task']}"},
        {"reward.py": "from pargym.adapters.openrlhf import reward_func\n"},
    ),
}
