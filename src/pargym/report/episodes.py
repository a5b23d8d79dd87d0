"""Chooses the episodes that the page holds, and cuts each down to what the page shows."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from pargym.core.errors import describe
from pargym.core.lines import Line, read_task
from pargym.report.survey import MOST_EPISODES, Group, Survey

Shown = dict[str, Any]

_MOST_CHARACTERS = 3_600_000
_PROMPT_CHARACTERS = 8_000
_TRANSCRIPT_CHARACTERS = 16_000
_FEWEST_TURN_CHARACTERS = 1_000
_FEEDBACK_CHARACTERS = 2_000
_MOST_TURNS = 40


def choose_episodes(surveys: Sequence[Survey]) -> list[Shown]:
    """Each environment gets an equal part of the page, filled from every group in turn."""
    environments = dict.fromkeys(env for survey in surveys for env in survey.summary.environments)
    return [
        episode
        for env in environments
        for episode in _choose(env, surveys, share=1 / len(environments))
    ]


def _choose(env: str, surveys: Sequence[Survey], share: float) -> list[Shown]:
    chosen: list[Shown] = []
    room = _MOST_CHARACTERS * share
    for round_number, run, group, line in _in_turn(env, surveys):
        if round_number and (room <= 0 or len(chosen) >= MOST_EPISODES * share):
            break
        episode = _shown(run, group, line) | _drawing(line, room)
        room -= len(json.dumps(episode))
        chosen.append(episode)
    tasks = dict.fromkeys(task for s in surveys for task in s.summary.tasks.get(env, ()))
    order = {task: place for place, task in enumerate(tasks)}
    return sorted(chosen, key=lambda e: (order[e["task"]], int(e["seed"]), e["run"], e["rollout"]))


def _in_turn(env: str, surveys: Sequence[Survey]) -> Iterator[tuple[int, int, Group, Line]]:
    samples = [
        (run, group, survey.sample(group))
        for run, survey in enumerate(surveys)
        for group in survey.groups()
        if group.env == env
    ]
    for round_number in range(MOST_EPISODES):
        for run, group, sample in samples:
            if (line := next(sample, None)) is not None:
                yield round_number, run, group, line


def _shown(run: int, group: Group, line: Line) -> Shown:
    is_error = group.outcome == "error"
    facts = {"par": line.get("par")} | _mapping(line, "metrics") | _mapping(line, "usage")
    return {
        "run": run,
        "env": group.env,
        "task": line["task"],
        "seed": str(line["seed"]),  # JavaScript would round it.
        "rollout": line["rollout"],
        "outcome": group.outcome,
        "failure": "" if is_error else group.detail,
        "reward": None if is_error else line["reward"],
        "feedback": _clip(line.get("error" if is_error else "feedback"), _FEEDBACK_CHARACTERS),
        "facts": {name: _fact(value) for name, value in facts.items() if value is not None},
        "prompt": _clip(line.get("prompt"), _PROMPT_CHARACTERS),
        "turns": _turns(line),
    }


def _mapping(line: Line, name: str) -> dict[str, Any]:
    return value if isinstance(value := line.get(name), dict) else {}


def _fact(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.3f}".rstrip("0").rstrip(".")
    return f"{value:,}" if isinstance(value, int) else _clip(value, 100)


def _turns(line: Line) -> list[tuple[str, str]]:
    transcript = line.get("transcript")
    turns = []
    for turn in transcript if isinstance(transcript, list) else ():
        if not isinstance(turn, dict):
            continue
        role, content = str(turn.get("role")), turn.get("content")
        if turn.get("reasoning"):
            turns.append(("reasoning", turn["reasoning"]))
        if role != "user" or content != line.get("prompt"):
            turns.append(("truncated" if turn.get("finish_reason") == "length" else role, content))
    if (excess := len(turns) - _MOST_TURNS) > 0:
        middle = _MOST_TURNS // 2
        turns[middle : middle + excess] = [("note", f"{excess:,} turns are left out.")]
    long_turns = sum(len(str(text)) > _FEWEST_TURN_CHARACTERS for _, text in turns)
    limit = max(_FEWEST_TURN_CHARACTERS, _TRANSCRIPT_CHARACTERS // max(2, long_turns))
    return [(role, _clip(text, limit)) for role, text in turns]


def _clip(value: object, limit: int) -> str:
    """Keep both ends, since an answer stands last."""
    text = "" if value is None else str(value)
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n\n[… {len(text) - 2 * half:,} characters left out …]\n\n{text[-half:]}"


def _drawing(line: Line, room: float) -> Shown:
    if "error" in line:
        return {}
    try:
        env, task = read_task(line)
        env.check_requirements()
        drawing = env.family_of(task).view.draw(task, line.get("answer"))
    except Exception as error:  # A missing extra or a broken plug-in costs the drawing alone.
        return {"note": f"No drawing: {_clip(describe(error), _FEEDBACK_CHARACTERS)}"}
    if len(drawing) > max(room, 0):
        return {"note": "The drawing is left out, to keep this page small."}
    return {"drawing": drawing}
