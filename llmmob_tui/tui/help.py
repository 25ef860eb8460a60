"""The help page: the keys by task on the first screen, and below them the filters and marks."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from rich.text import Text
from textual.app import App
from textual.binding import Binding, BindingType

from llmmob_tui.analysis.fields.registry import FIELDS
from llmmob_tui.tui.pane_screen import PaneScreen
from llmmob_tui.tui.text_screen import TextScreen
from llmmob_tui.tui.widgets.canvas import styled
from llmmob_tui.tui.widgets.reader import Hanging

Section = tuple[str, Mapping[str, str]]

_COLUMN, _KEYS, _TERMS = 39, 7, 17
_LEFT: list[Section] = [
    (
        "Move",
        {
            "↑↓←→": "also j k h l, g G, PgUp PgDn",
            "⏎ esc": "open the row; go back",
            "1…5": "the tabs of a run",
            "t tab": "the tree; the next part",
            "s S": "sort by next column; reverse",
            "J K": "scroll the detail",
        },
    ),
    (
        "Find out why a run misses",
        {
            "/": "filter the samples (see below)",
            "b": "group by one or two fields",
            "w": "wrong at 1, 5, 10; all samples",
            "d": "the user's days",
        },
    ),
    (
        "Review misses",
        {
            "R": "review mode: one key a miss",
            "a n": "tag the sample; write a note",
            "u": "the next miss without either",
        },
    ),
]
_RIGHT: list[Section] = [
    (
        "Compare runs",
        {
            "B": "with one of its baselines",
            "m 5": "mark one; open another, then 5",
            "v": "changed samples, or users",
            "x o": "pick several; see the overlap",
        },
    ),
    (
        "Take results away",
        {
            "p": "a folder as a paper's table",
            "e": "export the table in view",
            "y": "copy the sample, row or table",
        },
    ),
    (
        "Mend how a run is read",
        {
            "c": "choose its columns",
            "a A u": "Places: alias; other one; undo",
            "r": "read it again",
        },
    ),
    ("The app", {"^p": "commands by name, and themes", "? q": "this help; quit"}),
]
_TEXT_TERMS = {
    'late "at night"': "words and phrases in the reason, in any letter case",
    "/bar|club/": "a regular expression",
    "-user:3": "negation; a sample has to match every term",
    "sample:100": "a random draw from the rest; also sample:100,seed=2,by=kind",
}
_MARKS = {
    "[17]": "the truth, in a list of guesses",
    "!  ≈  ◆": "in the tree: an incomplete score; one with aliases; the reference",
    "›  ▼": "more columns, which → shows; more lines",
    "underlined": "a best value, or a claim that the prompt does not support",
}


def section(title: str, entries: Mapping[str, str], indent: int = _TERMS) -> Iterator[Text]:
    yield styled(title, "heading")
    for keys, text in entries.items():
        yield Hanging.of(styled(f" {keys:<{indent - 1}} ", "place"), Text(text))
    yield Text()


def keys_of(app: App[Any], bindings: Sequence[BindingType]) -> dict[str, str]:
    """A widget's own keys, with their explanations."""
    return {
        " ".join(map(app.get_key_display, Binding.make_bindings([binding]))): binding.tooltip
        for binding in bindings
        if isinstance(binding, Binding) and binding.tooltip
    }


def _tasks(width: int) -> Iterator[Text]:
    left, right = (
        [line for title, entries in column for line in section(title, entries, _KEYS)]
        for column in (_LEFT, _RIGHT)
    )
    if width < 2 * _COLUMN + 2:
        yield from (*left, *right)
        return
    for first, second in zip_longest(left, right, fillvalue=Text()):
        yield Text.assemble(first, " " * (_COLUMN + 1 - first.cell_len), second)


def open_help(app: App[Any]) -> None:
    lines = list(_tasks(app.size.width))
    if isinstance(screen := app.screen, PaneScreen) and (own := keys_of(app, screen.pane.BINDINGS)):
        lines[:0] = section("This screen", own, _KEYS)
    terms = _TEXT_TERMS | {f"{name}:": field.help for name, field in FIELDS.items()}
    terms["COLUMN:"] = "any other column of the files, as in cluster:3"
    app.push_screen(TextScreen([*lines, *section("Filters", terms), *section("Marks", _MARKS)]))
