"""Draws a policy for the report: its source. Its instances stay hidden, and it is never run."""

from html import escape
from typing import Any

from pargym.core.family import View
from pargym.core.task import Task

_SHOWN_CHARACTERS = 50_000
_STYLE = """\
.policy-source pre { max-height: 32rem; overflow: auto; counter-reset: line; white-space: pre; }
.policy-source pre span::before { counter-increment: line; content: counter(line); \
display: inline-block; width: 4ch; margin-right: 2ch; text-align: right; color: var(--muted); }
.policy-source p { color: var(--muted); }
"""


def _draw(task: Task[Any], answer: object) -> str:
    if not isinstance(answer, str) or not answer:
        return '<div class="policy-source"><p>No policy was given.</p></div>'
    lines = answer[:_SHOWN_CHARACTERS].replace("\r\n", "\n").expandtabs().rstrip().split("\n")
    code = "".join(f"<span>{escape(_printable(line))}</span>\n" for line in lines)
    omitted = len(answer) - _SHOWN_CHARACTERS
    note = f"<p>{omitted:,} more characters are not shown.</p>" if omitted > 0 else ""
    return f'<div class="policy-source"><pre>{code}</pre>{note}</div>'


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else "\N{REPLACEMENT CHARACTER}" for each in text)


SOURCE_VIEW = View(draw=_draw, assets=lambda: (_STYLE, ""))
