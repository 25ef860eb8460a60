"""Pairs are the same sample, or are not made."""

import random
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import llmmob_tui
from llmmob_tui.analysis.pairing import pair
from llmmob_tui.reading.samples.alignment import align
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.paired_runs import paired
from tests.support import DATASET, RUNS, answers, open_run
from tests.test_samples import A, answered, questions, save, scores, shuffled, without

NUMBERED = [(*row, n) for n, row in enumerate(A)]


def frame(rows, last="number", drop=()):
    return pd.DataFrame(rows, columns=["user", "truth", "prediction", last]).drop(columns=[*drop])


def pairs(a, b, **shape):
    found = pair(*(Workspace().open_dataframe(frame(r, **shape), "r").run for r in (a, b)))
    rows = zip(found.a_rows[found.certain], found.b_rows[found.certain], strict=True)
    return found, np.array([a[i][3] == b[j][3] for i, j in rows])


@cache
def longest_common(a, b):
    for size in range(min(len(a), len(b)), -1, -1):
        found = [
            set(zip(ours, theirs, strict=True))
            for ours in combinations(range(len(a)), size)
            for theirs in combinations(range(len(b)), size)
            if all(a[i] == b[j] for i, j in zip(ours, theirs, strict=True))
        ]
        if found:
            return found
    return []


@given(*[st.lists(st.integers(0, 2), min_size=1, max_size=6).map(tuple)] * 2)
def test_the_certain_pairs_are_those_of_every_longest_common_subsequence(a, b):
    partner, certain = align(np.array(a), np.array(b), omitted=1)
    best = longest_common(a, b)
    assert {(i, j) for i, j in enumerate(partner) if j >= 0} in best
    assert {(i, partner[i]) for i in np.flatnonzero(certain)} == set.intersection(*best)


@pytest.mark.parametrize("drop", [(), ("user",)])
@pytest.mark.parametrize(
    ("b", "least"),
    [
        (without(NUMBERED, 0.01), 0.93),
        (without(NUMBERED, 0.1), 0.75),
        (without(NUMBERED, 0.9), 0.05),
        (NUMBERED[:300], 1),
        (NUMBERED[500:], 0.98),
        (without(NUMBERED[:300], 0.02), 0.9),
        (NUMBERED[:300] + NUMBERED[400:], 0.9),
    ],
    ids=["1%", "10%", "sparse", "cut", "late", "cut and omitted", "outage"],
)
def test_rows_that_are_missing_make_no_false_pair(b, least, drop):
    found, are_true = pairs(NUMBERED, b, drop=drop)
    assert are_true.mean() >= 0.998 and len(are_true) >= least * len(b)
    assert (found.only_in_a, len(found.b_rows) + found.doubtful) == (len(A) - len(b), len(b))


def homebodies(seed):
    """People who stay put half of the time, and once for 60 samples on end."""
    rng, asked = random.Random(seed), []
    for user, truth in questions(seed, users=20, each=60):
        times = 60 if rng.random() < 0.01 else 1 + int(rng.expovariate(1))
        asked += [(user, truth)] * times
    return [(*row, n) for n, row in enumerate(answered(asked, 1))]


@pytest.mark.parametrize("drop", [(), ("user",)])
@pytest.mark.parametrize(("share", "least"), [(0.01, 0.5), (0.05, 0.3)])
@pytest.mark.parametrize("seed", range(3))
def test_omissions_that_hide_each_other_are_scored_but_not_listed(seed, share, least, drop):
    rows = homebodies(seed)
    found, are_true = pairs(without(rows, share, 10 + seed), without(rows, share, 20), drop=drop)
    assert are_true.mean() > 0.99 and least * len(rows) < len(are_true) < len(found.b_rows)


def test_a_long_stay_is_listed_unless_both_runs_lack_rows():
    rows = [(*row[:3], n) for n, row in enumerate(A[:100] + [(2, 299, [1])] * 80 + A[100:])]
    a, b = ([r for r in rows if r[3] % 50 != n or 90 < r[3] < 190] for n in (5, 30))

    def listed(a, b):
        found, _ = pairs(a, b)
        in_stay = np.array([b[row][1] == 299 for row in found.b_rows])
        return in_stay.sum(), found.certain[in_stay].sum()

    assert listed(rows, b) == listed(a, rows) == (80, 80)
    assert listed(a, b) == (80, 0)


def test_the_dataset_pairs_what_two_runs_with_omissions_cannot(tmp_path):
    rows = [(*row, n) for n, row in enumerate(answers(open_run(RUNS / "top10").run))]
    a, b = without(rows, 0.15, 1), without(rows, 0.15, 2)
    for name, own in (("a", a), ("b", b)):
        save(tmp_path / name, r=[row[:3] for row in own])
    alone, helped = (
        paired(*(open_run(tmp_path / name, **options) for name in "ab"))
        for options in ({}, {"data": DATASET})
    )
    listed = zip(helped.a_rows[helped.certain], helped.b_rows[helped.certain], strict=True)
    assert np.mean([a[i] == b[j] for i, j in listed]) > 0.99
    assert len(set(helped.a_rows)) == len(helped.b_rows) > len(alone.b_rows)
    assert (
        helped.certain.sum()
        > 0.8 * len({r[3] for r in a} & {r[3] for r in b})
        > alone.certain.sum()
    )


@pytest.mark.parametrize("last", ["id", "sample_id", "prompt"])
def test_names_and_questions_pair_in_any_order(last):
    _, are_true = pairs(without(NUMBERED, 0.2), shuffled(NUMBERED), last=last)
    assert are_true.sum() == len(are_true) == len(without(NUMBERED, 0.2))


def test_an_id_that_only_numbers_the_rows_loses_to_the_order():
    renumbered = [(*row[:3], n) for n, row in enumerate(without(NUMBERED, 0.01))]
    found = llmmob_tui.compare(frame(NUMBERED, "id"), frame(renumbered, "id")).iloc[0]
    assert (found["fixed"], found["broken"], found["paired"] > 0.9 * len(A)) == (0, 0, True)


@pytest.mark.parametrize("b", [shuffled(NUMBERED), without(shuffled(NUMBERED), 0.01)])
@pytest.mark.filterwarnings("ignore:.*not typical")
def test_another_order_keeps_the_sums_and_loses_the_list(b):
    found = llmmob_tui.compare(frame(NUMBERED), frame(b)).iloc[0]
    assert (found["acc@1_difference"], found["p"], found["fixed"]) == (0, 1, 0)
    assert found["unordered"] == found["paired"] > 0.7 * len(A)


def swapping(share, seed):
    rng = random.Random(seed)
    return sorted(NUMBERED, key=lambda row: row[3] + 1.5 * (rng.random() < share))


@pytest.mark.parametrize(("swapped", "omitted"), [(0.02, 0), (0.02, 0.02), (0.04, 0.1)])
@pytest.mark.parametrize("seed", range(3))
def test_swaps_make_no_false_pair_and_cost_the_scores_few_rows(swapped, omitted, seed):
    found, are_true = pairs(NUMBERED, b := without(swapping(swapped, seed), omitted, seed))
    assert len(are_true) - are_true.sum() <= 2
    assert found.only_in_b + found.truth_differs < len(b) / 100
    assert len(set(found.a_rows)) == len(found.b_rows) >= (0.98 - 2 * omitted) * len(b)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_swaps_withhold_only_the_rows_near_them(seed):
    _, are_true = pairs(NUMBERED, b := without(swapping(0.005, seed), 0.05, seed))
    assert len(are_true) > 0.85 * len(b)


def test_pairs_that_score_unlike_their_run_are_remarked_on(tmp_path, llmmob):
    easy = [row for row in A if row[0] > 6 or row[2][0] == row[1]]
    save(tmp_path / "a", r=A)
    save(tmp_path / "b", r=easy)
    save(tmp_path / "c", r=without(A, 0.01))
    remark = f"and {scores(A)[1]:.4f} on all 840"
    assert remark in " ".join(llmmob("compare", tmp_path / "a", tmp_path / "b").out.split())
    assert remark in llmmob("compare", tmp_path / "a", tmp_path / "b", "--format", "json").err
    assert llmmob("compare", tmp_path / "a", tmp_path / "c").err == ""


def test_one_users_swap_leaves_the_other_users_and_rare_places_paired():
    row = next(n for n in range(30, 60) if A[n][1] != A[n + 1][1])
    b = [*NUMBERED[1:row], NUMBERED[row + 1], NUMBERED[row], *NUMBERED[row + 2 :]]
    found, are_true = pairs(NUMBERED, b)
    assert are_true.all() and len(A) - 70 < len(are_true) < len(b)
    assert found.only_in_b == found.truth_differs == 0


def test_another_period_of_the_same_users_is_no_common_test_set():
    later = [(*row, 0) for row in answered(questions(seed=9), 1)]
    with pytest.raises(llmmob_tui.LlmmobError, match="no test set in common"):
        llmmob_tui.compare(frame(NUMBERED), frame(later))


def test_prompts_follow_their_samples_past_omitted_rows(samples, llmmob):
    whole, run = open_run(RUNS / "top10"), samples / "results" / "synthetic" / "top10"
    for path in run.glob("*.csv"):
        lines = path.read_text().splitlines(keepends=True)
        path.write_text("".join(lines[:5] + lines[6:]))
    cut = open_run(run, data=DATASET)
    kept = np.flatnonzero(whole.run.position != 4)
    known = np.flatnonzero(cut.attachment.agrees)
    assert [cut.prompt(row) for row in known] == [whole.prompt(row) for row in kept[known]]
    assert len(known) > 0.9 * len(kept)
    header, *lines = (run / "01.csv").read_text().splitlines(keepends=True)
    (run / "01.csv").write_text("".join([header, *shuffled(lines)]))
    unknown = "samples without a prompt"
    assert unknown in llmmob("eval", run, "--where", "weekday:mon").err
    assert unknown in llmmob("eval", run, "--where", "weekday:mon weekday:tue").err
