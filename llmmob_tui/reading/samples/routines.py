"""Holds the step backs that were found against the stretches that the run repeats anyway."""

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import mixed
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.stretches import Stretches

_WIDTH, _ROWS_JUDGED = 8, 20_000
_SHARE_IN_A_ROUTINE, _LONGER = 0.2, 1.6


def _longest_routine(tokens: Ints) -> int:
    """The longest stretch that occurred before, or 0 if few rows are in such stretches."""
    tokens = tokens[:_ROWS_JUDGED]
    sizes = [own.stop - own.start for own in Stretches(tokens, _WIDTH)]
    return max(sizes) if sum(sizes) > _SHARE_IN_A_ROUTINE * len(tokens) else 0


def beyond_routines(rows: Rows, original: Ints) -> Ints:
    """Without the stretches of one user that are no longer than those of everyone's routine."""
    order, place = rows.by_user
    is_kept = original[order] == order
    kept, copy = order[is_kept], order[~is_kept]
    stretch = np.cumsum(np.diff(place[copy], prepend=-2) > 1)
    has_other_answers = np.bincount(stretch, rows.answer[copy] != rows.answer[original[copy]]) > 0
    visits = rows.visits[kept]
    longest = np.where(
        has_other_answers,
        _longest_routine(visits),
        _longest_routine(mixed(visits).view(np.int64) + rows.answer[kept]),
    )
    is_routine = np.bincount(stretch) <= _LONGER * longest
    # No habit leads from one user's rows to the next's.
    is_copy = original != np.arange(len(rows))
    goes_on = is_copy[1:] & is_copy[:-1] & (np.diff(original) == 1) & (np.diff(rows.user) != 0)
    is_routine[stretch[(np.append(goes_on, False) | np.append(False, goes_on))[copy]]] = False
    original[copy[is_routine[stretch]]] = copy[is_routine[stretch]]
    return original
