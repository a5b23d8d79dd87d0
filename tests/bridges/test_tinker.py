"""tinker-cookbook's own bridge to verifiers, with a loopback endpoint in place of its service."""

import asyncio

import pytest

import pargym
from tests.adapters.cases import check_then_submit
from tests.adapters.endpoint import by_turn, scripted_endpoint

pytest.importorskip("tinker_cookbook", reason="needs tinker-cookbook: make test-bridges")

from openai import AsyncOpenAI
from tinker_cookbook.recipes.verifiers_rl import verifiers_env as bridge


def test_a_group_plays_several_turns_and_gets_our_reward():
    async def play():
        builder = bridge.VerifiersRLDatasetBuilder(
            vf_env_id="pargym-registers", vf_env_args={"tasks": "planted-8"}
        )
        [group] = (await builder())[0].get_batch(0)
        replies, reward = check_then_submit(pargym.load(group.info["ref"]))
        with scripted_endpoint(by_turn(replies)) as url:
            states = await group.vf_env.run_group(
                group_inputs=group.get_rollout_inputs(2),
                client=AsyncOpenAI(base_url=url, api_key="none"),
                model="scripted",
                gen_sampling_args={"max_tokens": 100},
                gen_sem=asyncio.Semaphore(2),
                score_sem=asyncio.Semaphore(2),
            )
        return bridge.convert_states_to_trajectory_group(states), reward

    group, reward = asyncio.run(play())
    assert group.final_rewards_G == [reward] * 2
    assert [len(each.transitions) for each in group.trajectories_G] == [4, 4]
