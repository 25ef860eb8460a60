"""Tables with one row for each guess."""

import json
import random

import pandas as pd
import pytest

import llmmob_tui
from tests.support import answers, left_out, open_run, write
from tests.test_samples import questions

RNG = random.Random(0)
WIDE = [
    (user, truth, RNG.sample([truth, *range(5000, 5007)], RNG.randint(2, 5)))
    for user, truth in questions(users=4, each=30)
]
EXPECTED = [(str(user), str(truth), list(map(str, own))) for user, truth, own in WIDE]


def long(columns, wide=WIDE):
    rows = [
        {"sample_id": f"q{n}", "user_id": user, "ground_truth": truth, "label": int(place == truth)}
        | {"prediction": place, "poi_id": place, "rank": slot + 1, "position": slot}
        | {"score": 0.9**slot - n / 1000, "is_correct": place == truth, "step": n}
        for n, (user, truth, guesses) in enumerate(wide)
        for slot, place in enumerate(guesses)
    ]
    return pd.DataFrame(rows)[columns.split()]


def saved(frame, folder, suffix="csv"):
    path = write(folder / f"a.{suffix}", "")
    if suffix == "parquet":
        frame.to_parquet(path)
    elif suffix == "csv":
        frame.to_csv(path, index=False)
    else:
        frame.to_json(path, orient="records", lines=suffix == "jsonl")
    return path


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "parquet"])
@pytest.mark.parametrize(
    "columns",
    [
        "sample_id user_id rank prediction ground_truth",
        "sample_id user_id score poi_id ground_truth",
        "user_id ground_truth position poi_id",
        "user_id ground_truth label rank score prediction",
    ],
)
def test_guesses_become_one_list(tmp_path, llmmob, columns, suffix):
    run = open_run(saved(long(columns), tmp_path / "run", suffix)).run
    assert (answers(run), run.problems) == (EXPECTED, ())
    result = llmmob("eval", tmp_path, "--format", "json")
    hits = sum(truth == own[0] for _, truth, own in WIDE)
    assert (result.status, result.json[0]["metrics"]["acc@1"]) == (0, hits / len(WIDE))


@pytest.mark.parametrize("order", ["rank", "score"])
def test_named_samples_may_have_their_rows_in_any_order(tmp_path, order):
    frame = long(f"sample_id user_id {order} prediction ground_truth")
    for own in (
        frame.sample(frac=1, random_state=0),
        frame.sort_values(order, ascending=order == "rank"),
    ):
        assert sorted(answers(open_run(saved(own, tmp_path)).run)) == sorted(EXPECTED)
    assert llmmob_tui.evaluate(frame)["samples"].tolist() == [len(WIDE)]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("columns", ["sample_id score poi_id label", "rank poi_id is_correct"])
def test_a_flag_marks_the_true_place(tmp_path, llmmob, columns, suffix):
    hit = [row for row in WIDE if row[1] in row[2]]
    run = open_run(saved(long(f"user_id {columns}", hit), tmp_path / "run", suffix)).run
    assert (answers(run), run.problems) == ([row for row in EXPECTED if row[1] in row[2]], ())
    saved(long(f"user_id {columns}"), tmp_path / "run", suffix)
    result = llmmob("eval", tmp_path, "--format", "json")
    assert (result.status, result.json[0]["metrics"]["acc@5"]) == (1, len(hit) / len(WIDE))
    assert f"no row is marked true in {len(WIDE) - len(hit)} samples" in result.err


def test_truths_may_be_kept_elsewhere(tmp_path):
    truths = saved(long("sample_id user_id ground_truth").drop_duplicates(), tmp_path / "truths")
    for columns in ("sample_id rank prediction", "sample_id score poi_id label"):
        run = open_run(saved(long(columns), tmp_path / "run"), truth=truths).run
        assert (answers(run), run.problems) == (EXPECTED, ())


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_samples_rows_may_straddle_blocks(tmp_path, suffix):
    wide = [(n // 50, n % 97, [(n + k * k) % 97 for k in range(1, 8)]) for n in range(12_000)]
    frame = long("user_id rank prediction ground_truth", wide).assign(reason="because " * 12)
    run = open_run(saved(frame, tmp_path, suffix)).run
    assert (len(run), set(run.length.tolist())) == (len(wide), {7})


def test_files_of_users_and_columns_of_runs(tmp_path):
    frame = long("sample_id user_id rank prediction ground_truth")
    for user, own in frame.groupby("user_id"):
        own.drop(columns="user_id").to_csv(tmp_path / f"{user:02d}.csv", index=False)
    assert answers(open_run(tmp_path).run) == EXPECTED
    both = pd.concat([frame.assign(model="a"), frame[frame["rank"] < 3].assign(model="b")])
    found = llmmob_tui.evaluate(saved(both, tmp_path / "both"))
    assert found["samples"].tolist() == [len(WIDE)] * 2


@pytest.mark.parametrize("columns", ["rank prediction ground_truth", "score poi_id label"])
@pytest.mark.parametrize("spell", ["{:,}", "({}, 7)", "Bar {}, Old Town", "{}.0", 'The "{}"'])
def test_a_guess_is_one_place_however_it_is_spelt(tmp_path, columns, spell):
    hit = [(u, t * 4, [own * 4 for own in guesses]) for u, t, guesses in WIDE if t in guesses]
    spelt = [(u, spell.format(t), list(map(spell.format, own))) for u, t, own in hit]
    path = saved(long(f"sample_id {columns}", spelt), tmp_path)
    write(path, path.read_text() + "Total,99,,99\n")
    run = open_run(path).run
    assert (run.rank.tolist(), run.complete) == ([own.index(t) + 1 for _, t, own in hit], True)


def test_a_samples_id_may_be_spelt_in_two_ways(tmp_path):
    frame = long("sample_id user_id score prediction ground_truth")
    frame.loc[0, "sample_id"] = " Q0"
    assert answers(open_run(saved(frame, tmp_path)).run) == EXPECTED


def test_a_sample_that_lacks_a_rank_is_left_out(tmp_path):
    frame = long("sample_id user_id rank prediction ground_truth")
    run = open_run(saved(frame[1:], tmp_path)).run
    assert answers(run) == EXPECTED[1:]
    assert left_out(run) == [(2, "the rows of this sample have ranks other than 1, 2, 3, …")]


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (long("sample_id score prediction ground_truth").eval("score = -score"), "low ones"),
        (
            long("sample_id label prediction ground_truth").rename(columns={"label": "score"}),
            "only",
        ),
        (long("sample_id user_id prediction label"), "only say yes or no"),
        (long("user_id score prediction label"), "--columns sample=NAME"),
    ],
)
def test_doubt_about_the_order_or_the_sample_is_refused(tmp_path, llmmob, frame, cause):
    result = llmmob("eval", saved(frame, tmp_path))
    assert (result.status, result.out, cause in result.err) == (2, "", True)


def test_any_column_may_name_the_sample(tmp_path):
    path = saved(long("user_id step score prediction ground_truth"), tmp_path)
    assert answers(open_run(path, columns={"sample": "step"}).run) == EXPECTED


@pytest.mark.parametrize("extra", ["rank", "score", "position"])
def test_ordinary_rows_with_a_rank_or_score_stay_samples(tmp_path, extra):
    rng = random.Random(0)
    rows = [
        {"user_id": n // 100, "truth": n // 7, "prediction": n // 7 + (miss := rng.randrange(2))}
        | {extra: {"rank": 1 + miss, "score": rng.random(), "position": n % 100}[extra]}
        for n in range(400)
    ]
    run = open_run(write(tmp_path / "a.jsonl", "\n".join(map(json.dumps, rows)))).run
    assert (len(run), run.problems) == (400, ())
