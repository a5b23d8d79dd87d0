"""Improves Chaitin and Briggs's allocation by simulated annealing."""

from pargym.core.task import Observation
from pargym.envs.registers.allocation.observed import observed_problem
from pargym.envs.registers.allocation.solver.annealing import annealed
from pargym.envs.registers.allocation.solver.briggs import chaitin_briggs

MOVES_PER_VARIABLE = 2_500
MOST_MOVES = 180_000


class Policy:
    def act(self, observation: Observation) -> list[int]:
        problem = observed_problem(observation)
        moves = min(MOST_MOVES, MOVES_PER_VARIABLE * problem.graph.size)
        return annealed(problem, chaitin_briggs(problem), moves)


def make_policy(context: object) -> Policy:
    return Policy()
