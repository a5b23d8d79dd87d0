"""Turns a run of the simulator into a grade, with feedback that a model can act on."""

from pargym.core.grade import Grade
from pargym.envs.warehouse.cases import INSTRUCTION_LIMIT, Case
from pargym.envs.warehouse.simulator import Outcome, Stop, simulate

_RULES = {
    Stop.UNKNOWN_CHARACTER: "a program holds only the capitals N, W, S, E, P, D, L and U",
    Stop.NO_DIRECTION: "L and U must be followed by a direction: N, W, S or E",
    Stop.OFF_THE_FLOOR: "that cell is off the floor",
    Stop.CELL_TAKEN: "that cell must be empty",
    Stop.CELL_EMPTY: "that cell holds no shipment to load",
    Stop.HANDS_FULL: "the forklift must be empty-handed",
    Stop.HANDS_EMPTY: "the forklift holds no shipment",
    Stop.NOT_AT_ENTRANCE: "the forklift must be at the entrance",
    Stop.NO_ARRIVAL_LEFT: "no arrival is left to take",
    Stop.ARRIVALS_LEFT: "every arrival must be taken before the first delivery",
    Stop.OUT_OF_ORDER: "the lowest shipment left must be delivered first",
}
_PARTICULARS = {
    Stop.CELL_TAKEN: ", but holds shipment {obstacle}",
    Stop.HANDS_FULL: ", but holds shipment {held}",
    Stop.ARRIVALS_LEFT: ", and only {taken} of {count} are",
    Stop.OUT_OF_ORDER: ", which is {due}, not {held}",
}


def grade_program(case: Case, program: str, *, hidden: bool = False) -> Grade:
    """Par over length if complete, else 0. The feedback on a `hidden` case names no shipment."""
    if len(program) > INSTRUCTION_LIMIT:
        return Grade.invalid(
            "too_long",
            f"The program has {len(program):,} characters; the limit is {INSTRUCTION_LIMIT:,}.",
        )
    outcome = simulate(case, program)
    if outcome.stop:
        return _broken_rule(case, program, outcome, hidden)
    if outcome.delivered < len(case.arrivals) or outcome.row or outcome.column:
        return _incomplete(case, outcome)
    length = len(program)
    return Grade(
        valid=True,
        reward=case.par / length,
        feedback=f"All {outcome.delivered} shipments delivered in {length:,} characters.",
        metrics={"instruction_characters": length, "normalized_cost": case.normalized_cost(length)},
    )


def _broken_rule(case: Case, program: str, outcome: Outcome, hidden: bool) -> Grade:
    stop, offset = Stop(outcome.stop), outcome.offset
    operation = program[offset : offset + (2 if program[offset] in "LU" else 1)]
    if hidden and not operation.isascii():
        operation = "?"  # Any other character could spell out a number.
    rule = _RULES[stop]
    if stop in _PARTICULARS and not hidden:
        rule += _PARTICULARS[stop].format(
            **outcome._asdict(), count=len(case.arrivals), due=outcome.delivered + 1
        )
    return Grade.invalid(
        "bad_character" if stop in (Stop.UNKNOWN_CHARACTER, Stop.NO_DIRECTION) else "illegal_step",
        f"Illegal operation {operation!a} at offset {offset}, with the forklift at "
        f"({outcome.row}, {outcome.column}): {rule}.",
        _progress(case, outcome),
    )


def _incomplete(case: Case, outcome: Outcome) -> Grade:
    count = len(case.arrivals)
    if outcome.taken < count:
        lack = f"only {outcome.taken} of {count} arrivals are taken"
    elif outcome.delivered < count:
        lack = f"only {outcome.delivered} of {count} shipments are delivered"
    else:
        lack = f"the forklift is at ({outcome.row}, {outcome.column}), not at the entrance"
    reason = f"The program ends at offset {outcome.offset}, but {lack}."
    return Grade.invalid("incomplete", reason, _progress(case, outcome))


def _progress(case: Case, outcome: Outcome) -> dict[str, float]:
    holds_due = outcome.taken == len(case.arrivals) and outcome.held == outcome.delivered + 1
    holds_unstored = bool(outcome.held) and not outcome.delivered and not holds_due
    return {
        "stored": outcome.taken - holds_unstored,
        "walled_off": 0 if holds_due else outcome.walled_off,
        "fetched": outcome.delivered + holds_due,
        "delivered": outcome.delivered,
    }
