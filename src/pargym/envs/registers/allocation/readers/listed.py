"""Checks a problem given as its lists: a JSON file, or the observation of a stored line."""

from collections.abc import Sequence
from typing import Any

from pargym.core.errors import InputError, quote
from pargym.core.task import Observation
from pargym.envs.registers.allocation.limits import MAX_COPIES, MAX_COST, MAX_REGISTERS
from pargym.envs.registers.allocation.problem import MEMORY, AllocationProblem, Copy
from pargym.envs.registers.observed import check_keys, graph_of

_NEEDED = ("registers", "variables", "interference", "spill_costs")
_OPTIONAL = ("copies", "allowed", "base_cost")
_TEXTS = ("name", "code")
_LARGEST_BASE_COST = 10**15


def is_allocation(observation: Observation) -> bool:
    """Whether it has a key that a colouring problem does not."""
    return any(key in observation for key in ("registers", "spill_costs", *_OPTIONAL))


def listed_problem(observation: Observation) -> AllocationProblem:
    """From keys that anyone may have written or edited."""
    check_keys(observation, _NEEDED + _OPTIONAL + _TEXTS)
    if missing := [key for key in _NEEDED if key not in observation]:
        raise InputError(f"the problem needs {' and '.join(map(repr, missing))}")
    for key in _TEXTS:
        if not isinstance(observation.get(key, ""), str):
            raise InputError(f"{key} must be text, not {quote(observation[key])}")
    registers = _whole(observation["registers"], "registers", 1, MAX_REGISTERS)
    graph = graph_of(observation["variables"], observation["interference"])
    spill_costs = _one_each(observation["spill_costs"], "spill_costs", graph.size)
    anywhere = [range(MEMORY, registers)] * graph.size
    allowed = _one_each(observation.get("allowed", anywhere), "allowed", graph.size)
    return AllocationProblem(
        registers,
        graph,
        tuple(_whole(c, f"the spill cost of v{v}", 0, MAX_COST) for v, c in enumerate(spill_costs)),
        _copies(observation.get("copies", []), graph.size),
        tuple(_places(places, variable, registers) for variable, places in enumerate(allowed)),
        _whole(observation.get("base_cost", 1), "base_cost", 1, _LARGEST_BASE_COST),
    )


def _whole(value: object, what: str, least: int, most: int) -> int:
    if type(value) is float and value.is_integer():  # As tools that have only floats write it.
        value = int(value)
    if type(value) is not int or not least <= value <= most:
        raise InputError(
            f"{what} must be a whole number from {least} to {most:,}, not {quote(value)}"
        )
    return value


def _one_each(values: object, key: str, size: int) -> Sequence[Any]:
    if not isinstance(values, list | tuple) or len(values) != size:
        raise InputError(f"{key} must be a list with one item for each of the {size:,} variables")
    return values


def _copies(copies: object, size: int) -> tuple[Copy, ...]:
    if not isinstance(copies, list | tuple) or len(copies) > MAX_COPIES:
        raise InputError(f"copies must be a list of at most {MAX_COPIES:,} triples [a, b, cost]")
    checked = []
    for copy in copies:
        if not isinstance(copy, list | tuple) or len(copy) != 3:
            raise InputError(f"copies holds {quote(copy)}, which is not a triple [a, b, cost]")
        a, b = (_whole(end, "a variable under copies", 0, size - 1) for end in copy[:2])
        checked.append((a, b, _whole(copy[2], f"the cost of copying v{a} to v{b}", 0, MAX_COST)))
    return tuple(checked)


def _places(places: object, variable: int, registers: int) -> tuple[int, ...]:
    if not isinstance(places, list | tuple | range) or not places:
        raise InputError(
            f"allowed must list at least one place for v{variable}, not {quote(places)}"
        )
    what = f"a place allowed to v{variable}"
    return tuple(sorted({_whole(place, what, MEMORY, registers - 1) for place in places}))
