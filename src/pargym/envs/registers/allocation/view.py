"""Draws live ranges and spills beside the code, or the graph where there is no code."""

import re
from collections.abc import Iterator, Sequence

from pargym.core.errors import InputError
from pargym.envs.registers.allocation.analysis import live_after
from pargym.envs.registers.allocation.code import Function, Instruction, parse_code
from pargym.envs.registers.allocation.problem import MEMORY, AllocationInstance
from pargym.envs.registers.graph import members
from pargym.envs.registers.palette import Mark, marks_of
from pargym.envs.registers.view import NO_PLACE, TEMPLATES, picture, places_in

_MOST_LINES = 400
_MOST_SPANS = 2000
_HALF_LINE = 11  # Pixels. The stylesheet sets a line to twice this.
_LANE = 28
_WORD = re.compile(r"([\w.$]+)")


def draw(instance: AllocationInstance, answer: object) -> str:
    """An HTML fragment. Of the answer it shows only places that exist, so no text of it."""
    problem = instance.problem
    places = places_in(answer, problem.graph.size, range(MEMORY, problem.registers))
    conflicts = [(a, b) for a, b in problem.conflicts(places) if places[a] != NO_PLACE]
    misplaced = problem.misplaced(places)
    at_fault = {v for pair in conflicts for v in pair}
    at_fault.update(v for v in misplaced if places[v] != NO_PLACE)
    spilled = {variable for variable, place in enumerate(places) if place == MEMORY}
    marks = marks_of(places, at_fault, spilled)
    shown = _beside_code(instance.code, marks) if instance.code else None
    return TEMPLATES.get_template("allocation.html").render(
        **(shown or {"rows": [], **picture(problem.graph, marks, conflicts)}),
        problem=problem,
        name=instance.name,
        par=instance.par,
        cost=None if conflicts or misplaced else problem.cost(places),
        spilled=len(spilled),
        copies_left=sum(not places[a] == places[b] >= 0 for a, b, _ in problem.copies),
        conflicts=len(conflicts),
        misplaced=len(misplaced),
    )


def _beside_code(code: str, marks: Sequence[Mark]) -> dict[str, object] | None:
    """None if the code does not fit the problem, as that of a user's own line need not."""
    try:
        function = parse_code(code)
        live = live_after(function)
    except InputError:
        return None
    if len(function.names) != len(marks):
        return None
    by_name = dict(zip(function.names, marks, strict=True))
    rows = [
        ([by_name.get(word, word) for word in _WORD.split(line)], *_outcome(instruction, marks))
        for line, instruction in zip(
            function.lines[:_MOST_LINES], function.instructions, strict=False
        )
    ]
    return {
        **_lanes(_occupied_half_lines(function, live), marks),
        "rows": rows,
        "line_count": len(function.lines),
        "height": 2 * _HALF_LINE * (len(rows) + 1),
    }


def _outcome(instruction: Instruction, marks: Sequence[Mark]) -> tuple[bool, str]:
    """Whether the line is a copy that the allocation removes, and its traffic with memory."""
    places = {marks[variable].register for variable in instruction.writes + instruction.reads}
    traffic = [
        f"{verb} {marks[variable].name}"
        for verb, variables in (("load", instruction.reads), ("store", instruction.writes))
        for variable in variables
        if marks[variable].register == MEMORY
    ]
    return instruction.kind == "copy" and len(places) == 1 and min(places) >= 0, ", ".join(traffic)


def _occupied_half_lines(function: Function, live: Sequence[int]) -> list[int]:
    """For each variable, a mask with bit 2i set if it is live into line i, and 2i + 1 if out."""
    occupied = [0] * len(function.names)
    for line, (instruction, after) in enumerate(
        zip(function.instructions, live[:_MOST_LINES], strict=False)
    ):
        leaving = set(members(after))
        for variable in leaving.difference(instruction.writes).union(instruction.reads):
            occupied[variable] |= 1 << 2 * line
        for variable in leaving.union(instruction.writes):
            occupied[variable] |= 2 << 2 * line
    return occupied


def _lanes(occupied: Sequence[int], marks: Sequence[Mark]) -> dict[str, object]:
    """A column for each place, and more where its variables overlap."""
    headings, ranges = [], []
    first_lane = span_count = 0
    for place in sorted({mark.register for mark in marks}, key=lambda p: (p < 0, abs(p))):
        lanes: list[int] = []
        for mark, halves in zip(marks, occupied, strict=True):
            if mark.register != place or not halves or span_count > _MOST_SPANS:
                continue
            lane = next((i for i, taken in enumerate(lanes) if not taken & halves), len(lanes))
            if lane == len(lanes):
                lanes.append(0)
            lanes[lane] |= halves
            spans = list(_spans(halves))
            span_count += len(spans)
            ranges.append((mark, _middle(first_lane + lane), spans))
        heading = {MEMORY: "mem", NO_PLACE: "none"}.get(place, f"r{place}")
        headings += [(heading, _middle(first_lane + lane)) for lane in range(len(lanes))]
        first_lane += len(lanes)
    return {"headings": headings, "ranges": ranges, "width": _LANE * first_lane + 4}


def _middle(lane: int) -> int:
    return _LANE * lane + _LANE // 2 + 2


def _spans(halves: int) -> Iterator[tuple[int, int]]:
    """The top and height of each run of set bits, below a line of headings."""
    starts, ends = members(halves & ~(halves << 1)), members(halves & ~(halves >> 1))
    for start, end in zip(starts, ends, strict=True):
        yield _HALF_LINE * (start + 2) + 1, _HALF_LINE * (end - start + 1) - 2
