import asyncio
import random
import sqlite3

import pytest

from llmmob_tui import review_summary
from llmmob_tui.review.store import default_path
from tests.driver import running
from tests.support import RUNS, open_run, reasons, write, write_run
from tests.test_app import burst
from tests.test_review_results import draw_of, give

ROWS = [(n % 4 + 1, n % 3, [n % 5, 7], f"reason {n}.") for n in range(120)]
CODEBOOK = '[codebook]\nhabit = "Leans on [/bold] habit"\ntime = "Misreads the hour"\n'
SMALL = (80, 24)


@pytest.fixture
def run(tmp_path):
    write(tmp_path / "llmmob.toml", CODEBOOK)
    return write_run(tmp_path / "run", ROWS)


def given(run, size):
    marks = open_run(run).review.marks
    return [marks[row].labels if row in marks else None for row in draw_of(run, f"sample:{size}")]


async def begin(app, size):
    await app.sees("Acc@1")
    await app.answer("R", str(size))
    await app.sees(f"1 of {size}")


async def test_25_random_misses_take_25_keys(run):
    keys, texts = "1201120112011201120112011", reasons(open_run(run).run)
    async with running(run, SMALL) as app:
        await begin(app, 25)
        await app.sees("1 habit Leans on [/bold] habit", texts[draw_of(run, "sample:25")[0]])
        burst(app, *keys)
        await app.sees("All 25 are reviewed")
        await app.press("1", "s")
        await app.sees("habit 13 52.0%", "A random draw of 25 from 96 misses")
        await app.press("escape", "escape")
        await app.sees("Acc@1")
        await app.answer("slash", "tag:time")
        await app.sees("6 of 120")
    labels = {"1": ("habit",), "2": ("time",), "0": ("(none fits)",)}
    assert given(run, 25) == [labels[key] for key in keys]
    assert review_summary(run)["random_draw"].all()


async def test_several_tags_back_undo_and_resume(run):
    async with running(run, SMALL) as app:
        await begin(app, 5)
        await app.press("space", "1", "2")
        await app.sees("1 of 5", "1✓habit", "2✓time")
        await app.press("space", "1", "left", "2")
        await app.sees("3 of 5")
        assert given(run, 3) == [("habit", "time"), ("time",), None]
        await app.press("u")
        await app.sees("2 of 5", "1✓habit")
        await app.press("enter")
        await app.answer("n", "Unsure")
        await app.press("right", "0", "u", "7")
        await app.sees("4 of 5", "no tag yet")
    assert given(run, 5) == [("habit", "time"), ("habit",), (), None, None]
    async with running(run, SMALL) as app:
        await app.sees("Acc@1")
        await app.press("R")
        await app.sees("3 of 5", "Unsure", "2 done")
        await app.press("right", "1", "1")
        await app.sees("3 of 5", "4 done")
        await app.press("0")
        await app.answer("slash", "8")
        await app.sees("6 of 8")


async def test_without_a_codebook_typed_tags_get_keys_and_keep_them(tmp_path):
    run = write_run(tmp_path, ROWS)
    async with running(run, SMALL) as app:
        await begin(app, 5)
        await app.answer("a", "zebra")
        await app.answer("a", "Ant")
        await app.press("2")
        await app.sees("4 of 5")
    async with running(run, SMALL) as app:
        await app.sees("Acc@1")
        await app.press("R")
        await app.sees("1 zebra 2 ant")
        await app.answer("r", "zebra horse")
        await app.press("1")
        await app.sees("1 horse", "5 of 5")
    assert given(run, 4) == [("horse",), ("ant",), ("ant",), ("horse",)]


async def test_a_co_authors_tags_are_hidden_until_yours_is_given(run):
    first, second, third = draw_of(run, "sample:3")
    give(run, {first: ["secret"], second: ["time"], third: ["later"]}, "sample:3", reviewer="ben")
    async with running(run, SMALL) as app:
        await app.sees("Acc@1")
        await app.press("R", "enter")
        await app.sees("1 of 3", "ben: hidden")
        assert "secret" not in app.screen
        await app.press("1", "2", "D")
        await app.sees("Disagreements", "1 of 1", "#habit", "#secret")
        assert "later" not in app.screen
        await app.press("escape", "left", "left")
        await app.sees("ben: #secret")


async def test_the_filter_is_offered_and_a_wrong_one_is_explained(run):
    async with running(run, SMALL) as app:
        await app.sees("Acc@1")
        await app.answer("slash", "user:2")
        await app.press("R")
        await app.sees("user:2 sample:100")
        await app.press(*" rank:1", "enter")
        await app.sees("no misses match")
        await app.press("escape")
        await app.sees("30 of 120 samples")


async def test_a_sample_shows_its_prompt_and_findings():
    async with running(RUNS / "top10") as app:
        await app.sees("Acc@1")
        await app.answer("slash", "finding:any sample:3")
        await app.press("R")
        await app.sees("1 of 3", "Context, last", "Findings ")


async def test_a_sample_stays_until_its_tag_is_saved(run):
    async with running(run, SMALL) as app:
        await begin(app, 5)
        await app.press("1")
        holder = sqlite3.connect(default_path(), isolation_level=None)
        holder.execute("BEGIN EXCLUSIVE")
        await app.press("2")
        await app.sees("3 of 5", "cannot be locked")
        holder.close()
        assert given(run, 2) == [("habit",), ("time",)]
        write(default_path(), "no database" * 100)
        await app.press("1")
        await app.sees("3 of 5", "damaged")


async def test_random_keys_never_bring_review_mode_down(run):
    rng = random.Random(0)
    keys = [*"1201259RRhlusDjknar", "space", "slash", "question_mark", *["enter", "escape"] * 2]
    give(run, {row: ["other"] for row in draw_of(run, "sample:4")}, reviewer="ben")
    async with running(run, SMALL) as app:
        await begin(app, 4)
        for _ in range(80):
            burst(app, *rng.choices(keys, k=rng.randint(1, 6)))
            await asyncio.sleep(rng.choice([0, 0.01, 0.1]))
            if rng.random() < 0.1:
                await app.pilot.resize_terminal(rng.randint(10, 160), rng.randint(4, 50))
        await app.press("escape", "escape")
    assert open_run(run).review.marks
