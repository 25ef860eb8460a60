"""What all panes share: they compute in a worker, and never keep another run's rows."""

import asyncio
import time
from collections.abc import Callable, Iterable
from typing import ClassVar

from textual.containers import Vertical
from textual.widget import Widget

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.formats import render
from llmmob_tui.output.marks import marking_aliases
from llmmob_tui.output.table import Table
from llmmob_tui.tui.background import Job
from llmmob_tui.tui.selection import Selection
from llmmob_tui.tui.widgets.row_table import Bookmark, RowTable

NO_MATCH = "No sample matches the filter."
_PATIENCE_SECONDS = 2
Update = Callable[[], object]
"""Made in a worker, and called on the event loop."""


class Pane(Vertical):
    WIDE: ClassVar[int] = 76

    def __init__(self) -> None:
        super().__init__()
        self.selection: Selection | None = None
        self._job = Job(self)
        self.is_waiting: Callable[[], bool] = lambda: False
        """Whether another run or filter is on its way."""
        self._is_stale = True
        self._returning_to: list[Bookmark] | None = None

    @property
    def tables(self) -> list[RowTable]:
        return []

    @property
    def main(self) -> Widget:
        """Takes the focus when the pane is opened."""
        return self.tables[0]

    def offered_keys(self) -> dict[str, str]:
        """For the footer, before the keys whose bindings ask to be shown."""
        if not (self.tables and self._focused_table().row_count):
            return {}
        return {"enter": "open" * hasattr(self, "on_row_table_chosen"), "s": "sort"}

    def compute(self, selection: Selection) -> Iterable[Update]:
        raise NotImplementedError

    def clear(self, placeholder: str = "") -> None:
        self._job.cancel()
        self.selection = None
        for table in self.tables:
            table.clear(placeholder)
        self.refresh_bindings()

    def show(self, selection: Selection, *, again: bool = False) -> None:
        if selection is not self.selection or again:
            old, self.selection = self.selection, selection
            self._is_stale |= old is None or (old.where, old.by) != (selection.where, selection.by)
            self._job.start(lambda: self.compute(selection), self._apply, self._fail)
        elif not self._job.is_running:
            self._apply(lambda: None)

    def _apply(self, update: Update) -> None:
        for table in self.tables:
            table.holds_place = not self._is_stale
        update()
        self._is_stale = False
        self.refresh_bindings()
        bookmarks, self._returning_to = self._returning_to or [], None
        for table, bookmark in zip(self.tables, bookmarks, strict=False):
            table.restore(bookmark)

    def _fail(self, error: LlmmobError) -> None:
        selection = self.selection
        self.clear(str(error))
        self.selection = selection

    async def is_up_to_date(self) -> bool:
        """Gives the rows a moment to arrive, so that a key typed ahead acts on the right ones."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self.is_waiting() or (self._is_stale and self._job.is_running):
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(0.01)
        return True

    def bookmark(self) -> Update:
        """Call the result to have the cursors back where they are now, at the next `show`."""
        bookmarks = [table.bookmark() for table in self.tables]

        def go_back() -> None:
            self._returning_to = bookmarks

        return go_back

    def step_back(self) -> bool:
        """Undo what the pane itself opened. False if there is nothing."""
        return False

    def _focused_table(self) -> RowTable:
        return next((table for table in self.tables if table.has_focus), self.tables[0])

    def exportable(self) -> Table | None:
        return self._focused_table().table

    def copyable(self) -> str | None:
        table = self._focused_table()
        if table.table is None or not table.row_count:
            return None
        return self.as_markdown(table.table.slice(table.cursor, table.cursor + 1))

    def as_markdown(self, table: Table) -> str:
        problems = self.selection.study.problems if self.selection else ()
        return "".join(render(marking_aliases(table, problems), "markdown"))
