"""The classic interface of verifiers 0.3: a data set, a rubric and a rollout loop."""

import asyncio
import difflib
import math
from collections.abc import Callable
from typing import Any

import verifiers as vf  # type: ignore[import-untyped]
from datasets import Dataset

from pargym.adapters.chat import Game, model_turns
from pargym.core.chat import ChatOptions, Paid, Turn
from pargym.core.episode import Reasoning
from pargym.core.errors import unknown
from pargym.core.faults import EndpointError
from pargym.core.selection import FileOptions, Files, TaskIds, choose, instances
from pargym.core.task import Style, Task
from pargym.training import training_row

_OPTIONS = (
    *("tasks", "seed", "count", "split", "eval_count", "eval_split", "max_steps"),
    *("style", "reward", "reasoning", "from_files", "from_options"),
)
_METRICS = ("pargym_reward", "exact_reward", "signal", "valid")


def load(
    name: str,
    *,
    tasks: TaskIds = None,
    seed: int | str = 0,
    count: int = 1,
    split: str | None = None,
    eval_count: int | None = None,
    eval_split: str | None = None,
    max_steps: int | None = None,
    style: Style = "default",
    reward: Paid = "reward",
    reasoning: Reasoning = "optional",
    from_files: Files = None,
    from_options: FileOptions = None,
    parser: Any = None,
    annotate: Callable[[Task[Any]], tuple[str, dict[str, Any]]] = lambda task: ("", {}),
    **options: Any,
) -> Any:
    """`annotate` gives a row's `answer` and more `info`. Other options go to verifiers."""
    for option in options:
        # verifiers accepts any keyword, so `task=` would serve the classic set without a word.
        if difflib.get_close_matches(option, _OPTIONS, cutoff=0.75):
            raise unknown("option", option, _OPTIONS)
    env, task_ids = choose(name, tasks, from_files)
    chat_options = ChatOptions(max_steps, style, reward, reasoning)

    def row(task: Task[Any]) -> dict[str, Any]:
        answer, info = annotate(task)
        # verifiers gives a column or an info key named `task` a meaning of its own.
        game = Game.of(task, chat_options).to_json()
        prompt = training_row(task, style)["prompt"]
        return {"prompt": prompt, "answer": answer, "info": info | game}

    def rows(count: int, split: str | None) -> Dataset:
        chosen = instances(env, task_ids, seed, count, split, from_files, from_options)
        return Dataset.from_list(list(map(row, chosen)))

    train = held_out = rows(count, split)
    if eval_count is not None or eval_split is not None:
        held_out = rows(count if eval_count is None else eval_count, eval_split or split)
    options.update(dataset=train, eval_dataset=held_out, parser=parser, rubric=GameRubric(parser))
    steps = max(info["max_steps"] for info in train["info"])
    return vf.SingleTurnEnv(**options) if steps == 1 else GameEnv(max_turns=steps, **options)


class GameEnv(vf.MultiTurnEnv):  # type: ignore[misc]
    """Answers each check with the environment's feedback."""

    async def env_response(self, messages: Any, state: Any, **kwargs: Any) -> Any:
        if "pargym_chat" not in state:
            state["pargym_chat"] = await asyncio.to_thread(Game.read(state["info"]).start)
        try:
            turn = _turn(state["trajectory"][-1])
            step = await asyncio.to_thread(state["pargym_chat"].reply, turn)
        except EndpointError as error:
            raise vf.ModelError(str(error)) from error
        user_message = getattr(vf, "UserMessage", dict)
        response = [user_message(role="user", content=step.message)]
        if step.done:
            del state["pargym_chat"]
            state["final_env_response"] = response
        return response


class GameRubric(vf.Rubric):  # type: ignore[misc]
    """Grades before the reward functions run, since verifiers turns what they raise into 0."""

    def __init__(self, parser: Any) -> None:
        funcs = [pargym_reward, exact_reward, signal, valid]
        super().__init__(funcs=funcs, weights=[1.0, 0.0, 0.0, 0.0], parser=parser)

    async def score_rollout(self, state: Any, **limits: Any) -> None:
        await _grade(state)
        if state["pargym_scores"]:
            await super().score_rollout(state, **limits)

    async def score_group(self, states: list[Any], **limits: Any) -> None:
        await asyncio.gather(*map(_grade, states))
        # The others stay out of the group's mean, so every advantage is still a number.
        if graded := [state for state in states if state["pargym_scores"]]:
            await super().score_group(graded, **limits)


def pargym_reward(state: Any) -> float:
    """What is paid: the environment's reward, or its signal."""
    return float(state["pargym_scores"]["paid"])


def exact_reward(state: Any) -> float:
    return float(state["pargym_scores"]["reward"])


def signal(state: Any) -> float:
    return float(state["pargym_scores"]["signal"])


def valid(state: Any) -> float:
    """Whether the answer kept the rules."""
    return float(state["pargym_scores"]["valid"])


def _turn(step: Any) -> Turn:
    response = step["response"]
    # verifiers 0.1.9, which tinker-cookbook pins, keeps OpenAI's own response.
    reason = (
        response.choices[0] if hasattr(response, "choices") else response.message
    ).finish_reason
    # verifiers turns every finish reason that it does not know into None.
    ending = "length" if step["is_truncated"] else reason or "unknown"
    return Turn(step["completion"], ending, response.usage and response.usage.prompt_tokens)


def _turns(state: Any) -> list[Turn]:
    if steps := [step for step in state.get("trajectory") or () if step.get("response")]:
        return list(map(_turn, steps))
    completion = state["completion"] or []  # A chat from elsewhere, scored by the rubric alone.
    turns = [completion] if isinstance(completion, str) else model_turns(completion)
    return list(map(Turn, turns))


async def _grade(state: Any) -> None:
    if state.get("prompt_too_long"):
        state["error"] = vf.OverlongPromptError("the prompt is too long for the model")
    error = state.get("error")
    # verifiers also calls it an error when the model itself chooses to say nothing.
    said_nothing = isinstance(error, vf.EmptyModelResponseError) and "no content" in str(error)
    if error is None or said_nothing:
        try:
            chat = await asyncio.to_thread(Game.read(state["info"]).replay, _turns(state))
        except EndpointError as fault:
            state["error"] = vf.ModelError(str(fault))
        else:
            state.update(pargym_scores=chat.scores | {"paid": chat.paid}, error=None)
            return
    # verifiers averages every rollout, failed or not, and reads a missing metric as 0.
    state.update(pargym_scores=None, reward=math.nan, metrics=dict.fromkeys(_METRICS, math.nan))
