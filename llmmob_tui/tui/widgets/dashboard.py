"""Several small tables on one scrolling page, with one cursor through all their rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual.binding import BindingType
from textual.message import Message

from llmmob_tui.output.safe import safe_line
from llmmob_tui.output.table import Alert, Row, Table
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.widgets.canvas import Scrolling, styled
from llmmob_tui.tui.widgets.grid import GUTTER, Grid
from llmmob_tui.tui.widgets.reader import placeholder_lines, wrapped

_NARROWEST_HALF = 39
Spot = tuple[str, int]
"""A block's key, and a row of it."""


class Block(NamedTuple):
    key: str
    """By this the cursor finds the block again on a later page."""
    table: Table
    half: bool = False
    wraps: bool = False
    """Its last column continues on further lines."""


def _block_lines(
    block: Block, width: int, cursor: Spot | None
) -> Iterator[tuple[Text, Spot | None]]:
    table, rows = block.table, block.table.rows()
    fixed = table.columns[:-1] if block.wraps else table.columns
    grid = Grid(fixed, rows, width)
    more = f"  {table.columns[-1].label}" * block.wraps + " ›" * bool(grid.hidden)
    yield grid.header() + styled(more, "heading"), None
    for index, row in enumerate(rows):
        spot, indent = (block.key, index), grid.start_of(len(fixed))
        line, rest = grid.line(row, is_cursor=spot == cursor), list[Text]()
        if block.wraps:
            first, *rest = wrapped(
                [Text(safe_line(table.columns[-1].cell(row).text))], width - indent
            )
            first.truncate(width - indent, pad=True)
            line.truncate(indent)
            line.append(first.plain, "cursor" if spot == cursor else None)
        yield line, spot
        yield from ((Text(" " * indent) + part, None) for part in rest)
    notes = [
        styled(safe_line(note), "fault" if isinstance(note, Alert) else "muted")
        for note in table.notes
    ]
    yield from ((Text(" " * GUTTER) + line, None) for line in wrapped(notes, width - GUTTER - 1))
    yield Text(), None


class Dashboard(Scrolling):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("right,l", "jump(1)", "Next chart"),
        key("left,h", "jump(-1)", "Previous chart"),
        key("enter", "choose", "Open the row's samples", display="⏎"),
    ]

    @dataclass
    class Chosen(Message):
        row: Row

    def __init__(self, can_open: Callable[[Row], bool]) -> None:
        super().__init__()
        self._can_open, self._offers_open = can_open, False
        self._blocks: Sequence[Block] = ()
        self._chosen: Spot | None = None
        """Where the user last put the cursor. It returns there when that row is back."""
        self._spots: list[Spot] = []
        self._cursor, self._top, self._placeholder = 0, 0, ""

    def show(self, blocks: Sequence[Block], placeholder: str = "") -> None:
        self._blocks, self._placeholder = blocks, placeholder
        self._spots = [(block.key, i) for block in blocks for i in range(len(block.table))]
        self._cursor = self._spots.index(self._chosen) if self._chosen in self._spots else 0
        self._moved()

    def _moved(self) -> None:
        current = self.current
        # Redrawing the footer at every move would cost bytes on a slow link.
        if self._offers_open != (current is not None and self._can_open(current[1])):
            self._offers_open = not self._offers_open
            self.refresh_bindings()
        self.repaint()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "choose" or self._offers_open

    @property
    def current(self) -> tuple[Table, Row] | None:
        if not self._spots:
            return None
        name, index = self._spots[self._cursor]
        table = next(block.table for block in self._blocks if block.key == name)
        return table, table.rows(index, index + 1)[0]

    def draw(self, width: int, height: int) -> list[Text]:
        if not self._spots:
            return placeholder_lines(self._placeholder, width)
        cursor, half = self._spots[self._cursor], width // 2
        halves = [block for block in self._blocks if block.half and half >= _NARROWEST_HALF]
        page = [
            line
            for b in self._blocks
            if not (b.half and halves)
            for line in _block_lines(b, width, cursor)
        ]
        split = len(halves) // 2
        left, right = (
            [line for block in blocks for line in _block_lines(block, half - 1, cursor)]
            for blocks in (halves[:split], halves[split:])
        )
        for (a, a_spot), (b, b_spot) in zip_longest(left, right, fillvalue=(Text(), None)):
            a = a.copy()
            a.truncate(half, pad=True)
            page.append((a + b, cursor if cursor in (a_spot, b_spot) else None))
        y = next(index for index, (_, spot) in enumerate(page) if spot == cursor)
        if not self._top + 1 <= y < self._top + height - 3:
            self._top = y - height // 2
        self._top = max(min(self._top, len(page) - height), 0)
        lines = [line for line, _ in page[self._top : self._top + height]]
        if self._top + height < len(page) - 1:
            lines[-1].truncate(width - 1, pad=True)
            lines[-1].append("▼", "heading")
        return lines

    def action_move(self, rows: int) -> None:
        self._cursor = max(min(self._cursor + rows, len(self._spots) - 1), 0)
        self._chosen = self._spots[self._cursor] if self._spots else self._chosen
        self._moved()

    def action_page(self, direction: int) -> None:
        self.action_move(direction * (self.size.height // 2))

    def action_edge(self, direction: int) -> None:
        self.action_move(direction * len(self._spots))

    def action_jump(self, direction: int) -> None:
        offsets = [index - self._cursor for index, (_, row) in enumerate(self._spots) if row == 0]
        self.action_move(
            min((offset for offset in offsets if offset * direction > 0), key=abs, default=0)
        )

    def action_choose(self) -> None:
        if current := self.current:
            self.post_message(self.Chosen(current[1]))
