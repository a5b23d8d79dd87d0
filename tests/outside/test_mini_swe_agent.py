import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import pargym
from tests.sandbox.commands import home, needs_namespaces  # noqa: F401
from tests.support import parse_lines, run_pargym

MINI = 'command:mini -y --exit-immediately -m openai/scripted -t "$(cat TASK.md)"'


def bash(command):
    function = {"name": "bash", "arguments": json.dumps({"command": command})}
    return {"content": "", "tool_calls": [{"id": "1", "type": "function", "function": function}]}


@needs_namespaces
@pytest.mark.skipif(not shutil.which("mini", path=Path(sys.executable).parent), reason="no mini")
@pytest.mark.usefixtures("home")
def test_mini_swe_agent_plays_the_loop(tmp_path, scripted):
    env = pargym.make("warehouse")
    better = env.solve(env.task("policy-4x4"), effort="quick")
    commands = [
        "./submit; python -c 'import pargym.envs'",
        f"cat > program/policy.py <<'END'\n{better}END\n./submit",
        "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT",
    ]
    url, requests = scripted(list(map(bash, commands)))
    variables = {
        "OPENAI_BASE_URL": url,
        "OPENAI_API_KEY": "none",
        "MSWEA_CONFIGURED": "1",
        "MSWEA_COST_TRACKING": "ignore_errors",
    }
    call = ["eval", "warehouse:policy-4x4", "--agent", MINI, "--timeout", 200, "--out", tmp_path]
    done = run_pargym(*call, env=os.environ | variables)
    assert done.returncode == 0, done.stderr
    (line,) = parse_lines((tmp_path / "episodes.jsonl").read_text())
    first, second = (each["score"] for each in line["submissions"])
    assert line["baseline_score"] == first < second
    assert (line["answer"], line["workspace"]["exit_status"]) == (better, 0)
    assert "Submission 1 of 10" in str(requests[1]) and "No module named" in str(requests[1])
