"""A few rows that stand twice in succession, as after a job resumed from its last checkpoint."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.stretches import WIDTH, asks_anew
from llmmob_tui.reading.samples.surprise import is_surprising

_FEWEST_WITH_ANSWERS, _FEWEST_TRUTHS = 4, 8
"""Powers of two. Fewer rows show nothing, except at the start of a file."""
_ROWS_AT_ONCE = 1 << 16
_ODD = np.int32(0x3C6EF35F)
_PADDING = np.arange(-4 * WIDTH, 0)
Double = tuple[int, int]
"""The first row of the second time, and the number of rows."""


def _doubles(token: Ints, fewest: int) -> Iterator[Double]:
    """Where tokens repeat those just before them, and not a third time."""
    padded = np.concatenate([_PADDING[:WIDTH], token, _PADDING[WIDTH:]], dtype=np.int32)
    for first in range(WIDTH - 1, len(token) + WIDTH - 1, _ROWS_AT_ONCE):
        size = min(_ROWS_AT_ONCE + 1, len(token) + WIDTH - first) + fewest - 1
        # Row n of this view is the tokens shifted by `fewest + n`.
        shifted = np.ndarray((WIDTH - fewest, size), np.int32, padded, 4 * (first + fewest), (4, 4))
        agrees, width = shifted == padded[first : first + size], 1
        while width < fewest:
            agrees, width = agrees[:, width:] & agrees[:, :-width], 2 * width
        lag, source = np.divmod(np.flatnonzero(agrees[:, 1:] > agrees[:, :-1]), size - fewest)
        lag, span = lag + fewest, source[:, None] + np.arange(first + 1, first + 2 * WIDTH + 1)
        length = (padded[span] == padded[span + lag[:, None]]).argmin(axis=1)
        fits = (length >= lag) & (length < 2 * lag)
        yield from zip((span[:, 0] + lag - WIDTH)[fits].tolist(), lag[fits].tolist(), strict=True)


def _between_files(rows: Rows, visit: Ints) -> Iterator[Double]:
    if not len(rows.contested):
        return
    starts = np.flatnonzero(np.diff(rows.file)) + 1
    sizes = np.arange(2 * WIDTH, 0, -1)
    room = np.minimum(*(rows.file_sizes[rows.file[own]] for own in (starts - 1, starts)))
    fits = visit.take(starts[:, None] - sizes, mode="clip") == visit[starts, None]
    which, size_at = np.nonzero(fits & (sizes <= room[:, None]))
    for start, size in zip(starts[which].tolist(), sizes[size_at].tolist(), strict=True):
        if (visit[start - size : start] == visit[start : start + size]).all():
            yield start, size


def resumed(rows: Rows) -> Ints | None:
    """For each row, the one just before that it repeats, or else itself."""
    visit = rows.user.astype(np.int32) * _ODD + rows.truth.astype(np.int32)
    original = None
    for start, size in chain(
        _between_files(rows, visit),
        _doubles(visit * _ODD + rows.answer, _FEWEST_WITH_ANSWERS),
        _doubles(visit, _FEWEST_TRUTHS),
    ):
        before, again = slice(start - size, start), slice(start, start + size)
        if original is not None and (np.diff(original[before.start : again.stop]) != 1).any():
            continue
        if is_surprising(rows, start, again.stop, size) and not asks_anew(rows, again, before):
            original = np.arange(len(rows)) if original is None else original
            original[again] = original[before]
    return original
