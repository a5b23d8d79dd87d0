from typing import ClassVar

import pargym
from pargym.testing import EnvironmentContract, digest
from pargym.testing.contract import pinned_digests


class TestContract(EnvironmentContract):
    name = "registers"
    digests: ClassVar = {
        "path-8": "d958aa6fa67b9f07",
        "cycle-12": "bf954be97842d38e",
        "clique-12": "919c50d5763e02be",
        "bipartite-8": "1bd8d888f9123ce5",
        "wheel-12": "53e234a56a2f3129",
        "crown-12": "da9e8acba44c7aab",
        "planted-8": "6bb69c562ffc5853",
        "planted-27": "10fbd6b7f4c9bf30",
        "planted-48": "617a211386e0a50d",
        "loop-8": "523a9b3e1401ddcc",
        "loop-32": "04cf1947d01e7e41",
        "loop-45": "c7fcfbb8d495577e",
        "program-8": "b2017e5de7791030",
        "program-33": "69e561e3330b44cb",
    }


def test_large_instances_never_change():
    pinned = {
        "planted-200": "f4297432f782634b",
        "loop-100": "7248773e90f3ca0d",
        "program-64": "01ead217b641c3cb",
    }
    assert pinned_digests("registers", *pinned) == pinned


def test_no_size_up_to_64_ever_changes():
    env = pargym.make("registers")
    sizes = range(8, 65)
    families = ("planted", "loop", "program")
    tasks = (env.task(f"{family}-{size}", size) for family in families for size in sizes)
    assert digest(tasks) == "9471e9750dd46d6d"
