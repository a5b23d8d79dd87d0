"""A policy for `registers`: colour the graph greedily, the busiest variable first.

    pargym eval registers --agent program:examples/policy

It solves the tasks that ask for the fewest registers, so not `spill-N` or `function-N`.
It checks its allocation before it submits it, to show that a policy may take several turns.
"""

import re
from itertools import count
from typing import Any


def pairs_in(code: str) -> list[list[int]]:
    """The `program-N` tasks show code: what is written interferes with what is live after it."""
    lines = [line.strip() for line in code.splitlines()]
    labels = {line[:-1]: number for number, line in enumerate(lines) if line.endswith(":")}
    writes, reads, successors = [], [], []
    for number, line in enumerate(lines):
        first, last = line.split()[0], line.split()[-1]
        named = [int(digits) for digits in re.findall(r"\bv(\d+)", line)]
        written = len(named) if first == "input" else int(" = " in line)
        writes.append(set(named[:written]))
        reads.append(set(named[written:]))
        onward = [] if first in ("goto", "return") else [number + 1]
        successors.append(onward + ([labels[last]] if first in ("goto", "if") else []))
    live_after: list[set[int]] = [set() for _ in lines]
    while True:
        before = [r | (live - w) for r, w, live in zip(reads, writes, live_after, strict=True)]
        wider = [set().union(*(before[n] for n in each if n < len(lines))) for each in successors]
        if wider == live_after:
            break
        live_after = wider
    return [
        [one, other]
        for written_here, live in zip(writes, live_after, strict=True)
        for one in written_here
        for other in live - {one}
    ]


def allocate(size: int, interference: list[list[int]]) -> list[int]:
    neighbours: list[set[int]] = [set() for _ in range(size)]
    for one, other in interference:
        neighbours[one].add(other)
        neighbours[other].add(one)
    registers: dict[int, int] = {}
    for variable in sorted(range(size), key=lambda each: -len(neighbours[each])):
        taken = {registers.get(neighbour) for neighbour in neighbours[variable]}
        registers[variable] = next(register for register in count() if register not in taken)
    return [registers[variable] for variable in range(size)]


class Greedy:
    def act(self, observation: dict[str, Any]) -> object:
        has_pairs = "interference" in observation
        pairs = observation["interference"] if has_pairs else pairs_in(observation["code"])
        allocation = allocate(len(observation["variables"]), pairs)
        if not observation["feedback"]:
            return {"operation": "check", "allocation": allocation}
        print("The check said:", observation["feedback"])  # This lands in the transcript.
        return allocation


def make_policy(context: object) -> Greedy:
    return Greedy()
