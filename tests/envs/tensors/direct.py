"""Random allowed expressions, run both by the interpreter and by Python on PyTorch itself."""

import warnings

import torch

from pargym.envs.tensors.budget import CostError, Meter
from pargym.envs.tensors.classics import CLASSICS
from pargym.envs.tensors.interpreter import translate
from pargym.envs.tensors.operations import RunError
from pargym.envs.tensors.prompt import observation
from pargym.envs.tensors.puzzle import Parameter, Puzzle
from pargym.envs.tensors.rules import RuleError, read_expression

SCOPE = {
    "a": torch.tensor([2, -1, 0]),
    "b": torch.tensor([[1, 0, 2], [-3, 1, 1], [0, 2, -2]]),
    "g": torch.tensor([True, False, True]),
    "d": torch.tensor([2]),
    "i": 3,
}
PUZZLE = Puzzle(
    "f", "", tuple(Parameter(name, "size") for name in SCOPE), (), "", "", helpers=tuple(CLASSICS)
)
HELPERS = {"torch": torch}
exec(observation(PUZZLE)["helpers"], HELPERS)

ATOMS = [*"aaabbbggddii0123", "-1", "0.5", "None", "...", "True", "1j", "2**62", "2**63", "[]"]
SYMBOLS = [*"@@++--**/%<>", "//", "**", "==", "!=", "<=", ">="]
FORMS = [
    *("-{}", "+{}", "{}.shape", "[{}]", "[{}, {}]", "({}, {})", "({} < {} <= {})", "{}[{}]"),
    *("b[{}]", "a[{}]", "b[{}, {}]", "{}[:, None]", "{}[..., {}]", "{}[{}:{}]", "{}[::{}]"),
    *("b[{}:, {}]", "b[None, {}, ...]", "arange({})", "where({}, {}, {})", "where(g, b={}, a={})"),
]


def expression(choose, depth):
    """`choose` picks one item of a list."""
    kind = choose(["atom", "binary", "binary", "form", "form", "helper"]) if depth else "atom"
    if kind == "atom":
        return atom if (atom := choose(ATOMS)).isalpha() else f"({atom})"
    if kind == "helper":
        helper = choose(list(CLASSICS.values()))
        form = f"{helper.name}({', '.join(['{}'] * len(helper.parameters))})"
    else:
        form = choose(FORMS) if kind == "form" else f"({{}} {choose(SYMBOLS)} {{}})"
    return form.format(*(expression(choose, depth - 1) for _ in range(form.count("{}"))))


def compare(text):
    """Assert that both ways agree, and say what happened."""
    try:
        with warnings.catch_warnings(action="error"):
            ours = translate(read_expression(f"return {text}", PUZZLE))(Meter(), SCOPE)
    except (RuleError, CostError):
        return "refused"
    except RunError as error:
        if "lowest int64" in str(error):
            return "refused"
        ours = error
    try:
        with warnings.catch_warnings(action="ignore"):
            theirs = eval(text, HELPERS | SCOPE)
    except Exception as error:
        assert isinstance(ours, RunError), f"{text} gave {ours}, and PyTorch raised {error!r}"
        return "failed"
    assert is_same(ours, theirs), f"{text} gave {ours!r}, and PyTorch {theirs!r}"
    return "agreed"


def is_same(ours, theirs):
    if type(ours) is not type(theirs):
        return False
    if isinstance(ours, list | tuple):
        return len(ours) == len(theirs) and all(map(is_same, ours, theirs))
    if not isinstance(ours, torch.Tensor):
        return repr(ours) == repr(theirs)
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return False
    if ours.is_floating_point() or ours.is_complex():
        return torch.allclose(ours, theirs, atol=1e-5, equal_nan=True)
    return torch.equal(ours, theirs)
