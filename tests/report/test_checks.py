"""A model on a policy task: its checks are scored, plotted and compared like submissions."""

import pytest

import pargym
from pargym.report import write_report
from tests.evaluation.faults import endpoint, reply
from tests.evaluation.running import episodes
from tests.report.runs import episodes_of
from tests.sandbox.conftest import confinement  # noqa: F401


@pytest.mark.usefixtures("confinement")
def test_a_models_checks_become_submissions(tmp_path):
    pytest.importorskip("openai")
    env = pargym.make("registers")
    baseline = env.solve(env.task("policy-loop-16"), "baseline")
    sources = ["# check\ndef make_policy(context):\n    1 / 0\n", f"# check\n{baseline}", baseline]
    replies = iter(["Hmm.", *(f"```python\n{source}```" for source in sources)])
    with endpoint(lambda request: reply(next(replies))) as (url, requests):
        pargym.evaluate("registers:policy-loop-16", "model:m", base_url=url, out=tmp_path)
    assert "ZeroDivisionError" in requests[2]["body"]["messages"][-1]["content"]
    (line,) = episodes(tmp_path)
    assert [each["score"] for each in line["submissions"]] == [0, line["baseline_score"]]
    assert line["reward"] > line["floor"]

    write_report([tmp_path], tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("m, submission 1: 0.000") == 2
    work = episodes_of(page)[0]["work"]
    shown = [[work["lines"][n] for n in each["files"]["policy.py"]] for each in work["versions"]]
    assert shown == [source.splitlines() for source in sources]
