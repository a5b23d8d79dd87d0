"""Two programs that turn an observation into a line, as policies that import nothing of pargym."""

from pargym.core.policies.sources import standalone


def baseline_source() -> str:
    """The `policy.py` that copies the spec line by line."""
    from pargym.envs.tensors.policies import copying

    return standalone(copying)


def reference_source(effort: object = None) -> str:
    """The `policy.py` that searches for each stage of the spec. It has one level of effort."""
    from pargym.envs.tensors.policies import searching  # Loads NumPy.

    return standalone(searching)
