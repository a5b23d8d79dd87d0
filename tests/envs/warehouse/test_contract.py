from typing import ClassVar

import pargym
from pargym.testing import EnvironmentContract
from pargym.testing.contract import SEEDS, pinned_digests


class TestContract(EnvironmentContract):
    name = "warehouse"
    digests: ClassVar = {
        "2x2": "37a5194b6d611893",
        "2x3": "bd9aa91593a996d7",
        "3x2": "2c4db7e5733d391a",
        "4x7": "3f248df9937aa195",
    }


def test_instances_that_are_slow_to_solve_never_change():
    pinned = {
        "official": "63c1e3931a746764",
        "policy": "4c7b9939cc374eee",
        "20x20": "799be5dc76d2dfa8",
    }
    assert pinned_digests("warehouse", *pinned) == pinned


def test_hidden_cases_never_change():
    tasks = [pargym.make("warehouse").task("policy", seed) for seed in SEEDS]
    assert [[t.instance.arrivals[:3] for t in task.instance.hidden[::7]] for task in tasks] == [
        [(98, 32, 53), (65, 7, 83)],
        [(75, 169, 217), (21, 185, 243)],
        [(15, 19, 119), (213, 202, 140)],
    ]
