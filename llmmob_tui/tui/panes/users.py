"""`3`: every metric for each user."""

from collections.abc import Iterator

from textual.app import ComposeResult

from llmmob_tui.support.wording import quoted
from llmmob_tui.tables.groups import AT_MOST, users_table
from llmmob_tui.tui.messages import DrillDown
from llmmob_tui.tui.panes.pane import NO_MATCH, Pane, Update
from llmmob_tui.tui.selection import Selection
from llmmob_tui.tui.widgets.canvas import Lines
from llmmob_tui.tui.widgets.row_table import Order, RowTable


class UsersPane(Pane):
    def __init__(self) -> None:
        super().__init__()
        self._users, self._notes = RowTable(order=Order(AT_MOST, descending=False)), Lines()

    def compose(self) -> ComposeResult:
        yield self._users
        yield self._notes

    @property
    def tables(self) -> list[RowTable]:
        return [self._users]

    def compute(self, selection: Selection) -> Iterator[Update]:
        prepared = self._users.prepare(users_table(selection.study, selection.rows))
        yield lambda: self._users.show(prepared, NO_MATCH)

    def on_row_table_moved(self) -> None:
        self._notes.show(*self._users.footer("Users"))

    def on_row_table_chosen(self, event: RowTable.Chosen) -> None:
        self.post_message(DrillDown(f"user:{quoted(event.row['user'])}", wrong_at=1))
