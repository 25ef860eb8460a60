"""The summary of a review, and the samples on which its reviewers disagree."""

from collections.abc import Iterator
from functools import partial

from llmmob_tui.tables.review import disagreements_table, summary_table
from llmmob_tui.tui.panes.misses import MissesPane
from llmmob_tui.tui.panes.pane import Update
from llmmob_tui.tui.panes.table_pane import TablePane
from llmmob_tui.tui.selection import Selection
from llmmob_tui.tui.widgets.canvas import rule


class SummaryPane(TablePane):
    def compute(self, selection: Selection) -> Iterator[Update]:
        yield partial(self._table.show, self._table.prepare(summary_table(selection.study)))


class DisagreementsPane(MissesPane):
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
