import itertools
import json
import math
import random
import statistics
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pargym
from pargym.evaluation import compare, open_run, summarize
from pargym.evaluation.causes import cause_of
from pargym.evaluation.estimates import ClusteredMean, fixed, pass_at, student_t
from pargym.evaluation.instances import content_of
from pargym.evaluation.statistics import Ledger, shared_pass_rates


def write_run(folder, rewards, extras=None, first_seed=0):
    """A run with a row of rewards for each instance, where None is an error."""
    folder.mkdir(exist_ok=True)
    rollouts = len(rewards[0])
    settings = {"agent": "a", "tasks": {"e": ["t"]}, "count": len(rewards), "rollouts": rollouts}
    header = {"format_version": 1, "pargym_version": "0.1.0", "settings": settings}
    (folder / "run.json").write_text(json.dumps(header))
    with (folder / "episodes.jsonl").open("w") as file:
        for number, reward in enumerate(itertools.chain(*rewards)):
            seed, rollout = divmod(number, rollouts)
            line = {"env": "e", "task": "t", "seed": first_seed + seed, "rollout": rollout}
            line |= {"error": "x"} if reward is None else {"reward": reward, "valid": reward > 0}
            print(
                json.dumps(line | {"episode": number} | (extras or {}).get(number, {})), file=file
            )
    return open_run(folder)


def clustered(rows):
    mean = ClusteredMean()
    for row in rows:
        mean.add(sum(map(fixed, row)), len(row))
    return mean


@given(st.lists(st.lists(st.floats(0, 1), min_size=1, max_size=4), min_size=2, max_size=12))
def test_mean_and_error_are_the_textbook_ones_in_any_order(rows):
    values = list(itertools.chain(*rows))
    mean = statistics.fmean(values)
    residuals = sum(sum(value - mean for value in row) ** 2 for row in rows)
    error = math.sqrt(residuals * len(rows) / (len(rows) - 1)) / len(values)
    ours = clustered(rows)
    assert ours.mean == pytest.approx(mean, abs=1e-12)
    assert ours.standard_error == pytest.approx(error, abs=1e-12)
    low, high = ours.reward_interval()
    assert 0 <= low <= ours.mean <= high <= 1
    assert clustered(rows[::-1]).reward_interval() == (low, high)


def test_copies_of_a_rollout_do_not_narrow_the_interval():
    rewards = [0, 1, 1, 0.5, 0, 1]
    once = clustered([[reward] for reward in rewards])
    assert clustered([[reward] * 16 for reward in rewards]).reward_interval() == pytest.approx(
        once.reward_interval()
    )


@pytest.mark.parametrize(("solves", "instances"), [(0.5, 30), (0.05, 20), (0.9, 12)])
def test_the_interval_covers_the_truth_with_related_rollouts(solves, instances):
    draws = random.Random(1)
    covered = 0
    for _ in range(500):
        chances = [draws.betavariate(solves, 1 - solves) for _ in range(instances)]
        rows = [[draws.random() < chance for _ in range(4)] for chance in chances]
        low, high = clustered(rows).reward_interval()
        covered += low <= solves <= high
    assert covered >= 0.93 * 500


def test_the_interval_is_the_usual_one_for_many_instances():
    draws = random.Random(2)
    mean = clustered([[draws.random()] for _ in range(2000)])
    reach = 1.96 * mean.standard_error
    assert mean.reward_interval() == pytest.approx((mean.mean - reach, mean.mean + reach), abs=1e-4)


def test_agreement_is_not_certainty_and_one_instance_has_no_interval():
    assert clustered([[0]] * 10).reward_interval() == pytest.approx((0, 0.3085), abs=1e-4)
    assert clustered([[1]] * 10).reward_interval() == pytest.approx((0.6915, 1), abs=1e-4)
    assert clustered([[1, 0, 1]]).reward_interval() is None


@pytest.mark.parametrize(("degrees", "value"), [(1, 12.706), (6, 2.447), (10, 2.228), (99, 1.984)])
def test_student_t_matches_the_tables(degrees, value):
    assert student_t(degrees) == pytest.approx(value, abs=1e-3)


def test_pass_at_k_is_the_share_of_subsets_with_a_solved_rollout():
    for solved, k in itertools.product(range(7), range(1, 7)):
        subsets = list(itertools.combinations(range(6), k))
        expected = sum(min(subset) < solved for subset in subsets) / len(subsets)
        assert pass_at(k, 6, solved) == pytest.approx(expected)


def test_errors_are_counted_and_left_out(tmp_path):
    result = summarize(write_run(tmp_path, [[1, 0], [0.5, None], [None, None]]))
    scores = result.tasks["e"]["t"]
    assert (scores.episodes, scores.errors, scores.instances) == (3, 3, 2)
    assert (scores.mean_reward, scores.at_par) == (0.5, 1 / 3)
    assert scores.pass_at == {1: 0.25, 2: 1.0}
    assert not result.complete


def test_a_run_of_errors_has_no_score(tmp_path):
    scores = summarize(write_run(tmp_path, [[None], [None]])).overall
    assert (scores.mean_reward, scores.interval, scores.at_par) == (None, None, None)


def test_figures_are_averaged_or_added(tmp_path):
    figures = [{"mean_a": 3, "mean_b": None, "c": 1}, {"mean_a": None, "mean_b": None, "c": 1}]
    run = write_run(tmp_path, [[1], [0]], {n: {"figures": each} for n, each in enumerate(figures)})
    assert summarize(run).environments["e"].figures == {"mean_a": 3, "mean_b": None, "c": 2}


def test_runs_are_paired_by_instance(tmp_path):
    first = write_run(tmp_path / "a", [[0.9], [0.1], [0.5], [0.7], [0.3]])
    rewards = [[0.1, 0.3], [0.7, 0.7], [1, None], [None, None], [0, 0]]
    second = write_run(tmp_path / "b", rewards, first_seed=1)
    difference = compare(first, second).tasks["e"]["t"]
    reach = 4.3027 * 0.1 / math.sqrt(3)
    assert (difference.instances, difference.mean) == (3, pytest.approx(0.2))
    assert difference.interval == pytest.approx((0.2 - reach, 0.2 + reach))
    assert compare(second, first).overall.mean == pytest.approx(-0.2)
    assert compare(first, write_run(tmp_path / "c", [[1]], first_seed=9)).overall is None


def test_memory_grows_by_a_few_dozen_bytes_an_episode_at_most(tmp_path):
    peaks = []
    for instances in (250, 2500):
        run = write_run(tmp_path / str(instances), [[0.5, 1]] * instances)
        tracemalloc.start()
        summarize(run)
        compare(run, run)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 48 * 4500


def test_seeds_that_give_the_same_instance_count_once(tmp_path):
    rewards = [[1], [0], [1], [1], [0]]
    puzzles = {n: {"observation": {"puzzle": n % 5}} for n in range(100)}
    once, often = (write_run(tmp_path / str(n), rewards * n, puzzles) for n in (1, 20))
    few, many = summarize(once).overall, summarize(often).overall
    assert (many.episodes, many.instances, many.pass_at) == (100, 5, {1: pytest.approx(0.6)})
    assert many.interval == pytest.approx(few.interval)
    nothing = write_run(tmp_path / "nothing", [[0]] * 100, puzzles)
    assert compare(nothing, often).overall.instances == 5
    assert compare(nothing, often).overall.interval == pytest.approx(
        compare(nothing, once).overall.interval
    )


def test_an_instance_that_is_drawn_more_often_weighs_more_in_every_figure():
    scores = pargym.evaluate("warehouse:2x2", "baseline", count=40, rollouts=2, workers=1).overall
    assert (scores.episodes, scores.instances) == (80, 4)
    assert scores.pass_at == pytest.approx({1: scores.at_par, 2: scores.at_par})


@pytest.mark.parametrize("task", ["policy", "policy-4x4"])
def test_policy_tasks_differ_by_seed_though_they_look_alike(task):
    lines = ({"task": task, "seed": seed, "observation": {"cpu_seconds": 5}} for seed in (0, 1))
    assert len(set(map(content_of, lines))) == 2


def test_pass_at_k_of_equal_agents_is_equal_whichever_episodes_failed(tmp_path):
    easy, hard = [1, 0], [0, 0]
    first = write_run(tmp_path / "a", [easy, easy, [0, None], hard])
    second = write_run(tmp_path / "b", [[None, 0], easy, hard, hard])
    alone = [summarize(run).overall for run in (first, second)]
    assert [each.pass_at[2] for each in alone] == pytest.approx([2 / 3, 1 / 3])
    assert alone[0].pass_instances == {1: 4, 2: 3}
    ledgers = [Ledger.of(first), Ledger.of(second)]
    assert shared_pass_rates(ledgers, [("e", "t")], 2) == [(0.5, 2), (0.5, 2)]


def test_the_floor_is_given_only_if_every_scored_line_has_one(tmp_path):
    floors = {0: {"floor": 0.25}, 1: {"floor": 0.75}}
    assert summarize(write_run(tmp_path, [[1], [0], [None]], floors)).overall.floor == 0.5
    assert summarize(write_run(tmp_path, [[1], [0], [1]], floors)).overall.floor is None


@pytest.mark.parametrize(
    ("message", "one", "other", "same"),
    [
        ("status 500: failed (request id: {})", "abcDEF", "9f8e-77", True),
        ("status 500: {{'request_id': '{}'}}", "AbCd", "EfGh", True),
        ("quote {} when you write to us", "req_abcdef", "req_99", True),
        ("trace {} failed", "123e4567-e89b-12d3", "ffffffff-abcd-4bcd", True),
        ("status 429: try again in {}", "1.5s", "450ms", True),
        ("you asked for {} tokens", "512", "9000", True),
        ("status {}: failed", "429", "500", False),
        ("the request {}", "timed out", "was filtered", False),
    ],
)
def test_errors_are_grouped_by_cause(message, one, other, same):
    assert (cause_of(message.format(one)) == cause_of(message.format(other))) == same
