"""Prompts, kinds of miss, baselines, and checks against the dataset."""

import numpy as np
import pytest

import llmmob_tui
from llmmob_tui.analysis.baselines import rank_places
from llmmob_tui.analysis.kinds import ceiling
from llmmob_tui.analysis.prompts import prompts_of
from llmmob_tui.model.dataset import TEST
from llmmob_tui.workspace.core import Workspace
from tests.support import DATASET, RUNS, csv_text, let_clock_tick, open_run, write, write_run

STAY_HEADER = "user_id,location_id,start_day,start_min,weekday\n"
# (place, day, minute). The test days before 27 are too early to be samples.
TRAIN = [(2, 2, 600), (9, 1, 600), (2, 3, 600)]
VALID = [(3, 10, 1400)]
TEST_STAYS = [
    (8, 20, 0),
    (4, 24, 600),
    (3, 25, 1430),
    (4, 26, 600),
    (3, 27, 20),
    (9, 28, 0),
    (7, 29, 0),
    (2, 30, 0),
    (5, 60, 0),
]
LENGTHS = {"history": 3, "context": 2}


@pytest.fixture
def tiny(tmp_path):
    for split, stays in (("train", TRAIN), ("valid", VALID), ("test", TEST_STAYS)):
        rows = [(1, place, day, minute, day % 7) for place, day, minute in stays]
        write(tmp_path / "data" / "tiny" / f"x_{split}.csv", csv_text(rows, STAY_HEADER))
    rows = [(1, 3, [3], ""), (1, 9, [3], ""), (1, 7, [3], ""), (1, 2, [3], "")]
    return write_run(tmp_path / "results" / "tiny" / "run", rows)


def test_the_prompt_is_rebuilt(tiny):
    prompt = open_run(tiny, **LENGTHS).prompt(0)
    assert [stay.place for stay in prompt.history] == ["2", "2", "3"]
    assert [stay.place for stay in prompt.context] == ["3", "4"]
    assert prompt.target[:3] == ("3", 6, 20)


def test_kinds_with_and_without_the_dataset(tiny):
    kinds = llmmob_tui.load(tiny, **LENGTHS)["kind"].tolist()
    assert kinds == ["hit", "not-in-prompt", "new-place", "overlooked"]
    assert ceiling(open_run(tiny, **LENGTHS), np.arange(4)) == 0.5
    (tiny.parents[2] / "data").rename(tiny.parents[2] / "elsewhere")
    assert llmmob_tui.load(tiny)["kind"].tolist() == ["hit", *["not-listed"] * 3]
    assert (
        llmmob_tui.load(tiny, data=tiny.parents[2] / "elsewhere", **LENGTHS)["kind"].tolist()
        == kinds
    )


def by_a_plain_loop(name, prompt):
    stays = [*prompt.history, *prompt.context]
    places = [stay.place for stay in stays]
    apart = [abs(stay.minute - prompt.target.minute) for stay in stays]
    counted = {
        "most-frequent": places,
        "same-time": [
            place for place, gap in zip(places, apart, strict=True) if min(gap, 1440 - gap) <= 120
        ],
        "markov": [places[i + 1] for i in range(len(places) - 1) if places[i] == places[-1]],
    }[name]
    return sorted(
        set(places), key=lambda p: (-counted.count(p), -places.count(p), places[::-1].index(p))
    )[:10]


@pytest.mark.parametrize("name", ["most-frequent", "same-time", "markov"])
def test_baselines_rank_as_a_plain_loop_does(name):
    study = open_run(DATASET / name)
    rows = np.arange(len(study.run))
    assert study.run.predictions(rows) == [by_a_plain_loop(name, study.prompt(row)) for row in rows]


def test_no_truth_and_no_later_stay_reaches_the_learned_baseline():
    prompts = Workspace().datasets_at(DATASET).prompts(DATASET)
    data, rng = prompts.dataset, np.random.default_rng(0)
    probes = np.flatnonzero(prompts.position == 3)
    since = np.arange(len(data.user)) - prompts.target[probes][data.user]
    assert (data.split[since >= 0] == TEST).all()
    data = data._replace(duration=rng.integers(0, 600, len(since)))
    scrambled = data._replace(
        place=np.where(since >= 0, rng.permutation(data.place), data.place),
        minute=np.where(since > 0, rng.permutation(data.minute), data.minute),
        weekday=np.where(since > 0, rng.permutation(data.weekday), data.weekday),
        duration=np.where(since >= 0, rng.permutation(data.duration), data.duration),
    )
    before, after = (rank_places("learned", prompts_of(d, 40, 5), 40, 5) for d in (data, scrambled))
    assert after.take(probes).items.tolist() == before.take(probes).items.tolist()
    assert after.take(probes + 3).items.tolist() != before.take(probes + 3).items.tolist()


def test_the_baselines_command(llmmob):
    rows = {row["run"]: row for row in llmmob("baselines", DATASET, "--format", "json").json}
    assert [name for name, row in rows.items() if row["uses_target_time"]] == [
        "same-time",
        "learned",
    ]
    assert max(rows, key=lambda name: rows[name]["metrics"]["acc@1"]) == "learned"


def test_a_prompt_is_attached_only_where_the_truth_agrees(tiny):
    write_run(tiny, [(1, 3, 3, ""), (1, 1, 3, ""), (1, 7, 3, ""), (1, 2, 3, ""), (1, 99, 3, "")])
    study = open_run(tiny)
    assert [study.prompt(row) is not None for row in range(5)] == [True, False, True, True, False]
    faults = llmmob_tui.check(tiny).query("severity == 'fault'")
    assert dict(zip(faults["check"], faults["count"], strict=True)) == {
        "truth-differs": 1,
        "not-in-dataset": 1,
    }


def test_another_dataset_is_not_attached(tiny, llmmob):
    result = llmmob("misses", tiny, "--data", DATASET, "--format", "json")
    assert ({row["kind"] for row in result.json}, result.status) == ({"not-listed"}, 1)
    assert "differ from this dataset's" in result.err


@pytest.mark.parametrize("options", [(), ("--where", "user:1"), ("--by", "user")])
def test_eval_says_that_the_named_dataset_is_another(tiny, llmmob, options):
    write(tiny / "llmmob.toml", f"data = '{DATASET}'")
    let_clock_tick()
    for _ in ("read", "cached"):
        result = llmmob("eval", tiny, *options)
        assert (result.status, result.err.count("differ from this dataset's")) == (1, 1)


def test_eval_says_that_the_named_dataset_cannot_be_read(tiny, llmmob):
    data = write(tiny.parents[2] / "data" / "tiny" / "x_test.csv", "a,b\n1,2\n").parent
    assert llmmob("eval", tiny)[::2] == (0, "")
    result = llmmob("eval", tiny, "--data", data)
    assert (result.status, "x_test.csv" in result.err) == (1, True)


def test_a_bad_stay_is_named_and_the_run_still_opens(tiny, llmmob):
    write(tiny.parents[2] / "data" / "tiny" / "x_valid.csv", STAY_HEADER + "1,3,10,noon,3\n")
    result = llmmob("misses", tiny, "--format", "json")
    assert (result.status, len(result.json)) == (0, 3)
    assert "x_valid.csv:2: start_min 'noon' is not a whole number" in result.err


def test_missing_and_replayed_samples_are_faults(samples, llmmob):
    run = samples / "results" / "synthetic" / "top1"
    lines = (run / "09.csv").read_text().splitlines(keepends=True)
    write(run / "09.csv", "".join(lines[:11] + lines[1:9] + lines[19:]))
    write(run / "04.csv", "".join((run / "04.csv").read_text().splitlines(keepends=True)[:-2]))
    (run / "05.csv").unlink()
    result = llmmob("check", run, "--format", "json")
    found = {row["check"]: row for row in result.json}
    assert result.status == 1
    assert (
        found["replay"]["message"] == "positions 10–17 of user 9 replay the user's first 8 samples"
    )
    assert (found["missing-users"]["count"], found["missing-samples"]["count"]) == (1, 2)


def test_check_counts_the_samples_missing_from_a_run_without_users(tmp_path):
    rows = llmmob_tui.load(RUNS / "top1")[["truth", "prediction"]]
    rows[:-5].to_csv(tmp_path / "run.csv", index=False)
    found = llmmob_tui.check(tmp_path / "run.csv", data=DATASET).set_index("check")["message"]
    assert found["missing-samples"] == "5 samples of the dataset missing from the run"


def test_scores_by_hour_and_weekday_cover_every_sample():
    for field in ("hour", "weekday"):
        groups = llmmob_tui.evaluate(RUNS / "top10", by=field)
        first = groups.iloc[0]
        alone = llmmob_tui.evaluate(RUNS / "top10", where=f"{field}:{first[field]}").iloc[0]
        assert groups["samples"].sum() == 488
        assert (first["samples"], first["f1"]) == (alone["samples"], pytest.approx(alone["f1"]))
