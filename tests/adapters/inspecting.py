"""Runs Inspect's own `eval`, and its own client, against scripted replies."""

import inspect_ai
from inspect_ai.model import get_model

from tests.adapters.endpoint import scripted_endpoint


def evaluate(name, respond, folder, task_args, **options):
    options |= {"log_dir": str(folder), "display": "none", "max_samples": 1, "ctl_server": False}
    with scripted_endpoint(respond) as url:
        model = get_model("openai-api/local/scripted", base_url=url, api_key="none", memoize=False)
        task = f"pargym/{name}" if isinstance(name, str) else name
        [log] = inspect_ai.eval(task, model=model, task_args=task_args, **options)
    return log


def rewards(log):
    assert log.status == "success", log.error
    assert not any(sample.error for sample in log.samples)
    return [sample.scores["reward"].value for sample in log.samples]
