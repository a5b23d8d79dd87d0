"""One of a trainer's two processes. Each grades half of every group, and prints its curriculum."""

import json
import os
import sys
from itertools import islice

import torch.distributed
from accelerate import PartialState

import pargym
from pargym.adapters.trl import reward_function, streaming_dataset
from pargym.training import AdaptiveCurriculum

rank = int(os.environ["RANK"])
torch.distributed.init_process_group("gloo", f"file://{sys.argv[1]}", rank=rank, world_size=2)
assert PartialState(cpu=True).num_processes == 2
env, curriculum = pargym.make("registers"), AdaptiveCurriculum("registers:planted")
rows, pay = iter(streaming_dataset(curriculum)), reward_function(curriculum)
for _ in range(3):
    refs = [row["ref"] for row in islice(rows, 16)]
    replies = ["No." if rank else str(env.demonstration(pargym.load(ref))) for ref in refs]
    pay(completions=replies, ref=refs)
print(json.dumps(curriculum.state_dict()))
