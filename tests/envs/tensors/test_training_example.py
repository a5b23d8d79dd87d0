"""examples/train_grpo.py, on a tiny model that needs no download."""

import copy
import json
import sys

import pytest

from tests.support import ROOT

pytest.importorskip("torch")
pytest.importorskip("trl", minversion="1.20")

import torch
from datasets import Dataset
from transformers import LlamaConfig, LlamaForCausalLM
from trl import GRPOTrainer

from tests.adapters.trl.driving import config, tiny_model


@pytest.fixture(autouse=True)
def examples(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    monkeypatch.setenv("TRL_EXPERIMENTAL_SILENCE", "1")
    monkeypatch.setattr("token_tree.BLOCK", 5)  # So that small trees span several.


def tiny_llama(attention="sdpa"):
    tokenizer = tiny_model()[1]
    tokenizer.chat_template = "{{ messages[0].content }}:"
    torch.manual_seed(0)
    shape = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        num_key_value_heads=1,
        initializer_range=0.5,
        eos_token_id=tokenizer.eos_token_id,
        attn_implementation=attention,
    )
    return LlamaForCausalLM(shape), tokenizer


def test_a_tree_of_prompts_gives_the_replies_that_each_gives_alone():
    from token_tree import ATTENTION, generate

    plain, tokenizer = tiny_llama()
    prompts = [[1, 2, 3], [1, 2, 4, 5], [1, 2, 3], [1], [9, 2, 3]]
    alone = [plain.generate(torch.tensor([p]), max_new_tokens=6)[0, len(p) :] for p in prompts]
    together = generate(tiny_llama(ATTENTION)[0], prompts, tokenizer.eos_token_id, 6, greedy=True)
    assert together == [reply.tolist() for reply in alone]


def test_the_tree_trainer_takes_the_step_that_the_plain_trainer_takes(tmp_path):
    from token_tree import ATTENTION, TreeGRPOTrainer

    replies = [[5, 6, 7], [5, 6], [5, 8, 9, 9], [4]]

    def scripted(chats, trainer):
        prompts = trainer.processing_class.apply_chat_template(chats)["input_ids"]
        return {"prompt_ids": prompts, "completion_ids": replies, "logprobs": None}

    def by_length(prompts, completion_ids, **_):
        return [float(len(ids)) for ids in completion_ids]

    def step(kind, attention):
        model, tokenizer = tiny_llama(attention)
        before = copy.deepcopy(model.state_dict())
        rows = [{"prompt": [{"role": "user", "content": text}]} for text in ("abc", "abde")]
        options = {"optim": "sgd", "learning_rate": 1.0, "max_grad_norm": 0}
        args = config(tmp_path, max_steps=1, per_device_train_batch_size=4, **options)
        data = Dataset.from_list(rows)
        trainer = kind(
            model, reward_funcs=by_length, args=args, train_dataset=data, processing_class=tokenizer
        )
        trainer.rollout_func = scripted
        trainer.train()
        return torch.cat([(new - before[n]).flatten() for n, new in model.state_dict().items()])

    ours, plain = step(TreeGRPOTrainer, ATTENTION), step(GRPOTrainer, "sdpa")
    assert plain.abs().max() > 0.01
    torch.testing.assert_close(ours, plain, atol=1e-4, rtol=1e-3)


def test_the_example_trains_resumes_and_plots(tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib")
    import plot_learning
    import train_grpo

    for part in tiny_llama():
        part.save_pretrained(tmp_path / "tiny")
    small = train_grpo.Recipe(1, 2, longest_line=79, longest_reply=4, held_out_seeds=2)
    monkeypatch.setattr(train_grpo, "RECIPES", {"generated-1": small})
    monkeypatch.setattr(train_grpo, "TRAINING_SEEDS", 5)  # Fewer than the run needs: some return.
    monkeypatch.setattr(train_grpo, "PROMPTS", 1)
    out = tmp_path / "runs"
    options = ["--seeds", "1", "--model", str(tmp_path / "tiny"), "--out", str(out)]
    monkeypatch.setattr(sys, "argv", ["train_grpo.py", *options])
    train_grpo.main()
    run = json.loads((out / "generated-1-signal-1.json").read_text())
    assert [point["step"] for point in run["points"]] == [0, 1, 2]
    assert "pargym/signal" in run["log"][0]

    capsys.readouterr()
    train_grpo.main()
    assert not capsys.readouterr().out

    monkeypatch.setattr(sys, "argv", ["plot_learning.py", str(out), "--out", str(out / "a.png")])
    plot_learning.main()
    assert "`signal` minus `reward`" in capsys.readouterr().out
    assert (out / "a.png").read_bytes().startswith(b"\x89PNG")


def test_an_interval_counts_both_seeds_and_instances():
    pytest.importorskip("matplotlib")
    import numpy as np
    from plot_learning import interval

    instances_differ = np.tile([0.0, 1.0], (3, 50))
    assert interval(instances_differ) == pytest.approx((0.4, 0.6), abs=0.011)
    assert interval(np.repeat([[0.0], [0.5], [1.0]], 100, axis=1)) == pytest.approx((0, 1))
