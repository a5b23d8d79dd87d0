"""Colours the interference graph by DSATUR."""

from pargym.core.task import Observation
from pargym.envs.registers.observed import observed_graph
from pargym.envs.registers.solver.greedy import dsatur


class Policy:
    def act(self, observation: Observation) -> list[int]:
        return dsatur(observed_graph(observation))


def make_policy(context: object) -> Policy:
    return Policy()
