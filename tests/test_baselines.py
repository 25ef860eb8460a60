"""Baselines of a run, those that count over other users, and the learned one's cache."""

import random
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_info, threadpool_limits

import llmmob_tui
from llmmob_tui.analysis import datasets, learned, prompts
from tests.driver import running
from tests.support import (
    COMMAND,
    DATASET,
    RUNS,
    SAMPLES,
    let_clock_tick,
    open_run,
    write,
    write_run,
)

VISITORS = SAMPLES / "visitors" / "top5"


def ranking(frame, name, folder):
    frame.to_csv(folder / "run.csv", index=False)
    study = open_run(folder / "run.csv")
    return study.baseline(study.baseline_source(name)).run.predictions(np.arange(len(frame)))


def run_of(trips):
    rows = [(user, trip[:-1], trip[-1], trip[0]) for user, trip in trips]
    return pd.DataFrame(rows, columns=["user", "history", "truth", "prediction"])


def test_a_run_is_scored_beside_the_baselines_that_it_allows(llmmob):
    scores = llmmob_tui.baselines(VISITORS, ci=True).set_index("run")
    assert list(scores.index) == ["top5", "most-frequent", "markov", "popular", "transitions"]
    assert scores["acc@5"].idxmax() == "transitions"
    assert set(scores["samples"]) == {600}
    of_frame = llmmob_tui.baselines(pd.read_csv(VISITORS / "answers.csv"))
    assert of_frame["acc@5"].tolist() == scores["acc@5"].tolist()
    assert "same-time needs the target's time" in llmmob("baselines", VISITORS).out


def test_with_a_dataset_only_the_runs_own_samples_count():
    scores = llmmob_tui.baselines(RUNS / "top1" / "03.csv").set_index("run")
    alone = llmmob_tui.evaluate(DATASET / "markov", where="user:3").iloc[0]
    assert len(scores) == 7
    assert scores.loc["markov", ["samples", "acc@5"]].tolist() == [alone["samples"], alone["acc@5"]]


def test_truths_alone_allow_popular(tmp_path):
    run = write_run(tmp_path, [(1, 5, 9, ""), (2, 5, 9, ""), (3, 5, 9, ""), (4, 6, 9, "")])
    scores = llmmob_tui.baselines(run)
    assert (scores["run"][1:].tolist(), scores["acc@1"].tolist()) == (["popular"], [0, 0.75])
    assert len(llmmob_tui.baselines(run / "01.csv")) == 1
    with pytest.raises(llmmob_tui.LlmmobError, match="transitions needs earlier stays"):
        llmmob_tui.compare("transitions", run)


@pytest.mark.parametrize("name", ["popular", "transitions"])
def test_no_truth_of_a_user_reaches_their_own_ranking(tmp_path, name):
    rng = random.Random(0)
    trips = [(user, rng.choices(range(12), k=4)) for user in range(30) for _ in range(5)]
    changed = [(user, [*trip[:-1], 3 if user == 7 else trip[-1]]) for user, trip in trips]
    before, after = (ranking(run_of(own), name, tmp_path) for own in (trips, changed))
    assert after[35:40] == before[35:40]
    assert after != before


@pytest.mark.parametrize(("returns", "first"), [(True, "10"), (False, "2")])
def test_transitions_learn_whether_people_return(tmp_path, returns, first):
    """From place 1, the others go to 2, or else back to a home of their own."""
    trips = [(user, [100 + user, 1, 100 + user if returns else 2]) for user in range(20)]
    trips += [(20, [5, 1, 2]), (21, [6, 1, 10]), (22, [10, 1, 3])]
    assert ranking(run_of(trips), "transitions", tmp_path)[-1][0] == first


def test_transitions_rank_new_places_as_a_plain_count_does(tmp_path, monkeypatch):
    monkeypatch.setattr(prompts, "_STAYS_AT_ONCE", 200)
    rng = random.Random(1)
    trips = [(user, rng.sample(range(25), 4)) for user in range(1500)]
    for (user, trip), found in zip(
        trips[:40], ranking(run_of(trips), "transitions", tmp_path), strict=False
    ):
        others = [own for other, own in trips if other % 10 != user % 10]
        weight = dict.fromkeys(set(range(25)) - set(trip[:-1]), 0.0)
        for *_, last, truth in others:
            if truth in weight:
                weight[truth] += (last == trip[-2]) + 5 / len(others)
        wanted = sorted(weight.values(), reverse=True)[:10]
        assert [weight[int(place)] for place in found] == pytest.approx(wanted)


def test_a_large_runs_baseline_keeps_its_lists(tmp_path):
    frame = run_of((user, [user % 23, user % 23 + 1]) for user in range(60_000))
    assert [own[0] for own in ranking(frame, "transitions", tmp_path)] == [
        str(truth) for truth in frame["truth"]
    ]


def test_a_runs_own_baseline_is_a_reference(llmmob):
    wanted = llmmob_tui.baselines(VISITORS).set_index("run")["acc@1"]
    for reference in ("transitions", VISITORS / "transitions"):
        row = llmmob_tui.compare(reference, VISITORS).iloc[0]
        assert [row["acc@1_a"], row["acc@1_b"]] == pytest.approx(
            wanted[["transitions", "top5"]].tolist()
        )
    assert "has a dataset" in llmmob("eval", RUNS / "top1" / "markov").err


@pytest.mark.parametrize("name", ["most-frequent", "markov", "popular", "transitions"])
def test_a_runs_own_baseline_opens_by_path(llmmob, name):
    def printed(*words):
        return llmmob(*words, "--format", "json").json

    wanted = {row["run"]: row["metrics"] for row in printed("baselines", VISITORS)}[name]
    [row] = printed("eval", VISITORS / name)
    assert (row["run"], row["samples"], row["metrics"]) == (name, 600, wanted)
    misses = printed("misses", VISITORS / name, "--limit", "0")
    assert len(misses) == round(600 * (1 - wanted["acc@1"]))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("learned", "learned needs the dataset"),
        ("same-time", "same-time needs the target's time"),
        ("populr", "no such file or folder"),
    ],
)
def test_the_path_of_a_baseline_that_a_run_lacks_is_refused(llmmob, name, cause):
    result = llmmob("eval", VISITORS / name)
    assert (result.out, cause in result.err) == ("", True)


@pytest.mark.parametrize(("command", "name"), [("baselines", ""), ("eval", "popular")])
def test_a_runs_baselines_follow_its_aliases_and_say_so(llmmob, samples, command, name):
    path = samples / "visitors" / "top5" / name

    def popular():
        let_clock_tick()
        rows = llmmob(command, path, "--format", "json").json
        [row] = [row for row in rows if row["run"] == "popular"]
        notes = llmmob(command, path).out.lower().count("aliases were used")
        return row["metrics"], bool(row.get("aliases")), notes

    plain, *marks = popular()
    assert marks == [False, 0]
    write(samples / "llmmob.toml", '[aliases]\n"Market Square" = "Art Museum"\n')
    merged, *marks = popular()
    assert (merged != plain, marks) == (True, [True, 1])
    answers = samples / "visitors" / "top5" / "answers.csv"
    write(answers, answers.read_text().replace("Market Square", "Art Museum"))
    assert popular() == (merged, False, 0)


def test_the_scores_of_a_runs_baseline_follow_its_files(samples):
    run = samples / "visitors" / "top5"
    let_clock_tick()
    assert llmmob_tui.evaluate(run / "popular")["samples"][0] == 600
    pd.read_csv(run / "answers.csv")[:100].to_csv(run / "answers.csv", index=False)
    assert llmmob_tui.evaluate(run / "popular")["samples"][0] == 100


def test_the_baselines_of_a_shuffled_run_say_what_they_need(tmp_path, llmmob):
    rows = llmmob_tui.load(RUNS / "top10").rename(columns={"truth": "ground_truth"})
    columns = ["user", "ground_truth", "prediction"]
    rows[columns].sample(frac=1, random_state=0).to_csv(tmp_path / "run.csv", index=False)
    result = llmmob("baselines", tmp_path / "run.csv", "--data", DATASET)
    assert (result.status, "need the rows in the dataset's order" in result.err) == (2, True)


def test_the_learned_ranking_is_kept_until_its_dataset_or_library_changes(samples, monkeypatch):
    dataset, fit, fits = samples / "data" / "synthetic", learned.fit, []
    monkeypatch.setattr(learned, "fit", lambda *given: fits.append(1) or fit(*given))

    def guesses(**settings):
        datasets._ranking.cache_clear()
        let_clock_tick()
        return llmmob_tui.load(dataset / "learned", **settings)["prediction"].tolist()

    first = guesses()
    assert (guesses(), len(fits)) == (first, 1)
    assert (guesses(cache=False), len(fits)) == (first, 2)
    assert (guesses(history=20) != first, len(fits)) == (True, 3)
    train = dataset / "synthetic_train.csv"
    pd.read_csv(train)[::2].to_csv(train, index=False)
    assert (guesses() != first, len(fits)) == (True, 4)
    monkeypatch.setattr("importlib.metadata.version", {"scikit-learn": "99.0"}.get)
    assert (guesses() == guesses(), len(fits)) == (True, 5)


def test_the_learned_baseline_takes_one_thread_and_leaves_the_hosts_limit(monkeypatch):
    features, seen = learned.features, set()

    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    monkeypatch.setattr(learned, "features", lambda own: seen.update(threads()) or features(own))
    datasets._ranking.cache_clear()
    with threadpool_limits(3, "blas"):
        llmmob_tui.evaluate(DATASET / "learned", cache=False)
        assert (seen, threads()) == ({1}, {3})


@pytest.mark.filterwarnings("ignore:Training interrupted")
def test_an_interrupt_while_fitting_stops_the_command(llmmob, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    datasets._ranking.cache_clear()
    assert llmmob("eval", DATASET / "learned") == (130, "", "")


def test_the_command_hides_pandas_from_scikit_learn_alone(tmp_path):
    def modules(*words):
        command = [COMMAND[0], "-X", "importtime", *COMMAND[1:], *words]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        return done.stdout, {line.split()[-1] for line in done.stderr.splitlines()}

    loaded = modules("baselines", DATASET)[1]
    assert loaded & {"sklearn.base", "pandas.core"} == {"sklearn.base"}
    moment = "2024-05-01 10:00:00.123456789"
    row = {"user_id": 1, "ground_truth": 1, "prediction": [[2]], "asked": pd.Timestamp(moment)}
    pd.DataFrame(row).to_parquet(tmp_path / "run.parquet")
    assert moment[-12:] in modules("misses", tmp_path / "run.parquet", "--format", "json")[0]


@pytest.mark.parametrize(("run", "typed"), [(VISITORS, ""), (RUNS / "top10", "mark")])
async def test_one_key_compares_a_run_with_a_baseline(run, typed):
    async with running(run) as app:
        await app.sees("Acc@1")
        await app.press("B")
        await app.sees("Baseline ")
        await app.press(*typed, "enter")
        await app.sees("Changed at rank 1", "markov" if typed else "transitions")
