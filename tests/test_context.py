"""Earlier stays from a run's own columns and stored prompts."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

import llmmob_tui
from llmmob_tui.analysis.context import Stay
from llmmob_tui.analysis.kinds import ceiling
from llmmob_tui.support.wording import WEEKDAYS
from tests.driver import running
from tests.support import DATASET, RUNS, SAMPLES, csv_text, open_run, write

VISITORS = SAMPLES / "visitors" / "top5"
TRIPS = [
    ["Arena", "St. Mark's, Crypt", "Tower", "Cathedral"],
    ["Tower", "Arena"],
    ["Cathedral", "Arena", "Cathedral"],
]


def stays_of(study):
    prompts = map(study.prompt, range(len(study.run)))
    return [own and [stay.place for stay in [*own.history, *own.context]] for own in prompts]


def trips(**columns):
    rows = [
        {"card_id": f"C{n}", "ground_truth": trip[-1], "prediction": ["Castle", "Arena"]}
        | {name: cell(trip) for name, cell in columns.items()}
        for n, trip in enumerate(TRIPS)
    ]
    return pd.DataFrame(rows)


def save(frame, path):
    if path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, f"to_{path.suffix[1:]}")(path, index=False)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
@pytest.mark.parametrize(
    "columns",
    [
        {"history": lambda trip: trip[:-2], "current_poi": lambda trip: trip[-2]},
        {"history": lambda trip: trip[:-1], "current_poi": lambda trip: trip[-2]},
        {"history": lambda trip: trip[:-2], "context": lambda trip: trip[-2:-1]},
        {"seq": lambda trip: trip[:-1]},
        {"seq": lambda trip: trip},
        {"seq": " -> ".join},
    ],
)
def test_columns_give_the_earlier_stays_and_never_the_truth(tmp_path, columns, suffix):
    study = open_run(save(trips(**columns), tmp_path / f"run{suffix}"))
    assert stays_of(study) == [trip[:-1] for trip in TRIPS]
    assert study.context.places.labels(study.context.last_place) == ["Tower", "Tower", "Arena"]


def test_other_columns_can_be_mapped(tmp_path):
    path = save(trips(before=lambda t: t[:-2], here=lambda t: t[-2]), tmp_path / "run.csv")
    assert open_run(path).context is None
    study = open_run(path, columns={"history": "before", "current": "here"})
    assert stays_of(study) == [trip[:-1] for trip in TRIPS]
    with pytest.raises(llmmob_tui.LlmmobError, match="no column named 'here' lists places"):
        llmmob_tui.load(path, columns={"history": "here"}, where="visit:new")
    write(path, path.read_text().partition("\n")[2])
    numbers = {"user": "1", "truth": "2", "prediction": "3", "history": "4", "current": "5"}
    assert stays_of(open_run(path, columns=numbers)) == stays_of(study)


@pytest.mark.parametrize(
    "columns",
    [
        {"seq": len},
        {"context": lambda trip: "It is a warm day, and the user is on foot."},
        {"history": lambda trip: ["Museum", "Church"]},
        {"history": lambda trip: ""},
    ],
)
def test_a_column_that_lists_no_places_of_the_run_is_not_used(tmp_path, columns):
    assert open_run(save(trips(**columns), tmp_path / "run.csv")).context is None


def test_an_unreadable_history_leaves_only_its_own_row_without_a_prompt(tmp_path, llmmob):
    frame = trips(history=lambda trip: str(trip[:-1]))
    frame.loc[0, "history"] = "[[['Arena', "
    path = save(frame, tmp_path / "run.csv")
    assert stays_of(open_run(path)) == [None, ["Tower"], ["Cathedral", "Arena"]]
    assert llmmob_tui.load(path)["kind"].tolist() == ["not-listed", "ranked-lower", "overlooked"]
    assert {row["samples"] for row in llmmob("baselines", path, "--format", "json").json} == {2}


def test_aliases_apply_to_earlier_stays(tmp_path):
    path = save(trips(seq=lambda trip: trip[:-1]), tmp_path / "run.csv")
    write(tmp_path / "llmmob.toml", '[aliases]\n"Tower" = "Cathedral"\n')
    assert llmmob_tui.load(path)["kind"][0] == "overlooked"


def test_fields_from_columns_and_what_is_lacking(tmp_path):
    path = save(trips(seq=lambda trip: trip[:-1]), tmp_path / "run.csv")
    for where, users in {
        "visit:return": ["C2"],
        "kind:new-place": ["C0"],
        "history_length:<3": ["C1", "C2"],
        "user_activity:high": ["C0"],
        "user_activity:low": ["C1"],
    }.items():
        assert llmmob_tui.load(path, where=where)["user"].tolist() == users
    assert ceiling(open_run(path), np.arange(3)) == pytest.approx(1 / 3)
    with pytest.raises(llmmob_tui.LlmmobError, match="time, which the run's columns did not give"):
        llmmob_tui.load(path, where="hour:8")


def twelve_hour(stay):
    hour, minute = divmod(stay.minute, 60)
    return f"{hour % 12 or 12:02d}:{minute:02d} {'AP'[hour >= 12]}M", WEEKDAYS[stay.weekday]


INSTRUCTIONS = (
    "You get {0} and {1}. {0}: [(start_time, day_of_week, duration, place_id), ...]\n"
    "An example:\n{0}: [['01:00 AM', 'Monday', 5, 5]]\n{1}: [['02:00 AM', 'Monday', 5, 5]]\n"
)
LAYOUTS = {
    "LLM-Mob": ("<history>", "<context>", lambda s: (*twelve_hour(s), 20 + s.minute % 9, s.place)),
    "AgentMove": (
        "<historical_stays>",
        "<context_stays>",
        lambda s: [*twelve_hour(s), "Women's Store (old), [shut]", int(s.place)],
    ),
    "id third": ("<historical>", "<context>", lambda s: [*twelve_hour(s), s.place]),
    "id before a duration": ("<historical>", "<context>", lambda s: [*twelve_hour(s), s.place, 21]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_stored_prompts_give_what_the_dataset_does(tmp_path, layout):
    *tags, written = LAYOUTS[layout]
    known, rows = open_run(RUNS / "top10"), []
    frame = llmmob_tui.load(RUNS / "top10")
    for row, sample in enumerate(frame.itertuples()):
        prompt = known.prompt(row)
        text = INSTRUCTIONS.format(*tags)
        for tag, stays in zip(tags, (prompt.history, prompt.context), strict=True):
            text += f"{tag}: {[written(stay) for stay in stays]}\n"
        text += f"<target_stay>: {(*twelve_hour(prompt.target), None)}\nRead {tags[0]} again."
        rows.append((sample.user, sample.truth, sample.prediction, sample.reason, text))
    path = write(tmp_path / "run.csv", csv_text(rows, "user,truth,prediction,reason,prompt\n"))
    study = open_run(path)
    assert study.context.origin == "stored prompt"
    assert stays_of(study) == stays_of(known)
    for where in ("kind:overlooked", "claim:any", "hour:12..17 weekday:sat,sun"):
        wanted = llmmob_tui.load(RUNS / "top10", where=where)["reason"].tolist()
        assert llmmob_tui.load(path, where=where)["reason"].tolist() == wanted != []
    ours, theirs = (llmmob_tui.baselines(p).set_index("run")["acc@1"] for p in (path, DATASET))
    assert ours.drop("run.csv").to_dict() == theirs.drop("learned").to_dict()


def llm_move(history, recent, candidates):
    return (
        "Recommend from <candidate set>, given <long-term check-ins> and <recent check-ins>.\n"
        f"<long-term check-ins> [Format: (POIID, Category)]: {[(p, 'Bar') for p in history]}\n"
        f"<recent check-ins> [Format: (POIID, Category)]: {[(p, 'Gym') for p in recent]}\n"
        "<candidate set> [Format: (POIID, Distance, Category)]: "
        f"{[(p, 1.0, 'Park') for p in candidates]}\n"
    )


@pytest.mark.parametrize("as_messages", [False, True])
def test_a_candidate_set_is_part_of_the_prompt(tmp_path, as_messages):
    prompts = [llm_move([1, 1, 2], [3], [2, 7, 8]), llm_move([4], [5, 6], [9, 6]), "Cut short"]
    prompts.append(prompts[0][:-40])
    if as_messages:
        prompts = [[{"role": "user", "content": text}] for text in prompts]
    rows = [
        {"user": n, "truth": truth, "prediction": [8, 1], "reason": "Place 8.", "prompt": prompt}
        for n, (truth, prompt) in enumerate(zip([7, 9, 1, 1], prompts, strict=True))
    ]
    path = write(tmp_path / "run.jsonl", "\n".join(map(json.dumps, rows)))
    study = open_run(path)
    assert stays_of(study) == [["1", "1", "2", "3"], ["4", "5", "6"], None, None]
    assert study.prompt(0).offered == ("2", "7", "8")
    assert (study.prompt(0).target, ceiling(study, np.arange(4))) == (Stay("7"), 1)
    assert llmmob_tui.load(path, where="claim:cited")["user"].tolist() == ["1"]
    for baseline in study.baseline_studies():
        first, second = baseline.run.predictions(np.arange(2))
        assert {"2"} <= set(first) <= {"2", "7", "8"} and {"6"} <= set(second) <= {"9", "6"}


def test_claims_about_named_sites():
    with (VISITORS / "answers.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    slips = [
        row["card_id"]
        for row in rows
        if row["reason"].split(". ")[0].removeprefix("They recently visited ") not in row["history"]
    ]
    assert llmmob_tui.load(VISITORS, where="claim:any")["user"].tolist() == slips != []


def test_a_dataset_gives_durations(samples):
    test = samples / "data" / "synthetic" / "synthetic_test.csv"
    pd.read_csv(test).assign(duration=85.0).to_csv(test, index=False)
    prompt = open_run(samples / "results" / "synthetic" / "top1").prompt(0)
    assert {stay.duration for stay in prompt.context} == {85}
    assert {stay.duration for stay in [*prompt.history, prompt.target]} == {-1}


async def test_the_detail_shows_stays_from_columns():
    async with running(VISITORS, size=(140, 45)) as app:
        await app.sees("Acc@1")
        await app.press("2")
        await app.sees("Target no time", "Earlier, last 4 stays", "Funicular", "Not in the prompt")
