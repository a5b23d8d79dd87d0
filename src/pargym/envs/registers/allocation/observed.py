"""The problem behind an observation of our own making: all that a solver or a policy is given."""

from pargym.core.task import Observation
from pargym.envs.registers.allocation.analysis import problem_of
from pargym.envs.registers.allocation.code import parse_code
from pargym.envs.registers.allocation.problem import AllocationProblem, Machine
from pargym.envs.registers.graph import Graph


def observed_problem(observation: Observation) -> AllocationProblem:
    """From the lists where they are shown, and otherwise from the code."""
    if "interference" not in observation:
        machine = Machine(observation["registers"], observation["caller_saved"])
        return problem_of(parse_code(observation["code"]), machine)
    return AllocationProblem(
        observation["registers"],
        Graph.of(len(observation["variables"]), observation["interference"]),
        tuple(observation["spill_costs"]),
        tuple(map(tuple, observation["copies"])),
        tuple(map(tuple, observation["allowed"])),
        observation["base_cost"],
    )
