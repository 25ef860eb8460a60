"""What the app does for large runs, on small ones with the limits lowered."""

import gc
import threading
import weakref

from llmmob_tui.tui import stage
from llmmob_tui.workspace import live
from tests.driver import running
from tests.support import write, write_run

ROWS = [(user, n, [n % 2, 1], f"Reason {n}") for user in (1, 2) for n in range(4)]


async def test_scores_come_before_the_rest_and_say_what_they_lack(tmp_path, monkeypatch):
    monkeypatch.setattr(live, "_MOST_BYTES_READ_UNSCORED", 0)
    may_read, poll = threading.Event(), live.LiveRun.poll
    monkeypatch.setattr(live.LiveRun, "poll", lambda self: may_read.wait(30) and poll(self))
    write(write_run(tmp_path, ROWS) / "03.csv", "")
    async with running(tmp_path, (80, 24)) as app:
        await app.sees("8 samples (incomplete): Acc@1 0.5000", "Reading their answers")
        await app.press("2")
        may_read.set()
        await app.sees("Reason 2", "1 of 4")


async def test_a_reference_that_is_left_gives_up_its_baselines(tmp_path, monkeypatch):
    monkeypatch.setattr(stage, "_LARGE", 0)
    for name in "ab":
        write_run(tmp_path / name, ROWS)
    async with running(tmp_path) as app:
        await app.sees("Leaderboard", "0.5000")
        await app.press("j", "m")
        await app.sees("popular")
        await app.settles()
        baseline = weakref.ref(app.app.screen.stage.study.baseline_studies()[0])
        await app.press("j", "5")
        await app.sees("8 paired")
        await app.until(lambda: gc.collect() >= 0 and baseline() is None)
