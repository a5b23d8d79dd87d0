"""The docs' export, through `skyrl_gym.make` as SkyRL's generator calls it."""

import pytest

import pargym
from tests.adapters.cases import check_then_submit

skyrl_gym = pytest.importorskip("skyrl_gym", reason="needs skyrl-gym: make test-trainers")
# ruff: noqa: E402

import datasets
from omegaconf import OmegaConf
from skyrl_gym.metrics import aggregate_for_environment

import pargym.adapters.skyrl


@pytest.fixture
def row(pasted):
    pasted("SkyRL")
    return datasets.load_dataset("parquet", data_files="data/train.parquet")["train"][0]


def start(row, max_turns, **config):
    extras = {name: row[name] for name in row.keys() - {"prompt", "env_class"}}
    env = skyrl_gym.make(
        row["env_class"],
        env_config=OmegaConf.create(config),
        extras=extras | {"max_turns": max_turns},
    )
    assert env.init(row["prompt"])[0] == row["prompt"]
    return env


def test_checks_get_feedback_and_the_episode_is_paid_once(row):
    replies, reward = check_then_submit(pargym.load(row["ref"]))
    env = start(row, 6, reward="reward")
    steps = [env.step(reply) for reply in [*replies, replies[-1]]]
    assert [step["reward"] for step in steps] == [0, 0, 0, reward, 0]
    assert [len(step["observations"]) for step in steps] == [1, 1, 1, 0, 0]
    assert steps[1]["observations"][0]["content"].endswith("Actions left: 4.")
    logged = aggregate_for_environment("pargym", [env.get_metrics()])
    assert logged == {"exact_reward": reward, "signal": 0.1 / 8, "valid": 1, "turns": 4}
    env.close()


def test_with_one_turn_a_check_is_the_submission(row):
    replies, _ = check_then_submit(pargym.load(row["ref"]))
    step = start(row, 1).step(replies[2])
    assert (step["done"], step["reward"]) == (True, 1)
