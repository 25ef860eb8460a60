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
    assert (answers(run), left_out(run)) == (EXPECTED, [])
    is_assumed = "score" in columns and "rank" not in columns
    assert ["highest first" in own.cause for own in run.problems] == [True] * is_assumed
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
    assert (answers(run), left_out(run)) == ([row for row in EXPECTED if row[1] in row[2]], [])
    saved(long(f"user_id {columns}"), tmp_path / "run", suffix)
    result = llmmob("eval", tmp_path, "--format", "json")
    assert (result.status, result.json[0]["metrics"]["acc@5"]) == (1, len(hit) / len(WIDE))
    assert f"no row is marked true in {len(WIDE) - len(hit)} samples" in result.err


def test_truths_may_be_kept_elsewhere(tmp_path):
    truths = saved(long("sample_id user_id ground_truth").drop_duplicates(), tmp_path / "truths")
    for columns in ("sample_id rank prediction", "sample_id score poi_id label"):
        run = open_run(saved(long(columns), tmp_path / "run"), truth=truths).run
        assert (answers(run), left_out(run)) == (EXPECTED, [])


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
        (long("sample_id score prediction ground_truth").eval("score = -score"), "distance=score"),
        (
            long("sample_id label prediction ground_truth").rename(columns={"label": "score"}),
            "only",
        ),
        (long("sample_id user_id prediction label"), "only say yes or no"),
        (long("user_id score prediction label"), "sample=NAME"),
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


def skilled(seed=0, samples=300):
    """Lists of uneven length from a model that mostly has the true place near the top."""
    rng, wide = random.Random(seed), []
    for n in range(samples):
        guesses = rng.sample(range(10, 30), rng.randint(3, 6))
        wide.append((n // 50, guesses[min(int(rng.expovariate(1)), 2)], guesses))
    return wide


SKILLED = skilled()
RANKS = sorted(own.index(truth) + 1 for _, truth, own in SKILLED)


def by_place(columns):
    """`position` is the candidate's slot in the question."""
    frame = long(f"step user_id prediction ground_truth {columns}", SKILLED)
    frame = frame.sort_values(["step", "prediction"]).rename(columns={"step": "sample_id"})
    frame.insert(0, "position", frame.groupby("sample_id").cumcount())
    return frame


def unnamed(columns, **names):
    return long(f"user_id prediction ground_truth {columns}", SKILLED).rename(columns=names)


@pytest.mark.parametrize(
    "frame",
    [
        by_place("rank"),
        unnamed("rank", rank="rank_idx"),
        unnamed("rank")[::-1],
        unnamed("position score"),
    ],
)
def test_the_order_is_found(tmp_path, frame):
    run = open_run(saved(frame, tmp_path)).run
    assert (sorted(run.rank.tolist()), run.problems) == (RANKS, ())


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize(
    ("frame", "advice", "columns"),
    [
        (by_place("score"), "score=score", "score=score"),
        (by_place("score").drop(columns="position").eval("score = -score"), "", "distance=score"),
        (unnamed("rank", rank="beam"), "rank=NAME", "rank=beam"),
        (unnamed("sample_id rank", rank="beam"), "rank=NAME", "rank=beam"),
        (unnamed("step score", score="p"), "score=NAME,sample=NAME", "score=p,sample=step"),
    ],
)
def test_what_is_asked_can_be_answered(tmp_path, llmmob, frame, advice, columns, suffix):
    path = saved(frame, tmp_path, suffix)
    result = llmmob("eval", path)
    assert (result.status, result.out) == (2, "")
    assert f"--columns {advice or columns}" in result.err
    columns = dict(pair.split("=") for pair in columns.split(","))
    run = open_run(path, columns=columns).run
    assert (sorted(run.rank.tolist()), run.problems) == (RANKS, ())
    assert llmmob_tui.evaluate(frame, columns=columns)["samples"].tolist() == [len(RANKS)]


def truth_first():
    wide = [(user, truth, sorted(own, key=truth.__ne__)) for user, truth, own in SKILLED]
    return long("user_id position prediction ground_truth", wide)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (unnamed(""), "add a column rank"),
        (unnamed("score"), "add a column rank"),
        (by_place("score").drop(columns="sample_id"), "different orders"),
        (truth_first(), "no true place is ever second"),
        (
            long("user_id rank prediction ground_truth", [(u, t, g[::-1]) for u, t, g in SKILLED]),
            "among the worst",
        ),
    ],
)
def test_guesses_of_no_sure_order_get_no_score(frame, cause):
    with pytest.raises(llmmob_tui.LlmmobError, match=cause):
        llmmob_tui.evaluate(frame)


@pytest.mark.parametrize("places", [3, 30, 3000])
def test_people_who_stay_for_many_rows_are_no_lists(places):
    rng = random.Random(0)
    truths = [n % 5 for n in range(200) for _ in range(rng.randint(4, 14))]
    rows = [(n // 200, truth, rng.randrange(places)) for n, truth in enumerate(truths)]
    frame = pd.DataFrame(rows, columns=["user", "truth", "prediction"])
    assert llmmob_tui.evaluate(frame)["samples"].tolist() == [len(rows)]


def test_rows_that_look_like_guesses_are_samples_if_the_user_says_so():
    frame = unnamed("").reset_index(names="n")
    assert llmmob_tui.evaluate(frame, columns={"sample": "n"})["samples"].tolist() == [len(frame)]


@pytest.mark.parametrize("name", ["k", "system"])
def test_a_sweep_is_offered_as_runs(tmp_path, llmmob, name):
    rng = random.Random(0)
    rows = [
        {"sample_id": n, "truth": truth, "prediction": rng.choice(own), name: k}
        | ({"confidence": rng.random()} if name == "system" else {})
        for k in (1, 2, 3)
        for n, (_, truth, own) in enumerate([(u, t, [*g, *range(8)]) for u, t, g in SKILLED])
    ]
    path = saved(pd.DataFrame(rows), tmp_path)
    result = llmmob("eval", path)
    # A `k` may be a rank, but a `system` is none.
    expected = (2, True) if name == "k" else (0, False)
    assert (result.status, f"--columns run={name}" in result.err) == expected
    found = llmmob_tui.evaluate(path, columns={"run": name})
    assert found["samples"].tolist() == [len(SKILLED)] * 3


def test_a_counter_is_not_suggested_as_the_prediction(tmp_path, llmmob):
    wide = [(1, 1, [7, 8, 9, 1]), (1, 2, [7, 8, 9]), (1, 3, [7, 8, 9]), *SKILLED]
    frame = long("step rank score prediction ground_truth", wide)
    path = saved(frame.rename(columns={"step": "qid", "prediction": "docid"}), tmp_path)
    assert "Try --columns prediction=docid" in llmmob("eval", path).err


@pytest.mark.parametrize("depth", [1, 6])
def test_guesses_may_group_thousands_where_no_truth_does(tmp_path, depth):
    wide = [(u, t, [p if p == t else f"5,{p:03}" for p in g[:depth]]) for u, t, g in SKILLED]
    run = open_run(saved(long("user_id rank prediction ground_truth", wide), tmp_path)).run
    assert (run.length.tolist(), run.problems) == ([len(own) for *_, own in wide], ())


def test_files_of_lists_and_of_guesses_share_a_folder(tmp_path, llmmob):
    lists = [(user + 10, truth, own) for user, truth, own in skilled(1, 2500)]
    saved(pd.DataFrame(lists, columns=["user_id", "ground_truth", "prediction"]), tmp_path)
    long("user_id ground_truth prediction rank", SKILLED).to_csv(tmp_path / "b.csv", index=False)
    (run,) = llmmob("eval", tmp_path, "--format", "json").json
    assert run["samples"] == len(lists) + len(SKILLED)


def test_a_few_lists_of_rare_places_show_by_their_length():
    wide = [(1, 100 * n, range(100 * n, 100 * n + (3 if n % 7 else 2))) for n in range(1, 15)]
    with pytest.raises(llmmob_tui.LlmmobError, match="seems to have 3 rows"):
        llmmob_tui.evaluate(long("user_id prediction ground_truth", wide))


def test_shuffled_guesses_without_an_id_get_no_score_but_shuffled_samples_do():
    rng = random.Random(1)
    samples = questions(users=6, each=40)
    wide = [(user, truth, rng.sample([truth, *range(5000, 5007)], 4)) for user, truth in samples]
    rows = long("user_id ground_truth prediction rank", wide).sample(frac=1, random_state=0)
    with pytest.raises(llmmob_tui.LlmmobError, match="each sample seems to have 4 rows"):
        llmmob_tui.evaluate(rows.drop(columns="rank"))
    firsts = rows[rows["rank"] == 1].drop(columns="rank")
    assert llmmob_tui.evaluate(firsts)["samples"].tolist() == [240]


@pytest.mark.parametrize("lengths", [(2, 2), (2, 6), (7, 10)])
def test_shuffled_short_or_uneven_lists_show_by_never_repeating_a_guess(lengths):
    rng = random.Random(1)
    rows = [
        (user, truth, guess)
        for user in range(40)
        for truth in rng.choices(range(2, 14), k=8)
        for guess in rng.sample(range(2, 14), rng.randint(*lengths))
    ]
    columns = ["user_id", "ground_truth", "prediction"]
    with pytest.raises(llmmob_tui.LlmmobError, match="--columns rank=NAME"):
        llmmob_tui.evaluate(pd.DataFrame(rng.sample(rows, len(rows)), columns=columns))
    samples = [
        (user, truth, rng.randrange(2, 14)) for user, truth, _ in rng.sample(rows, len(rows))
    ]
    assert llmmob_tui.evaluate(pd.DataFrame(samples, columns=columns))["samples"][0] == len(rows)


def by_rank(frame):
    return frame.sort_values("rank", kind="stable")


# Neighbours differ in their truths, so their order tells which of their lists have ended.
APART = [
    (user, 100 * (n % 7) + (truth if n % 4 else 99), [100 * (n % 7) + place for place in own])
    for n, (user, truth, own) in enumerate(SKILLED)
]


def as_text(wide):
    return [(str(user), str(truth), list(map(str, own))) for user, truth, own in wide]


@pytest.mark.parametrize("name", ["sample_id", ""])
@pytest.mark.parametrize("layout", ["partitions", "files", "chunks", "one file", "batches"])
def test_a_samples_rows_may_lie_far_apart(tmp_path, llmmob, layout, name):
    frame = long(f"{name} user_id rank prediction ground_truth", APART)
    if layout == "partitions":
        frame.to_parquet(tmp_path, partition_cols=["rank"], index=False)
    elif layout in ("files", "chunks"):
        for n, own in frame.groupby("rank" if layout == "files" else frame.index // 101):
            own.to_csv(tmp_path / f"part{n}.csv", index=False)
    else:
        batch = (frame["rank"] == 1).cumsum() // (8 if layout == "batches" else 1000)
        frame = pd.concat(by_rank(own) for _, own in frame.groupby(batch))
        assert llmmob_tui.evaluate(frame)["samples"].tolist() == [len(APART)]
        saved(frame, tmp_path)
    run = open_run(tmp_path).run
    assert (answers(run), run.problems) == (as_text(APART), ())
    assert [own["samples"] for own in llmmob("eval", tmp_path, "--format", "json").json] == [300]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("names", [{}, {"var_name": "rank", "value_name": "prediction"}])
def test_what_melt_gives_is_read(tmp_path, suffix, names):
    wide = [(user, truth, own if n % 9 else []) for n, (user, truth, own) in enumerate(SKILLED)]
    rows = [
        {"user_id": user, "truth": truth} | {f"pred_{n}": p for n, p in enumerate(own, 1)}
        for user, truth, own in wide
    ]
    melted = pd.DataFrame(rows).melt(["user_id", "truth"], **names)
    run = open_run(saved(melted, tmp_path, suffix)).run
    assert (run.length.tolist(), run.problems) == ([len(own) for *_, own in wide], ())
    assert answers(run)[1:9] == as_text(wide[1:9])


def test_any_column_may_tell_the_samples_of_ranked_rows_apart(tmp_path):
    frame = unnamed("rank step").sample(frac=1, random_state=0)
    assert sorted(answers(open_run(saved(frame, tmp_path)).run)) == sorted(as_text(SKILLED))


def test_a_hit_that_fits_two_samples_is_left_out(tmp_path):
    wide = [*APART, (9, 1, [2]), (9, 1, [3, 1])]
    run = open_run(saved(by_rank(long("user_id rank prediction ground_truth", wide)), tmp_path)).run
    ((line, cause),) = left_out(run)
    assert (line, "a hit that only a sample id could assign" in cause) == (302, True)


@pytest.mark.parametrize("name", ["sample_id", ""])
def test_interleaved_runs_of_guesses_can_be_told_apart(tmp_path, llmmob, name):
    other = [(user, truth, [own[0], *own[:0:-1]]) for user, truth, own in APART]
    columns = f"{name} step user_id rank prediction ground_truth"
    both = pd.concat([long(columns, APART).assign(tag="a"), long(columns, other).assign(tag="b")])
    path = saved(both.sort_values(["step", "rank"], kind="stable").drop(columns="step"), tmp_path)
    result = llmmob("eval", path, "--format", "json")
    assert (result.status, [own["run"] for own in result.json]) == (0, ["a", "b"])
    assert llmmob_tui.evaluate(path, columns={"run": "tag"})["samples"].tolist() == [300, 300]


def few_places(seed, sizes, stay=0.0):
    rng, wide, truth = random.Random(seed), [], 10
    for _ in range(600):
        truth = truth if rng.random() < stay else rng.randrange(10, 16)
        own = sorted(range(10, 16), key=lambda p, t=truth: rng.random() - 0.4 * (p == t))
        wide.append((0, truth, own[: rng.randint(*sizes)]))
    return wide


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sizes", [(2, 2), (2, 4), (5, 5)])
def test_shuffled_ranks_of_few_places_get_no_score(tmp_path, llmmob, seed, sizes):
    frame = long("rank prediction ground_truth", few_places(seed, sizes))
    frame = frame.sample(frac=1, random_state=seed)
    frame.to_parquet(tmp_path / "parts", partition_cols=["rank"], index=False)
    for path in (saved(frame, tmp_path / "run"), tmp_path / "parts"):
        result = llmmob("eval", path)
        assert (result.status, result.out, "sample=NAME" in result.err) == (2, "", True)
    named = llmmob_tui.evaluate(frame.reset_index(names="n"), columns={"sample": "n"})
    assert named["samples"].tolist() == [len(frame)]


def test_shuffled_lists_of_few_places_show_by_their_counts():
    frame = long("prediction ground_truth", few_places(0, (5, 5))).sample(frac=1, random_state=0)
    with pytest.raises(llmmob_tui.LlmmobError, match="seems to have 5 rows"):
        llmmob_tui.evaluate(frame)


def test_repeats_that_may_be_guesses_say_how_to_read_them(tmp_path, llmmob):
    frame = by_rank(long("sample_id rank prediction ground_truth", few_places(0, (2, 4))))
    result = llmmob("eval", saved(frame.rename(columns={"rank": "which"}), tmp_path))
    assert (result.status, "--columns rank=which" in result.err) == (1, True)


@pytest.mark.parametrize("stay", [0, 0.7])
@pytest.mark.parametrize("kind", ["gpu", "gpu partitions", "truth"])
def test_other_ranks_of_few_places_stay_samples(tmp_path, kind, stay):
    rows = [
        (truth, own[0], own.index(truth) + 1 if kind == "truth" else n % 2)
        for n, (_, truth, own) in enumerate(few_places(1, (6, 6), stay))
    ]
    frame = pd.DataFrame(rows, columns=["truth", "prediction", "rank"])
    frame.to_parquet(tmp_path / "run", partition_cols=["rank"] if "part" in kind else None)
    path = tmp_path / "run" if "part" in kind else (tmp_path / "run").rename(tmp_path / "a.parquet")
    run = open_run(path).run
    assert (len(run), run.problems) == (600, ())


def test_a_sweep_that_often_agrees_is_runs_in_files_and_a_question_in_one(tmp_path):
    rows = [
        (user, truth, own[k * (n % 3 > 0)], k)
        for k in (1, 2)
        for n, (user, truth, own) in enumerate(SKILLED)
    ]
    frame = pd.DataFrame(rows, columns=["user", "truth", "prediction", "k"])
    for k, own in frame.groupby("k"):
        own.to_csv(tmp_path / f"k{k}.csv", index=False)
    assert llmmob_tui.evaluate(tmp_path)["samples"].tolist() == [300, 300]
    with pytest.raises(llmmob_tui.LlmmobError, match="--columns run=k"):
        llmmob_tui.evaluate(frame)
