"""An Inspect task, `pargym/ENV`, for each installed environment.

Inspect imports this module in every run of every project, so it loads no environment until one
of its tasks is asked for.
"""

import json

from pargym.core.extras import require

require("inspect_ai", "inspect")
# ruff: noqa: E402

import click
from anyio.to_thread import run_sync
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageUser, ModelOutput
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from pargym.adapters.chat import Game, model_turns
from pargym.core.chat import ChatOptions, Paid, Turn
from pargym.core.episode import Reasoning
from pargym.core.errors import InputError, PargymError
from pargym.core.faults import EndpointError
from pargym.core.registry import environments
from pargym.core.selection import FileOptions, Files, TaskIds, choose, instances
from pargym.core.task import Style

__all__: list[str] = []

_ENDING = "pargym_finish_reason"


class _ShownWithoutTraceback(click.ClickException, InputError):
    """Inspect's command line is made with click, which prints such an error as one line."""


@solver
def play() -> Solver:
    """Ask the model, and give it feedback for as long as it only checks."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        chat = await run_sync(Game.read(state.metadata).start)
        while True:
            state = await generate(state)
            turn = _turn(state.output)
            chat.check_endpoint(turn)
            said = state.messages[-1]
            said.metadata = (said.metadata or {}) | {_ENDING: turn.finish_reason}
            # The scorer plays the last turn.
            if chat.episode.steps_remaining == 1 or (step := await run_sync(chat.reply, turn)).done:
                return state
            state.messages.append(ChatMessageUser(content=step.message))

    return solve


def _turn(output: ModelOutput) -> Turn:
    usage = output.usage
    if output.error or (output.stop_reason == "model_length" and not usage):
        # Inspect passes this off as a reply, but the model never ran.
        raise EndpointError(f"the endpoint refused the prompt: {output.error or output.completion}")
    read = usage and (
        usage.input_tokens
        + (usage.input_tokens_cache_read or 0)
        + (usage.input_tokens_cache_write or 0)
    )
    return Turn([output.message], output.stop_reason, read or None)


def _turns(state: TaskState) -> list[Turn]:
    # Assistant messages that the model did not write are a solver's worked examples.
    written = (m for m in state.messages if m.role != "assistant" or m.source == "generate")
    turns = [Turn(each, (each[-1].metadata or {}).get(_ENDING)) for each in model_turns(written)]
    if not state.output.choices:
        return turns or [Turn(state.output.completion)]
    last = _turn(state.output)
    return [*turns[:-1], last._replace(reply=turns[-1].reply)] if turns else [last]


@scorer(metrics=[mean(), stderr()])
def reward() -> Scorer:
    """The environment's own reward, or its signal where the task asks for that."""

    async def score(state: TaskState, target: Target) -> Score:
        chat = await run_sync(Game.read(state.metadata).replay, _turns(state))
        answer, grade = chat.episode.answer, chat.grade
        return Score(
            value=chat.paid,
            answer=answer if isinstance(answer, str | None) else json.dumps(answer),
            explanation=grade.feedback,
            metadata=chat.scores | {"valid": grade.valid, "failure": grade.failure} | grade.metrics,
        )

    return score


def _register(name: str) -> None:
    scoring = reward

    @task(name=name)
    def environment(
        tasks: TaskIds = None,
        seed: int | str = 0,
        count: int = 1,
        split: str | None = None,
        max_steps: int | None = None,
        style: Style = "default",
        reward: Paid = "reward",
        reasoning: Reasoning = "optional",
        from_files: Files = None,
        from_options: FileOptions = None,
    ) -> Task:
        """`count` instances of each task named, or of each classic task."""
        samples = {}
        try:
            options = ChatOptions(max_steps, style, reward, reasoning)
            env, task_ids = choose(name, tasks, from_files)
            for each in instances(env, task_ids, seed, count, split, from_files, from_options):
                game, prompt = Game.of(each, options), env.styled(each, style).prompt
                samples[game.name] = Sample(prompt, id=game.name, metadata=game.to_json())
        except PargymError as error:
            raise _ShownWithoutTraceback(str(error)) from error
        dataset = MemoryDataset(list(samples.values()), name=name)
        return Task(dataset, solver=play(), scorer=scoring())


for _name in environments():
    _register(_name)
