"""The graph behind an observation: all that a solver is given, and all that a custom line holds."""

from collections.abc import Sequence

from pargym.core.errors import InputError, quote
from pargym.core.task import Observation
from pargym.envs.registers.graph import Graph
from pargym.envs.registers.limits import check_edge_count, check_vertex_count
from pargym.envs.registers.liveness import interference

_EPISODE_KEYS = ("task_id", "instruction", "feedback", "steps_remaining")


def observed_graph(observation: Observation) -> Graph:
    """From an observation of our own making."""
    size = len(observation["variables"])
    if "code" in observation:
        return interference(size, observation["code"])
    return Graph.of(size, observation["interference"])


def untrusted_graph(observation: Observation) -> Graph:
    """From an observation that anyone may have written or edited."""
    check_keys(observation, ("variables", "interference"))
    return graph_of(observation.get("variables"), observation.get("interference"))


def check_keys(observation: Observation, known: Sequence[str]) -> None:
    """Refuse a key that would be ignored, lest its writer think that it binds the answer."""
    for key in observation:
        if key not in known and key not in _EPISODE_KEYS:
            raise InputError(
                f"the observation has the unknown key {quote(key)}; this kind of problem has "
                + ", ".join(known)
            )


def graph_of(variables: object, pairs: object) -> Graph:
    """From the untrusted values of `variables` and `interference`."""
    if not isinstance(variables, list) or not isinstance(pairs, list):
        raise InputError("the observation needs the lists 'variables' and 'interference'")
    size = check_vertex_count(len(variables))
    check_edge_count(len(pairs))
    for pair in pairs:
        a, b = pair if isinstance(pair, list | tuple) and len(pair) == 2 else (None, None)
        if not (type(a) is int and type(b) is int and 0 <= a < size and 0 <= b < size):
            raise InputError(
                f"interference holds {quote(pair)}, which is not two numbers from 0 to {size - 1}"
            )
        if a == b:
            raise InputError(f"interference holds the self-loop {quote(pair)}")
    return Graph.of(size, pairs)
