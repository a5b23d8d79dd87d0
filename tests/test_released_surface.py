"""What the first release offered, recorded from it. Never regenerate the file: only add to it."""

import inspect
import json
import pkgutil
from pathlib import Path

import pytest
import typer.main

import pargym
from pargym.cli.main import build_app

RELEASED = json.loads(Path(__file__).with_name("released-surface.json").read_text("utf-8"))


@pytest.mark.parametrize(("name", "parameters"), RELEASED["callables"].items())
def test_a_released_call_still_binds(name, parameters):
    try:
        offered = pkgutil.resolve_name(name)
    except pargym.MissingExtraError as error:
        pytest.skip(str(error))
    if parameters is None:
        assert issubclass(offered, Exception)
        return
    now = inspect.signature(offered).parameters
    by_place = [each.name for each in now.values() if each.kind is each.POSITIONAL_OR_KEYWORD]
    old_by_place = [each for each in parameters if each in by_place]
    assert set(parameters) <= set(now)
    assert by_place[: len(old_by_place)] == old_by_place
    for added in (now[each] for each in now.keys() - set(parameters)):
        assert added.default is not added.empty or added.kind is added.VAR_KEYWORD


@pytest.mark.parametrize(("path", "flags"), RELEASED["commands"].items())
def test_a_released_flag_is_still_known(path, flags):
    command = typer.main.get_command(build_app())
    for name in path.split():
        command = command.commands[name]
    assert set(flags) <= {flag for option in command.params for flag in option.opts}
