"""The help page, built from the bindings and the filter's fields."""

from collections.abc import Iterator, Mapping, Sequence

from rich.text import Text
from textual.app import App
from textual.binding import Binding, BindingType

from llmmob_tui.analysis.fields.registry import FIELDS
from llmmob_tui.tui.panes.compare import ComparePane
from llmmob_tui.tui.panes.misses import MissesPane
from llmmob_tui.tui.panes.paper import PaperPane
from llmmob_tui.tui.panes.places import PlacesPane
from llmmob_tui.tui.panes.sample_pane import SamplePane
from llmmob_tui.tui.timeline import TimelineScreen
from llmmob_tui.tui.widgets.canvas import styled
from llmmob_tui.tui.widgets.row_table import RowTable
from llmmob_tui.tui.widgets.run_tree import RunTree

_TEXT_TERMS = {
    'late "at night"': "words and phrases in the reason, in any letter case",
    "/bar|club/": "a regular expression",
    "-user:3": "negation; a sample has to match every term",
    "sample:100": "a random draw from the rest; also sample:100,seed=2,by=kind",
}
_MARKS = {
    "[17]": "the truth, in a list of guesses",
    "!  ◆": "in the tree: an incomplete score; the reference",
    "underlined": "a best value, or a claim that the prompt does not support",
}


def _section(title: str, entries: Mapping[str, str]) -> Iterator[Text]:
    yield styled(title, "heading")
    yield from (Text.assemble((f"  {keys:<17}", "place"), text) for keys, text in entries.items())
    yield Text()


def _keys(app: App[None], bindings: Sequence[BindingType]) -> dict[str, str]:
    return {
        " ".join(
            app.get_key_display(single) for single in Binding.make_bindings([binding])
        ): binding.tooltip
        for binding in bindings
        if isinstance(binding, Binding) and binding.tooltip
    }


def help_text(app: App[None], everywhere: Sequence[BindingType]) -> list[Text]:
    sections = {
        "Everywhere": _keys(app, everywhere),
        "Samples": _keys(app, [*MissesPane.BINDINGS, *SamplePane.BINDINGS, *ComparePane.BINDINGS]),
        "Unknown guesses, in Places": _keys(app, PlacesPane.BINDINGS),
        "A user's days": _keys(app, TimelineScreen.BINDINGS),
        "The table for a paper": _keys(app, PaperPane.BINDINGS),
        "Tables": _keys(app, RowTable.BINDINGS),
        "Tree": _keys(app, RunTree.BINDINGS),
        "Filters": _TEXT_TERMS | {f"{name}:": field.help for name, field in FIELDS.items()},
        "Marks": _MARKS,
    }
    sections["Filters"]["COLUMN:"] = "any other column of the files, as in cluster:3"
    return [line for title, entries in sections.items() for line in _section(title, entries)]
