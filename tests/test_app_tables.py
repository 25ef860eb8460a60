"""The leaderboard's filter, the table for a paper and the overlap, by keys."""

from tests.driver import running
from tests.test_tables import PATTERN, grid, hits, questions, save

__all__ = ["grid"]


async def test_the_table_for_a_paper_has_its_headers_and_is_copied_as_latex(grid):
    async with running(grid, (80, 24), factors=PATTERN) as app:
        await app.sees("Leaderboard", "seed0", "Intervals")
        await app.press("tab", "p")
        await app.sees("─ nyc ─", "big 0.7000 ± 0.1000", "y LaTeX")
        await app.answer("m", "acc@1")
        await app.answer("o", "percent digits=0")
        await app.answer("v", "model=base")
        await app.sees("big 70 ± 10 +50***", "─ tky ─")
        await app.press("y")
        assert r"\textbf{70}" in app.app.clipboard
        await app.answer("r", "modle")
        await app.sees("no factor 'modle'")


async def test_the_leaderboard_filters_on_factors(grid):
    async with running(grid, factors=PATTERN) as app:
        await app.sees("1 of 15")
        await app.press("tab")
        await app.answer("slash", "model:big dataset:tky")
        await app.sees("1 of 3")
        await app.press("escape")
        await app.sees("1 of 15")


async def test_a_pattern_of_picked_runs_opens_its_samples_with_every_answer(tmp_path):
    for name, tenths in {"a": 6, "b": 3, "c": 1}.items():
        save(tmp_path / name, questions(0), hits(tenths))
    async with running(tmp_path) as app:
        await app.sees("1 of 3", "Intervals")
        await app.press("tab", "x", "down", "x", "down", "x", "o")
        await app.sees("none 80 40.0% all miss", "1 60 30.0% only a", "would be 0.6000")
        await app.press("down", "enter")
        await app.sees("right:1", "1 of 60", "1: a", "2: b", "3: c")
        await app.press("escape")
        await app.answer("slash", "right:none user:3")
        await app.sees("1 of 4")
