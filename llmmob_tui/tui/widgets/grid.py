"""Lays a table's cells out in a given width."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from llmmob_tui.output.names import shortened
from llmmob_tui.output.safe import safe_line
from llmmob_tui.output.table import Cell, Column, Row
from llmmob_tui.output.widths import allocate

GUTTER = 2
_NARROWEST_STRETCH = 5
_WIDEST_BAR = 30
_NARROW = 60
_EIGHTHS = " ▏▎▍▌▋▊▉"


def _bar(share: float, width: int) -> str:
    full, eighths = divmod(round(share * width * 8), 8)
    return ("█" * full + _EIGHTHS[max(eighths, share > 0 and not full)].strip()).ljust(width)


def _fit(text: str, width: int, numeric: bool) -> str:
    size = cell_len(text)
    if size <= width:
        return " " * (width - size) + text if numeric else text + " " * (width - size)
    return set_cell_size(text, width - 1) + "…"


class Grid:
    """As many columns as fit, in order. `hidden` counts those that do not."""

    def __init__(
        self,
        columns: Sequence[Column],
        rows: Sequence[Row],
        width: int,
        active: Column | None = None,
    ) -> None:
        self._cells = [[column.cell(row) for row in rows] for column in columns]
        self._marks = [max((len(c.mark) for c in cells), default=0) for cells in self._cells]
        self._longest = [
            max((len(cell.text) for cell in cells), default=0) for cells in self._cells
        ]
        self._columns, self._active, self._room = columns, active, width - GUTTER
        self.levels = max((len(column.groups) for column in columns), default=0)
        with_aside = [i for i, cells in enumerate(self._cells) if any(cell.aside for cell in cells)]
        first = [i for i in with_aside if columns[i] is active] or with_aside[:1]
        # Intervals stand beside every figure if there is room, or else beside the sorted one.
        for self._asides, self._gap in (
            (with_aside, 2),
            (first, 2),
            (first * (width > _NARROW), 1),
        ):
            natural = [self._natural(index) for index in range(len(columns))]
            for level in reversed(range(self.levels)):
                for text, under in self._spans(level, len(columns)):
                    natural[under[-1]] += max(cell_len(text) - self._across(natural, under), 0)
            self._widths = allocate(columns, natural, self._room, self._gap, _NARROWEST_STRETCH)
            if len(self._widths) == len(columns):
                break
        if any(column.label for column in columns[len(self._widths) :]):
            # The sign for more columns must not cover a label.
            self._widths = allocate(columns, natural, self._room - 1, self._gap, _NARROWEST_STRETCH)
        self.hidden = sum(bool(column.label) for column in columns[len(self._widths) :])

    def _spans(self, level: int, count: int) -> Iterator[tuple[str, list[int]]]:
        """Each header above the first `count` columns, with the columns under it."""
        for path, under in groupby(range(count), lambda i: self._columns[i].groups[: level + 1]):
            yield safe_line("".join(path[level:])), list(under)

    def _across(self, widths: Sequence[int], under: Sequence[int]) -> int:
        return sum(widths[index] + self._gap for index in under) - self._gap

    def group_headers(self) -> Iterator[Text]:
        for level in range(self.levels):
            parts = []
            for text, under in self._spans(level, len(self._widths)):
                width = self._across(self._widths, under)
                spare = width - cell_len(text) - 2
                ruled = f"{'─' * (spare // 2)} {text} {'─' * (spare - spare // 2)}"
                parts.append(_fit(ruled if text and spare > 1 else text, width, numeric=True))
            yield Text.assemble(" " * GUTTER, ((" " * self._gap).join(parts), "heading"))

    def _plain(self, index: int, cell: Cell) -> str:
        aside = f" {cell.aside}" if cell.aside and index in self._asides else ""
        return safe_line(cell.text[:400]) + cell.tail.ljust(self._marks[index]) + aside

    def _natural(self, index: int) -> int:
        column, cells = self._columns[index], self._cells[index]
        if not column.label:
            return _WIDEST_BAR
        label = cell_len(safe_line(column.label)) + (column is self._active)
        return max([label, *(cell_len(self._plain(index, cell)) for cell in cells)])

    def has_room_for(self, row: Row) -> bool:
        """Whether no id or figure in the row is longer than those that the widths came from."""
        return all(
            column.stretch or len(column.cell(row).text) <= longest
            for column, longest in zip(self._columns, self._longest, strict=True)
        )

    def start_of(self, index: int) -> int:
        return GUTTER + sum(self._widths[:index]) + self._gap * index

    def header(self, arrow: str = "") -> Text:
        labels = (
            _fit(safe_line(c.label) + arrow * (c is self._active), width, c.numeric)
            for c, width in zip(self._columns, self._widths, strict=False)
        )
        return Text.assemble(" " * GUTTER, ((" " * self._gap).join(labels), "heading"))

    def line(self, row: Row, *, is_cursor: bool = False) -> Text:
        line = Text("▸ " if is_cursor else "  ")
        for index, (column, width) in enumerate(zip(self._columns, self._widths, strict=False)):
            cell, start = column.cell(row), len(line)
            if cell.bar is not None:
                line.append(_bar(cell.bar, width), "bar")
                continue
            if column.holds_names:
                room = width - cell_len(self._plain(index, cell._replace(text="")))
                names = {other.text for other in self._cells[index]}
                cell = cell._replace(text=shortened(cell.text, names, max(room, 4)))
            plain = self._plain(index, cell)
            fitted = _fit(plain[: 2 * width + 2], width, column.numeric)
            line.append(fitted + " " * self._gap)
            start += len(fitted) - len(plain) if column.numeric else 0
            roles = {"best": cell.best, "second": cell.second, "fault": cell.is_fault}
            for role in filter(roles.get, roles):
                line.stylize(role, start, start + len(cell.text))
            if cell.emphasis and cell.emphasis[0] < len(fitted):
                line.stylize(
                    "truth", start + cell.emphasis[0], start + min(cell.emphasis[1], len(fitted))
                )
        line.truncate(self._room + GUTTER, pad=True)
        if is_cursor:
            line.stylize("cursor")
        return line
