"""What an agent sees. Nothing here is given par, so nothing here can show it."""

from pargym.core.task import Observation
from pargym.envs.registers.graph import Graph

MAX_STEPS = 12

# The sample action has place-holders, so that echoing it can never pay.
_RULES = f"""\
Allocate registers to N variables v0, v1, ..., using as few different registers as you can. \
Variables that interfere must get different registers.
An allocation lists N integers from 0 to N-1: the register of each variable, in order. A valid \
one earns the fewest registers possible divided by the number it uses; any other earns 0.
End your reply with one JSON action:
{{"operation": "submit", "allocation": [<register of v0>, <register of v1>, ...]}}
If you are given more turns ({MAX_STEPS} at most), the operation "check" reports conflicts and \
lets you go on; on your last turn it counts as "submit". "finish" gives up and earns 0.
"""

_GRAPH_INSTRUCTION = _RULES + "A pair [i,j] under interference means that vi and vj interfere."

_PROGRAM_INSTRUCTION = f"""{_RULES}\
Which variables interfere follows from the code:
- `input` writes all the variables that it names, at once. `x = ...` reads the variables on its \
right and then writes x. `if` and `return` read the variables that they name.
- Control passes to the next line, except that `goto` jumps, `return` stops, and `if` may either \
jump or pass on, whatever its condition.
- A variable is live after an instruction if some path from there reads it before writing it.
- A variable that an instruction writes interferes with every other variable that is live after \
that instruction. This holds even if the value written is never read, and for a copy `x = y` too.
- Nothing else interferes, so a result may take the register of an operand that is no longer live, \
unless the two interfere elsewhere."""


def answer_hint(size: int) -> str:
    """The form of an answer, for a reply that held none."""
    return (
        f'Send {{"operation": "submit", "allocation": [...]}} with {size} integers '
        f"from 0 to {size - 1}, one for each variable."
    )


def observation(task_id: str, graph: Graph, code: str | None) -> Observation:
    """The public data: the pairs or, for a program, its code in their place."""
    shown = {"interference": list(map(list, graph.edges))} if code is None else {"code": code}
    return {
        "task_id": task_id,
        "instruction": _GRAPH_INSTRUCTION if code is None else _PROGRAM_INSTRUCTION,
        "variables": [f"v{vertex}" for vertex in range(graph.size)],
        **shown,
        "feedback": "",
        "steps_remaining": MAX_STEPS,
    }


def prompt(graph: Graph, code: str | None) -> str:
    """The same facts as text. The rules come first, since servers cache a shared prefix."""
    variables = f"N = {graph.size} (v0 to v{graph.size - 1})"
    if code is not None:
        return f"{_PROGRAM_INSTRUCTION}\n\n{variables}\nCode:\n```\n{code}\n```"
    pairs = ",".join([f"[{a},{b}]" for a, b in graph.edges])
    return f"{_GRAPH_INSTRUCTION}\n\n{variables}\nInterference: [{pairs}]"


def brief(graph: Graph, code: str | None) -> str:
    """The instance and the answer's form, for a model that knows the rules."""
    pairs = ",".join([f"[{a},{b}]" for a, b in graph.edges])
    shown = f"Interference: [{pairs}]" if code is None else f"Code:\n```\n{code}\n```"
    return (
        f"Allocate the fewest registers to v0 to v{graph.size - 1}.\n{shown}\n"
        f'Reply {{"allocation": [...]}} with {graph.size} integers.'
    )
