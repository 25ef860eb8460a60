import numpy as np
import pandas as pd
import pytest

from llmmob_tui.analysis import timeline
from llmmob_tui.analysis.timeline import Moment, Timeline, Week
from tests.driver import running
from tests.support import RUNS, csv_text, open_run, write

ROWS = [
    (1, "Arena", ["Arena"], "first reason"),
    (2, "Tower", ["Arena"], "of another user"),
    (1, "Duomo", ["Arena", "Duomo"], "second reason"),
    (1, "Tower", [], "[/bold] third reason"),
]


def test_a_timeline_is_the_users_stays_in_the_dataset_each_once_and_in_order():
    study = open_run(next(path for path in sorted(RUNS.iterdir()) if path.is_dir()))
    found, data = Timeline.around(study, 0), study.context.prompts.dataset
    own = data.user == data.users.code(study.run.users[study.run.user[0]])
    stays = list(zip(data.places.labels(data.place[own]), data.minute[own].tolist(), strict=True))
    shown = [(moment.place, moment.minute) for moment in found.moments]
    assert len(shown) > found.samples
    assert shown == stays[-len(shown) :]
    assert [m.row for m in found.moments if m.row is not None] == found.rows.tolist()


def timeline_of(tmp_path, truths, **columns):
    rows = {"user_id": 1, "ground_truth": truths, "prediction": [[truth] for truth in truths]}
    pd.DataFrame(rows | columns).to_csv(tmp_path / "run.csv", index=False)
    return Timeline.around(open_run(tmp_path / "run.csv"), 0).moments


@pytest.mark.parametrize("window", [3, 100])
def test_histories_in_a_column_give_each_stay_once(tmp_path, window):
    life, asked = [int(place) for place in "1213121412"], [3, 4, 6, 8, 9]
    histories = [life[:at][-window:] for at in asked]
    moments = timeline_of(tmp_path, [life[at] for at in asked], history=histories)
    assert [int(moment.place) for moment in moments] == life
    assert [at for at, moment in enumerate(moments) if moment.row is not None] == asked


def test_stored_prompts_give_each_stay_once_with_its_time(tmp_path):
    life = [(f"{hour:02}:30 AM", "Tuesday", "Bar", hour % 3 + 1) for hour in range(1, 10)]
    prompts = [
        f"<historical_stays>: {life[:3]}\n<context_stays>: {life[at - 2 : at]}\n"
        f"<target_stay>: {(*life[at][:2], None)}"
        for at in (5, 6, 8)
    ]
    moments = timeline_of(tmp_path, [life[at][3] for at in (5, 6, 8)], prompt=prompts)
    assert [(int(m.place), m.slot) for m in moments] == [(h % 3 + 1, (1, h)) for h in range(1, 10)]


def test_a_long_life_is_cut_around_the_chosen_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_SAMPLES", 4)
    study = open_run(write(tmp_path / "run.csv", csv_text((1, n, [n], n) for n in range(20))))
    around = {row: Timeline.around(study, row) for row in (0, 10, 19)}
    assert [own.rows[0] for own in around.values()] == [0, 8, 16]
    assert {(len(own.rows), own.samples) for own in around.values()} == {(4, 20)}


def test_the_week_has_the_usual_place_and_the_misses_of_each_hour():
    stays = [("home", 480, None), ("cafe", 490, 0), ("home", 539, 1), ("work", 540, 2)]
    moments = [Moment(place, None, 0, minute, row) for place, minute, row in stays]
    week = Week.of([*moments, Moment("untimed", row=3)], np.array([2, 1, 1, 0]))
    assert week.usual_place == {(0, 8): "home", (0, 9): "work"}
    assert (week.samples, week.misses) == ({(0, 8): 2, (0, 9): 1}, {(0, 8): 1, (0, 9): 0})


async def test_d_on_a_user_shows_their_samples_without_times(tmp_path):
    async with running(write(tmp_path / "run.csv", csv_text(ROWS)), (80, 24)) as app:
        await app.sees("Acc@1")
        await app.answer("slash", "user:1")
        await app.press("3", "d")
        await app.sees("User 1 3 samples Acc@1 0.3333", "first reason")
        await app.sees("0 Arena Arena 1 1 Duomo Arena 2 x 2 Tower (no answer) – x")
        assert "Usual place" not in app.screen
        await app.press("n", "n")
        await app.sees("[/bold] third reason")
        await app.press("n")
        await app.sees("No later miss")
        await app.press("escape")
        await app.sees("[3 Users]")


async def test_with_times_the_whole_week_fits_80_by_24():
    run = next(path for path in sorted(RUNS.iterdir()) if path.is_dir())
    async with running(run, (80, 24)) as app:
        await app.sees("Acc@1")
        await app.press("3", "d")
        await app.sees("Day Time Stay Guess Rank", "Sample #0", "o right x mixed # wrong")
        weekdays = [line[51:54] for line in app.screen.splitlines()]
        assert weekdays.count("Mon") == weekdays.count("Sun") == 2
        await app.press("w")
        await app.until(lambda: "Usual place" not in app.screen)


async def test_d_on_a_miss_opens_at_that_sample_with_names_beside_ids(tmp_path):
    places = write(tmp_path / "p.csv", "id,name\nArena,Amphitheatre\nDuomo,Cathedral\nTower,\n")
    run = write(tmp_path / "run" / "all.csv", csv_text(ROWS))
    async with running(run, (80, 24), places=places) as app:
        await app.sees("Acc@1")
        await app.answer("slash", "second")
        await app.press("2")
        await app.sees("Truth Duomo (Cathedral), rank 2", "Arena (Amphitheatre); [Duomo (Cathe")
        await app.press("d")
        await app.sees("User 1 3 samples", "Sample #1", "second reason")
        assert app.cursor_row == ["1", "Duomo", "(Cathedral)", "Arena", "(Amphitheatre)", "2", "x"]
