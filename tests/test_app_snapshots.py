"""Each screen at 80x24, as plain text. UPDATE_GOLDEN=1 writes the files anew."""

import re

import pytest
from textual.binding import Binding

from llmmob_tui.tui.browser import Browser
from llmmob_tui.tui.panes.compare import ComparePane
from llmmob_tui.tui.panes.misses import MissesPane
from llmmob_tui.tui.panes.places import PlacesPane
from llmmob_tui.tui.panes.sample_pane import SamplePane
from llmmob_tui.tui.widgets.row_table import RowTable
from tests.driver import running
from tests.support import PROJECT, RUNS, SAMPLES

GOLDEN = PROJECT / "tests" / "golden" / "app"
VISITORS = SAMPLES / "visitors" / "top5"


@pytest.mark.parametrize(
    ("name", "run", "keys"),
    [
        ("overview", VISITORS, "1"),
        ("misses", RUNS / "top10", "2"),
        ("users", RUNS / "top10", "3"),
        ("places", VISITORS, "4"),
        ("compare-empty", VISITORS, "5"),
        ("help", VISITORS, ["question_mark"]),
    ],
)
async def test_a_tab(name, run, keys):
    async with running(run, (80, 24)) as app:
        await app.sees("This run")
        await app.press(*keys)
        await app.matches(GOLDEN / f"{name}.txt")


async def test_compare():
    async with running(RUNS / "top10", (80, 24)) as app:
        await app.sees("This run")
        await app.press("B")
        await app.sees("Baseline same-time")
        await app.press("enter")
        await app.sees("paired")
        await app.matches(GOLDEN / "compare.txt")


async def test_the_first_screen_of_the_help_has_every_letter():
    widgets = Browser, RowTable, SamplePane, MissesPane, PlacesPane, ComparePane
    bindings = [own for widget in widgets for own in Binding.make_bindings(widget.BINDINGS)]
    letters = {own.key for own in bindings if len(own.key) == 1 and own.key.isalpha()}
    async with running(VISITORS, (80, 24)) as app:
        await app.press("question_mark")
        await app.sees("Compare runs")
        assert letters <= set(re.findall(r"(?<= )\w(?=[ ,])", app.screen))
