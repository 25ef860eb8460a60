"""A pane of one table, with the cursor's position and the table's notes below it."""

from textual.app import ComposeResult

from llmmob_tui.tui.panes.pane import Pane
from llmmob_tui.tui.widgets.canvas import Lines
from llmmob_tui.tui.widgets.row_table import Order, RowTable


class TablePane(Pane):
    def __init__(self, label: str, order: Order | None = None) -> None:
        super().__init__()
        self._table, self._notes, self._label = RowTable(order=order), Lines(), label

    def compose(self) -> ComposeResult:
        yield self._table
        yield self._notes

    @property
    def tables(self) -> list[RowTable]:
        return [self._table]

    def on_row_table_moved(self) -> None:
        self._notes.show(*self._table.footer(self._label))
