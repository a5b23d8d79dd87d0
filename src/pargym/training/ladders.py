"""The rungs of a ladder, as selectors."""

from pargym.core.errors import InputError, unknown
from pargym.core.registry import make


def named_ladder(name: str) -> list[str]:
    """The rungs of `ENV:LADDER`. A bare `ENV` means its first ladder."""
    env_name, colon, ladder = name.partition(":")
    env = make(env_name)
    if not env.ladders:
        raise InputError(f"{env.name} names no ladder; give a list of rungs")
    if not colon:
        ladder = next(iter(env.ladders))
    if ladder not in env.ladders:
        raise unknown(f"{env.name} ladder", ladder, env.ladders)
    return [f"{env.name}:{task_id}" for task_id in env.ladders[ladder]]
