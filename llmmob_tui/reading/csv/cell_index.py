"""Where the rows and cells of a block of CSV lie, if its quotes and separators are regular."""

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Bytes, Ints, Mask, Strings, is_one_of
from llmmob_tui.reading.bitmaps import bitmaps_of, positions_in, without

_QUOTE, _LF, _CR = b'"\n\r'
_LONG_STRETCH = 64


class _Outline:
    """A block with each quoted cell reduced to one quote. It fits in the processor's cache."""

    def __init__(self, data: Bytes, quotes: Ints) -> None:
        starts = np.append(0, quotes[1::2] + 1)
        ends = np.append(quotes[::2] + 1, len(data))[: len(starts)]
        # A doubled quote looks like a closing quote with an opening one right behind it.
        is_doubled = ends - starts == 1
        is_doubled[0] = False
        is_doubled[(len(quotes) + 1) // 2 :] = False
        self.has_doubled_quotes = bool(is_doubled.any())
        if self.has_doubled_quotes:
            starts, ends = starts.compress(~is_doubled), ends.compress(~is_doubled)
        self._offsets: Ints = np.array([0, len(data)], np.int32)
        self.text = data
        if len(quotes):
            self._offsets, self.text = columnar.buffers_of(columnar.slices(data, starts, ends))
        self._shift = starts.astype(np.int32) - self._offsets[:-1]
        self._is_by_byte = len(self.text) < _LONG_STRETCH * len(starts)
        if self._is_by_byte:
            self._shift = self._shift.repeat(columnar.lengths_of(self._offsets))

    def in_block(self, positions: Ints) -> Ints:
        if len(self._offsets) == 2:
            return positions
        at = positions if self._is_by_byte else self._offsets.searchsorted(positions, "right") - 1
        return positions + self._shift.take(at)

    def has_regular_quotes(self, size: int, delimiter: int) -> bool:
        """Whether, within `size` bytes, each quoted stretch is a whole cell and no CR is alone."""
        text, ends = self.text[:size], self._offsets[1:]
        after = ends[: ends.searchsorted(np.int32(size))].astype(np.intp)
        # At the very start, index -1 is the last line end, which stands in for the one before.
        return bool(
            is_one_of(text.take(after - 2), delimiter, _LF).all()
            and is_one_of(text.take(after), delimiter, _LF, _CR).all()
            and (text.take(np.flatnonzero(text == _CR) + 1) == _LF).all()
        )


class CellIndex:
    """The whole rows at the start of a block. Its columns make sense only if it `is_regular`."""

    def __init__(self, block: Bytes, delimiter: int, width: int) -> None:
        quote_bits, line_end_bits = bitmaps_of(block, b'"\n')
        self._outline = outline = _Outline(block, positions_in(quote_bits))
        (marks,) = ((outline.text == delimiter) | (outline.text == _LF)).nonzero()
        (breaks,) = (outline.text.take(marks) == _LF).nonzero()
        line_ends = marks.take(breaks)
        self.row_ends = outline.in_block(line_ends)
        """The line ends outside quotes, also those of blank lines."""
        self.data = block[: self.row_ends[-1] + 1 if len(breaks) else 0]
        inner = positions_in(without(line_end_bits, self.row_ends))
        self.inner_line_ends = inner[inner < len(self.data)]

        starts = np.append(0, line_ends + 1)
        self._text = text = outline.text[: starts[-1]]
        marks[breaks] = ends = line_ends - (text.take(line_ends - 1) == _CR)
        is_filled = ends > starts[:-1]
        self.is_regular = outline.has_regular_quotes(len(text), delimiter) and bool(
            (np.diff(breaks, prepend=-1) == np.where(is_filled, width, 1)).all()
        )
        (rows,) = is_filled.nonzero()
        self._first_starts, self._width = starts.take(rows), width
        self._marks, self._last_marks = marks, breaks.take(rows)
        self.starts = outline.in_block(self._first_starts)
        self.ends = self.row_ends.take(rows)
        self.line = (rows + self.inner_line_ends.searchsorted(self.starts)).astype(np.int32)
        """For each row, the line ends before it."""
        self._columns: dict[int, Strings] = {}

    def lines_before(self, positions: Ints) -> Ints:
        return self.row_ends.searchsorted(positions) + self.inner_line_ends.searchsorted(positions)

    def _bounds(self, index: int) -> tuple[Ints, Ints]:
        at = self._last_marks + (index + 1 - self._width)
        return self._marks.take(at - 1) + 1 if index else self._first_starts, self._marks.take(at)

    def is_quoted(self, index: int) -> Mask:
        found: Mask = self._text.take(self._bounds(index)[0]) == _QUOTE
        return found

    def column(self, index: int) -> Strings:
        if index not in self._columns:
            starts, ends = self._bounds(index)
            if (quoted := self._text.take(starts) == _QUOTE).any():
                starts, ends = map(self._outline.in_block, (starts, ends))
                cells = columnar.slices(self.data, starts + quoted, ends - quoted)
                if self._outline.has_doubled_quotes and _QUOTE in columnar.buffers_of(cells)[1]:
                    cells = columnar.replace(cells, '""', '"')
            else:
                cells = columnar.slices(self._text, starts, ends)
            self._columns[index] = cells
        return self._columns[index]
