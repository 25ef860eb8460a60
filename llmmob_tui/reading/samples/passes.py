"""Where a file that goes user by user starts over, or returns to earlier users."""

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import codes_of, firsts_of
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.stretches import asks_anew

_MOST_PASSES, _SHORTEST_USUAL_BLOCK = 8, 3


def pass_starts(rows: Rows) -> Ints:
    """The rows at which a file that goes user by user returns to its early users."""
    changes = np.flatnonzero(rows.user[1:] != rows.user[:-1]) + 1
    changes = changes[rows.file[changes] == rows.file[changes - 1]]
    # Users are numbered as they first appear, which may be in another file.
    step = rows.user[changes - 1] - rows.user[changes]
    returns: Ints = changes[step > max(int(rows.user.max()) // 4, 1)]
    if not len(returns):
        return returns
    member = codes_of(rows.file, rows.user)
    returns = returns[firsts_of(member)[member[returns]] < returns]
    files, first, counts = np.unique(rows.file[returns], return_index=True, return_counts=True)
    start, end = rows.file.searchsorted(files), returns[first]
    blocks = changes.searchsorted(end) - changes.searchsorted(start) + 1
    goes_by_user = (counts < _MOST_PASSES) & (end - start >= _SHORTEST_USUAL_BLOCK * blocks)
    returns = returns[np.repeat(goes_by_user, counts)]
    return np.array([row for row in returns.tolist() if not _is_replay(rows, row)], np.int64)


def _is_replay(rows: Rows, row: int) -> bool:
    """Whether the file leaps on, to new users or to where it was, before it has caught up."""
    start, end = rows.file.searchsorted([rows.file[row], rows.file[row] + 1])
    reached = rows.user[start:row].max()
    if not len(ahead := np.flatnonzero(rows.user[row:end] >= reached) + row):
        return False
    last, goes_on = rows.user[ahead[0] - 1], rows.user[ahead[0]]
    return bool(goes_on > reached or 2 * (reached - last) > max(reached - rows.user[row], 2))


def to_earlier_users(rows: Rows) -> Ints | None:
    """For each row, the one that it repeats where a job returned to a user, caught up and went on.

    No habit leads from one user to the next, so such a stretch counts however short or dull.
    """
    changes = np.flatnonzero(rows.user[1:] != rows.user[:-1]) + 1
    returns = changes[rows.user[changes] < rows.user[changes - 1]]
    if not 0 < len(returns) < _MOST_PASSES or len(rows) < _SHORTEST_USUAL_BLOCK * len(changes):
        return None
    original, edges = np.arange(len(rows)), [0, *returns.tolist(), len(rows)]
    for start, row, end in zip(edges, edges[1:], edges[2:], strict=False):
        # Users only rise between two returns.
        last = rows.user[row - 1]
        size = row - start - rows.user[start:row].searchsorted(last)
        size += rows.user[row:end].searchsorted(last)
        before, again = slice(row - size, row), slice(row, row + size)
        is_inside = start < before.start and again.stop < end
        if is_inside and all((own[before] == own[again]).all() for own in (rows.user, rows.truth)):
            original[again] = original[again if asks_anew(rows, again, before) else before]
    return original
