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
from llmmob_tui.tables.overview import baseline_tally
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


def by_text(rows):
    return sorted(rows, key=lambda row: str(row[0]))


@pytest.mark.parametrize("column", ["id", "sample_id"])
@pytest.mark.parametrize(
    "files",
    [
        [by_text(A)],
        [[row for row in A if row[0] != 11]],
        [A[69:]],
        [A[420:], A[:420]],
        [[row for row in A if row[0] == user] for user in range(1, 13)],
    ],
    ids=["users as text", "a user less", "began late", "shards", "a file a user"],
)
def test_row_numbers_that_fall_to_other_users_are_no_names(tmp_path, llmmob, column, files):
    for name, own in (("a", [A]), ("b", files)):
        numbered = {f"{n:02}": [(*r, i) for i, r in enumerate(rows)] for n, rows in enumerate(own)}
        save(tmp_path / name, f"user,truth,prediction,{column}\n", **numbered)
    for first, second in ("ab", "ba"):
        (row,) = llmmob("compare", tmp_path / first, tmp_path / second, "--format", "json").json
        assert row["paired"] >= sum(map(len, files)) - 1
        assert (row["fixed"], row["broken"]) == (0, 0)
    board = llmmob("eval", tmp_path, "--ci", "--format", "json").json
    assert [row["test_set"] for row in board] == [1, 1]


def test_a_count_of_each_users_samples_stays_a_name():
    counted = [(*row[:3], row[3] % 70) for row in NUMBERED]
    a, b = (shuffled(without(counted, 0.3, seed)) for seed in (1, 2))
    found, are_true = pairs(a, b, last="id")
    assert are_true.sum() == len(found.b_rows) == sum(row in a for row in b)


def test_pairs_too_few_to_speak_for_the_runs_give_no_verdict(tmp_path, llmmob):
    late = without(shuffled(answered(questions(), 2)), 0.3)
    for name, rows in (("a", A), ("b", answered(questions(), 3)), ("late", late)):
        save(tmp_path / "runs" / name, r=rows)
    a, b, late = (tmp_path / "runs" / name for name in ("a", "b", "late"))
    why = f"of {len(open_run(late).run)} shared samples can be paired"
    for call in (("compare", a, late), ("overlap", a, b, late), ("table", a.parent, "--shared")):
        result = llmmob(*call)
        assert (result.status, result.out) == (2, "")
        assert why in result.err and "sample id" in result.err
    result = llmmob("compare", a, b, late, "--format", "json")
    assert (result.status, len(result.json), why in result.err) == (1, 1, True)
    assert llmmob("compare", a, late, "--show", "samples").status == 0
    assert llmmob("report", a.parent, "-o", page := tmp_path / "page.html").status == 0
    assert why in page.read_text()


def test_samples_on_which_runs_differ_count_without_a_certain_partner(tmp_path, llmmob):
    """B wins at home alone, and there a missing row leaves the partners in doubt."""
    places = [0] * 20 + list(range(1, 81))
    a = [(user, place, [place or 1]) for user in range(12) for place in places]
    save(tmp_path / "a", r=a)
    save(tmp_path / "b", r=shuffled([(u, t, [t]) for n, (u, t, _) in enumerate(a) if n % 100]))
    call = "compare", tmp_path / "a", tmp_path / "b", "--fail-if-worse"
    result = llmmob(*call, "--format", "json")
    (row,) = result.json
    assert (result.status, row["paired"], row["doubtful"]) == (0, 12 * 99, 0)
    assert (row["acc@1_difference"], row["verdict"]) == (pytest.approx(19 / 99), "better")
    assert "left out: 12 only in A." in " ".join(llmmob(*call).out.split())
    (cell,) = llmmob("table", tmp_path, "--against", "level1=a", "--format", "json").json[1:]
    assert cell["paired"] == 12 * 99


@pytest.mark.parametrize("seed", range(3))
def test_shared_scores_are_within_the_stated_doubt(tmp_path, llmmob, seed):
    a, other = homebodies(seed), answered([row[:2] for row in homebodies(seed)], 5)
    b = without([(*row, n) for n, row in enumerate(other)], 0.03, seed)
    save(tmp_path / "a", r=[row[:3] for row in a])
    save(tmp_path / "b", r=[row[:3] for row in (shuffled(b) if seed else b)])
    result = llmmob("table", tmp_path, "--shared", "--format", "json")
    error = result.json[0]["metrics"]["acc@1"] - scores([a[row[3]][:3] for row in b])[1]
    assert [cell["samples"] for cell in result.json] == [len(b)] * 2
    assert abs(error) < 0.005 < float(result.err.split("may be off by")[1])


def test_the_gate_fails_where_the_doubt_could_hide_a_loss(tmp_path, llmmob):
    rows = [row[:3] for row in homebodies(0)]
    save(tmp_path / "a", r=rows)
    save(tmp_path / "b", r=shuffled(without(rows, 0.03)))
    result = llmmob("compare", tmp_path / "b", tmp_path / "a", "--fail-if-worse")
    assert result.status == 3 and "a may be worse than b" in result.err


def test_a_verdict_that_the_missing_rows_could_explain_is_not_given(tmp_path, llmmob):
    """The same answers, but that each user's first miss at home was not written."""
    a = [(user, 7, [7, 8] if n % 2 else [8, 9]) for user in range(30) for n in range(120)]
    a += [(user, place, [place, 7]) for user in range(30) for place in range(10, 20)]
    save(tmp_path / "a", r=sorted(a, key=lambda row: row[0]))
    save(tmp_path / "b", r=shuffled([row for n, row in enumerate(a) if n % 120 or row[1] != 7]))
    result = llmmob("compare", tmp_path / "b", tmp_path / "a")
    assert result.status == 2 and "may explain a difference" in result.err
    table = llmmob("table", tmp_path, "--shared", "--against", "level1=a")
    assert table.status == 0 and "No Δ for b" in table.out


def test_a_difference_that_the_unpaired_would_move_a_little_is_remarked_on(tmp_path, llmmob):
    places = [0] * 3 + list(range(1, 98))
    a = [(user, place, [place * (place % 5 > 0) or 1]) for user in range(30) for place in places]
    save(tmp_path / "a", r=a)
    save(tmp_path / "b", r=[(u, t, [t]) for n, (u, t, _) in enumerate(a) if n % 100])
    for command in ("compare", "overlap"):
        result = llmmob(command, tmp_path / "a", tmp_path / "b", "--format", "json")
        assert result.status == 0 and "Acc@1 by 0.016" in result.err


def test_an_overlap_counts_the_easy_samples_and_lists_the_certain(tmp_path, llmmob):
    places = [*range(1, 41), *[99] * 20, *range(41, 81)]
    a = [(user, place, [99 if place % 2 else 0]) for user in range(12) for place in places]
    save(tmp_path / "a", r=a)
    save(tmp_path / "b", r=[row for n, row in enumerate(a) if n % 100 != 50])
    assert llmmob("compare", tmp_path / "a", tmp_path / "b").status == 0
    call = "overlap", tmp_path / "a", tmp_path / "b", "--format", "json"
    assert [row["samples"] for row in llmmob(*call).json] == [12 * 80, 12 * 19]
    assert len(llmmob(*call, "--show", "samples").json) == 12 * 80


def test_an_overlap_judges_the_samples_of_its_filter(tmp_path, llmmob):
    places = [*range(1, 11), *[99] * 10, *range(11, 21)]
    a = [(user, place, [99, 1]) for user in range(40) for place in places]
    save(tmp_path / "a", r=a)
    save(tmp_path / "b", r=a[:15] + a[16:])
    found = llmmob("overlap", tmp_path, "--where", "user:0", "--format", "json").json
    assert [row["samples"] for row in found] == [20, 9]


def test_an_overlap_of_shuffled_runs_needs_no_pairs_unless_hits_vary_at_a_place(tmp_path, llmmob):
    steady = [(user, truth, [truth if truth % 2 else 0]) for user, truth, _ in A]
    for name, rows in (("steady", steady), ("varied", A)):
        save(tmp_path / name / "a", r=rows)
        save(tmp_path / name / "b", r=shuffled(rows))
    found = llmmob("overlap", tmp_path / "steady", "--format", "json").json
    assert sorted(len(row["right"]) for row in found) == [0, 2]
    assert llmmob("overlap", tmp_path / "steady", "--show", "samples").status == 2
    result = llmmob("overlap", tmp_path / "varied")
    assert result.status == 2 and "may move a share" in result.err
    assert llmmob("table", tmp_path / "varied", "--shared").err == ""
    assert llmmob("table", tmp_path / "varied", "--shared", "--where", "sample:99").status == 2


def test_a_baseline_beside_a_run_is_scored_on_its_doubtful_rows_too(tmp_path):
    rows = without(shuffled(answers(open_run(RUNS / "top10").run)), 0.03)
    save(tmp_path, r=rows)
    study = open_run(tmp_path, data=DATASET)
    found = baseline_tally(study, np.arange(len(rows)), study.baseline_source("markov"))
    assert found.samples == len(rows)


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
    easy = [row for row in NUMBERED if row[0] > 6 or row[2][0] == row[1]]
    for name, rows in (("a", NUMBERED), ("b", easy), ("c", without(NUMBERED, 0.01))):
        save(tmp_path / name, "user,truth,prediction,id\n", r=rows)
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


def test_a_user_in_another_order_costs_the_user_before_no_pair():
    a = [(1, place, [1, 2], place) for place in range(20)]
    others = [(2, place, [1, 2], 20 + n) for n, place in enumerate([5, 5, 6])]
    assert pairs(a + others, a + others[::-1])[0].certain[:20].all()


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
