"""The docs' configuration, through verl's own data set, loader, reward manager and worker."""

import asyncio

import pytest

import pargym
from pargym.core.chat import Turn
from pargym.core.faults import EndpointError
from tests.adapters.cases import check_then_submit
from tests.adapters.payers import exported

pytest.importorskip("verl", reason="needs verl: make test-trainers")

import numpy as np
import torch
from transformers import Qwen2Config
from verl import DataProto
from verl.experimental.agent_loop.agent_loop import AgentLoopWorker
from verl.trainer.ppo.reward import load_reward_manager
from verl.utils.dataset.rl_dataset import RLHFDataset, collate_fn

from pargym.adapters.verl import compute_score
from tests.trainers.verl_driving import Engine, configuration, play, tokenizer

ROOMY = ("data.max_prompt_length=4096", "data.max_response_length=4096")


def rows_of(config):
    rows = RLHFDataset(config.data.train_files, tokenizer(), config.data)
    return [rows[index] for index in range(len(rows))]


def with_reply(row, reply):
    ids = torch.tensor([[*tokenizer().encode(reply), tokenizer().eos_token_id]])
    tensors = {"responses": ids, "attention_mask": torch.ones_like(ids)}
    columns = {k: v for k, v in collate_fn([row]).items() if isinstance(v, np.ndarray)}
    return DataProto.from_dict(tensors, columns)


def test_the_reward_manager_pays_the_signal_for_exported_rows(pasted):
    config = configuration(*pasted("verl")[3:], *ROOMY)
    rows = rows_of(config)
    assert {row["env"] for row in rows} == {"registers", "warehouse", "tensors"}

    async def check():
        manager = load_reward_manager(config, tokenizer())
        for row in rows:
            task, env = pargym.load(row["ref"]), pargym.make(row["env"])
            assert row["raw_prompt"] == [{"role": "user", "content": task.prompt}]
            for reply in (env.write_reply(task, env.baseline(task)), "No idea."):
                paid = await manager.run_single(with_reply(row, reply))
                grade = env.grade_reply(task, reply)
                assert paid["reward_score"] == grade.signal
                assert paid["reward_extra_info"]["acc"] == grade.reward
                assert "reward" not in paid["reward_extra_info"]  # Validation would count it twice.

    asyncio.run(check())


def test_another_data_sets_rows_get_verls_reward_under_the_same_keys():
    ours = compute_score("pargym/registers/path-8", "?", "registers:path-8@0")
    theirs = compute_score("openai/gsm8k", "So: #### 18", "18")
    assert theirs["score"] == 1
    assert theirs.keys() == ours.keys()


def test_the_worker_plays_several_turns_and_masks_the_feedback(pasted, tmp_path):
    tokenizer().save_pretrained(tmp_path / "model")
    Qwen2Config(architectures=["Qwen2ForCausalLM"]).save_pretrained(tmp_path / "model")
    loop = pasted("verl")[3:] + pasted_loop(tmp_path)
    more = (f"actor_rollout_ref.model.path={tmp_path / 'model'}", *ROOMY)
    config = configuration(*loop, *more, "actor_rollout_ref.rollout.calculate_log_probs=true")
    row = next(row for row in rows_of(config) if row["env"] == "registers")
    task = pargym.load(row["ref"])
    replies, reward = check_then_submit(task)
    engine = Engine(map(Turn, replies))

    async def run():
        batch = DataProto.from_single_dict(collate_fn([row]))
        return await AgentLoopWorker(config, engine).generate_sequences(batch)

    out = asyncio.run(run())
    assert out.non_tensor_batch["acc"] == [reward]
    assert out.batch["rm_scores"].sum() == pytest.approx(0.1 / 8)  # The floor, after three checks.
    learned = out.batch["responses"][out.batch["response_mask"] == 1]
    assert tokenizer().decode(learned) == "".join(f"{reply}<|im_end|>" for reply in replies)
    assert out.batch["rollout_log_probs"].sum() == -len(learned)
    assert "Conflicts: [" in engine.seen[2]
    assert engine.seen[2].endswith("Actions left: 10.<|im_end|>\n<|im_start|>assistant\n")


def pasted_loop(folder):
    from tests.adapters.snippets import snippet

    return snippet("Several turns in verl", "text").replace("$PWD", str(folder)).split()


def test_a_prompt_that_verl_would_cut_is_an_error():
    row = exported(pargym.make("registers").task("planted-16"), "verl", {})
    with pytest.raises(EndpointError, match="max_prompt_length"):
        play(row, [Turn("[0]")], prompt_length=512)


def test_a_chat_that_runs_out_of_tokens_earns_nothing():
    task = pargym.make("registers").task("wheel-8")
    replies, _ = check_then_submit(task)
    output = play(exported(task, "verl", {}), map(Turn, replies[2:]), response_length=80)
    assert output.reward_score == 0
    assert output.response_mask == [1] * (len(replies[2]) + 1)
