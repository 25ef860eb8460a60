"""Finds the rows and cells of well-formed CSV with array operations, and declines anything else.

Arrow's CSV reader gives no line numbers, and accepts cut files and stray quotes in silence. Both
need the position of every quote and line end. With those known, cells are slices, and the reasons,
which are nine tenths of the bytes, are never parsed for a score.
"""

from dataclasses import dataclass

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Bytes, Ints, Strings, is_one_of
from llmmob_tui.reading.csv.dialect import Dialect
from llmmob_tui.reading.limits import MAX_CELL

_QUOTE, _LF, _CR, _SPACE = b'"\n\r '
LONGEST_FIRST_CELL = 40
STRETCH = 1 << 18


def _undoubled(cells: Strings) -> Strings:
    """Inside a well-formed cell, quotes come in pairs."""
    edges, data = columnar.buffers_of(cells)
    seconds = np.flatnonzero(data == _QUOTE)[1::2]
    if not len(seconds):
        return cells
    return columnar.from_offsets(edges - seconds.searchsorted(edges), np.delete(data, seconds))


@dataclass(frozen=True)
class CellIndex:
    data: Bytes
    edges: Ints
    """Per row: the byte before it, each separator, and its end."""
    line_ends: Ints
    row_ends: Ints
    """The line ends that are outside quotes."""
    has_doubled_quotes: bool

    @property
    def size(self) -> int:
        """The bytes that whole rows take up. What follows is the start of another row."""
        return int(self.row_ends[-1]) + 1 if len(self.row_ends) else 0

    @property
    def starts(self) -> Ints:
        return self.edges[:, 0] + 1

    def lines_before(self, positions: Ints) -> Ints:
        return self.line_ends.searchsorted(positions).astype(np.int32)

    def initials(self, index: int) -> Bytes:
        """The first byte of each cell of a column, inside its quotes."""
        starts = self.edges[:, index] + 1
        found: Bytes = self.data.take(starts + (self.data.take(starts) == _QUOTE))
        return found

    def column(self, index: int, rows: Ints | slice = slice(None)) -> Strings:
        starts, ends = self.edges[rows, index] + 1, self.edges[rows, index + 1]
        quoted = self.data.take(starts) == _QUOTE
        cells = columnar.slices(self.data, starts + quoted, ends - quoted)
        return _undoubled(cells) if self.has_doubled_quotes else cells


def quotes_and_line_ends(data: Bytes) -> tuple[Ints, Ints]:
    """The only pass over all the bytes, in stretches that stay in the processor's cache."""
    found, characters = [np.empty(0, np.int64)], [np.empty(0, np.uint8)]
    scratch = np.empty(STRETCH, np.uint8)
    for start in range(0, len(data), STRETCH):
        stretch = data[start : start + STRETCH]
        # Quote and LF differ in two bits, so one test finds both, and little else.
        masked = np.bitwise_or(stretch, _QUOTE ^ _LF, out=scratch[: len(stretch)])
        candidates = columnar.few_nonzero(np.equal(masked, _QUOTE | _LF, out=masked.view(np.bool_)))
        characters.append(stretch.take(candidates))
        found.append(candidates + start)
    positions, character = np.concatenate(found), np.concatenate(characters)
    return positions.compress(character == _QUOTE), positions.compress(character == _LF)


def _unquoted(data: Bytes, quotes: Ints, *wanted: int) -> list[Ints]:
    """Where each of some characters stands outside quotes."""
    starts = np.append(0, quotes[1::2] + 1)
    lengths = np.append(quotes[0::2], len(data)) - starts
    if 8 * lengths.sum() < len(data):
        positions = columnar.ranges(starts, lengths)
        characters = data.take(positions)
        return [positions.compress(characters == own) for own in wanted]
    found = (np.flatnonzero(data == own) for own in wanted)
    return [own.compress(quotes.searchsorted(own) & 1 == 0) for own in found]


def _may_hide_rows(data: Bytes, inner_line_ends: Ints, delimiter: int) -> bool:
    """Whether a line inside quotes starts as a row does: one word, a separator, no space."""
    at = inner_line_ends
    for _ in range(LONGEST_FIRST_CELL + 1):
        if not len(at):
            break
        at = at + 1
        characters = data[at]
        separated = characters == delimiter
        if (data[at[separated] + 1] > _SPACE).any():
            return True
        at = at[(characters > _SPACE) & ~separated]
    return False


def _holds_header(found: CellIndex, dialect: Dialect, columns: list[int]) -> bool:
    valued = [is_one_of(found.initials(index), *b"0123456789[") for index in columns]
    worded = np.flatnonzero(~(valued[0] | valued[1]))
    if not len(worded):
        return False
    names = "|".join(r"[\W_]*".join(name) for name in dialect.column_names)
    pattern = rf"^\W*({names})\W*$"
    return any(columnar.matches(found.column(index, worded), pattern).any() for index in columns)


def _holds_blank_row(found: CellIndex, dialect: Dialect, column: int) -> bool:
    filler = b' \t\r\n"' + dialect.delimiter.encode()
    spans = found.edges[is_one_of(found.initials(column), *filler)][:, [0, -1]].tolist()
    return any(not found.data[a + 1 : b].tobytes().strip(filler) for a, b in spans)


def _holds_split_list(found: CellIndex, column: int) -> bool:
    """Whether a cell without quotes opens a list and does not close it."""
    first = found.data.take(found.edges[:, column] + 1)
    rows = np.flatnonzero(is_one_of(first, *b"[("))
    return not is_one_of(found.data[found.edges[rows, column + 1] - 1], *b"])").all()


def index_cells(block: bytes | memoryview, dialect: Dialect) -> CellIndex | None:
    """The whole rows at the start of `block`, or None unless they are all beyond doubt."""
    data, delimiter = np.frombuffer(block, np.uint8), ord(dialect.delimiter)
    quotes, line_ends = quotes_and_line_ends(data)
    quotes_before = quotes.searchsorted(line_ends)
    inside = (quotes_before & 1).astype(np.bool_)
    row_ends = line_ends[~inside]
    if not len(row_ends):
        return CellIndex(
            data, np.empty((0, dialect.width + 1), np.int64), line_ends, row_ends, False
        )
    size = int(row_ends[-1]) + 1
    data, quotes = data[:size], quotes[: quotes_before[~inside][-1]]
    opening, closing = quotes[0::2], quotes[1::2]
    # At the very start, index -1 is the last line end, which stands in for the one before.
    before_opening = data.take(opening - 1)
    if not (
        is_one_of(before_opening, delimiter, _LF, _QUOTE).all()
        and is_one_of(data.take(closing + 1), delimiter, _LF, _CR, _QUOTE).all()
        and not _may_hide_rows(data, line_ends[inside & (line_ends < size)], delimiter)
        and columnar.is_utf8(data)
    ):
        return None

    separators, returns = _unquoted(data, quotes, delimiter, _CR)
    if (data.take(returns + 1) != _LF).any():
        return None
    before, ends = np.append(-1, row_ends[:-1]), row_ends - (data.take(row_ends - 1) == _CR)
    filled = ends > before + 1
    if len(separators) != filled.sum() * (dialect.width - 1):
        return None
    edges = np.column_stack(
        [before[filled], separators.reshape(-1, dialect.width - 1), ends[filled]]
    )
    widths = np.diff(edges)
    if widths.min(initial=1) < 1 or widths.max(initial=0) > MAX_CELL:
        return None
    found = CellIndex(data, edges, line_ends, row_ends, bool((before_opening == _QUOTE).any()))
    needed = [dialect.layout.roles[role] for role in dialect.schema.required[:2]]
    doubtful = _holds_header(found, dialect, needed) or _holds_blank_row(found, dialect, needed[0])
    return None if doubtful or _holds_split_list(found, needed[1]) else found
