"""Each sample counts once, however the files hold it; chance agreement is no repeat."""

import json
import random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import llmmob_tui
from tests.driver import running
from tests.support import csv_text, open_run, write

HEADER = "user_id,ground_truth,prediction\n"


def questions(seed=0, users=12, each=70):
    """People who mostly go home or to work, and now and then somewhere new."""
    rng = random.Random(seed)
    return [
        (user, user * 100 + (n % 2 if rng.random() < 0.6 else int(rng.paretovariate(0.7)) % 90))
        for user in range(1, users + 1)
        for n in range(each)
    ]


def answered(asked, seed, skill=0.5, length=3):
    rng = random.Random(seed)
    return [
        (u, t, [t if rng.random() < skill else u * 100, *rng.sample(range(5), length - 1)])
        for u, t in asked
    ]


A, B = answered(questions(), 1), answered(questions(), 2, 0.3)


def scores(rows):
    return len(rows), round(sum(guess[:1] == [truth] for _, truth, guess in rows) / len(rows), 9)


def save(folder, header=HEADER, **files):
    for name, rows in files.items():
        write(folder / f"{name}.csv", csv_text(rows, header))


@pytest.fixture
def scored(tmp_path, llmmob):
    def call(*options, path=tmp_path, **files):
        save(tmp_path, **files)
        result = llmmob("eval", path, "--format", "json", *options)
        result = result._replace(out=result.out or "[]")
        found = {r["run"]: (r["samples"], round(r["metrics"]["acc@1"], 9)) for r in result.json}
        return result.status, list(found.values()), list(found), result.err

    return call


def shuffled(rows):
    return random.Random(0).sample(rows, len(rows))


def without(rows, share, seed=0):
    rng = random.Random(seed)
    return [row for row in rows if rng.random() > share]


def failing(rows, every):
    return [(u, t, [] if n % every == 0 else guess) for n, (u, t, guess) in enumerate(rows)]


def of_user(rows, user):
    return [row for row in rows if row[0] == user]


@pytest.mark.parametrize(
    "files",
    [
        {"a": A, "b": A},
        {"a": A[:200], "b": A[:500], "c": A},
        {"all": A, **{f"rank{n}": A[n::4] for n in range(4)}},
        {"a": A, "by_place": sorted(A, key=lambda row: row[1])},
        {"a": A, "wrong": [row for row in A if row[2][0] != row[1]]},
        {"a": A, "few": A[5::200]},
        {"a": failing(A, 3), "final": A},
        {"a": failing(A, 9), "retry": A[::9]},
        {"a": failing(A, 500), "retry": A[::500]},
        {"a": A[:400] + A},
        {"a": A + A + A},
        {"a": A[:30] * 3 + A},
        {"a": A[:400] + A[350:]},
        {"a": without(A[:400], 0.02) + A},
        {"a": A[:400], "b": A[350:]},
        {"a": A[350:], "b": A[:400]},
        {"a": failing(A[:300], 2) + A},
        {"a": failing(A, 20) + A[::20]},
        {"a": failing(A, 9), "b": failing(A[::9], 3), "c": A[::27]},
        {f"u{u}": failing(of_user(A, u), 9) + of_user(A, u)[::9] for u in range(1, 13)},
        {"a": [own for n, row in enumerate(A) for own in [(*row[:2], []), row][n % 9 > 0 :]]},
        {"a": A[:420] + [row for user in range(1, 13) for row in shuffled(of_user(A, user))]},
    ],
    ids=lambda files: "+".join(f"{name}{len(rows)}" for name, rows in files.items()),
)
def test_repeats_count_once_with_a_remark(scored, files):
    status, found, _, remarks = scored(**files)
    assert (status, found) == (0, [scores(A)])
    assert "counted once" in remarks or "whose answers count" in remarks


@pytest.mark.parametrize(
    "other",
    [B, B[:100] + B[101:], B[:600], shuffled(B), without(B, 0.05), without(shuffled(B), 0.05)],
)
def test_other_answers_to_the_same_samples_are_runs_of_their_own(scored, other):
    status, found, names, _ = scored(gpt=A, llama=other)
    assert (status, found, names) == (0, [scores(A), scores(other)], ["gpt.csv", "llama.csv"])


def test_each_of_two_runs_keeps_its_copies_and_retries(scored, tmp_path):
    wrong = [row for row in B if row[2][0] != row[1]]
    _, found, names, _ = scored(gpt=failing(A, 9), again=A[::9], llama=B, wrong=wrong)
    assert (found, names) == ([scores(A), scores(B)], ["gpt", "llama"])
    assert scored(path=tmp_path / "gpt")[1] == [scores(A)]


def test_a_retry_goes_to_the_run_whose_failures_it_asks(scored):
    found = scored(gpt=failing(A, 7), llama=failing(B, 9), again=B[::9])[1]
    assert found == [scores(failing(A, 7)), scores(B)]


def test_a_run_that_stands_twice_user_by_user(scored):
    rows = [*A, (20, 1, [1]), (21, 2, [1]), (21, 2, [2])]
    assert scored(a=sorted(rows + rows, key=lambda row: row[0]))[:2] == (0, [scores(rows)])


def test_two_runs_that_each_lack_rows(scored):
    a, b = without(A, 0.12, 1), without(B, 0.12, 2)
    assert scored(gpt=a, llama=b)[1] == [scores(a), scores(b)]


def commuters(users, each, places, seed=0):
    rng = random.Random(seed)
    return [
        (user, n % 2 if rng.random() < 0.5 else rng.randrange(places))
        for user in range(1, users + 1)
        for n in range(each)
    ]


@pytest.mark.parametrize("places", [2, 4])
@pytest.mark.parametrize("lacking", [0, 0.05])
def test_two_runs_of_commuters_in_different_orders(scored, tmp_path, places, lacking):
    asked = commuters(20, 50, places)
    a, b = answered(asked, 1), without(shuffled(answered(asked, 2, 0.3)), lacking)
    assert scored(gpt=a, llama=b) == (0, [scores(a), scores(b)], ["gpt.csv", "llama.csv"], "")
    save(tmp_path / "x", **{f"{m}_{k}": r[k::3] for m, r in (("a", a), ("b", b)) for k in range(3)})
    assert scored(path=tmp_path / "x")[1] == [scores(a), scores(b)]


def test_two_runs_of_wanderers_that_each_lack_many_rows(scored):
    rng = random.Random(0)
    asked = [(n // 60, int(rng.expovariate(0.03))) for n in range(3000)]
    a, b = (without(answered(asked, seed), 0.15, seed + 7) for seed in (1, 2))
    assert scored(gpt=a, llama=b)[:2] == (0, [scores(a), scores(b)])
    assert scored(llama=shuffled(b))[:2] == (0, [scores(a), scores(b)])


def test_counts_that_leave_it_unclear_are_asked_about(scored, tmp_path):
    asked = commuters(1, 200, 2)
    a, b = answered(asked, 1), shuffled(answered(asked, 2, 0.3))
    status, found, _, message = scored(gpt=a, llama=b)
    assert (status, found, 'alike_files = "runs"' in message) == (1, [scores(a + b)], True)
    for word, expected in (("runs", [scores(a), scores(b)]), ("parts", [scores(a + b)])):
        write(tmp_path / "llmmob.toml", f'alike_files = "{word}"')
        assert scored()[:2] == (0, expected)


def test_two_runs_that_each_lack_much_are_asked_about(scored):
    rng = random.Random(0)
    asked = [(n // 70, int(rng.paretovariate(0.6)) % 90) for n in range(4200)]
    a, b = (without(answered(asked, seed), 0.45, seed + 7) for seed in (1, 2))
    status, *_, message = scored(gpt=a, llama=b)
    assert (status, "alike_files" in message) == (1, True)


def test_what_the_user_says_of_files_wins_over_their_content(scored, tmp_path):
    write(tmp_path / "llmmob.toml", 'alike_files = "runs"')
    save(tmp_path / "users", **{f"u{user}": of_user(A, user) for user in range(1, 13)}, copy=A[:70])
    assert scored(path=tmp_path / "users")[:2] == (0, [scores(A)])
    a, b = without(A, 0.7, 1), without(B, 0.7, 2)
    save(tmp_path / "two", gpt_0=a[::2], gpt_1=a[1::2], llama_0=b[::2], llama_1=b[1::2])
    assert scored(path=tmp_path / "two")[:2] == (0, [scores(a), scores(b)])
    write(tmp_path / "llmmob.toml", 'alike_files = "parts"')
    save(tmp_path / "whole", gpt=A, llama=B)
    assert scored(path=tmp_path / "whole")[:2] == (1, [scores(A)])


def test_folds_that_are_stratified_by_their_truths_are_one_run(scored):
    rows = sorted(answered(commuters(20, 51, 3), 1), key=lambda row: row[:2])
    assert scored(a=shuffled(rows[::2]), b=shuffled(rows[1::2]))[:2] == (0, [scores(rows)])


def test_the_same_truths_in_order_are_the_same_samples_whatever_the_prompts(scored, tmp_path):
    a, b = ([(1, n % 7, [n * k % 7], f"{k}: {n}") for n in range(30)] for k in (1, 2))
    save(tmp_path, HEADER[:-1] + ",prompt\n", plain=a, steps=b)
    assert scored()[2] == ["plain.csv", "steps.csv"]


def test_shards_and_their_merge_among_few_places(scored):
    rng = random.Random(0)
    rows = [("", rng.randrange(6), [rng.randrange(6)]) for _ in range(3000)]
    assert scored(all=rows, **{f"r{n}": rows[n::4] for n in range(4)})[1] == [scores(rows)]


@pytest.mark.parametrize("seed", range(4))
def test_shards_of_single_guesses_and_a_merge_of_most(scored, seed):
    rows = answered(questions(seed, 6, 60), seed, length=1)
    shards = {f"rank{n}": rows[n::6] for n in range(6)}
    merged = [row for n in (3, 5, 1, 0, 2) for row in rows[n::6]]
    assert scored(some=merged, again=rows[2::6], **shards)[:2] == (0, [scores(rows)])


def test_samples_asked_twice_in_turn_need_a_column_that_says_so(scored):
    rows = [row for both in zip(A, B, strict=True) for row in both]
    assert "--columns run=NAME" in scored(a=rows)[3]


def test_failed_rows_without_a_model_leave_every_run_incomplete(scored, tmp_path):
    rows = [(*r, m if r[2] else "") for m, own in (("a", A), ("b", B)) for r in failing(own, 9)]
    save(tmp_path, HEADER[:-1] + ",model\n", a=rows)
    status, _, names, message = scored()
    assert (status, names, "188 rows without an answer" in message) == (1, ["a", "b"], True)


def test_a_file_for_each_model_and_user(scored):
    files = {
        f"{m}_{u}": of_user(rows, u) for m, rows in (("gpt4", A), ("l3", B)) for u in range(1, 13)
    }
    assert scored(**files)[:3] == (0, [scores(A), scores(B)], ["gpt4", "l3"])


def test_a_file_for_each_model_and_sample(scored, tmp_path):
    for model, rows in (("gpt", A[::20]), ("llama", B[::20])):
        for n, (user, truth, guess) in enumerate(rows):
            text = json.dumps({"true": truth, "prediction": guess})
            write(tmp_path / f"{model}_agent_{user}_{n}_True.json", text)
    assert scored()[1] == [scores(A[::20]), scores(B[::20])]


@pytest.mark.parametrize(
    "files",
    [
        {"a": A, "b": of_user(B, 3)},
        {"a": A, "b": B[100:300]},
        {"a": A[:300] + B[200:300] + A[300:]},
    ],
)
def test_other_answers_to_a_part_are_left_out(scored, files):
    status, found, _, message = scored(**files)
    assert (status, found) == (1, [scores(A)])
    assert "left out: other answers" in message and "To choose" in message


def test_the_first_in_natural_order_counts_and_ignore_chooses(scored, tmp_path):
    assert scored(part2=of_user(B, 1), part10=A)[1] == [scores(of_user(B, 1) + A[70:])]
    write(tmp_path / "llmmob.toml", 'ignore = ["part2.*"]')
    assert scored()[:2] == (0, [scores(A)])


def test_a_column_tells_runs_apart(scored, tmp_path, llmmob):
    rows = [
        (*row, m, s) for m, s, own in (("x/a", 1, A), ("x/a", 2, A), ("b", 1, B)) for row in own
    ]
    save(tmp_path, HEADER[:-1] + ",model,seed\n", long=shuffled(rows))
    assert scored()[1:3] == ([scores(B), scores(A), scores(A)], ["b", "x-a_1", "x-a_2"])
    one = tmp_path / "long.csv" / "b"
    assert llmmob_tui.evaluate(one)["samples"].tolist() == [len(B)]
    assert "holds 3 runs" in llmmob("misses", tmp_path).err
    assert "no such file" in llmmob("eval", tmp_path / "c").err
    frame = pd.read_csv(tmp_path / "long.csv")
    assert sorted(llmmob_tui.evaluate(frame)["run"]) == ["b", "x-a_1", "x-a_2"]


def test_a_column_over_different_samples_is_one_run_unless_chosen(scored, tmp_path):
    save(tmp_path, HEADER[:-1] + ",run_id\n", a=[(*row, n % 2) for n, row in enumerate(A)])
    status, found, _, remark = scored()
    assert (status, found, "--columns run=run_id" in remark) == (0, [scores(A)], True)
    assert scored("--columns", "run=run_id")[1] == [scores(A[::2]), scores(A[1::2])]


@pytest.mark.parametrize("column", ["sample_id", "id", "history"])
def test_a_name_or_question_finds_repeats_in_any_order(scored, tmp_path, column):
    a, b = ([(*row, f"['q{n}']") for n, row in enumerate(rows)] for rows in (A, B))
    save(tmp_path, f"{HEADER[:-1]},{column}\n", a=a[:700], b=shuffled(b[500:700] + a[700:]))
    status, found, _, message = scored()
    assert (status, found, "left out: other answers" in message) == (1, [scores(A)], True)


def test_ids_that_start_again_in_each_file_are_no_names(scored, tmp_path):
    shards = {f"s{k}": [(*row, n) for n, row in enumerate(A[k::2])] for k in range(2)}
    save(tmp_path, HEADER[:-1] + ",id\n", **shards)
    assert scored()[::3] == (0, "") and scored()[1] == [scores(A)]


COMMUTERS = [(user, n % 2, [n % 2]) for user in range(1, 9) for n in range(60)]
WEEKLY = [(user, n % 21 % 8 + n % 3, [n % 3]) for user in range(1, 9) for n in range(21 * 4)]
TOP1 = answered(questions(5, 30), 5, 0.8, 1)


@pytest.mark.parametrize(
    "files",
    [
        {f"rank{n}": A[n::4] for n in range(4)},
        {f"day{n}": TOP1[n::70] for n in range(70)},
        {f"week{k}": [r for n, r in enumerate(TOP1) if n % 70 // 7 == k] for k in range(10)},
        {"a": A + [(99, t, g) for _, t, g in of_user(A, 1)]},
        {"a": COMMUTERS},
        {"a": WEEKLY},
        {"may": [r for n, r in enumerate(COMMUTERS) if n % 60 < 20], "june": COMMUTERS[::-1]},
        {"results_testset": A[:100], "weekday_log": A[100:300], "errors": A[300:]},
        {"a": A[:250] + A[215:240] + A[275:]},
    ],
    ids=["shards", "days", "weeks", "twins", "commuters", "weekly", "periods", "names", "replay"],
)
def test_chance_agreement_is_no_repeat(scored, files):
    status, found, _, remarks = scored(**files)
    assert (status, found, remarks) == (0, [scores([r for own in files.values() for r in own])], "")


@pytest.mark.parametrize("hours_a_file", [1, 10, 40])
def test_people_who_stay_put_from_hour_to_hour_are_no_repeats(scored, hours_a_file):
    rng, places, files = random.Random(1), dict.fromkeys(range(1, 121), 0), {}
    for hour in range(40):
        for user, last in places.items():
            places[user] = last if rng.random() < 0.85 else rng.randrange(22)
            files.setdefault(f"h{hour // hours_a_file}", []).append((user, places[user], [last]))
    status, found, _, remarks = scored(**files)
    assert (status, found[0][0], remarks) == (0, 40 * 120, "")


def test_days_with_failed_calls_are_no_retries_of_each_other(scored):
    rng = random.Random(0)

    def row(user):
        guess = [] if rng.random() < 0.05 else rng.sample(range(6), 3)
        return user, min(int(rng.expovariate(1)), 5), guess

    days = {f"day{n}": [row(u) for u in range(1, 5) for _ in range(40)] for n in range(120)}
    status, found, _, remarks = scored(**days)
    assert (status, found[0][0], remarks) == (0, 120 * 160, "")


def test_a_commuters_short_history_is_no_name(scored, tmp_path):
    save(tmp_path, HEADER[:-1] + ",history\n", a=[(*row, [1 - row[1]]) for row in COMMUTERS])
    assert scored()[:2] == (0, [scores(COMMUTERS)])


@pytest.mark.parametrize("length", [4, 10])
@pytest.mark.parametrize("copied", [0, 200, len(A)])
def test_a_history_of_places_that_recurs_is_no_repeat(scored, tmp_path, length, copied):
    rows = [
        (*row, [truth for _, truth, _ in A[max(n - length, n - n % 70) : n]])
        for n, row in enumerate(A)
    ]
    save(tmp_path, HEADER[:-1] + ",history\n", all=rows, **({"b": rows[:copied]} if copied else {}))
    assert scored()[:2] == (0, [scores(A)])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("back", [0, 50])
def test_one_of_the_workers_that_share_a_file_steps_back(scored, seed, back):
    rng, rows = random.Random(seed), []
    queues = [[row for row in A if row[0] % 3 == worker] for worker in range(3)]
    queues[0][130:130] = queues[0][130 - back : 130]
    while queues := [own for own in queues if own]:
        rows.append(rng.choice(queues).pop(0))
    assert scored(a=rows)[:2] == (0, [scores(A)])


def test_a_replay_of_other_users_costs_the_user_around_it_no_rows(scored):
    rows = A[:730] + A[50:90] + A[735:]
    assert scored(a=rows)[:2] == (0, [scores(rows)])


def test_check_finds_a_long_replay(tmp_path):
    save(tmp_path, a=A[:450] + B[5:365] + A[810:])
    found = llmmob_tui.check(tmp_path).set_index("check")
    assert (found["count"]["twice"], found["line"]["twice"]) == (360, 452)


def test_rows_with_other_prompts_are_no_replay(tmp_path):
    rows = [(*row, f"Day {n}") for n, row in enumerate(A[:450] + B[5:365] + A[810:])]
    save(tmp_path, HEADER[:-1] + ",prompt\n", a=rows)
    assert "twice" not in set(llmmob_tui.check(tmp_path)["check"])


def test_a_retry_keeps_the_place_of_its_sample(tmp_path):
    rows = [(*row, n) for n, row in enumerate(failing(A, 9))]
    save(tmp_path, HEADER[:-1] + ",sample_id\n", a=rows + [(*A[n], n) for n in range(0, len(A), 9)])
    run = open_run(tmp_path).run
    assert run.position.tolist() == [int(name) % 70 for name in run.names.chunks[0].to_pylist()]


def test_folders_by_user_are_one_run(scored, tmp_path):
    frame = pd.DataFrame(A, columns=["user_id", "truth", "prediction"])
    frame.to_parquet(tmp_path / "run", partition_cols=["user_id"])
    assert scored()[:3] == (0, [scores(A)], ["run"])


def test_a_folder_of_checkpoints_is_skipped_only_inside_a_run(scored, tmp_path):
    save(tmp_path / "checkpoints" / "step5", a=A)
    assert scored()[2] == ["checkpoints/step5"]
    assert "checkpoints: is skipped" in scored(a=B)[3]


@settings(max_examples=40)
@given(st.data())
def test_splitting_merging_copying_and_renaming_leave_the_scores_alone(tmp_path_factory, data):
    rng, folder = random.Random(data.draw(st.integers(0, 10**6))), tmp_path_factory.mktemp("run")
    rows = answered(questions(rng.random(), 6, 60), rng.random(), length=rng.choice([1, 3]))
    count = data.draw(st.integers(1, 6))
    cuts = sorted(rng.sample(range(30, len(rows), 30), count - 1))
    parts = data.draw(
        st.sampled_from(
            [
                [rows[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)],
                [rows[n::count] for n in range(count)],
                [of_user(rows, user) for user in range(1, 7)],
            ]
        )
    )
    copies = data.draw(st.lists(st.sampled_from(parts), max_size=2))
    merged = rng.sample(parts, data.draw(st.integers(0, len(parts))))
    misses = [row for row in rows if row[2][0] != row[1]] * data.draw(st.booleans())
    files = [*parts, *copies, *filter(None, [[row for part in merged for row in part], misses])]
    words = ["final", "old", "summary", "log", "backup", "all", "copy", "errors"]
    save(folder, **{f"{rng.choice(words)}_{rng.random()}x": own for own in files})
    (found,) = llmmob_tui.evaluate(folder, cache=False).to_dict("records")
    assert (found["samples"], round(found["acc@1"], 9), found["complete"]) == (*scores(rows), True)


async def test_the_tree_shows_the_runs_of_one_folder(tmp_path):
    save(
        tmp_path, HEADER[:-1] + ",model\n", both=[*((*r, "a") for r in A), *((*r, "b") for r in B)]
    )
    async with running(tmp_path) as app:
        await app.sees(f"{scores(B)[1]:.4f}")
        assert [source.path.name for source in app.app.screen.run_tree.sources] == ["a", "b"]
