import dataclasses
import os

import pytest

from pargym import Segment
from pargym.testing import EnvironmentContract, contract
from tests.plugin import broken
from tests.plugin.sorting import Sorting


@pytest.mark.usefixtures("plugins")
class TestAFourthEnvironment(EnvironmentContract):
    name = "sorting"
    digests = {"size-5": "7da02176027ddf53", "size-9": "2f969fecc7dfe275"}


class Unseeded(Sorting):
    def build(self, task_id, seed):
        return dataclasses.replace(super().build(task_id, os.getpid()), seed=seed)


class ShowsItsAnswer(Sorting):
    def build(self, task_id, seed):
        task = super().build(task_id, seed)
        task.observation["hint"] = self.reference(task, "quick")
        return task


class DrawsRawText(Sorting):
    def draw(self, task, answer):
        return f"<p>{answer}</p>"


class HidesItsOverlap(Sorting):
    splits_overlap = False


class SubmitsEveryAction(Sorting):
    max_steps = 3

    def read_reply(self, task, reply):
        return self.find_action(task, Segment(reply, is_block=False))


@pytest.mark.usefixtures("plugins")
@pytest.mark.parametrize(
    ("env", "check"),
    [
        (HidesItsOverlap, "test_splits_do_not_overlap_unless_that_is_said"),
        (SubmitsEveryAction, "test_a_check_is_not_submitted"),
        (Unseeded, "test_instances_never_change"),
        (Unseeded, "test_instances_are_the_same_in_every_process"),
        (ShowsItsAnswer, "test_no_solution_is_shown"),
        (DrawsRawText, "test_drawings_keep_answers_as_text"),
        (broken.PaysForForm, "test_junk_scores_zero_with_a_reason"),
        (broken.BeatsPar, "test_nothing_beats_par_and_text_agrees_with_structure"),
    ],
)
def test_the_contract_can_fail(env, check, monkeypatch):
    monkeypatch.setattr(contract, "make", lambda name: env())
    with pytest.raises((AssertionError, ValueError)):
        getattr(TestAFourthEnvironment(), check)()
