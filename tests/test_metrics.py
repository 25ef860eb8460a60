import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score, precision_recall_fscore_support

import llmmob_tui
from llmmob_tui.metrics import reachable_metrics
from llmmob_tui.model.run import Lists

PLACE = st.integers(0, 6)
SAMPLES = st.lists(
    st.tuples(st.integers(1, 3), PLACE, st.lists(PLACE, max_size=7)), min_size=1, max_size=30
)


def frame_of(samples):
    return pd.DataFrame(samples, columns=["user_id", "ground_truth", "prediction"])


def by_a_plain_loop(samples, cutoffs):
    ranks = [
        guesses.index(truth) + 1 if truth in guesses else math.inf for _, truth, guesses in samples
    ]
    k = max(cutoffs)
    return {f"acc@{cutoff}": np.mean([rank <= cutoff for rank in ranks]) for cutoff in cutoffs} | {
        f"ndcg@{k}": np.mean([1 / math.log2(rank + 1) if rank <= k else 0 for rank in ranks]),
        f"mrr@{k}": np.mean([1 / rank if rank <= k else 0 for rank in ranks]),
        "f1": f1_score(*truth_and_first(samples), average="weighted", zero_division=0),
    }


def truth_and_first(samples):
    return [sample[1] for sample in samples], [[*sample[2], -1][0] for sample in samples]


def test_golden_values():
    samples = [(1, 1, [1, 2]), (1, 2, [1, 1, 2]), (2, 2, [2]), (2, 3, [])]
    scores = llmmob_tui.evaluate(frame_of(samples)).iloc[0]
    assert (scores["samples"], scores["users"], scores["unanswered"]) == (4, 2, 1)
    assert (scores["acc@1"], scores["acc@5"], scores["ndcg@10"]) == (0.5, 0.75, 0.625)
    assert scores["mrr@10"] == pytest.approx(7 / 12)
    assert scores["f1"] == pytest.approx(0.5)


@settings(max_examples=60)
@given(SAMPLES, st.sets(st.integers(1, 8), min_size=1, max_size=3))
def test_a_run_and_its_users_score_as_a_plain_loop_and_scikit_learn_do(samples, cutoffs):
    groups = [(llmmob_tui.evaluate(frame_of(samples), k=cutoffs).iloc[0], samples)]
    for _, user in llmmob_tui.users(frame_of(samples), k=cutoffs).iterrows():
        groups.append((user, [sample for sample in samples if str(sample[0]) == user["user"]]))
    for scores, own in groups:
        wanted = by_a_plain_loop(own, cutoffs)
        assert {name: scores[name] for name in wanted} == pytest.approx(wanted, abs=1e-12)


@settings(max_examples=40)
@given(SAMPLES)
def test_places_score_as_scikit_learn_does(samples):
    places = llmmob_tui.places(frame_of(samples))
    labels = places["place"].astype(int).tolist()
    wanted = precision_recall_fscore_support(
        *truth_and_first(samples), labels=labels, zero_division=0
    )
    found = places[["precision", "recall", "f1", "support"]].to_numpy().T
    assert found == pytest.approx(np.array(wanted))


@pytest.mark.parametrize(
    ("depth", "names"),
    [
        (1, "acc@1 f1"),
        (5, "acc@1 acc@5 f1 ndcg@5 mrr@5"),
        (15, "acc@1 acc@5 acc@10 f1 ndcg@10 mrr@10"),
    ],
)
def test_people_see_only_cutoffs_that_the_run_reaches(depth, names):
    assert [metric.name for metric in reachable_metrics((1, 5, 10), depth)] == names.split()


def test_ranks_of_many_rows_are_found_in_parts(monkeypatch):
    rng = np.random.default_rng(0)
    offsets = np.append(0, np.cumsum(rng.integers(0, 5, 99)))
    lists, truth = Lists(rng.integers(0, 4, offsets[-1]), offsets), rng.integers(0, 4, 99)
    whole = lists.rank_of(truth)
    monkeypatch.setattr("llmmob_tui.model.run._ROWS_AT_ONCE", 7)
    assert lists.rank_of(truth).tolist() == whole.tolist() and whole.any()
