"""`3`: every metric for each user, or for each group that `b` chose."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

import numpy as np
from textual.binding import BindingType

from llmmob_tui.metrics import ACC_1
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.safe import safe_line
from llmmob_tui.tables.groups import AT_MOST_KEY, grouped_table, users_table
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.messages import DrillDown
from llmmob_tui.tui.panes.pane import NO_MATCH, Update
from llmmob_tui.tui.panes.table_pane import TablePane
from llmmob_tui.tui.selection import Selection
from llmmob_tui.tui.timeline import open_timeline
from llmmob_tui.tui.widgets.row_table import Order, RowTable


class UsersPane(TablePane):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("d", "days", "Show the user's days"),
    ]

    def __init__(self) -> None:
        super().__init__("Users", Order(AT_MOST_KEY, descending=False))

    def offered_keys(self) -> dict[str, str]:
        if not self._table.row_count:
            return {"b": "group"}
        return {"enter": "misses", "s": "sort", "b": "group", "d": "days", "e": "export"}

    def compute(self, selection: Selection) -> Iterator[Update]:
        study, rows, by = selection.study, selection.rows, selection.by
        if not (by or study.run.has_users):
            raise LlmmobError("These files name no users. b groups the samples by another field.")
        table = grouped_table(study, rows, by) if by else users_table(study, rows)
        yield partial(self._table.show, self._table.prepare(table), NO_MATCH)

    def on_row_table_moved(self) -> None:
        """Textual calls the base class's handler next."""
        by = self.selection.by if self.selection else ""
        self._label = f"By {safe_line(by)}" if by else "Users"

    def on_row_table_chosen(self, event: RowTable.Chosen) -> None:
        self.post_message(
            DrillDown(event.row["_filter"](), wrong_at=int(event.row["_scores"][ACC_1.name] < 1))
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        row = self._table.current
        return action != "days" or row is None or bool(row.get("user"))

    async def action_days(self) -> None:
        """From the user's first sample that matches the filter."""
        if await self.is_up_to_date() and self.selection and (row := self._table.current):
            run, rows = self.selection.study.run, self.selection.rows
            own = rows[run.user[rows] == run.users.code(row.get("user") or "")]
            if len(own):
                open_timeline(self, self.selection.study, int(own[np.argmin(run.position[own])]))
