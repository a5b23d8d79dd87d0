"""A fault after a good check is an error in `eval` and in Inspect. verifiers has its own test."""

import pytest

import pargym
from tests.adapters.endpoint import CHECK, LATER_FAULTS, by_turn, scripted_endpoint

every_fault = pytest.mark.parametrize("fault", LATER_FAULTS.values(), ids=LATER_FAULTS)


@every_fault
def test_in_eval(tmp_path, fault):
    pytest.importorskip("openai")
    from pargym.evaluation import open_run

    with scripted_endpoint(by_turn([CHECK, fault])) as url:
        pargym.evaluate("registers:path-8", "model:x", base_url=url, retries=0, out=tmp_path)
    [episode] = open_run(tmp_path).episodes()
    assert episode["error"] and "reward" not in episode
    assert episode["transcript"][2]["content"].startswith("Valid")


@every_fault
def test_in_inspect(tmp_path, fault):
    pytest.importorskip("inspect_ai")
    from tests.adapters.inspecting import evaluate

    log = evaluate("registers", by_turn([CHECK, fault]), tmp_path, {"tasks": "path-8"})
    [sample] = log.samples
    assert sample.error and not sample.scores
    assert sample.messages[2].text.startswith("Valid")
