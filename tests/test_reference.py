"""Against published runs and a separate implementation's values. Skipped where those are absent."""

import pytest

import llmmob_tui
from tests.support import SHARED

GEOLIFE = SHARED / "llm-mob" / "results" / "geolife"


def test_every_run(expected, llmmob):
    result = llmmob("eval", SHARED / "llm-mob", SHARED / "llama", "--format", "json")
    assert (result.status, {row["run"] for row in result.json}) == (0, set(expected["runs"]))
    for row in result.json:
        for key, value in expected["runs"][row["run"]].items():
            assert row[key] == pytest.approx(value, abs=1e-12, rel=0)


def test_kinds(expected):
    for run, kinds in expected["kinds"].items():
        assert llmmob_tui.load(SHARED / run)["kind"].value_counts().to_dict() == kinds


@pytest.mark.parametrize(("name", "learned"), [("geolife", 0.56), ("fsq", 0.385)])
def test_datasets(expected, llmmob, name, learned):
    wanted, folder = expected["datasets"][name], SHARED / "llm-mob" / "data" / name
    rows = {row["run"]: row for row in llmmob("baselines", folder, "--format", "json").json}
    for baseline, metrics in wanted["baselines"].items():
        assert rows[baseline]["metrics"] == pytest.approx(metrics, abs=1e-12, rel=0)
    assert rows["learned"]["samples"] == wanted["samples"]
    assert rows["learned"]["metrics"]["acc@1"] >= learned
    assert (
        len(llmmob_tui.load(folder / "markov", where="-kind:new-place,not-in-prompt"))
        == wanted["truth_in_prompt"]
    )


def test_comparisons(expected, llmmob):
    for wanted in expected["comparisons"]:
        (row,) = llmmob(
            "compare", SHARED / wanted["a"], SHARED / wanted["b"], "--format", "json"
        ).json
        # The reference pairs by position, and so keeps pairs within a replay.
        withdrawn = wanted["paired"] - row["paired"]
        assert 0 <= withdrawn <= (40 if wanted["truth_differs"] else 0)
        for key in wanted.keys() - {"a", "b"}:
            tolerance = 0.005 if key.endswith("_approx") or withdrawn else 1e-12
            tolerance = withdrawn if isinstance(wanted[key], int) else tolerance
            assert row[key.removesuffix("_approx")] == pytest.approx(wanted[key], abs=tolerance)


def test_the_faults_in_the_published_runs(expected):
    found = llmmob_tui.check(GEOLIFE).set_index(["run", "check"])
    assert found.query("severity == 'fault'")["count"].to_dict() == {
        ("top1", "truth-differs"): 23,
        ("top1", "replay"): 32,
    }
    assert "positions 151–182 of user 3" in found["message"]["top1", "replay"]
    assert found["count"]["top10", "repeats"] == 733
