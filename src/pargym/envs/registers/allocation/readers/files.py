"""Turns a user's file into instances: one for JSON, one a function for code."""

import json
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePath
from typing import Any

from pargym.core.errors import InputError, quote
from pargym.core.family import InstanceFile
from pargym.core.task import CUSTOM, Observation
from pargym.envs.registers.allocation import limits, prompt
from pargym.envs.registers.allocation.analysis import problem_of
from pargym.envs.registers.allocation.code import parse_function, without_comment
from pargym.envs.registers.allocation.problem import AllocationInstance, Machine
from pargym.envs.registers.allocation.readers.listed import listed_problem
from pargym.envs.registers.allocation.solver.search import WORK, solution

_Lines = list[tuple[int, str]]
_Functions = Iterator[tuple[str, Callable[[], _Lines]]]

_IR_LINE = re.compile(r"^(?:define |declare |source_filename |target triple |; ModuleID)", re.M)
_OUR_LINE = re.compile(r"^[ \t]*+(?:input|return|function)\b", re.MULTILINE | re.IGNORECASE)
_DIMACS_LINE = re.compile(
    r"^[^\w\n]*+p[^\w\n]++(?:edges?|col)[^\w\n]++\d", re.MULTILINE | re.IGNORECASE
)
_JSON_START = re.compile(r"\ufeff?\s*+\{\s*+\"")
_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".rs", ".bc")
_HEADING = re.compile(r"function\s++([\w.$]++)\s*+:?", re.IGNORECASE)


def is_allocation_file(file: InstanceFile) -> bool:
    """Whether it is ours to read, or to refuse, and not a DIMACS graph."""
    suffix = PurePath(file.name).suffix.lower()
    if suffix in (".ll", ".json") or _JSON_START.match(file.text):
        return True
    if _DIMACS_LINE.search(file.text):
        return False
    is_code = _IR_LINE.search(file.text) or _OUR_LINE.search(file.text)
    return bool(file.options or is_code or suffix in _SOURCE_SUFFIXES)


def read_instances(file: InstanceFile) -> Iterator[tuple[AllocationInstance, bool] | InputError]:
    """Each instance with whether its par is attained, or the reason that a function has none."""
    suffix = PurePath(file.name).suffix.lower()
    if suffix in _SOURCE_SUFFIXES:
        raise InputError(
            "compile it to LLVM IR as text first: `clang -S -emit-llvm` or `rustc --emit=llvm-ir`"
        )
    if suffix != ".json" and not _JSON_START.match(file.text):
        machine = _machine(file.options.get("registers"), file.options.get("caller_saved"))
        yield from read_code(file.name, file.text, machine)
    elif file.options:
        raise InputError("--registers and --caller-saved are for code; JSON states its own machine")
    else:
        yield own_instance(_json_object(file.text))


def own_instance(observation: Observation) -> tuple[AllocationInstance, bool]:
    """The instance that a user's observation defines, and whether its par is attained."""
    problem = listed_problem(observation)
    best = solution(problem, WORK)
    code, name = observation.get("code"), observation.get("name")
    return AllocationInstance(problem, best.bound, code, name=name), best.cost == best.bound


def _json_object(text: str) -> Observation:
    try:
        found = json.loads(_checked(text), object_pairs_hook=_without_repeats, parse_float=_number)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from None
    if not isinstance(found, dict):
        raise InputError("the JSON must be one object, which holds one problem")
    return found


def read_code(
    file_name: str, text: str, machine: Machine
) -> Iterator[tuple[AllocationInstance, bool] | InputError]:
    """For each function, its instance or the reason that it has none."""
    text, path = _checked(text), PurePath(file_name)
    is_ir = path.suffix.lower() == ".ll" or _IR_LINE.search(text)
    functions = _ir_functions(text, machine) if is_ir else _our_functions(text, path.stem or "main")
    name = None
    for name, lines in functions:
        try:
            yield own_instance(_observation(name, lines(), machine))
        except InputError as error:
            yield InputError(f"function {quote(name)}: {error}")
    if name is None:
        yield InputError("the file defines no function")


def _machine(registers: int | None, caller_saved: int | None) -> Machine:
    """From the options `--registers` and `--caller-saved`, which is 0 if it is left out."""
    if registers is None:
        raise InputError("code needs a machine: give --registers K, and --caller-saved C for calls")
    if not 1 <= registers <= limits.MAX_REGISTERS_IN_BANK:
        raise InputError(
            f"--registers runs from 1 to {limits.MAX_REGISTERS_IN_BANK}, not {registers}"
        )
    if not 0 <= (caller_saved or 0) <= registers:
        raise InputError(
            f"--caller-saved runs from 0 to --registers, {registers}, not {caller_saved}"
        )
    return Machine(registers, caller_saved or 0)


def _checked(text: str) -> str:
    if len(text) > limits.MAX_FILE_CHARACTERS:
        raise InputError(f"the file is over the limit of {limits.MAX_FILE_CHARACTERS:,} characters")
    if "\0" in text:  # LLVM would stop reading there, and say nothing.
        raise InputError("the file is not text; for LLVM IR, compile with -S -emit-llvm")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _number(text: str) -> float:
    """Tools that have only floats write 3 as 3.0."""
    return int(value) if (value := float(text)).is_integer() else value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"the key {quote(key)} is given twice")
        found[key] = value
    return found


def _ir_functions(text: str, machine: Machine) -> _Functions:
    from pargym.envs.registers.allocation.readers.llvm import defined_functions, prepare
    from pargym.envs.registers.allocation.readers.lowering import lowered

    def lines(function: Any) -> _Lines:
        prepare(function)
        return list(enumerate(lowered(function, machine).split("\n"), start=1))

    for function in defined_functions(text):
        yield function.name, partial(lines, function)


def _our_functions(text: str, name: str) -> _Functions:
    """A line `function NAME` starts each. Code before any such line takes the file's name."""
    lines: _Lines = []
    for number, line in enumerate(text.split("\n"), start=1):
        if heading := _HEADING.fullmatch(code := without_comment(line)):
            if lines:
                yield name, lines.copy
            name, lines = heading[1], []
        elif code:
            lines.append((number, line.rstrip()))
    if lines:
        yield name, lines.copy


def _observation(name: str, lines: _Lines, machine: Machine) -> Observation:
    limits.check_function_lines(len(lines))
    for number, line in lines:
        if len(line) > limits.MAX_LINE_CHARACTERS:
            raise InputError(f"line {number} is over {limits.MAX_LINE_CHARACTERS:,} characters")
    function = parse_function(lines)
    problem = problem_of(function, machine)
    code = [line for _, line in lines]
    if any(named != f"v{variable}" for variable, named in enumerate(function.names)):
        code.insert(0, f"# The variables, in order: {', '.join(function.names)}")
    return prompt.observation(CUSTOM, AllocationInstance(problem, 0, "\n".join(code), name=name))
