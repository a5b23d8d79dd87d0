"""The verdict on an allocation, its training signal, and the floor. Feedback never shows par."""

from collections.abc import Sequence

from pargym.core.errors import quote
from pargym.core.grade import Grade
from pargym.envs.registers.allocation.problem import MEMORY, AllocationInstance, AllocationProblem
from pargym.envs.registers.grader import CONFLICTS_SHOWN

_MISPLACED_SHOWN = 4
_SHARE_FROM_REWARD = 0.05
_SHARE_IF_INVALID = 0.6


def grade_places(instance: AllocationInstance, places: Sequence[int]) -> Grade:
    """Par / cost for a valid allocation, and 0 with the causes for any other."""
    problem = instance.problem
    if len(places) != problem.graph.size:
        return Grade.invalid(
            "wrong_length",
            f"Invalid: expected one place for each variable, {problem.graph.size} in all, "
            f"but got {len(places)}.",
            {"length_error": abs(len(places) - problem.graph.size)},
        )
    misplaced, conflicts = problem.misplaced(places), problem.conflicts(places)
    spilled = sum(place == MEMORY for place in places)
    metrics: dict[str, float] = {
        "spilled": spilled,
        "conflicts": len(conflicts),
        "misplaced": len(misplaced),
    }
    if misplaced or conflicts:
        causes = [_why_not(instance, v, places[v]) for v in misplaced[:_MISPLACED_SHOWN]]
        if len(misplaced) > _MISPLACED_SHOWN:
            causes.append(f"Places not allowed: {len(misplaced) - _MISPLACED_SHOWN} more.")
        if conflicts:
            shown = ", ".join(f"[{a}, {b}]" for a, b in conflicts[:CONFLICTS_SHOWN])
            hidden = len(conflicts) - CONFLICTS_SHOWN
            more = f" and {hidden} more" if hidden > 0 else ""
            causes.append(f"Interfering variables share a register. Conflicts: {shown}{more}.")
        failure = "not_allowed" if misplaced else "conflict"
        return Grade.invalid(failure, " ".join(["Invalid:", *causes]), metrics)
    spills, copies = problem.spill_cost(places), problem.copy_cost(places)
    cost = problem.base_cost + spills + copies
    feedback = f"Valid; cost {cost}: base {problem.base_cost}, spills {spills}, copies {copies}."
    costs = {"cost": cost, "spill_cost": spills, "copy_cost": copies, "spilled": spilled}
    return Grade(True, instance.par / cost, feedback, dict(costs))


def _why_not(instance: AllocationInstance, variable: int, place: int) -> str:
    allowed, registers = instance.problem.allowed[variable], instance.problem.registers
    if not MEMORY <= place < registers:
        cause = f"places run from -1 (memory) to {registers - 1}"
    elif len(allowed) == 1 and allowed[0] != MEMORY:
        cause = f"it is fixed in register {allowed[0]}"
    elif instance.machine:
        cause = "it is live across a call, which destroys that register"
    else:
        cause = f"it is allowed only {list(allowed)}"
    return f"v{variable} has place {quote(place)}, but {cause}."


def signal_of(instance: AllocationInstance, places: Sequence[int], floor: float) -> float:
    """How far the reward is from the floor to 1, with a little of the reward to keep order below.

    An invalid answer gets a share of what it would with its faults in memory. Both ends of a
    conflict go there. If one stayed, the repair would be an allocator, and putting everything in
    one register would beat the valid answer that it was made from.
    """
    problem, size = instance.problem, instance.problem.graph.size
    kept = [*places[:size], *[MEMORY] * (size - len(places))]
    faults = {*problem.misplaced(kept), *(v for pair in problem.conflicts(kept) for v in pair)}
    cost = problem.cost([MEMORY if v in faults else place for v, place in enumerate(kept)])
    # Par allows for variables that may not go to memory, so a repair can cost less than par.
    reward = min(1.0, instance.par / cost)
    progress = (reward - floor) / (1 - floor) if reward > floor else 0.0
    signal = progress + _SHARE_FROM_REWARD * (reward - progress)
    length_error = abs(len(places) - size)
    return signal * _SHARE_IF_INVALID / (1 + length_error) if faults or length_error else signal


def floor_of(instance: AllocationInstance) -> float:
    """The reward of `lazy_places`."""
    return grade_places(instance, lazy_places(instance.problem)).reward


def lazy_places(problem: AllocationProblem) -> list[int]:
    """Each register for one variable, the first that may have it, and the rest in memory.

    It takes no look at interference or costs. It does obey `allowed`, so that fixed registers do
    not make the floor 0 and hide what not trying earns.
    """
    places = [allowed[0] for allowed in problem.allowed]
    free = set(range(problem.registers)) - set(places)
    for variable, allowed in enumerate(problem.allowed):
        if places[variable] == MEMORY and (usable := free.intersection(allowed)):
            places[variable] = min(usable)
            free.remove(places[variable])
    return places
