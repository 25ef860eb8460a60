"""The summary of a review, and the samples on which its reviewers disagree."""

from collections.abc import Iterator
from functools import partial

from textual.app import ComposeResult

from llmmob_tui.tables.review import disagreements_table, summary_table
from llmmob_tui.tui.panes.misses import MissesPane
from llmmob_tui.tui.panes.pane import Pane, Update
from llmmob_tui.tui.selection import Selection
from llmmob_tui.tui.widgets.canvas import Lines, rule
from llmmob_tui.tui.widgets.row_table import RowTable


class SummaryPane(Pane):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._first, self._tags, self._notes = selection, RowTable(), Lines()

    def compose(self) -> ComposeResult:
        yield self._tags
        yield self._notes

    def on_mount(self) -> None:
        self.show(self._first)

    @property
    def tables(self) -> list[RowTable]:
        return [self._tags]

    def compute(self, selection: Selection) -> Iterator[Update]:
        yield partial(self._tags.show, self._tags.prepare(summary_table(selection.study)))

    def on_row_table_moved(self) -> None:
        self._notes.show(*self._tags.footer("Tags"))


class DisagreementsPane(MissesPane):
    def __init__(self, selection: Selection) -> None:
        super().__init__()
        self._first = selection

    def on_mount(self) -> None:
        self.show(self._first)

    def compute(self, selection: Selection) -> Iterator[Update]:
        prepared = self._samples.prepare(disagreements_table(selection.study))

        def update() -> None:
            self._study = selection.study
            self._samples.show(prepared, "No sample has other tags from you than from another.")

        yield update

    def show_status(self) -> None:
        self._status.show(rule("Disagreements", self._samples.position_text))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Every sample here is reviewed, whatever its rank."""
        return action not in ("wrong_at", "unreviewed") and super().check_action(action, parameters)
