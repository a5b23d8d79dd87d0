"""The baseline and the reference as policies."""

from pathlib import Path

from pargym.core.family import Effort
from pargym.core.policies.sources import standalone
from pargym.envs.warehouse.policies import annealing
from pargym.envs.warehouse.policies.baseline import policy as baseline

BASELINE_FOLDER = Path(baseline.__file__).parent

_QUICK_SWAPS = 15_000


def baseline_source() -> str:
    """The `policy.py` of the baseline."""
    return standalone(baseline)


def reference_source(effort: Effort) -> str:
    """The annealing policy. High effort is the default, as more would near the time limit."""
    swaps = _QUICK_SWAPS if effort == "quick" else annealing.MOST_SWAPS
    return standalone(annealing, MOST_SWAPS=swaps)
