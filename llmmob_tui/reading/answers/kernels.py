"""Arrow's string kernels that only reading needs."""

import numpy as np
from pyarrow._compute import ExtractRegexOptions, MatchSubstringOptions, ReplaceSubstringOptions

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask, Strings


def lengths(cells: Strings) -> Ints:
    return columnar.lengths_of(columnar.buffers_of(cells)[0])


def initials(cells: Strings, skip: int = 0) -> columnar.Bytes:
    """The first byte of each cell after `skip` others, and 0 where there is none."""
    edges, data = columnar.buffers_of(cells)
    if not len(data):
        return np.zeros(len(cells), np.uint8)
    return data.take(edges[:-1] + skip, mode="clip") * (edges[1:] > edges[:-1] + skip)


def matches(cells: Strings, pattern: str) -> Mask:
    """Unlike `columnar.matches`, this minds letter case."""
    options = MatchSubstringOptions(pattern)
    return columnar.to_numpy(columnar.call("match_substring_regex", cells, options=options))


def captured(cells: Strings, pattern: str) -> tuple[Ints, Strings]:
    """The rows that match, and the text of the pattern's one group, which has a name."""
    found = columnar.call("extract_regex", cells, options=ExtractRegexOptions(pattern))
    rows = np.flatnonzero(columnar.to_numpy(columnar.call("is_valid", found)))
    return rows, columnar.take(found.field(0), rows)


def replaced(cells: Strings, pattern: str, new: str) -> Strings:
    options = ReplaceSubstringOptions(pattern, new)
    return columnar.call("replace_substring_regex", cells, options=options)


def merged(cells: Strings, rows: Ints, others: Strings) -> Strings:
    """`cells` with those at `rows`, which are in order, replaced by `others`."""
    if len(rows) in (0, len(cells)):
        return others if len(rows) else cells
    source = np.arange(len(cells))
    source[rows] = len(cells) + np.arange(len(rows))
    return columnar.take(columnar.concat([cells, others]), source)


def subset(cells: Strings, rows: Ints) -> Strings:
    """The cells at `rows`, which are in order, without a copy if that is all of them."""
    return cells if len(rows) == len(cells) else columnar.take(cells, rows)


def between(opening: str, cells: Strings, closing: str) -> Strings:
    before, after, nothing = columnar.strings([opening, closing, ""])
    return columnar.call("binary_join_element_wise", before, cells, after, nothing)
