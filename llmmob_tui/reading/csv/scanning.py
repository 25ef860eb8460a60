"""Reads well-formed CSV with array operations, and declines anything else.

Arrow's CSV reader gives no line numbers, and accepts cut files and stray quotes in silence. Both
need the position of every quote and line end. With those known, cells are slices, and the reasons,
which are nine tenths of the bytes, are never parsed for a score.
"""

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Bytes, Ints, Strings, is_one_of
from llmmob_tui.reading.answers.kernels import initials, lengths
from llmmob_tui.reading.csv.cell_index import CellIndex
from llmmob_tui.reading.csv.dialect import Dialect
from llmmob_tui.reading.limits import MAX_CELL

_SPACE = ord(" ")
LONGEST_FIRST_CELL = 40
_STARTS_A_VALUE = np.zeros(256, np.bool_)
_STARTS_A_VALUE[list(b"0123456789[")] = True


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


def _holds_header(columns: list[Strings], dialect: Dialect) -> bool:
    valued = [_STARTS_A_VALUE.take(initials(column)) for column in columns]
    worded = np.flatnonzero(~(valued[0] | valued[1]))
    if not len(worded):
        return False
    names = "|".join(r"[\W_]*".join(name) for name in dialect.column_names)
    pattern = rf"^\W*({names})\W*$"
    return any(columnar.matches(columnar.take(own, worded), pattern).any() for own in columns)


def _holds_blank_row(found: CellIndex, column: Strings, dialect: Dialect) -> bool:
    filler = b' \t\r\n"' + dialect.delimiter.encode()
    rows = np.flatnonzero(is_one_of(initials(column), 0, *filler))
    spans = zip(found.starts[rows].tolist(), found.ends[rows].tolist(), strict=True)
    return any(not found.data[a:b].tobytes().strip(filler) for a, b in spans)


def _holds_split_list(found: CellIndex, index: int) -> bool:
    """Whether a cell without quotes opens a list and does not close it."""
    column = found.column(index)
    rows = np.flatnonzero(is_one_of(initials(column), *b"[(") & ~found.is_quoted(index))
    edges, data = columnar.buffers_of(column)
    return not is_one_of(data[edges[rows + 1] - 1], *b"])").all()


def _holds_huge_cell(found: CellIndex, width: int) -> bool:
    has_huge_row = (found.ends - found.starts).max(initial=0) >= MAX_CELL
    return has_huge_row and any(lengths(found.column(i)).max() >= MAX_CELL for i in range(width))


def index_cells(block: bytes | memoryview, dialect: Dialect) -> CellIndex | None:
    """The whole rows at the start of `block`, or None unless they are all beyond doubt."""
    delimiter = ord(dialect.delimiter)
    found = CellIndex(np.frombuffer(block, np.uint8), delimiter, dialect.width)
    if (
        not found.is_regular
        or _may_hide_rows(found.data, found.inner_line_ends, delimiter)
        or not columnar.is_utf8(found.data)
        or _holds_huge_cell(found, dialect.width)
    ):
        return None
    needed = [dialect.layout.roles[role] for role in dialect.schema.required[:2]]
    columns = list(map(found.column, needed))
    doubtful = _holds_header(columns, dialect) or _holds_blank_row(found, columns[0], dialect)
    return None if doubtful or _holds_split_list(found, needed[1]) else found
