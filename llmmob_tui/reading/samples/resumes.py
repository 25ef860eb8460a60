"""A file that starts with the last few rows of the one before it, as a resumed job's does."""

from collections.abc import Sequence

import numpy as np

from llmmob_tui.model.columnar import Ints, offsets_of
from llmmob_tui.reading.samples.rows import Rows

_LONGEST, _MOST_CHANCE = 32, 0.002


def _times_repeated(columns: Sequence[Ints], size: int) -> int:
    """How often so many rows repeat others shortly before, at the distance where most do."""
    times = []
    for lag in range(1, _LONGEST + 1):
        sums = offsets_of(np.logical_and.reduce([own[lag:] == own[:-lag] for own in columns]))
        times.append(np.count_nonzero(sums[size:] - sums[:-size] == size))
    return int(max(times))


def resumed(rows: Rows) -> Ints | None:
    """For each row, the one of the file before that it repeats, or else itself.

    So few rows are no evidence anywhere else. How often the run repeats as many is the chance.
    """
    if not len(rows.contested):
        return None
    starts = np.flatnonzero(np.diff(rows.file)) + 1
    if len(starts) > _MOST_CHANCE * len(rows):
        return None
    original, visits = np.arange(len(rows)), rows.visits
    for start in starts.tolist():
        room = min(_LONGEST, *rows.file_sizes[rows.file[[start - 1, start]]].tolist())
        for size in range(room, 0, -1):
            before, after = slice(start - size, start), slice(start, start + size)
            if (visits[before] == visits[after]).all():
                is_alike = (rows.answer[before] == rows.answer[after]).all()
                times = _times_repeated((visits, rows.answer) if is_alike else (visits,), size)
                if len(starts) * times <= _MOST_CHANCE * len(rows):
                    original[after] = original[before]
                break
    return original
