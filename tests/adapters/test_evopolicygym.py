import json
import re
from types import SimpleNamespace

import pytest

import pargym
from pargym.adapters.evopolicygym.values import EpisodeRecord, InvalidAction, Transition
from pargym.core.policies.sources import constant_source
from tests.envs.warehouse.confined import needs_sandbox
from tests.support import ROOT, VECTORS, parse_lines, vectors
from warehouseman import WarehousemanBenchmark, baseline_program, score_policy

env = pargym.make("warehouse")
benchmark = WarehousemanBenchmark()
RECORDED = json.loads((VECTORS / "warehouse-feedback.json").read_text(encoding="utf-8"))
SNIPPETS = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/evopolicygym.md").read_text(encoding="utf-8"), re.DOTALL
)


def play(episode, program):
    environment = benchmark.make_environment(episode)
    observation = environment.reset()
    return EpisodeRecord(episode, 0, observation, (Transition(program, environment.step(program)),))


def baseline(episode):
    return env.solve(env.task("official", episode.environment_seed), "baseline")


def diagnostics(feedback):
    [artifact] = feedback.artifacts
    assert artifact.name == "diagnostics.jsonl"
    return parse_lines(artifact.read_bytes().decode())


def test_the_spec_and_the_episodes_are_the_originals():
    spec = benchmark.spec
    assert spec.id == "codechef/WAREHOUS/Warehouseman/mean-normalized-cost-v1"
    assert (spec.primary_metric, spec.score_direction) == ("mean_normalized_cost", "minimize")
    for row in vectors("warehouse-cases.jsonl"):
        episodes = benchmark.episodes(row["split"], seed=row["split_seed"], count=row["index"] + 1)
        assert episodes[-1].environment_seed == row["seed"]


@pytest.mark.parametrize("wrong", [{"split": None}, {"seed": -1}, {"count": 0}, {"count": 1.5}])
def test_a_wrong_plan_is_a_value_error(wrong):
    with pytest.raises(ValueError):
        benchmark.episodes(**{"split": "test", "seed": 0, "count": 1} | wrong)


def with_counts(program, operations):
    """Pad a program with idle moves and handling until its counts are these."""
    padded = program.replace("P", "P" + "UELE" * (operations["loads"] - program.count("L")), 1)
    return "EW" * ((operations["instruction_characters"] - len(padded)) // 2) + padded


def test_feedback_has_the_recorded_keys_and_values():
    episodes = benchmark.episodes("validation", seed=0, count=2)
    feedback = benchmark.feedback(
        [
            play(episode, with_counts(baseline(episode), line["operations"]))
            for episode, line in zip(episodes, RECORDED["diagnostics"], strict=True)
        ]
    )
    assert feedback.score == RECORDED["score"]
    assert feedback.content == RECORDED["content"] | {"summary": feedback.content["summary"]}
    assert diagnostics(feedback) == RECORDED["diagnostics"]


def test_failures_cost_a_million_and_only_64_episodes_are_diagnosed():
    [episode] = benchmark.episodes("train", seed=0, count=1)
    done, failed = play(episode, baseline(episode)), EpisodeRecord(episode, 0, None, (), "timeout")
    feedback = benchmark.feedback([failed] * 69 + [done])
    assert feedback.score == pytest.approx((69e6 + done.transitions[0].step.reward) / 70)
    assert feedback.content["mean_instruction_characters"] == len(baseline(episode))
    assert feedback.content["diagnostic_episodes_omitted"] == 6
    assert diagnostics(feedback)[63:] == [
        {
            "type": "episode",
            "episode_index": 63,
            "status": "policy_failed",
            "failure": "timeout",
            "score": 1e6,
        }
    ]
    assert benchmark.feedback([failed]).content["mean_instruction_characters"] is None


def test_an_environment_takes_one_whole_program_once():
    episode = SimpleNamespace(environment_seed=57)
    environment, right = benchmark.make_environment(episode), baseline(episode)
    with pytest.raises(RuntimeError):
        environment.step(right)
    environment.reset()["arrivals"].clear()
    for wrong in "P", {"program": right}, right + "\n":
        with pytest.raises(InvalidAction):
            environment.step(wrong)
    core = env.grade(env.task("official", 57), right)
    assert environment.step(right).reward == core.metrics["normalized_cost"]
    with pytest.raises(RuntimeError):
        environment.step(right)


@needs_sandbox
@pytest.mark.parametrize(
    ("source", "code"),
    [
        (constant_source("P"), "invalid_action"),
        (constant_source(3), "invalid_action"),
        ("1 / 0", "exception"),
        ("while True: pass", "timeout"),
    ],
)
def test_a_failing_folder_is_scored_with_the_originals_code(tmp_path, caplog, source, code):
    (tmp_path / "policy.py").write_text(source)
    feedback = score_policy(tmp_path, episode_timeout_seconds=0.5)
    assert (feedback.score, diagnostics(feedback)[0]["failure"]) == (1e6, code)
    assert "the policy failed" in caplog.text


@needs_sandbox
def test_the_snippet_for_pargym_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(SNIPPETS[0], variables := {})
    assert variables["feedback"].content["completed"] == 4
    assert variables["feedback"].score == score_policy(baseline_program(), episodes=4).score < 2215
    assert [path.name for path in (tmp_path / "my_policy").iterdir()] == ["policy.py"]


def test_evopolicygym_evaluates_our_benchmark_and_baseline():
    pytest.importorskip("evopolicygym", reason="EvoPolicyGym is not installed")
    from evopolicygym.authoring import BenchmarkFixture, check_benchmark

    exec(SNIPPETS[1], variables := {})
    episodes = benchmark.episodes("validation", seed=0, count=4)
    expected = benchmark.feedback([play(episode, baseline(episode)) for episode in episodes])
    assert variables["result"].feedback == expected
    fixture = BenchmarkFixture(episode=episodes[0], actions=(baseline(episodes[0]),))
    assert check_benchmark(benchmark, fixtures=(fixture,)).passed
