"""Each finding is planted in a synthetic run that, without it, raises none."""

import csv

import numpy as np
import pandas as pd
import pytest

import llmmob_tui
from llmmob_tui.analysis.findings.registry import FINDINGS, findings_about
from tests.driver import running
from tests.support import RUNS, SAMPLES, SHARED, open_run

SITES = ["Arena", "Old Bridge", "Tower", "Cathedral", "Market", "Harbour", "Castle", "Cloister"]
SITES += ["Museum", "Garden", "Theatre", "Mill"]


def town(seed=0, users=60, samples=20):
    """People mostly move on to the next site, and the model is right in 70% of samples."""
    rng, rows = np.random.default_rng(seed), []
    for user in range(users):
        path = [rng.integers(12)]
        for _ in range(samples + 4):
            path.append((path[-1] + (1 if rng.random() < 0.5 else rng.integers(1, 12))) % 12)
        stays = [SITES[site] for site in path]
        for at in range(5, len(stays)):
            wrong = rng.choice([site for site in SITES if site not in stays[at - 1 : at + 1]])
            row = {"user_id": user, "history": str(stays[at - 5 : at - 1])}
            row |= {"current_poi": stays[at - 1], "ground_truth": stays[at]}
            row |= {"prediction": stays[at] if rng.random() < 0.7 else wrong}
            rows.append(
                row | {"weather": rng.choice(["sun", "rain", "fog"]), "age": rng.integers(90)}
            )
    return pd.DataFrame(rows)


def guessing(frame, where, guess):
    return frame.assign(prediction=frame.prediction.mask(where, guess))


def some(frame, share):
    return np.random.default_rng(1).random(len(frame)) < share


@pytest.fixture
def explain(llmmob, tmp_path):
    """The findings by name. Each one's filter has to select as many samples as it counts."""

    def call(run, *options):
        if isinstance(run, pd.DataFrame):
            run.to_csv(run := tmp_path / "run.csv", index=False)
        result = llmmob("explain", run, "--format", "json", *options)
        for row in result.json:
            where = "--where", row["filter"], "--format", "json"
            assert llmmob("eval", run, *where, *options).json[0]["samples"] == row["count"] > 0
        return {row["finding"]: row for row in result.json}

    return call


@pytest.mark.parametrize("seed", range(3))
def test_a_healthy_run_gets_none(explain, seed):
    assert explain(town(seed)) == {}


@pytest.mark.parametrize("columns", [["user_id"], [], ["history", "current_poi"]])
@pytest.mark.parametrize("rows", [1, 3, 40])
def test_a_tiny_run_gets_none(explain, columns, rows):
    assert explain(town()[[*columns, "ground_truth", "prediction"]].head(rows)) == {}


def test_giving_no_answer_is_no_habit_and_no_fixed_answer(explain):
    frame = town()
    assert list(explain(guessing(frame, some(frame, 0.95), "[]"))) == ["baseline-wins"]


def test_baseline_wins(explain):
    frame = town()
    found = explain(guessing(frame, some(frame, 0.7), frame.prediction[::-1].to_numpy()))
    figures = found["baseline-wins"]["figures"]
    assert figures["baseline"] == "transitions"
    assert figures["acc@1_baseline"] == pytest.approx(0.545, abs=0.04)
    assert figures["p"] < 0.01


def test_a_lead_among_three_users_may_be_chance(explain):
    frame = town(users=3, samples=200)
    run = guessing(frame, some(frame, 0.7), frame.prediction[::-1].to_numpy())
    assert "baseline-wins" not in explain(run)


def test_fixed_answer_for_each_user(explain):
    frame = town()
    found = explain(frame.assign(prediction=[SITES[user % 12] for user in frame.user_id]))
    steady = frame.groupby("user_id").ground_truth.agg(lambda own: own.value_counts().max()).sum()
    assert found["fixed-answer"]["figures"]["guess_share"] == 1
    assert found["fixed-answer"]["figures"]["truth_share"] == steady / len(frame)


def test_fixed_answer_for_everyone(explain):
    found = explain(town(users=200, samples=1).assign(prediction="Old Bridge"))
    assert found["fixed-answer"]["filter"] == 'guess:"Old Bridge"'


def test_no_fixed_answer_with_one_sample_a_user_or_a_steady_truth(explain):
    assert "fixed-answer" not in explain(town(users=300, samples=1))
    home = [SITES[user % 12] for user in town().user_id]
    assert "fixed-answer" not in explain(town().assign(prediction=home, ground_truth=home))


def test_habit_of_the_last_place(explain):
    frame = town()
    copies = some(frame, 0.2)
    found = explain(guessing(frame, copies, frame.current_poi))["habit"]
    assert (found["figures"]["habit"], found["count"]) == ("the last place", copies.sum())
    assert found["figures"]["truth_share"] == 0


def test_habit_of_places_already_visited(explain):
    found = explain(SAMPLES / "visitors" / "top5")["habit"]
    assert found["figures"]["habit"] == "a place already visited"


def test_betting_on_a_likely_last_place_is_no_habit(explain):
    frame = town()
    frame["ground_truth"] = frame.ground_truth.mask(some(frame, 0.7), frame.current_poi)
    assert "habit" not in explain(frame.assign(prediction=frame.current_poi))


def movers(*, stale):
    """Each user goes round four places, and round the next user's four once the samples start."""
    rows = []
    for user in range(20):
        stays = [10 * user + at % 4 + 10 * (at >= 12) for at in range(42)]
        for at in range(12, 42):
            history = stays[:11] if stale else stays[at - 12 : at - 1]
            rows.append((user, str(history), stays[at - 1], stays[at], stays[at]))
    return pd.DataFrame(rows, columns=["user", "history", "current_poi", "truth", "prediction"])


def test_stale_history_in_columns(explain):
    found = explain(movers(stale=True))["stale-history"]
    figures = found["figures"]
    # A user's first four samples are at new places, and the fifth is a new move.
    assert figures["ceiling_latest"] == pytest.approx(26 / 30)
    assert (figures["acc@1_baseline"], found["count"]) == (0, 20 * 25)
    assert [own["stays"] for own in figures["lengths"]] == [3, 6, 12, 24]
    assert "not the model's" in found["message"]


def test_no_stale_history_where_it_moves_on_or_the_rows_are_out_of_order(explain):
    assert "stale-history" not in explain(movers(stale=False))
    assert "stale-history" not in explain(movers(stale=True)[::-1])


def test_unknown_places_and_their_spellings(explain):
    frame = town()
    run = guessing(frame, frame.prediction == "Arena", "The Arena")
    run = guessing(run, run.prediction.isin(["Mill", "Tower"]), "Lighthouse")
    found = explain(run)["unknown-places"]
    assert found["count"] == frame.prediction.isin(["Arena", "Mill", "Tower"]).sum()
    assert found["figures"]["spelling_share"] == (frame.prediction == "Arena").mean()
    kept = (frame.prediction == frame.ground_truth) & (run.prediction != "Lighthouse")
    assert found["figures"]["acc@1_respelt"] == kept.mean()
    assert "'The Arena' for 'Arena'" in found["message"]


def test_unknown_places_are_expected_where_many_truths_occur_once(explain):
    truth = np.where(np.arange(600) % 3, np.arange(600) % 7, 1000 + np.arange(600))
    frame = pd.DataFrame({"truth": truth, "prediction": np.where(truth < 7, truth, truth * 9)})
    assert "unknown-places" not in explain(frame)
    assert "unknown-places" in explain(frame.assign(truth=truth % 7))


def rename_new_places(samples, name):
    """Every tenth test stay moves to a place that training has not seen. The model is right."""
    path = samples / "data" / "synthetic" / "synthetic_test.csv"
    stays = pd.read_csv(path)
    stays.loc[::10, "location_id"] = [name(index) for index in stays.index[::10]]
    stays.to_csv(path, index=False)
    oracle = llmmob_tui.load(path.parent / "markov")
    return pd.DataFrame({"user": oracle.user, "truth": oracle.truth, "prediction": oracle.truth})


def test_placeholder_place(explain, samples):
    frame = rename_new_places(samples, lambda index: 9999)
    is_new = frame.truth == "9999"
    found = explain(guessing(frame, is_new, "120"), "--data", samples / "data")["placeholder-place"]
    assert (found["filter"], found["count"]) == ("truth:9999", is_new.sum())
    assert found["figures"]["acc@1_without"] == 1


def test_one_of_several_new_places_is_no_placeholder(explain, samples):
    frame = rename_new_places(samples, lambda index: 9000 + index % 3)
    assert "placeholder-place" not in explain(frame, "--data", samples / "data")


def test_twin_users(explain):
    frame = town()
    found = explain(pd.concat([frame, frame[frame.user_id == 7].assign(user_id=99)]))["twin-users"]
    assert (found["filter"], found["count"]) == ("user:7,99", 40)
    assert found["figures"]["acc@1_without"] == (frame.prediction == frame.ground_truth).mean()


def test_short_or_plain_sequences_make_no_twins(explain):
    assert "twin-users" not in explain(town(users=500, samples=3))
    commute = ["home", "work"] * 600
    assert "twin-users" not in explain(town().assign(ground_truth=commute, prediction=commute))


def with_candidates(frame, size, lacking=()):
    rng, prompts = np.random.default_rng(0), []
    for index, row in enumerate(frame.itertuples()):
        truth = SITES.index(row.ground_truth)
        others = [site for site in rng.permutation(12).tolist() if site != truth]
        offered = others[:size] if index in lacking else sorted([truth, *others[: size - 1]])
        lists = {"long-term check-ins": others[:3], "recent check-ins": others[3:5]}
        prompts.append(
            "\n".join(
                f"<{tag}> [Format: (POIID, Category)]: {[(site, 'Sight') for site in sites]}"
                for tag, sites in (lists | {"candidate set": offered}).items()
            )
        )
    ids = {name: frame[name].map(SITES.index) for name in ("ground_truth", "prediction")}
    return pd.DataFrame({"user_id": frame.user_id, "prompt": prompts, **ids})


def test_truth_always_offered(explain):
    found = explain(with_candidates(town(users=10), 5))["truth-always-offered"]
    assert found["count"] == 200
    assert found["figures"]["acc@1_by_chance"] == pytest.approx(0.2)


def test_candidates_that_may_lack_the_truth_or_are_every_place(explain):
    assert "truth-always-offered" not in explain(with_candidates(town(users=10), 5, lacking=[8]))
    assert "truth-always-offered" not in explain(with_candidates(town(users=10), 12))


def test_weak_slice_of_a_label(explain):
    frame = town()
    found = explain(guessing(frame, frame.weather == "fog", "Mill"))["weak-slice"]
    assert (found["filter"], found["count"]) == ("weather:fog", (frame.weather == "fog").sum())


def test_weak_slice_of_a_number(explain):
    frame = town()
    found = explain(guessing(frame, frame.age >= 60, "Mill"))["weak-slice"]
    start, end = map(int, found["filter"].removeprefix("age:").split(".."))
    assert (start, end) == (pytest.approx(60, abs=3), 89)


def test_a_column_that_restates_the_score_is_no_slice(explain):
    frame = town()
    assert explain(frame.assign(correct=frame.prediction == frame.ground_truth)) == {}


def test_one_bad_user_makes_no_slice(explain):
    frame = town(users=20, samples=60)
    frame["phone"] = np.where(frame.user_id == 3, "old", "new")
    assert "weak-slice" not in explain(guessing(frame, frame.user_id == 3, "Mill"))


def test_weak_slice_is_rare_once_the_fields_are_shuffled():
    frame, rng = town(users=30), np.random.default_rng(0)
    run = guessing(frame, (frame.weather == "fog") | some(frame, 0.3), "[]")

    def is_raised(weather, age):
        found = llmmob_tui.explain(run.assign(weather=weather, age=age))
        return "weak-slice" in set(found.finding)

    assert is_raised(run.weather, run.age)
    assert sum(is_raised(*map(rng.permutation, (run.weather, run.age))) for _ in range(60)) <= 3


def test_every_output_has_the_same_findings_by_falling_effect(llmmob):
    run = RUNS / "top10"
    rows, frame = llmmob("explain", run, "--format", "json").json, llmmob_tui.explain(run)
    assert list(rows[0]) == ["finding", "message", "count", "figures", "filter"]
    assert frame.to_dict("records") == rows
    effects = [row["figures"]["effect"] for row in rows]
    assert len(effects) > 1
    assert effects == sorted(effects, reverse=True)
    written = csv.DictReader(llmmob("explain", run, "--format", "csv").out.splitlines())
    assert [row["message"] for row in written] == list(frame.message)


def test_the_findings_about_a_sample():
    study = open_run(RUNS / "top10")
    copies = study.context.last_place == study.run.first
    rows = range(len(study.run))
    about = [{finding.name for finding in findings_about(study, row)} for row in rows]
    assert ["habit" in names for names in about] == copies.tolist()


def test_the_docs_describe_every_finding():
    page = (SAMPLES.parent / "docs" / "findings.md").read_text()
    assert [name for name in FINDINGS if f"| `{name}` |" not in page] == []


async def test_a_small_overview_shows_findings_and_scores_and_opens_the_samples():
    first = llmmob_tui.explain(RUNS / "top10").iloc[0]
    async with running(RUNS / "top10", (80, 24)) as app:
        await app.sees(f"1 {first.message}", "The first guess is the last place", "MRR@10")
        await app.press("enter")
        await app.sees("[2 Misses]", f"finding:baseline-wins {first['count']} of 488 samples")
        await app.press("1")
        await app.sees("[1 Overview]", f"{first['count']} samples")
        assert "Findings" not in app.screen


async def test_the_overview_gives_the_accuracy_of_the_answered(tmp_path):
    frame = town().assign(prediction=lambda own: own.ground_truth)
    guessing(frame, frame.index % 10 == 0, "[]").to_csv(tmp_path / "run.csv", index=False)
    async with running(tmp_path / "run.csv", (80, 24)) as app:
        await app.sees("No findings.", "Acc@1 0.9000", "Acc@1 of the answered: 1.0000")


@pytest.fixture
def shuffled(samples):
    """It has a dataset, but no sample's prompt is known."""
    run = samples / "results" / "synthetic" / "top1"
    for path in run.glob("*.csv"):
        pd.read_csv(path).sample(frac=1, random_state=1).to_csv(path, index=False)
    assert open_run(run).attachment and open_run(run).lacking("times")
    return run


async def test_the_overview_shows_a_run_whose_rows_are_not_in_the_datasets_order(shuffled):
    async with running(shuffled, (120, 80)) as app:
        await app.sees("Kind of sample", "Rank of the truth")


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_findings_about_prompts_are_silent_where_none_is_known(shuffled):
    assert not {"habit", "stale-history"} & set(llmmob_tui.explain(shuffled)["finding"])


ON_SHARED_RUNS = [
    ("geolife/top10", "baseline-wins", {"baseline": "same-time", "acc@1_baseline": 0.479}),
    ("geolife/top10_wot", "baseline-wins", {"baseline_without_time": "markov"}),
    ("geolife/top10_wot", "fixed-answer", {"guess_share": 0.992, "truth_share": 0.423}),
    ("geolife/top1", "habit", {"guess_share": 0.371, "truth_share": 0.261}),
    ("geolife/top10", "stale-history", {"acc@1_baseline": 0.479, "acc@1_baseline_latest": 0.584}),
    ("fsq/top1", "stale-history", {"acc@1_baseline": 0.303, "acc@1_baseline_latest": 0.319}),
    ("geolife/top10", "placeholder-place", {"place": "1", "count": 790}),
    ("fsq/top1", "placeholder-place", {"place": "1", "count": 1028}),
    ("geolife/top1", "twin-users", {"filter": "user:1,3"}),
]


@pytest.mark.usefixtures("expected")
@pytest.mark.parametrize(("run", "name", "figures"), ON_SHARED_RUNS)
def test_figures_of_the_published_runs(run, name, figures):
    row = llmmob_tui.explain(SHARED / "llm-mob" / "results" / run).set_index("finding").loc[name]
    found = {**row, **row.figures}
    assert {key: found[key] for key in figures} == pytest.approx(figures, abs=0.0005)
