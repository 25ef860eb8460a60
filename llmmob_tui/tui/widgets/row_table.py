"""A table with a cursor. It fetches and draws only the rows on screen."""

from dataclasses import dataclass
from itertools import islice
from typing import ClassVar, NamedTuple

import numpy as np
from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.message import Message

from llmmob_tui.output.safe import safe_line
from llmmob_tui.output.table import Column, Row, Table
from llmmob_tui.tui.background import Job
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.widgets.canvas import Scrolling, rule, styled
from llmmob_tui.tui.widgets.grid import Grid
from llmmob_tui.tui.widgets.reader import placeholder_lines, wrapped

_PAGE = 64
_MOST_NOTE_LINES = 8


class Order(NamedTuple):
    key: str
    """That of a column."""
    descending: bool


class Bookmark(NamedTuple):
    row: Row | None
    cursor: int
    top: int


class RowTable(Scrolling):
    WHEEL_ROWS = 3
    BINDINGS: ClassVar[list[BindingType]] = [
        key("right,l", "shift(1)", "More columns"),
        key("left,h", "shift(-1)", "Earlier columns"),
        key("enter", "choose", "Open the row", display="⏎"),
        key("s", "sort", "Sort by the next column"),
        key("S", "reverse", "Reverse the order"),
    ]

    class Moved(Message):
        """The cursor is on another row, or the table was replaced or resized."""

    @dataclass
    class Chosen(Message):
        table: "RowTable"
        row: Row

    def __init__(self, *, id: str | None = None, order: Order | None = None) -> None:
        super().__init__(id=id)
        self.table: Table | None = None
        self.cursor, self._top, self._shift = 0, 0, 0
        self.holds_place = False
        """Whether the next table is a later state of this one, and not that of another filter."""
        self._unsorted: Table | None = None
        self._order, self._placeholder = order, ""
        self._pages: dict[int, list[Row]] = {}
        self._grid: tuple[int, Grid] | None = None
        self._width = 0
        self._drawn: dict[int, Text] = {}
        self._sorting = Job(self)

    @property
    def row_count(self) -> int:
        return 0 if self.table is None else len(self.table)

    @property
    def _header_lines(self) -> int:
        return 1 + (len(self.table.header_spans()) if self.table else 0)

    def _column(self, table: Table) -> Column | None:
        """The one that it is sorted by."""
        wanted = self._order and self._order.key
        return next((c for c in table.columns if c.sort_key and c.key == wanted), None)

    def prepare(self, table: Table) -> tuple[Table, Table]:
        """The table as given and in the present order. This is the slow step, for a worker."""
        order, column = self._order, self._column(table)
        return table, table.sorted_by(column, order.descending) if order and column else table

    def clear(self, placeholder: str = "") -> None:
        self._sorting.cancel()
        self.table, self._unsorted, self._placeholder = None, None, placeholder
        self.cursor = self._top = 0
        self.reload_rows()

    def show(self, prepared: tuple[Table, Table], empty: str = "No rows.") -> None:
        """Replace the table. The cursor stays with its row, if that is still there."""
        self._sorting.cancel()
        here = self.bookmark()
        (self._unsorted, self.table), self._placeholder = prepared, empty
        self.restore(here)

    def bookmark(self) -> Bookmark:
        return Bookmark(self.current, self.cursor, self._top)

    def restore(self, bookmark: Bookmark) -> None:
        table, place = self.table, min(bookmark.cursor, max(self.row_count - 1, 0))
        self.cursor = place * self.holds_place
        if table and bookmark.row and table.locate:
            is_row = np.asarray(table.ids) == table.locate(bookmark.row)
            self.cursor = int(np.argmax(is_row)) if is_row.any() else self.cursor
        self._top = max(self.cursor - (bookmark.cursor - bookmark.top), 0)
        self.reload_rows()

    def reload_rows(self) -> None:
        self._pages, self._grid = {}, None
        self.repaint()
        self.post_message(self.Moved())

    def _row(self, index: int) -> Row:
        assert self.table is not None
        page, offset = divmod(index, _PAGE)
        if page not in self._pages:
            self._pages = {near: rows for near, rows in self._pages.items() if abs(near - page) < 3}
            self._pages[page] = self.table.rows(page * _PAGE, (page + 1) * _PAGE)
        return self._pages[page][offset]

    @property
    def current(self) -> Row | None:
        return self._row(self.cursor) if self.row_count else None

    @property
    def current_id(self) -> int | None:
        return (
            int(self.table.ids[self.cursor]) if self.table is not None and self.row_count else None
        )

    @property
    def position_text(self) -> str:
        return f" {self.cursor + 1:,} of {self.row_count:,} " if self.row_count else ""

    def footer(self, label: str) -> list[Text | tuple[Text, Text]]:
        """The cursor's position and the table's notes, for a `Lines` below it."""
        notes = [
            styled(safe_line(note), "muted") for note in (self.table.notes if self.table else ())
        ]
        lines = islice(wrapped(notes, max(self.size.width, 40) - 1), _MOST_NOTE_LINES)
        return [rule(label, self.position_text), *(Text(" ") + line for line in lines)]

    def on_resize(self) -> None:
        if self.size.width != self._width:
            self._width = self.size.width
            self.post_message(self.Moved())

    def _layout(self, table: Table, width: int) -> Grid:
        if self._grid is None or self._grid[0] != width:
            spread = table.fetch(table.ids[:: max(len(table) // _PAGE, 1)])
            near = [
                self._row(i)
                for i in range(self._top, min(self._top + self.size.height, len(table)))
            ]
            # Under group headers, a row is known by all the columns before them.
            fixed = next((i for i, column in enumerate(table.columns) if column.groups), 0) or 1
            columns = [*table.columns[:fixed], *table.columns[fixed + self._shift :]]
            active = self._column(table)
            self._grid, self._drawn = (width, Grid(columns, [*spread, *near], width, active)), {}
        return self._grid[1]

    def draw(self, width: int, height: int) -> list[Text]:
        if self.table is None or not self.row_count:
            return placeholder_lines(self._placeholder, width)
        room = max(height - self._header_lines, 1)
        if not self._top <= self.cursor < self._top + room:
            # Half a page at a time: scrolling by one would resend every line on each key.
            self._top = self.cursor - room // 2
        self._top = max(min(self._top, self.row_count - room), 0)
        shown = range(self._top, min(self._top + room, self.row_count))
        new = (self._row(index) for index in shown if index not in self._drawn)
        if self._grid and not all(map(self._grid[1].has_room_for, new)):
            self._grid = None
        grid = self._layout(self.table, width)
        self._drawn = {
            index: self._drawn.get(index) or grid.line(self._row(index)) for index in shown
        }
        lines = (
            self._drawn | {self.cursor: grid.line(self._row(self.cursor), is_cursor=True)}
        ).values()
        header = grid.header("↓" if self._order and self._order.descending else "↑")
        if grid.hidden:
            header.truncate(width - 1, pad=True)
            header.append("›", "heading")
        return [*grid.group_headers(), header, *lines]

    def move_to(self, index: int) -> None:
        index = max(min(index, self.row_count - 1), 0)
        if index != self.cursor:
            self.cursor = index
            self.repaint()
            self.post_message(self.Moved())

    def action_move(self, rows: int) -> None:
        self.move_to(self.cursor + rows)

    def action_page(self, direction: int) -> None:
        rows = direction * max(self.size.height - self._header_lines, 1)
        self._top = max(min(self._top + rows, self.row_count - abs(rows)), 0)
        self.move_to(self.cursor + rows)

    def action_edge(self, direction: int) -> None:
        self.move_to(direction * self.row_count)

    def action_shift(self, direction: int) -> None:
        if self._grid and (self._grid[1].hidden if direction > 0 else self._shift):
            self._shift, self._grid = self._shift + direction, None
            self.repaint()

    def action_choose(self) -> None:
        if row := self.current:
            self.post_message(self.Chosen(self, row))

    def _sort(self, order: Order | None) -> None:
        table, self._order = self._unsorted, order
        if table is not None:
            self._sorting.start(lambda: [self.prepare(table)], self._show_from_top)

    def _show_from_top(self, prepared: tuple[Table, Table]) -> None:
        self._unsorted, self.table = prepared
        self.cursor = self._top = 0
        self.reload_rows()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "sort" or self.table is None or any(c.sort_key for c in self.table.columns)

    def action_sort(self) -> None:
        columns = [] if self.table is None else [c for c in self.table.columns if c.sort_key]
        if self.table is not None and (column := self._column(self.table)):
            del columns[: columns.index(column) + 1]
        self._sort(Order(columns[0].key, columns[0].descending) if columns else None)

    def action_reverse(self) -> None:
        if self._order:
            self._sort(self._order._replace(descending=not self._order.descending))
        else:
            self.action_sort()

    def on_click(self, event: events.Click) -> None:
        if (line := event.y - self._header_lines) >= 0:
            self.move_to(self._top + line)
            if event.chain == 2:
                self.action_choose()
