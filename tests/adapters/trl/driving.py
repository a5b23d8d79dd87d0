"""A real `GRPOTrainer` on a tiny model whose replies are scripted, so rewards can be asserted."""

import json
from importlib.resources import files

import torch
from transformers import GPT2Config, GPT2LMHeadModel
from trl import GRPOConfig, GRPOTrainer

from tests.adapters.tiny import END, tiny_tokenizer

TOOL_TEMPLATE = (files("trl") / "chat_templates" / "qwen2_5.jinja").read_text(encoding="utf-8")


def config(folder, **options):
    defaults = {"num_generations": 2, "per_device_train_batch_size": 2, "logging_steps": 1}
    quiet = {"report_to": "none", "save_strategy": "no", "disable_tqdm": True}
    on_cpu = {"use_cpu": True, "bf16": False, "gradient_checkpointing": False}
    return GRPOConfig(str(folder), **defaults | quiet | on_cpu | options)


def tool_call(name, answer):
    call = json.dumps({"name": name, "arguments": {"answer": answer}})
    return f"<tool_call>\n{call}\n</tool_call>"


def tiny_model():
    """An untrained model and its tokenizer, which need no download."""
    tokenizer = tiny_tokenizer(TOOL_TEMPLATE)
    sizes = {"n_positions": 8192, "n_embd": 4, "n_layer": 1, "n_head": 1, "attn_pdrop": 0.0}
    ends = {"bos_token_id": None, "eos_token_id": tokenizer.eos_token_id}
    return GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), **sizes, **ends)), tokenizer


def scripted_trainer(respond, args, **options):
    """`respond` gets each chat as the text that the model would see, and gives the reply."""
    model, tokenizer = tiny_model()

    def generate(input_ids, **settings):
        replies = [respond(chat) + END for chat in tokenizer.batch_decode(input_ids)]
        written = tokenizer(replies, padding=True, padding_side="right", return_tensors="pt")
        return torch.cat([input_ids, written.input_ids], dim=1)

    model.generate = generate
    return GRPOTrainer(model, args=args, processing_class=tokenizer, **options)


def logged(trainer, name="reward"):
    return [entry[name] for entry in trainer.state.log_history if name in entry]
