"""The estimators under resampling, against plain loops."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from llmmob_tui.analysis import estimators, statistics
from llmmob_tui.analysis.replicates import p_between
from llmmob_tui.analysis.scores import score_groups
from llmmob_tui.metrics import ACC_1, F1, Metric
from llmmob_tui.workspace.core import Workspace

KM, MEDIAN = Metric("km"), Metric("km_median")


def simulated(users, each, accuracy, seed):
    rng, truth = np.random.default_rng(seed), np.arange(users * each) % 4
    guess = np.where(rng.random(len(truth)) < accuracy, truth, (truth + 1) % 4)
    frame = pd.DataFrame({"user": np.arange(len(truth)) // each, "truth": truth, "pred": guess})
    run = Workspace().open_dataframe(frame, "simulated").run
    km = np.where(rng.random(len(run)) < 0.2, np.nan, rng.exponential(2, len(run)))
    vars(run)["measures"] = {"km": km}
    return run


def test_drawing_bundles_of_users_is_drawing_users(monkeypatch):
    a, b = simulated(3000, 1, 0.30, 1), simulated(3000, 1, 0.31, 2)
    rows = np.arange(len(a))
    by_bundle = statistics.paired_test((a, rows), (b, rows), [ACC_1, F1])
    monkeypatch.setattr(statistics, "_MOST_BUNDLES", 10**6)
    by_user = statistics.paired_test((a, rows), (b, rows), [ACC_1, F1])
    assert by_bundle != by_user
    for name in ("acc@1", "f1"):
        assert by_bundle[0][name] == pytest.approx(by_user[0][name], abs=0.003)
        assert by_bundle[1][name] == pytest.approx(by_user[1][name], abs=0.05)


def test_without_users_the_samples_are_resampled():
    a, b = (replace(simulated(1, 2000, p, 3), has_users=False) for p in (0.3, 0.4))
    rows = np.arange(len(a))
    low, high = statistics.intervals(a, rows, [ACC_1])["acc@1"]
    assert high - low == pytest.approx(2 * 1.96 * (0.3 * 0.7 / 2000) ** 0.5, rel=0.1)
    assert statistics.paired_test((a, rows), (b, rows), [ACC_1])[1]["acc@1"] < 0.001


@pytest.mark.parametrize(("metric", "plain"), [(KM, np.nanmean), (MEDIAN, np.nanmedian)])
def test_a_measure_is_scored_and_resampled_over_the_samples_that_have_it(metric, plain):
    run = simulated(30, 9, 0.5, 4)
    by_user, rng = run.measures["km"].reshape(30, 9), np.random.default_rng(0)
    scores = score_groups(run, slice(None), run.user, [metric])[metric.name]
    assert scores == pytest.approx(plain(by_user, axis=1))
    resampled = [plain(by_user[rng.integers(30, size=30)]) for _ in range(2000)]
    interval = statistics.intervals(run, slice(None), [metric])[metric.name]
    assert interval == pytest.approx(np.percentile(resampled, [2.5, 97.5]), abs=0.06)


def test_a_large_family_of_tests_can_still_reach_significance():
    a, b = simulated(20, 30, 0.1, 1), simulated(20, 30, 0.9, 2)
    rows = np.arange(len(a))
    assert statistics.paired_test((a, rows), (b, rows), [F1], 200)[1]["f1"] * 200 < 0.05


def test_bundled_users_keep_their_weight_in_a_mean_over_users(monkeypatch):
    a, b = simulated(2500, 3, 0.30, 1), simulated(2500, 3, 0.31, 2)
    rows = np.flatnonzero(np.random.default_rng(0).random(len(a)) < 0.8)
    by_bundle = p_between([(a, rows)], [(b, rows)], [ACC_1], 1, over_users=True)
    monkeypatch.setattr(statistics, "_MOST_BUNDLES", 10**6)
    by_user = p_between([(a, rows)], [(b, rows)], [ACC_1], 1, over_users=True)
    assert by_bundle != by_user
    assert by_bundle == pytest.approx(by_user, abs=0.04)


@pytest.mark.parametrize("most_dense", [0, 10**6])
def test_f1_summed_in_parts_is_f1_summed_at_once(monkeypatch, most_dense):
    a, b = simulated(40, 9, 0.3, 1), simulated(40, 9, 0.4, 2)
    rows = np.arange(3, len(a))
    monkeypatch.setattr(estimators, "_MOST_DENSE_CELLS", most_dense)
    at_once = statistics.paired_test((a, rows), (b, rows), [F1])
    monkeypatch.setattr(estimators, "_ROWS_AT_ONCE", 50)
    assert statistics.paired_test((a, rows), (b, rows), [F1]) == at_once
