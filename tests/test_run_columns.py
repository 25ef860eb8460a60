"""A column of any name tells runs apart if its values answer the same samples."""

import json
import random

import pandas as pd
import pytest

import llmmob_tui
from llmmob_tui.reading import loader
from tests.driver import running
from tests.support import answers, let_clock_tick, open_run, write
from tests.test_guess_rows import saved
from tests.test_live import append, follow
from tests.test_samples import answered, failing, questions, scores, without

ASKED = [row for n, row in enumerate(questions()) if n % 70 >= 2 * row[0]]
A, B, C, D = (answered(ASKED, seed, skill) for seed, skill in enumerate((0.5, 0.3, 0.6, 0.2)))
COLUMNS = ["user_id", "ground_truth", "prediction"]
ORDERS = {
    "blocks": lambda frame: frame,
    "interleaved": lambda frame: frame.sort_index(kind="stable"),
    "by user": lambda frame: frame.sort_values("user_id", kind="stable"),
    "shuffled": lambda frame: frame.sample(frac=1, random_state=0),
}


def table(rows, **columns):
    """Its index numbers the samples."""
    return pd.DataFrame(rows, columns=COLUMNS).assign(**columns)


def joined(*tables, order="blocks", ids=False):
    frame = ORDERS[order](pd.concat(tables))
    frame = frame.assign(sample_id=[f"q{n}" for n in frame.index]) if ids else frame
    return frame.reset_index(drop=True)


def scores_of(frame):
    return scores(list(frame[COLUMNS].itertuples(index=False)))


BOTH = joined(table(A, checkpoint="early"), table(B, checkpoint="late"))
APART = {"early": scores(A), "late": scores(B)}


@pytest.fixture
def evaluated(tmp_path, llmmob):
    def call(frame=None, *options, suffix="csv"):
        if frame is not None:
            saved(frame, tmp_path, suffix)
        result = llmmob("eval", tmp_path, "--format", "json", *options)
        runs = json.loads(result.out or "[]")
        found = {r["run"]: (r["samples"], round(r["metrics"]["acc@1"], 9)) for r in runs}
        return result.status, found, result.err

    return call


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize("lacking", [0, 0.1])
@pytest.mark.parametrize("order", ORDERS)
def test_a_column_of_any_name_tells_runs_apart(evaluated, order, lacking, ids):
    late = table(B, checkpoint="late").loc[without(range(len(B)), lacking)]
    frame = joined(table(A, checkpoint="early"), late, order=order, ids=ids)
    assert evaluated(frame) == (0, APART | {"late": scores_of(late)}, "")


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "parquet"])
@pytest.mark.parametrize("order", ["blocks", "interleaved"])
def test_three_runs_in_a_file_for_each_user(tmp_path, evaluated, order, suffix):
    frame = joined(table(A, n_shots=0), table(B, n_shots=5), table(C, n_shots=10), order=order)
    for user, own in frame.groupby("user_id"):
        saved(own.reset_index(drop=True), tmp_path, suffix).rename(tmp_path / f"{user}.{suffix}")
    assert evaluated() == (0, {"0": scores(A), "5": scores(B), "10": scores(C)}, "")


@pytest.mark.parametrize("order", ["blocks", "interleaved"])
@pytest.mark.parametrize("name", ["system", "model"])
def test_two_columns_together(evaluated, order, name):
    grid = {("x", 1): A, ("x", 2): B, ("y", 1): C, ("y", 2): D}
    tables = (table(rows, **{name: system}, top_p=p) for (system, p), rows in grid.items())
    expected = {f"{system}_{p}": scores(rows) for (system, p), rows in grid.items()}
    assert evaluated(joined(*tables, order=order)) == (0, expected, "")


def test_of_columns_that_divide_alike_words_name_the_runs(evaluated):
    frame = joined(table(A, size=7, checkpoint="early"), table(B, size=13, checkpoint="late"))
    assert evaluated(frame) == (0, APART, "")


def test_a_key_that_only_later_records_have(tmp_path, evaluated):
    tables = table(A), table(B, adapter="lora")
    write(tmp_path / "a.jsonl", "".join(t.to_json(orient="records", lines=True) for t in tables))
    assert evaluated() == (0, {"unnamed": scores(A), "lora": scores(B)}, "")


def with_other_columns(frame):
    row = pd.Series(range(len(frame)), frame.index)
    hit = frame.prediction.str[0] == frame.ground_truth
    rng = random.Random(0)
    return frame.assign(
        hit=hit * 1,
        outcome=hit.map({True: "right", False: "wrong"}),
        weekday=row // 3 % 7,
        fold=row % 5,
        zone=frame.ground_truth % 2,
        lane=[rng.randrange(2) for _ in row],
    )


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize("order", ["blocks", "interleaved"])
def test_columns_of_the_sample_or_the_outcome_are_no_runs(evaluated, order, ids):
    tables = [with_other_columns(table(rows)) for rows in (A, B)]
    tables[1]["lane"] = tables[1].lane.to_numpy()[::-1]
    status, runs, message = evaluated(joined(*tables, order=order, ids=ids))
    assert (status > 0, len(runs) < 2, "the values of" in message) == (True, True, False)
    named = (own.assign(checkpoint=name) for own, name in zip(tables, APART, strict=True))
    assert evaluated(joined(*named, order=order, ids=ids)) == (0, APART, "")


def test_a_column_that_is_dealt_out_in_turn_is_no_run(evaluated):
    frame = joined(table(A[1:], checkpoint="early"), table(B[1:], checkpoint="late"))
    frame["lane"] = frame.index % 2
    assert evaluated(frame)[:2] == (0, {"early": scores(A[1:]), "late": scores(B[1:])})
    status, runs, _ = evaluated(frame.drop(columns="checkpoint"))
    assert (status, list(runs.values())) == (1, [scores(A[1:])])


@pytest.mark.parametrize(
    ("name", "values"),
    [("attempt", "12"), ("worker_id", "01"), ("written", ("2024-05-01", "2024-05-02"))],
)
@pytest.mark.parametrize(("order", "status"), [("blocks", 1), ("interleaved", 2)])
def test_a_column_of_the_job_is_only_offered(evaluated, name, values, order, status):
    frame = joined(table(A, **{name: values[0]}), table(B, **{name: values[1]}), order=order)
    found, _, message = evaluated(frame)
    assert (found, f"--columns run={name}" in message) == (status, True)
    runs = dict(zip(values, APART.values(), strict=True))
    assert evaluated(None, "--columns", f"run={name}") == (0, runs, "")


@pytest.mark.parametrize("ids", [False, True])
@pytest.mark.parametrize("order", ["blocks", "interleaved"])
def test_a_retry_stays_a_retry(evaluated, order, ids):
    frame = joined(table(failing(A, 2), go=1), table(A, go=2)[::2], order=order, ids=ids)
    status, runs, _ = evaluated(frame)
    assert (status, list(runs.values())) == (0, [scores(A)])


@pytest.mark.parametrize("order", ["blocks", "interleaved"])
def test_misses_that_are_asked_again_are_neither_a_run_nor_pooled_in_silence(evaluated, order):
    again = table(A, go=2)[[guess[0] != truth for _, truth, guess in D]]
    status, runs, _ = evaluated(joined(table(D, go=1), again, order=order))
    assert (status > 0, len(runs) < 2) == (True, True)


def test_a_false_start_is_only_offered(evaluated):
    status, runs, message = evaluated(joined(table(A[:150], launch=1), table(B, launch=2)))
    assert (status, len(runs), "--columns run=launch" in message) == (1, 1, True)


def guesses(rows, rank, **columns):
    lists = [list(dict.fromkeys(guess)) for _, _, guess in rows]
    frame = table(rows, **columns).assign(prediction=lists)
    frame[rank] = [list(range(1, len(own) + 1)) for own in lists]
    return frame.explode(["prediction", rank])


def test_a_rank_stays_a_rank(evaluated):
    frame = joined(guesses(A, "nth"))
    status, _, message = evaluated(frame)
    assert (status, "--columns rank=nth" in message) == (2, True)
    status, runs, message = evaluated(None, "--columns", "rank=nth")
    assert (status, list(runs.values()), message) == (0, [scores(A)], "")


@pytest.mark.parametrize("order", ["blocks", "interleaved"])
@pytest.mark.parametrize("rank", ["rank", "nth"])
def test_runs_of_a_row_for_each_guess(evaluated, order, rank):
    tables = guesses(A, rank, checkpoint="early"), guesses(B, rank, checkpoint="late")
    options = ("--columns", "rank=nth") * (rank == "nth")
    assert evaluated(joined(*tables, order=order), *options) == (0, APART, "")


def test_periods_of_a_routine_are_no_runs(evaluated):
    rows = answered([(user, user * 100 + n % 2) for user in range(1, 21) for n in range(120)], 0)
    frame = table(rows, phase=[n % 120 // 60 for n in range(len(rows))])
    status, runs, message = evaluated(frame)
    assert (status, list(runs.values()), message) == (0, [scores(rows)], "")
    assert len(evaluated(frame.sort_values("phase", kind="stable"))[1]) == 1


def test_a_healthy_run_is_read_once(evaluated, monkeypatch):
    monkeypatch.setattr(loader, "has_further_columns", None)
    status, runs, message = evaluated(with_other_columns(table(A)))
    assert (status, list(runs.values()), message) == (0, [scores(A)], "")


def test_the_cache_follows_the_file(tmp_path, evaluated):
    for frame, runs in ((BOTH, list(APART.values())), (BOTH[: len(A)], [scores(A)])):
        saved(frame, tmp_path)
        let_clock_tick()
        for _ in ("first", "cached"):
            assert list(evaluated()[1].values()) == runs


def test_each_run_can_be_opened_and_followed(tmp_path):
    path = saved(BOTH, tmp_path)
    late = answers(open_run(path / "late").run)
    assert [guess[0] for _, _, guess in late] == [str(guess[0]) for _, _, guess in B]
    live = follow(path / "late")
    append(path, '13,1300,"[1300, 1]",late\n13,1301,"[1300, 1]",early\n')
    assert answers(live.poll().run) == [*late, ("13", "1300", ["1300", "1"])]


@pytest.mark.parametrize("order", ["blocks", "interleaved"])
def test_a_dataframe(order):
    frame = joined(table(A, checkpoint="early"), table(B, checkpoint="late"), order=order)
    found = llmmob_tui.evaluate(frame).to_dict("records")
    assert {r["run"]: (r["samples"], round(r["acc@1"], 9)) for r in found} == APART


async def test_the_tree_shows_them(tmp_path):
    saved(BOTH, tmp_path)
    async with running(tmp_path) as app:
        await app.sees(f"{scores(B)[1]:.4f}")
        assert [source.path.name for source in app.app.screen.run_tree.sources] == list(APART)


def half_hours(name):
    """Each stay lasts a whole number of hours."""
    rng = random.Random(0)
    rows = [row for row in A for _ in range(2 * rng.randint(2, 5))]
    rows = [(user, truth, [truth, rng.randrange(9)]) for user, truth, _ in rows]
    return table(rows, **{name: [0, 30] * (len(rows) // 2)})


@pytest.mark.parametrize(("name", "ids", "status"), [("minute", 0, 0), ("m", 1, 0), ("m", 0, 1)])
def test_the_halves_of_each_hour_are_no_runs(tmp_path, llmmob, name, ids, status):
    frame = half_hours(name)
    joined(frame, ids=ids).to_csv(tmp_path / "a.csv", index=False)
    result = llmmob("eval", tmp_path, "--format", "json")
    assert (result.status, [run["samples"] for run in result.json]) == (status, [len(frame)])
