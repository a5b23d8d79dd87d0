"""verl's reward function. `loop.ChatLoop` plays several turns. Only that one imports verl."""

from importlib.util import find_spec
from typing import Any

from pargym.core.chat import Chat, Paid, Turn
from pargym.core.episode import Reasoning
from pargym.core.registry import environments
from pargym.training.tickets import open_ticket

__all__ = ["compute_score"]


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: Any,
    extra_info: Any = None,
    *,
    reward: Paid | None = None,
    reasoning: Reasoning | None = None,
    **from_verl: Any,
) -> dict[str, float]:
    """Grade a reply as the only turn. `reward` and `reasoning` override those of the row.

    A row of another data set goes to verl's own reward function.
    """
    if not _is_ours(data_source, ground_truth) and find_spec("verl"):
        from verl.utils.reward_score import default_compute_score

        result = default_compute_score(data_source, solution_str, ground_truth, extra_info)
        score = float(result["score"] if isinstance(result, dict) else result)
        return dict.fromkeys(("score", "acc", "exact_reward", "signal", "valid"), score)
    chat = open_ticket(ground_truth, max_steps=1, reward=reward, reasoning=reasoning)
    chat.reply(Turn(solution_str))
    return scores(chat)


def scores(chat: Chat) -> dict[str, float]:
    """verl trains on `score`, and puts `acc` first in its validation report."""
    return {"score": chat.paid, "acc": float(chat.grade.reward), **chat.logged}


def _is_ours(data_source: object, ground_truth: object) -> bool:
    return str(data_source).startswith("pargym") or (
        isinstance(ground_truth, str) and ground_truth.partition(":")[0] in environments()
    )
