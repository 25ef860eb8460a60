"""Files that are drawn from a run's others count once, however those are split."""

import json
import random

import pytest

from tests import test_samples
from tests.support import open_run, write
from tests.test_samples import (
    HEADER,
    A,
    B,
    answered,
    failing,
    questions,
    save,
    scores,
    shuffled,
    without,
)

scored = test_samples.scored
VISITORS = answered(questions(3, users=150, each=3), 3)
COMMUTERS = answered([(u, random.Random(u * n).randrange(3)) for u, n in questions(4)], 4, length=1)


def grouped(rows, name):
    files = {}
    for number, row in enumerate(rows):
        files.setdefault(name(number, row), []).append(row)
    return files


LAYOUTS = {
    "one file": lambda rows: {"results": rows},
    "by user": lambda rows: grouped(rows, lambda n, row: f"{row[0]:02}"),
    "halves": lambda rows: grouped(rows, lambda n, _: f"part{n * 2 // len(rows)}"),
    "fifths": lambda rows: grouped(rows, lambda n, _: f"part{n * 5 // len(rows)}"),
    "dealt": lambda rows: grouped(rows, lambda n, _: f"rank{n % 4}"),
}
layouts = pytest.mark.parametrize("split", LAYOUTS.values(), ids=LAYOUTS)


def misses(rows):
    return [row for row in rows if row[2][:1] != [row[1]]]


def hits(rows):
    return [row for row in rows if row[2][:1] == [row[1]]]


def named(model, files):
    return {f"{model}_{name}": rows for name, rows in files.items()}


DRAWN = {
    "misses": lambda rows: {"errors": shuffled(misses(rows))},
    "hits and misses": lambda rows: {"correct": hits(rows), "wrong": misses(rows)},
    "merge and misses": lambda rows: {"all": rows, "wrong": misses(rows)},
    "first guesses": lambda rows: {"errors": [(u, t, g[:1]) for u, t, g in misses(rows)]},
    "answered": lambda rows: {"clean": [row for row in rows if row[2]]},
    "failed": lambda rows: {"failed": [row for row in rows if not row[2]]},
    "a draw": lambda rows: {"subset": shuffled(rows)[: len(rows) * 6 // 10]},
    "snapshots": lambda rows: {f"ckpt{n}": rows[: len(rows) * n // 4] for n in (1, 2, 3)},
}


@layouts
@pytest.mark.parametrize("drawn", DRAWN.values(), ids=DRAWN)
@pytest.mark.parametrize(
    "rows", [failing(A, 17), failing(VISITORS, 17)], ids=["regulars", "visitors"]
)
def test_a_file_drawn_from_the_others_counts_once(scored, rows, split, drawn):
    status, found, _, remarks = scored(**split(rows), **drawn(rows))
    assert (status, found) == (0, [scores(rows)])
    assert "counted once" in remarks


@layouts
def test_the_misses_of_commuters_count_once(scored, split):
    assert scored(**split(COMMUTERS), wrong=misses(COMMUTERS))[:2] == (0, [scores(COMMUTERS)])


@layouts
def test_each_shard_of_commuters_has_its_misses_beside_it(scored, split):
    files = split(COMMUTERS)
    wrong = {f"{name}_wrong": misses(rows) for name, rows in files.items()}
    assert scored(**files, **wrong)[:2] == (0, [scores(COMMUTERS)])


@pytest.mark.parametrize(("seed", "status"), [(4, 0), (5, 1)], ids=["same", "other"])
def test_a_part_of_commuters_samples_shows_by_its_order(scored, seed, status):
    rows = answered(
        [(u, random.Random(n).randrange(4)) for n, (u, _) in enumerate(questions())], 4, length=1
    )
    part = without(answered([row[:2] for row in rows], seed, length=1), 0.65)
    assert scored(results=rows, subset=part)[:2] == (status, [scores(rows)])


def test_a_routine_that_goes_on_in_another_file_is_no_part_of_the_first(scored):
    rows = answered([(u, u * 10 + n % 5) for u in range(30) for n in range(20)], 1, length=1)
    files = grouped(rows, lambda n, _: "may" if n % 20 < 13 else "june")
    assert scored(**files)[1] == [scores(rows)]


@layouts
def test_hits_and_misses_alone_are_the_parts_of_a_run(scored, split):
    files = named("correct", split(hits(A))) | named("wrong", split(misses(A)))
    assert scored(**files)[:2] == (0, [scores(A)])


@layouts
@pytest.mark.parametrize("wrong", [[], misses(A), misses(failing(A, 5))], ids=["", "new", "old"])
def test_a_retry_may_be_larger_than_each_shard(scored, split, wrong):
    files = split(failing(A, 5)) | {"retry": A[::5]} | ({"wrong": wrong} if wrong else {})
    assert scored(**files)[:2] == (0, [scores(A)])


@layouts
def test_other_answers_to_a_part_of_every_shard_are_left_out(scored, split):
    rows = [(u, u * 1000 + n % 50 * (n % 3 > 0), g) for n, (u, _, g) in enumerate(A)]
    again = [(u, t, [t]) for u, t, _ in shuffled(rows)[:300]]
    assert scored(**split(rows), zz=again)[:2] == (1, [scores(rows)])


def test_each_users_file_has_its_misses_beside_it(scored):
    files = LAYOUTS["by user"](VISITORS)
    wrong = {f"{name}_wrong": misses(rows) for name, rows in files.items() if misses(rows)}
    assert scored(**files, **wrong)[:2] == (0, [scores(VISITORS)])


@pytest.mark.parametrize("header", [HEADER, HEADER[:-1] + ",sample_id\n"])
def test_the_shards_stand_for_their_misses_and_keep_their_order(tmp_path, header):
    rows = [(*row, n)[: header.count(",") + 1] for n, row in enumerate(A)]
    save(tmp_path, header, **LAYOUTS["fifths"](rows), errors=shuffled(misses(rows)))
    run = open_run(tmp_path).run
    assert run.places.labels(run.truth) == [str(truth) for _, truth, _ in A]


def test_a_retry_without_the_ids_of_its_run(scored, tmp_path):
    rows = [(*row, n) for n, row in enumerate(failing(A, 60))]
    save(tmp_path, HEADER[:-1] + ",sample_id\n", results=rows)
    assert scored(retry=A[::60])[:2] == (0, [scores(A)])


def test_row_numbers_that_start_anew_name_no_samples(scored, tmp_path):
    files = {"all": A, "results": A, "wrong": misses(A)}
    numbered = {name: [(*row, n) for n, row in enumerate(own)] for name, own in files.items()}
    save(tmp_path, HEADER[:-1] + ",id\n", **numbered)
    assert scored()[:2] == (0, [scores(A)])


def test_numbered_files_of_one_sample_beside_their_table(scored, llmmob, tmp_path):
    for number, (_, truth, guesses) in enumerate(A[:210]):
        write(tmp_path / f"{number}.json", json.dumps({"true": truth, "prediction": guesses}))
    assert scored(merged=A[:210])[:2] == (0, [scores(A[:210])])
    assert len(llmmob("users", tmp_path, "--format", "json").json) == 3


def test_a_few_late_rows_are_no_retry_of_many_failures(scored):
    rows = failing(A, 3)
    assert scored(results=rows[:-4], rest=A[-4:])[:2] == (0, [scores(rows[:-4] + A[-4:])])


@layouts
@pytest.mark.parametrize(
    "further", [{}, {"gpt_wrong": misses(A)}, {"gpt_all": A}], ids=["", "misses", "merge"]
)
def test_a_sharded_model_beside_another(scored, split, further):
    status, found, _, _ = scored(**named("gpt", split(A)), llama=B, **further)
    assert (status, found) == (0, [scores(A), scores(B)])


def test_users_files_beside_another_model(scored):
    assert scored(**LAYOUTS["by user"](A), llama=B)[:2] == (0, [scores(B), scores(A)])


@pytest.mark.parametrize(
    "name", ["{model}_shard{n}_of_3", "{model}-0000{n}-of-00003", "p{n}_{model}"]
)
def test_shards_are_gathered_by_their_model(scored, name):
    files = {
        name.format(model=model, n=n): rows[n * 280 : (n + 1) * 280]
        for model, rows in (("gpt4o", A), ("qwen2.5-7b", B))
        for n in range(3)
    }
    assert scored(**files)[:3] == (0, [scores(A), scores(B)], ["gpt4o", "qwen2.5-7b"])


def test_a_resumed_model_beside_another(scored):
    found = scored(gpt=A[:300], gpt_cont=A[300:], llama=B[:500], llama_resumed=B[500:])
    assert found[:3] == (0, [scores(A), scores(B)], ["gpt", "llama"])


def test_two_models_on_two_splits_stay_four_runs(scored):
    found = scored(gpt=A[:500], gpt_val=A[500:], llama=B[:500], llama_val=B[500:])
    assert found[:2] == (0, [scores(own) for own in (A[:500], A[500:], B[:500], B[500:])])


def test_where_two_models_failed_alike_the_name_places_a_retry(scored, tmp_path):
    found = scored(gpt=failing(A, 9), llama=failing(B, 9), llama_retry=B[::9])
    assert found[:2] == (0, [scores(failing(A, 9)), scores(B)])
    (tmp_path / "llama_retry.csv").rename(tmp_path / "retry.csv")
    status, found, _, remarks = scored()
    assert (status, found) == (1, [scores(failing(A, 9)), scores(failing(B, 9))])
    assert "retry.csv:2: 94 rows left out, which fit several runs equally" in remarks


def test_two_models_beside_their_merge_with_a_column(scored, tmp_path):
    both = [*((*row, "gpt") for row in A), *((*row, "llama") for row in B)]
    save(tmp_path, HEADER[:-1] + ",model\n", both=both)
    found = scored(first=A, second=B, wrong=misses(B))
    assert found[:3] == (0, [scores(A), scores(B)], ["gpt", "llama"])


def test_each_of_many_shards_has_its_retry_beside_it(scored):
    files = {f"batch{n}": failing(A[n * 30 : (n + 1) * 30], 11) for n in range(28)}
    retries = {f"batch{n}_retry": A[n * 30 : (n + 1) * 30 : 11] for n in range(28)}
    assert scored(**files, **retries)[:2] == (0, [scores(A)])


@pytest.mark.parametrize(
    "files",
    [
        {f"part{n}": failing(A[n : n + 300], 9) + A[n : n + 300 : 9] for n in (0, 300, 600)},
        {"threads": failing(A, 9) + shuffled(A[::9])},
        {"rounds": failing(A, 9) + failing(A[::9], 3) + A[::27]},
        {"a": A[:400], "a_resumed": A[393:]},
        {"a": A[:330], "a_resumed": A[130:], "ckpt": A[:140]},
    ],
    ids=lambda files: next(reversed(files)),
)
def test_appended_retries_and_short_overlaps(scored, files):
    assert scored(**files)[:2] == (0, [scores(A)])


def test_an_overlap_keeps_the_rows_beyond_it(tmp_path):
    rows = answered(questions(), 1, length=1)
    save(tmp_path, a=rows[:440], b=rows[250:])
    run = open_run(tmp_path).run
    assert run.places.labels(run.truth) == [str(truth) for _, truth, _ in rows]


@pytest.mark.parametrize(
    "copies",
    [{"correct": hits(A), "wrong": misses(A)}, {"all": sorted(A, key=lambda row: row[2])}],
    ids=["hits and misses", "sorted"],
)
def test_shards_stand_for_copies_that_have_lost_their_order(tmp_path, copies):
    save(tmp_path, **LAYOUTS["fifths"](A), **copies)
    run = open_run(tmp_path).run
    assert run.places.labels(run.truth) == [str(truth) for _, truth, _ in A]


def test_a_merge_in_order_stands_for_dealt_shards(tmp_path):
    save(tmp_path, **LAYOUTS["dealt"](A), whole=A)
    assert open_run(tmp_path).run.files == (str(tmp_path / "whole.csv"),)


def test_misses_with_their_first_few_guesses(scored):
    rows = answered(questions(), 1, length=5)
    assert scored(a=rows, errors=[(u, t, g[:3]) for u, t, g in misses(rows)])[1] == [scores(rows)]


def test_seeds_that_differ_in_few_answers_are_runs_beside_another_model(scored):
    other = [b if n % 15 == 0 else a for n, (a, b) in enumerate(zip(A, B, strict=True))]
    found = scored(gpt_seed1=A, gpt_seed2=other, llama=B)
    assert found[:2] == (0, [scores(A), scores(other), scores(B)])


def test_two_models_with_their_checkpoints(scored):
    ckpts = {f"{m}_ckpt_{n}": own[:n] for m, own in (("a", A), ("b", B)) for n in (300, 500, 700)}
    assert scored(a=A, b=B, **ckpts)[:3] == (0, [scores(A), scores(B)], ["a", "b"])


def test_a_column_tells_runs_apart_beside_their_misses(scored, tmp_path):
    both = [*((*row, "gpt") for row in A), *((*row, "llama") for row in B)]
    save(tmp_path, HEADER[:-1] + ",model\n", both=both, errors=misses(both))
    assert scored()[:3] == (0, [scores(A), scores(B)], ["gpt", "llama"])


def test_a_small_file_does_not_make_one_run_of_two(scored):
    status, found, _, remarks = scored(gpt=A, llama=B, extra=[(99, 5, [5])] * 3)
    assert (status, found) == (1, [scores(A), scores(B)])
    assert "extra.csv:2: 3 rows left out" in remarks


def test_a_backup_does_not_hide_a_second_dataset(scored):
    city = [(u, t + 5000, g) for u, t, g in answered(questions(7), 7)]
    status, _, _, remarks = scored(beijing=A, beijing_backup=A, nyc=city)
    assert status == 1 and "beijing, nyc are scored as one run" in remarks


def by_time(users, days):
    rng = random.Random(0)
    weeks = [[rng.randrange(2, 500) for _ in range(4 + user % 2)] for user in range(users)]
    steps = ((user, step) for step in range(5 * days) for user in range(users))
    asked = [(u, weeks[u][n % len(weeks[u])]) for u, n in steps if n < days * len(weeks[u])]
    return answered(asked, 0, length=1)


def test_routines_in_order_of_time_are_no_restarts(scored):
    rows = by_time(30, 7)
    assert scored(a=rows)[:2] == (0, [scores(rows)])


def test_ids_that_are_out_of_order_are_names(scored, tmp_path):
    rows = A[:60] + A[20:]
    for step, expected in ((7, rows), (1, A)):
        numbered = [(*row, n * step % 883) for n, row in enumerate(rows)]
        save(tmp_path, HEADER[:-1] + ",id\n", a=numbered)
        assert scored()[1] == [scores(expected)]


def test_series_of_small_files_are_judged_as_wholes(scored):
    rows = {"gpt": VISITORS[:180], "llama": answered([row[:2] for row in VISITORS[:110]], 9)}
    files = {f"{m}_day{n}": own[n::17] for m, own in rows.items() for n in range(17)}
    assert scored(**files)[:3] == (0, list(map(scores, rows.values())), ["gpt", "llama"])


def test_a_users_id_in_the_midst_of_a_name(scored):
    files = {
        f"user_4F{user:02X}_seed{seed}": [row for row in rows if row[0] == user]
        for seed, rows in enumerate((VISITORS, answered([row[:2] for row in VISITORS], 9)))
        for user in range(1, 41)
    }
    assert scored(**files)[::2] == (0, ["user_seed0", "user_seed1"])


def visiting(users, each, places=12, seed=0):
    rng = random.Random(seed)
    return [
        (user, user * 100 + rng.randrange(places)) for user in range(users) for _ in range(each)
    ]


@pytest.mark.parametrize("back", [5, 10, 15, 20])
@pytest.mark.parametrize("in_one_file", [True, False])
def test_a_short_resume_counts_once(scored, back, in_one_file):
    rows = answered(visiting(6, 50), 1)
    files = {"a": rows[:130], "b": rows[130 - back :]}
    status, found, _, remarks = scored(**{"a": files["a"] + files["b"]} if in_one_file else files)
    assert (status, found, f"{back} rows" in remarks) == (0, [scores(rows)], True)


@pytest.mark.parametrize("back", [12, 20])
def test_a_short_resume_with_other_answers_is_left_out(scored, back):
    rows, again = (answered(visiting(6, 50), seed) for seed in (1, 2))
    found = scored(a=rows[:130] + again[130 - back :])[:2]
    assert found == (1, [scores(rows[:130] + again[130:])])


@pytest.mark.parametrize(("period", "days"), [(7, 14), (5, 12), (14, 40), (21, 60)])
def test_a_strict_routine_is_no_resume(scored, period, days):
    week = visiting(20, period)
    rows = [(*week[u * period + n % period], [u * 100]) for u in range(20) for n in range(days)]
    status, found, _, remarks = scored(a=rows)
    assert (status, found, remarks) == (0, [scores(rows)], "")


@pytest.mark.parametrize("failed", [(40, 170), (3, 90, 91), (10, 20, 30, 41, 48)])
def test_a_retry_of_very_few_failures(scored, failed):
    rows = answered(visiting(6, 50), 1)
    first = [(u, t, [] if n in failed else guess) for n, (u, t, guess) in enumerate(rows)]
    assert scored(a=first, retry=[rows[n] for n in failed])[:2] == (0, [scores(rows)])


@pytest.mark.parametrize("repaired", ["llama_fixed", "a_fixed"])
def test_a_repaired_copy_stays_with_its_run_beside_a_similar_model(scored, repaired):
    gpt = answered(questions(), 1, length=1)
    llama = [
        other if n % 7 == 1 else row for n, (row, other) in enumerate(zip(gpt, B, strict=True))
    ]
    found = scored(gpt=gpt, llama=failing(llama, 9), **{repaired: llama})
    assert (found[0], sorted(found[1])) == (0, sorted([scores(gpt), scores(llama)]))


def test_a_second_round_of_retries_among_commuters(scored):
    first = failing(COMMUTERS, 12)
    retry = failing(COMMUTERS[::12], 2)
    assert scored(results=first, retry=retry, retry2=COMMUTERS[::24])[:2] == (
        0,
        [scores(COMMUTERS)],
    )


@pytest.mark.parametrize("first", [0, 20])
def test_other_answers_to_a_few_stays_of_each_user_are_left_out(scored, first):
    rows, again = (answered(visiting(12, 100), seed) for seed in (1, 2))
    pilot = [row for n, row in enumerate(again) if first <= n % 100 < first + 4]
    assert scored(full=rows, pilot=pilot)[:2] == (1, [scores(rows)])


def test_a_few_further_stays_of_each_user_count(scored):
    rows = answered(visiting(12, 100), 1)
    files = {"a": [], "b": []}
    for n, row in enumerate(rows):
        files["ab"[n % 100 >= 96]].append(row)
    assert scored(**files)[:2] == (0, [scores(rows)])


def weekly_rounds(weeks, seed):
    """Each of 30 people has a round of 21 stays among a few places, and breaks it now and then."""
    rng = random.Random(seed)
    rounds = [[(rng.randrange(5), rng.randrange(5)) for _ in range(21)] for _ in range(30)]
    return [
        [
            (
                user,
                100 * user + (rng.randrange(5) if rng.random() < 0.1 else place),
                [100 * user + guess],
            )
            for user, own in enumerate(rounds)
            for place, guess in own * count
        ]
        for count in weeks
    ]


@pytest.mark.parametrize("seed", range(3))
def test_months_of_a_weekly_round_are_one_run(scored, seed):
    months = weekly_rounds([4, 4, 4], seed)
    found = scored(**{f"month{n}": rows for n, rows in enumerate(months)})
    assert found[:2] == (0, [scores([row for rows in months for row in rows])])


@pytest.mark.parametrize("seed", range(3))
def test_weeks_of_a_weekly_round_are_scored_whole_and_asked_about(scored, seed):
    weeks = weekly_rounds([1] * 6, seed)
    found = scored(**{f"week{n}": rows for n, rows in enumerate(weeks)})
    assert found[:2] == (1, [scores([row for rows in weeks for row in rows])])


@pytest.mark.parametrize("seed", range(6))
def test_a_weekly_round_that_lacks_rows_loses_no_more(scored, seed):
    rng = random.Random(seed)
    rows = [row for row in weekly_rounds([5], seed)[0] if rng.random() > 0.05]
    assert scored(a=rows)[:2] == (0, [scores(rows)])


TO_AND_FRO = [(user, n % 2, [n // 2 % 2]) for user in range(12) for n in range(30)]


@pytest.mark.parametrize(("stop", "back"), [(121, 2), (130, 15), (200, 100)])
def test_a_return_to_an_earlier_user_counts_once_however_dull(scored, stop, back):
    found = scored(a=TO_AND_FRO[:stop] + TO_AND_FRO[stop - back :])
    assert found[:2] == (0, [scores(TO_AND_FRO)])


def test_a_sorted_copy_of_a_routine_counts_once(scored):
    rows = [(user, truth, [*guess, 5]) for user, truth, guess in TO_AND_FRO]
    assert scored(a=rows, b=sorted(rows))[:2] == (0, [scores(rows)])


def test_a_few_further_stays_are_not_found_among_many_of_their_users(scored):
    rng, files = random.Random(0), {"a": []}
    for user in range(40):
        own = answered([(user, 100 * user + rng.randrange(5)) for _ in range(22)], user)
        files["a"] += own[:2]
        files[f"u{user}"] = own[2:]
    files["a"] += answered(questions(users=80, each=40)[2000:], 1)
    assert scored(**files)[:2] == (0, [scores([row for own in files.values() for row in own])])
