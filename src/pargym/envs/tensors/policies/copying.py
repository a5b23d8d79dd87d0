"""A policy that copies the spec line by line, and gives up on a loop that adds things up."""

from typing import Any

from pargym.envs.tensors.baseline import copy_spec


class CopyingPolicy:
    """Answers with the spec's loops as one line."""

    def act(self, observation: dict[str, Any]) -> str:
        """The line for one puzzle."""
        return copy_spec(observation)


def make_policy(context: object) -> CopyingPolicy:
    """The entry point of a policy."""
    return CopyingPolicy()
