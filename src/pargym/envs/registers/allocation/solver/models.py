"""A part as a linear program: exactly, or for a large one with its registers pooled."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from pargym.envs.registers.allocation.problem import MEMORY
from pargym.envs.registers.allocation.solver.linear import LinearProgram
from pargym.envs.registers.allocation.solver.parts import Part

_CLASSES_COUNTED = 4


def exact_model(
    part: Part, cliques: Sequence[Sequence[int]]
) -> tuple[LinearProgram, list[dict[int, int]]]:
    """The program, and its column for each variable and place. The cliques must cover the edges."""
    program = LinearProgram()
    takes = [
        {place: program.column(cost) for place, cost in price.items()} for price in part.prices
    ]
    for columns in takes:
        program.exactly_one(list(columns.values()))
    for clique in cliques:
        rivals = defaultdict(list)
        for variable in clique:
            for place, column in takes[variable].items():
                rivals[place].append(column)
        for place, contenders in rivals.items():
            if place != MEMORY:
                program.at_most(contenders, 1)
    for a, b, cost in part.copies:
        program.constant += cost
        for register in takes[a]:
            if register != MEMORY and register in takes[b]:
                shared = program.column(-cost)
                program.implies(shared, takes[a][register])
                program.implies(shared, takes[b][register])
    return program, takes


def pooled_model(part: Part, cliques: Sequence[Sequence[int]]) -> LinearProgram:
    """A relaxation, in which column v says only whether variable v has a register.

    A clique holds no more variables of a class than the class has registers.
    """
    program = LinearProgram()
    classes = [frozenset(price) - {MEMORY} for price in part.prices]
    for price, registers in zip(part.prices, classes, strict=True):
        in_register = min(price[register] for register in registers)
        in_memory = price.get(MEMORY, in_register)
        program.constant += in_memory
        program.column(in_register - in_memory)
    common = [registers for registers, _ in Counter(classes).most_common(_CLASSES_COUNTED)]
    for pool in dict.fromkeys([frozenset().union(*classes), *common]):
        is_confined = [registers <= pool for registers in classes]
        for confined in dict.fromkeys(tuple([v for v in c if is_confined[v]]) for c in cliques):
            program.at_most(confined, len(pool))
    for a, b, cost in part.copies:
        program.constant += cost
        shared = program.column(-cost)
        program.implies(shared, a)
        program.implies(shared, b)
    return program
