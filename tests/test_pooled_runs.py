"""Repeats that no stretch of rows shows: the dataset proves them, or rare places hint at them."""

import random

import pandas as pd
import pytest

from tests.support import DATASET, RUNS, answers, csv_text, open_run, write
from tests.test_dataset import STAY_HEADER
from tests.test_samples import answered, save, shuffled, without


@pytest.fixture(scope="module")
def rows():
    return answers(open_run(RUNS / "top10").run)


def stepped_back(rows, count):
    return rows[:110] + rows[110 - count :]


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("is_finished", [True, False])
def test_the_dataset_proves_a_short_step_back(tmp_path, llmmob, rows, count, is_finished):
    save(tmp_path, r=stepped_back(rows if is_finished else rows[:300], count))
    assert llmmob("eval", tmp_path).status == 0
    for _ in ("first", "cached"):
        result = llmmob("eval", tmp_path, "--data", DATASET)
        assert result.status == 1 and f"scored twice: {count} row" in result.err


@pytest.mark.parametrize(
    "call",
    [
        ("eval", "--where", "user:5"),
        ("eval", "--where", "weekday:mon"),
        ("eval", "--by", "user"),
        ("misses",),
    ],
)
def test_a_step_back_is_said_once_by_each_command(samples, llmmob, rows, call):
    save(run := samples / "results" / "synthetic" / "resumed", r=stepped_back(rows, 2))
    result = llmmob(call[0], run, *call[1:])
    assert (result.status, result.err.count("scored twice")) == (1, 1)


@pytest.mark.parametrize("seed", range(3))
def test_the_dataset_proves_two_sparse_runs(tmp_path, llmmob, rows, seed):
    other = answered([(int(user), int(truth)) for user, truth, _ in rows], seed)
    save(tmp_path, x=without(rows, 0.7, seed), y=without(other, 0.7, seed + 9))
    assert llmmob("eval", tmp_path).status == 0
    result = llmmob("eval", tmp_path, "--data", DATASET)
    assert result.status == 1 and "scored twice" in result.err
    assert "scored twice" in llmmob("check", tmp_path, "--data", DATASET, "--format", "json").out
    (tmp_path / "llmmob.toml").write_text('alike_files = "runs"')
    result = llmmob("eval", tmp_path, "--data", DATASET, "--format", "json")
    assert (result.status, len(result.json)) == (0, 2)


@pytest.mark.parametrize("share", [0.02, 0.3])
def test_the_dataset_proves_two_runs_of_a_strict_routine(tmp_path, llmmob, share):
    data = tmp_path / "commuters"
    for split, days in (("train", range(30)), ("valid", range(30, 40)), ("test", range(40, 97))):
        stays = [(u, u + n, d, 600 * n, d % 7) for u in (10, 20, 30) for d in days for n in (0, 1)]
        write(data / f"x_{split}.csv", csv_text(stays, STAY_HEADER))
    asked = [(int(u), int(t)) for u, t, _ in answers(open_run(data / "markov").run)]
    x, y = (without(answered(asked, n), share, n) for n in (1, 2))
    save(tmp_path / "run", x=x, y=y)
    result = llmmob("eval", tmp_path / "run", "--data", data)
    assert result.status == 1 and "scored twice" in result.err


def test_shards_that_lack_rows_and_a_replay_in_place_fit_their_dataset(tmp_path, llmmob, rows):
    save(tmp_path / "shards", x=without(rows[::2], 0.2), y=without(rows[1::2], 0.2))
    save(tmp_path / "replay", r=rows[:100] + rows[84:90] + rows[106:-1])
    for name in ("shards", "replay"):
        result = llmmob("eval", tmp_path / name, "--data", DATASET)
        assert (result.status, result.err) == (0, "")


def stays_of(split, user):
    stays = pd.read_csv(next(DATASET.glob(f"*_{split}.csv")))
    return [(user, place) for place in stays[stays.user_id == user].location_id]


@pytest.mark.parametrize("earlier", [1, 2, 5, 12, 40])
@pytest.mark.parametrize("user", [1, 2, 3])
def test_a_pilot_that_asks_earlier_stays_is_no_repeat(tmp_path, llmmob, rows, user, earlier):
    stays = stays_of("train", user) + stays_of("valid", user) + stays_of("test", user)
    samples = sum(int(row[0]) == user for row in rows)
    save(tmp_path, r=answered(stays[-samples - earlier :], 1))
    result = llmmob("eval", tmp_path, "--data", DATASET)
    assert result.status == 0 and "has no samples for" in result.err


@pytest.mark.parametrize("count", [3, 6])
def test_a_restart_is_not_taken_for_earlier_stays(tmp_path, llmmob, rows, count):
    save(tmp_path, r=[(user, truth, [1]) for user, truth, _ in rows[:count]] + rows)
    result = llmmob("eval", tmp_path, "--data", DATASET)
    assert result.status == 1 and f"scored twice: {count} rows" in result.err


def test_a_run_of_a_datasets_size_is_not_held_against_a_larger_one(samples, llmmob, rows):
    for split in ("train", "valid", "test"):
        stays = [(u, u + n, d, 600 * n, d % 7) for u in range(9) for d in range(50) for n in (0, 1)]
        write(samples / "data" / "larger" / f"x_{split}.csv", csv_text(stays, STAY_HEADER))
    replayed = rows[:100] + rows[70:100] + rows[130:]
    save(run := samples / "results" / "x" / "run", r=shuffled(replayed))
    assert llmmob("eval", run).status == 0


@pytest.mark.parametrize("call", [("eval",), ("eval", "--where", "weekday:mon"), ("misses",)])
def test_only_check_reports_the_repeats_of_a_run_of_the_datasets_size(tmp_path, llmmob, rows, call):
    save(tmp_path, r=stepped_back(rows, 2)[:-2])
    assert llmmob(call[0], tmp_path, *call[1:], "--data", DATASET).status == 0
    assert "scored twice" in llmmob("check", tmp_path, "--data", DATASET, "--format", "json").out


def test_further_rows_of_one_run_unrank_no_run_that_has_the_whole_dataset(tmp_path, llmmob, rows):
    strangers = answered([(900 + n % 7, n % 11) for n in range(30)], 0)
    runs = {"a": rows, "b": rows + strangers, "d": rows[:-30]}
    for name, own in (runs | {"e": stepped_back(rows, 12)}).items():
        save(tmp_path / name, r=own)
    cells = llmmob("table", tmp_path, "--data", DATASET, "--format", "json").json
    assert [cell["ranked"] for cell in cells] == [True, True, False, True]


def test_another_datasets_rows_are_remarked_on(tmp_path, llmmob, rows):
    save(tmp_path, here=rows, there=answered([(900 + n % 7, n % 11) for n in range(70)], 0))
    result = llmmob("eval", tmp_path, "--data", DATASET)
    assert result.status == 0 and "there.csv:2: 70 rows scored that" in result.err


def explorers(seed, twice=0.0):
    """People who go somewhere new a third of the time, and may check in there twice."""
    rng, asked = random.Random(seed), []
    for user in range(100):
        for _ in range(40):
            place = rng.randrange(1000) if rng.random() < 0.3 else rng.randrange(12)
            asked += [(user, place)] * (1 + (rng.random() < twice))
    return asked


@pytest.mark.parametrize("seed", range(3))
def test_runs_that_each_lack_most_rows_are_asked_about(tmp_path, llmmob, seed):
    x, y = (without(answered(explorers(seed), n), 0.62, seed + n) for n in (10, 20))
    save(tmp_path, x=x, y=y)
    result = llmmob("eval", tmp_path)
    assert result.status == 1 and "may be runs of their own" in result.err


@pytest.mark.parametrize("seed", range(3))
def test_dealt_shards_that_divide_stays_raise_nothing(tmp_path, llmmob, seed):
    rows = answered(explorers(seed, twice=0.15), 1)
    save(tmp_path, x=without(rows[::2], 0.05), y=without(rows[1::2], 0.05, 1))
    result = llmmob("eval", tmp_path)
    assert (result.status, result.err) == (0, "")
