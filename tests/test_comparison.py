import os
from dataclasses import replace
from itertools import cycle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import llmmob_tui
from llmmob_tui.analysis import shared_samples, statistics
from tests.support import RUNS, SAMPLES, write, write_run


def run_of(hits_by_user, truths=(1,)):
    """Each user's hits are a string of 0 and 1. The truth is 1, or else `truths` in turn."""
    rows = [
        (user, truth, truth if int(hit) else 3 - truth)
        for user, hits in enumerate(hits_by_user)
        for hit, truth in zip(hits, cycle(truths))
    ]
    return pd.DataFrame(rows, columns=["user", "truth", "prediction"])


def test_every_sample_is_paired_or_accounted_for(tmp_path, llmmob):
    a = write_run(
        tmp_path / "a", [(1, 1, 1, ""), (1, 2, 1, ""), (1, 3, 3, ""), (1, 4, 1, ""), (2, 1, 1, "")]
    )
    b = write_run(
        tmp_path / "b",
        [(1, 1, 2, ""), (1, 2, 2, ""), (1, 9, 3, ""), (1, 4, 4, ""), (3, 1, 1, ""), (3, 1, 1, "")],
    )
    (row,) = llmmob("compare", a, b, "--format", "json").json
    counts = [
        row[key] for key in ("paired", "truth_differs", "only_in_a", "only_in_b", "fixed", "broken")
    ]
    assert counts == [3, 1, 1, 2, 2, 1]
    assert (row["acc@1_difference"], row["interval"]) == (pytest.approx(1 / 3), None)
    changed = llmmob(
        "compare", a, b, "--show", "samples", "--where", "change:broken", "--format", "json"
    ).json
    assert [(row["a_prediction"], row["b_prediction"]) for row in changed] == [(["1"], ["2"])]


def test_named_samples_pair_by_name(tmp_path):
    for run, names in (("a", (7, 8, 9)), ("b", (8, 9))):
        for name in names:
            write(tmp_path / run / f"m_1_{name}.json", f'{{"true": {name}, "prediction": [8]}}')
    row = llmmob_tui.compare(tmp_path / "a", tmp_path / "b").iloc[0]
    assert (row["paired"], row["only_in_a"], row["truth_differs"]) == (2, 1, 0)


def test_runs_with_nothing_in_common_are_refused(tmp_path, llmmob):
    other = write_run(tmp_path, [(1, 11, 1, ""), (1, 777, 1, ""), (1, 778, 1, "")])
    result = llmmob("compare", RUNS / "top1", other)
    assert (result.status, "no test set in common" in result.err) == (2, True)


def test_the_exact_p_value_of_few_users():
    row = llmmob_tui.compare(run_of(["00"] * 6), run_of(["01"] * 6)).iloc[0]
    assert (row["p"], row["verdict"]) == (2 / 64, "better")


def test_one_user_is_no_evidence_however_many_samples():
    row = llmmob_tui.compare(
        run_of(["0" * 500, *["01"] * 19]), run_of(["1" * 500, *["01"] * 19])
    ).iloc[0]
    assert (row["p"], row["verdict"]) == (1, "no clear difference")


def test_holm():
    assert statistics.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_several_runs_are_corrected_and_results_repeat():
    runs = [RUNS / "top10", RUNS / "top1", RUNS / "top10_wot", "markov"]
    first = llmmob_tui.compare(*runs)
    assert first["p"].tolist() == pytest.approx(statistics.holm(first["p_unadjusted"].tolist()))
    assert first["verdict"].tolist()[1:] == ["worse", "no clear difference"]
    pd.testing.assert_frame_equal(first, llmmob_tui.compare(*runs))


def test_f1_is_recomputed_in_each_resample():
    samples = llmmob_tui.load(RUNS / "top1")
    truth, first = (
        pd.Series(column).astype(int)
        for column in (samples["truth"], [[*p, -1][0] for p in samples["prediction"]])
    )
    user, rng = samples["user"].astype(int) - 1, np.random.default_rng(1)
    weights = (rng.multinomial(20, [1 / 20] * 20)[user] for _ in range(600))
    scores = [
        f1_score(truth, first, average="weighted", sample_weight=w, zero_division=0)
        for w in weights
    ]
    ours = llmmob_tui.evaluate(RUNS / "top1", ci=True).iloc[0]
    assert [ours["f1_low"], ours["f1_high"]] == pytest.approx(
        np.percentile(scores, [2.5, 97.5]), abs=0.012
    )


def test_too_few_users_get_no_interval(tmp_path, llmmob):
    run = write_run(tmp_path, [(user, 1, user % 2, "") for user in range(9)])
    assert "No intervals with fewer than 10 users" in llmmob("eval", run, "--ci").out
    assert llmmob("eval", run, "--ci", "--format", "json").json[0]["intervals"]["acc@1"] is None


def test_a_run_that_never_hits_has_an_interval():
    run = run_of(["00"] * 20, (1, 2))
    scores = llmmob_tui.evaluate(run, ci=True).iloc[0]
    assert (scores["f1_low"], scores["f1_high"]) == (0, 0)
    assert llmmob_tui.compare(run, run)["f1_p"][0] == 1


def test_coverage_and_false_positives_by_simulation():
    from benchmarks.calibration import simulate

    rates = simulate(users=45, trials=150)
    assert 0.88 <= rates["acc@1 coverage"] <= 0.99
    assert rates["acc@1 false positives"] <= 0.1


def test_the_leaderboard_ranks_only_finished_runs_of_one_test_set(samples, llmmob):
    results = samples / "results"
    write_run(results / "synthetic" / "early", [(1, 11, 11, ""), (1, 21, 21, "")])
    for name in ("tie_a", "tie_b"):
        write_run(results / "other" / name, [(1, 777, 777, ""), (1, 778, 1, "")])
    lines = llmmob("eval", results, "--format", "markdown").out.splitlines()
    cells = {line.split(" | ")[0][2:]: line.split(" | ")[1:4] for line in lines[2:8]}
    assert cells["other/tie_a"] == cells["other/tie_b"] == ["other", "2", "**0.5000**"]
    assert cells["synthetic/early (unfinished)"] == ["synthetic", "2", "1.0000"]
    assert cells["synthetic/top1"] == ["synthetic", "488", "**0.5738**"]


def first_fixed(tmp_path):
    """Twenty users of eight samples. B fixes each user's first."""
    a = [(user, 10 + n, 10 + n if n else 1, "") for user in range(20) for n in range(8)]
    b = [(user, 10 + n, 10 + n, "") for user in range(20) for n in range(8)]
    return write_run(tmp_path / "a", a), write_run(tmp_path / "b", b)


def test_pairs_in_another_order_count_in_scores_only(tmp_path, llmmob, monkeypatch):
    def by_user_sums(a, b, by_dataset, pair=shared_samples.pair):
        pairing = pair(a, b, by_dataset)
        return replace(pairing, certain=b.user[pairing.b_rows] < 15)

    monkeypatch.setattr(shared_samples, "pair", by_user_sums)
    call = "compare", *first_fixed(tmp_path), "--format", "json"
    (row,) = llmmob(*call).json
    assert [row[key] for key in ("paired", "unordered", "fixed")] == [160, 40, 15]
    assert row["acc@1_difference"] == 1 / 8
    assert len(llmmob(*call, "--show", "samples").json) == 15
    assert [user["net"] for user in llmmob(*call, "--show", "users").json] == [1] * 20
    assert llmmob(*call, "--where", "user:14,15").json[0]["paired"] == 16
    assert llmmob(*call, "--where", "position:0").json[0]["paired"] == 15
    assert sum(group["paired"] for group in llmmob(*call, "--by", "position").json) == 120
    assert "40 pairs may be out of step" in llmmob(*call[:3]).out


def test_groups_are_tested_apart_and_corrected_together():
    a, b = run_of(["000"] * 8, (1, 2)), run_of(["101"] * 8, (1, 2))
    found = llmmob_tui.compare(a, b, by="position")
    assert found["position"].tolist() == ["0", "1", "2"]
    assert found["acc@1_difference"].tolist() == [1, 0, 1]
    assert found["p"].tolist() == [3 * 2 / 256, 1, 3 * 2 / 256]


@pytest.mark.parametrize(
    ("answers", "options", "status"),
    [
        ([[1, 2]] * 200, [], 0),
        ([[2, 1]] * 200, [], 3),
        ([[2, 1]] * 200, ["--metrics", "acc@5"], 0),
        ([[2, 1]] + [[1, 2]] * 199, [], 0),
        ([[1, 2]] * 198, [], 0),
        ([[1, 2]] * 197, [], 3),
    ],
)
def test_the_gate(tmp_path, llmmob, answers, options, status):
    a = write_run(tmp_path / "a", [(n // 10, 1, [1, 2], "") for n in range(200)])
    b = write_run(tmp_path / "b", [(n // 10, 1, own, "") for n, own in enumerate(answers)])
    assert llmmob("compare", a, b, *options).status == 0
    result = llmmob("compare", a, b, "--fail-if-worse", *options)
    assert (result.status, bool(result.err)) == (status, bool(status))


def test_the_gate_closes_on_a_lower_score_that_cannot_be_tested(tmp_path, llmmob):
    a, b = (write_run(tmp_path / str(guess), [(1, 1, guess, "")] * 5) for guess in (1, 2))
    assert llmmob("compare", a, b, "--fail-if-worse").status == 3
    assert llmmob("compare", b, a, "--fail-if-worse").status == 0


def test_a_folder_that_cannot_be_listed_is_reported(samples, llmmob, monkeypatch):
    runs, scandir = samples / "results" / "synthetic", os.scandir

    def refusing(path):
        if str(path).endswith("top10_wot"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    result = llmmob("compare", runs / "top1", runs)
    assert (result.status, "top10_wot: cannot be read" in result.err) == (1, True)


def test_the_report_is_one_page(llmmob, tmp_path):
    page = tmp_path / "report.html"
    assert llmmob("report", SAMPLES / "results", "-o", page).status == 0
    text = page.read_text()
    for part in (
        "Leaderboard",
        "0.5738",
        "Holm",
        "Kind of sample",
        "misses, at random",
        llmmob_tui.__version__,
    ):
        assert part in text
    fetching = text.replace('href="data:image/svg+xml,', "")
    assert not any(mark in fetching for mark in ("<script", "src=", "href=", "url("))
    assert llmmob("report", RUNS / "top1", "-o", page).status == 0
    assert llmmob("report", RUNS / "top1", "-o", write(page, "my thesis")).status == 2
    assert page.read_text() == "my thesis"


def test_a_filter_on_the_change_lists_unchanged_samples_too(tmp_path, llmmob):
    a = write_run(tmp_path / "a", [(1, 1, 1, ""), (1, 2, 1, ""), (1, 3, 1, "")])
    b = write_run(tmp_path / "b", [(1, 1, 1, ""), (1, 2, 2, ""), (1, 3, 1, "")])

    def listed(where):
        rows = llmmob("compare", a, b, "--show", "samples", "--where", where, "--format", "json")
        return [row["change"] for row in rows.json]

    assert (listed("user:1"), listed("change:both-wrong")) == (["fixed"], ["both-wrong"])


def test_groups_cannot_be_compared_at_a_metric_that_no_pair_has(tmp_path, llmmob):
    a = write_run(tmp_path / "a", [(1, 1, 1, ""), (1, 2, 9, "")])
    b = write_run(tmp_path / "b", [(1, 1, 9, ""), (1, 2, 2, "")])
    places = write(tmp_path / "places.csv", "id,latitude,longitude\n1,45,11\n2,46,11\n")
    result = llmmob("compare", a, b, "--by", "user", "--metrics", "km", "--places", places)
    assert (result.status, "no paired sample has" in result.err) == (2, True)
