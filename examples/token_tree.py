"""Sampling and scoring in which a prefix that several texts share is computed once.

GRPO writes many replies to one prompt, and most of them start alike. Here the texts are merged into
a tree of tokens, which the model reads as one sequence in which each token sees its ancestors only.
The probabilities are the usual ones. Nothing here is particular to pargym, and a GPU with vLLM has
no need of it.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface, DynamicCache
from trl import GRPOTrainer

Tokens = list[int]
ROOT = -1
ATTENTION = "float32_sdpa"
"""For `attn_implementation`. On a CPU, it decodes three times as fast as bfloat16 attention."""
BLOCK = 192
"""The nodes whose attention is computed together."""


def _attend(
    layer: Any, query: Any, key: Any, value: Any, mask: Any, scaling: float, **_: Any
) -> tuple[torch.Tensor, None]:
    attend = partial(
        torch.nn.functional.scaled_dot_product_attention, scale=scaling, enable_gqa=True
    )
    query, key, value = query.float(), key.float(), value.float()
    with torch.autocast(query.device.type, enabled=False):
        if mask is None or query.shape[2] <= BLOCK:
            mixed = attend(query, key, value, mask, is_causal=mask is None and query.shape[2] > 1)
        else:  # Neighbouring nodes see few branches of a tree, so the others are left out.
            blocks = []
            for queries, sees in zip(query.split(BLOCK, 2), mask.split(BLOCK, 2), strict=True):
                seen = sees.flatten(0, 2).view(torch.uint8).amax(0).nonzero()[:, 0]
                keys, values = key.index_select(2, seen), value.index_select(2, seen)
                blocks.append(attend(queries, keys, values, sees.index_select(3, seen)))
            mixed = torch.cat(blocks, 2)
    return mixed.transpose(1, 2), None


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, AttentionMaskInterface()["sdpa"])


class TokenTree:
    """Texts merged at their common prefixes. Nodes are numbered in the order of their arrival."""

    def __init__(self) -> None:
        self.tokens: Tokens = []
        self._paths: dict[int, list[int]] = {ROOT: []}
        self._children: dict[tuple[int, int], int] = {}

    def add(self, tokens: Sequence[int], node: int = ROOT) -> list[int]:
        """Continue from a node with some tokens, and give the node of each."""
        nodes = []
        for token in tokens:
            if (node, token) not in self._children:
                child = self._children[node, token] = len(self.tokens)
                self._paths[child] = [*self._paths[node], child]
                self.tokens.append(token)
            node = self._children[node, token]
            nodes.append(node)
        return nodes

    def states(self, model: Any, start: int = 0, cache: DynamicCache | None = None) -> torch.Tensor:
        """The last hidden state of each node from `start` on. The cache holds those before it."""
        paths = [self._paths[node] for node in range(start, len(self.tokens))]
        sees = torch.zeros(len(paths), len(self.tokens), dtype=torch.bool)
        for row, path in zip(sees, paths, strict=True):
            row[path] = True
        return model.base_model(
            torch.tensor([self.tokens[start:]], device=model.device),
            attention_mask=sees[None, None].to(model.device),
            position_ids=torch.tensor([[len(path) - 1 for path in paths]], device=model.device),
            cache=cache,
            use_cache=cache is not None,
        ).last_hidden_state[0]


@torch.no_grad()
def generate(
    model: Any, prompts: list[Tokens], end: int, limit: int, *, greedy: bool = False
) -> list[Tokens]:
    """A reply to each prompt, at temperature 1, up to the token `end` or `limit` tokens."""
    tree, cache, start = TokenTree(), DynamicCache(config=model.config), 0
    replies: list[Tokens] = [[] for _ in prompts]
    writers = defaultdict(list)
    for number, prompt in enumerate(prompts):
        writers[tree.add(prompt)[-1]].append(number)
    while writers:
        states = tree.states(model, start, cache)[[node - start for node in writers]]
        start, going = len(tree.tokens), defaultdict(list)
        for (node, numbers), logits in zip(writers.items(), model.lm_head(states), strict=True):
            for number, token in zip(numbers, _pick(logits, len(numbers), greedy), strict=True):
                replies[number].append(token)
                if token != end and len(replies[number]) < limit:
                    going[tree.add([token], node)[0]].append(number)
        writers = going
    return replies


def _pick(logits: torch.Tensor, count: int, greedy: bool) -> Tokens:
    if greedy:
        return [int(logits.float().argmax())] * count
    # Asked for one draw, `multinomial` takes a far slower path.
    return torch.multinomial(logits.float().softmax(-1), count + 1, True)[:count].tolist()


def log_probabilities(model: Any, prompts: list[Tokens], replies: list[Tokens]) -> torch.Tensor:
    """Of every token of every reply, in one flat tensor that carries a gradient."""
    tree = TokenTree()
    before = [
        node
        for prompt, reply in zip(prompts, replies, strict=True)
        for node in tree.add(prompt + reply[:-1])[len(prompt) - 1 :]
    ]
    nodes, rows = torch.tensor(before).unique(return_inverse=True)
    scores = model.lm_head(tree.states(model)[nodes]).float().log_softmax(-1)
    return scores[rows, [token for reply in replies for token in reply]]


class TreeGRPOTrainer(GRPOTrainer):
    """TRL's trainer, with its own advantages and loss, on a model that runs over token trees."""

    def __init__(self, model: Any, **options: Any) -> None:
        super().__init__(model, rollout_func=_roll_out, **options)

    def compute_loss(self, model: Any, inputs: dict[str, Any], *args: Any, **options: Any) -> Any:
        has_gradient = inputs["advantages"] != 0

        def score(
            input_ids: torch.Tensor, attention_mask: torch.Tensor, labels: torch.Tensor, **_: Any
        ) -> SimpleNamespace:
            """What TRL asks of a model. Replies of advantage 0 add nothing, so they are not run."""
            in_reply = (labels != -100) & has_gradient[:, None]
            in_prompt = (labels == -100) & (attention_mask == 1)
            scores = torch.zeros(labels.shape, device=labels.device, requires_grad=True)
            if rows := has_gradient.nonzero()[:, 0].tolist():
                prompts = [input_ids[row, in_prompt[row]].tolist() for row in rows]
                replies = [input_ids[row, in_reply[row]].tolist() for row in rows]
                scores = scores.masked_scatter(in_reply, log_probabilities(model, prompts, replies))
            return SimpleNamespace(log_probs=scores, entropy=torch.full_like(scores, torch.nan))

        return super().compute_loss(score, inputs, *args, **options)


def _roll_out(chats: list[Any], trainer: GRPOTrainer) -> dict[str, Any]:
    tokenizer, limit = trainer.processing_class, trainer.args.max_completion_length
    prompts = tokenizer.apply_chat_template(chats, add_generation_prompt=True)["input_ids"]
    with trainer.accelerator.autocast():
        replies = generate(trainer.model, prompts, tokenizer.eos_token_id, limit)
    return {"prompt_ids": prompts, "completion_ids": replies, "logprobs": None}
