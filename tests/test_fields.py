"""The registry of fields, through what derives from it."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import llmmob_tui
from llmmob_tui.analysis.fields.registry import FIELDS
from llmmob_tui.analysis.grouping import group_by, group_fields
from llmmob_tui.filters.matching import select
from llmmob_tui.reading.loader import Loader
from llmmob_tui.workspace.core import Workspace
from tests.support import RUNS, csv_text, open_run, write

HEADER = "user,truth,prediction,seconds,zip,note,hour\n"
ROWS = [(n % 12, n % 3, [n % 2, 2], n / 4, f"0{n % 2}", "own", n % 2) for n in range(60)]


@pytest.fixture
def run(tmp_path):
    return write(tmp_path / "run.csv", csv_text(ROWS, HEADER))


def assert_filters_select_the_groups(study, by):
    groups = group_by(study, select(study), by)
    assert set(groups.rows.tolist()) == set(range(len(study.run)))
    for number, rows in enumerate(groups.members()):
        assert select(study, groups.filter(number)).tolist() == rows.tolist(), groups.filter(number)


def test_every_field_but_free_text_groups_as_it_filters():
    study = open_run(RUNS / "top10")
    assert {"rank", "position", "tag", "claim", "is"} <= set(group_fields(study))
    for by in [*group_fields(study), "weekday,kind", "claim,rank"]:
        assert_filters_select_the_groups(study, by)


@given(
    st.lists(st.floats(-1e9, 1e9) | st.sampled_from([0.0, 1.0, None]), min_size=1, max_size=60),
    st.sampled_from(["x", "x:2", "x:5", "x:all"]),
    st.booleans(),
)
def test_bins_cover_each_number_once(numbers, by, whole):
    numbers = [number and (round(number) if whole else round(number, 3)) for number in numbers]
    frame = pd.DataFrame({"truth": 1, "prediction": 1, "x": pd.Series(numbers, dtype=float)})
    assert_filters_select_the_groups(Workspace().open_dataframe(frame, "x"), by)


def test_numbers_are_binned_unless_told_otherwise(run):
    binned = llmmob_tui.evaluate(run, by="seconds")
    assert (binned["seconds"][0], binned["samples"].tolist()) == (
        "0 to under 2.5",
        [10, 10, 10, 10, 8, 12],
    )
    assert [len(llmmob_tui.evaluate(run, by=f"seconds:{bins}")) for bins in (2, "all")] == [2, 60]


def test_two_fields_with_intervals_equal_their_slices():
    groups = llmmob_tui.evaluate(RUNS / "top10", by=["weekday", "rank"], ci=True).iloc[0]
    alone = llmmob_tui.evaluate(RUNS / "top10", where="weekday:mon rank:1", ci=True).iloc[0]
    figures = ["samples", "f1", "acc@1_low", "f1_low", "f1_high"]
    assert groups[figures].tolist() == pytest.approx(alone[figures].tolist())


def test_the_most_frequent_guess_and_place_come_first(tmp_path):
    rows = [(1, truth, guess, "") for truth, guess in [(1, 9), (1, 9), (2, 9), (3, 1)]]
    run = write(tmp_path / "1.csv", csv_text(rows))
    assert llmmob_tui.evaluate(run, by="guess")["guess"].tolist() == ["9", "1"]
    assert llmmob_tui.places(run)["place"].tolist() == ["9", "1", "2", "3"]


def test_fields_are_listed_with_their_type_and_what_they_lack(run, llmmob):
    rows = {row["field"]: row for row in llmmob("fields", run, "--format", "json").json}
    assert set(FIELDS) <= set(rows)
    own = [rows[name]["type"] for name in ("seconds", "zip", "extra_note", "hour")]
    assert own == ["number", "id", "id", "number"]
    assert "--places" in rows["km"]["needs"]
    assert llmmob_tui.fields(run)["field"].tolist() == list(rows)


def test_a_dataframe_holds_lists_and_numbers_and_reads_back(run, tmp_path):
    samples = llmmob_tui.load(run)
    assert samples["prediction"].str[0].tolist()[:2] == ["0", "1"]
    assert (samples["seconds"].sum(), samples["zip"][1]) == (442.5, "01")
    samples.to_csv(tmp_path / "saved.csv")
    again = llmmob_tui.load(tmp_path / "saved.csv")
    assert again["prediction"].tolist() == samples["prediction"].tolist()


def test_what_a_field_needs_decides_what_is_read(run, monkeypatch):
    asked, start = [], Loader.__init__
    monkeypatch.setattr(
        Loader, "__init__", lambda *a, **k: asked.append(k["details"]) or start(*a, **k)
    )
    llmmob_tui.evaluate(run, where="user:1 rank:>1", by="guess")
    llmmob_tui.evaluate(run, where="seconds:>3")
    assert asked == [False, True]


def test_a_filter_says_which_samples_it_could_not_judge(samples, llmmob):
    run = samples / "results" / "synthetic" / "top1"
    write(run / "99.csv", csv_text([(99, 1, 1, "")] * 2))
    assert "unknown for 2 samples" in llmmob("eval", run, "--where", "hour:0..23").err
    with pytest.warns(UserWarning, match="unknown for 2 samples"):
        llmmob_tui.load(run, where="weekday:mon")


def test_runs_whose_columns_differ_in_case_are_grouped_together(tmp_path, llmmob):
    a, b = (
        write(tmp_path / name / "run.csv", csv_text(ROWS, HEADER.replace("zip", column))).parent
        for name, column in (("a", "Zip"), ("b", "zip"))
    )
    for words in (["eval", tmp_path], ["compare", a, a, b]):
        result = llmmob(*words, "--by", "zip")
        assert (result.status, result.out.split().count("01")) == (0, 2)


def test_runs_are_grouped_together_though_only_one_has_distances(tmp_path, llmmob):
    for name in "ab":
        write(tmp_path / name / "run.csv", csv_text(ROWS, HEADER))
    write(tmp_path / "places.csv", "id,latitude,longitude\n0,45,11\n1,46,11\n2,47,11\n")
    write(tmp_path / "b" / "llmmob.toml", 'places = "../places.csv"\n')
    result = llmmob("eval", tmp_path / "a", tmp_path / "b", "--by", "zip")
    assert (result.status, result.out.split().count("01")) == (0, 2)
    assert "With km" in result.out
