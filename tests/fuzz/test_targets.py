"""The fuzzer's samples, and every input on which it has found a fault."""

import pytest

from tests.fuzz.targets import TARGETS, samples

FOUND = {}


@pytest.mark.parametrize("name", TARGETS)
def test_a_reader_survives(name):
    if name == "tensors":
        pytest.importorskip("torch")
    texts = [*samples(name)[:60], *FOUND.get(name, ())]
    assert texts
    for text in texts:
        TARGETS[name](text)
