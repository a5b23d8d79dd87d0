"""Reads DIMACS `.col` files: a line `p edge VERTICES EDGES`, then lines `e A B`, counted from 1."""

import io
import logging
import re

from pargym.core.errors import InputError, quote
from pargym.envs.registers.graph import Edge, Graph
from pargym.envs.registers.limits import MAX_EDGES, check_edge_count, check_vertex_count

MAX_LINES = 4 * MAX_EDGES  # Room for every edge in both directions, with blank lines between.

_HEADER = "`p edge VERTICES EDGES`"
_FORMATS = ("edge", "edges", "col")
_COMMENT_MARKS = ("c", "#", "%", "//")
# The format's other lines (vertex weights, geometry, parameters) do not bear on colouring.
_OTHER_KINDS = ("n", "d", "v", "x")
_SEPARATORS = str.maketrans(',;"\ufeff\x1a', "     ")
_NUMBER = re.compile(r"[0-9]{1,18}")
_EDGE = re.compile(r"(?:[0-9.]++ )?e\s++[0-9]")


def read_dimacs(text: str) -> Graph:
    """The graph in a file. Vertex 1 becomes v0."""
    size, declared, listed = 0, None, 0
    vertices: dict[str, int] = {}
    edges: dict[Edge, None] = {}
    lines = io.StringIO(text.translate(_SEPARATORS), newline=None)
    for number, line in enumerate(lines, start=1):
        fields = line.lower().split(maxsplit=4)
        kind = fields[0] if fields else "c"
        try:
            if number > MAX_LINES:
                raise InputError(f"the file is over the limit of {MAX_LINES:,} lines")
            if kind == "e" and size:
                edges[_edge(fields, vertices)] = None
                listed += 1
                check_edge_count(len(edges))
            elif kind == "p" and size:
                raise InputError("a second `p` line; put one graph in each file")
            elif kind == "p":
                size, declared = _header(fields)
                # One look-up both checks and converts a number, and the edges share the integers.
                vertices = {str(vertex + 1): vertex for vertex in range(size)}
            elif size and not kind.startswith(_COMMENT_MARKS) and kind not in _OTHER_KINDS:
                raise InputError(f"expected `e A B` or a comment, not {quote(line.strip())}")
            elif kind == "e" and len(fields) > 1 and fields[1].isdigit():
                raise InputError(f"an edge comes before the line {_HEADER}")
            # Any other line before the header is a title.
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if not size:
        raise InputError(f"not a DIMACS graph: it has no line {_HEADER}")
    if declared not in (None, listed, len(edges), 2 * len(edges)):
        logging.getLogger(__name__).warning(
            "the `p` line says %d edges, but the file has %d; using those", declared, len(edges)
        )
    if loops := [a + 1 for a, b in edges if a == b]:
        logging.getLogger(__name__).warning(
            "dropped the self-loop on vertex %d%s, since a vertex cannot differ from itself",
            loops[0],
            f" and {len(loops) - 1:,} more" if len(loops) > 1 else "",
        )
    return Graph(size, tuple(sorted((a, b) for a, b in edges if a != b)))


def _header(fields: list[str]) -> tuple[int, int | None]:
    if len(fields) < 3 or fields[1] not in _FORMATS or not _NUMBER.fullmatch(fields[2]):
        raise InputError(f"expected {_HEADER}, not {quote(' '.join(fields))}")
    _check_alone(fields)
    has_count = len(fields) > 3 and _NUMBER.fullmatch(fields[3])
    return check_vertex_count(int(fields[2])), int(fields[3]) if has_count else None


def _edge(fields: list[str], vertices: dict[str, int]) -> Edge:
    try:
        a, b = vertices[fields[1].lstrip("0")], vertices[fields[2].lstrip("0")]
    except LookupError:
        raise _unreadable_edge(fields, len(vertices)) from None
    if len(fields) > 4:
        _check_alone(fields)
    return (a, b) if a < b else (b, a)


def _check_alone(fields: list[str]) -> None:
    """Extra fields are ignored, so an edge among them would be lost."""
    if _EDGE.match(" ".join(fields[3:])):
        raise InputError("an edge follows on the same line; give each its own")


def _unreadable_edge(fields: list[str], size: int) -> InputError:
    ends = [int(field) for field in fields[1:3] if _NUMBER.fullmatch(field)]
    if len(ends) < 2:
        return InputError(
            f"expected `e A B` with two vertex numbers, not {quote(' '.join(fields))}"
        )
    stray = next(end for end in ends if not 1 <= end <= size)
    return InputError(f"there is no vertex {stray}; they run from 1 to {size}")
