"""Rows that repeat others by their name, or by the question that they store."""

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import codes_of, distinct_of, firsts_of
from llmmob_tui.reading.samples.rows import NO_KEY, Rows

_MOST_CONFLICTS = 0.1
_MOST_TIMES_ASKED = 3
"""A user who has the same question more often than this in one file follows a routine."""


def without_row_numbers(rows: Rows, name: Ints) -> Ints:
    """Names, but for those of a file that counts up its rows anew, from one user to the next.

    Names are coded as they first appear, so each such file has the codes 1, 2, 3 and so on.
    """
    sizes, file = rows.file_sizes, rows.file
    starts = file.searchsorted(np.arange(len(sizes)))
    if np.count_nonzero(name[starts] == 1) < 2:
        return name
    counts_up = np.bincount(file, name != np.arange(len(rows)) - starts[file] + 1) == 0
    has_users = np.bincount(file, rows.user != rows.user[starts][file]) > 0
    if not (counts_up & has_users).any():
        return name
    # Another row of the same name should be the same user's, with the same truth.
    times, alike = (np.bincount(own)[own] for own in (name, codes_of(name, rows.visits)))
    differs = np.bincount(file, alike < times) > _MOST_CONFLICTS * np.bincount(file, times > 1)
    return np.where((counts_up & has_users & differs)[file], NO_KEY, name)


def keyed_repeats(rows: Rows, key: Ints, *, is_name: bool = False) -> Ints | None:
    """For each row, the one that stands for its user, key and truth. None if keys tell nothing.

    A key that recurs with other truths is a trajectory's, a short history or a file's row number.
    """
    keyed = np.flatnonzero(key != NO_KEY)
    if not len(keyed) or (not is_name and key[keyed].min() == key[keyed].max()):
        return None
    if len(distinct_of(key[keyed])) == len(keyed):
        return np.arange(len(rows))
    own = rows if len(keyed) == len(rows) else rows.take(keyed)
    asked = codes_of(own.user, key[keyed])
    original, repeats = np.arange(len(rows)), len(keyed) - len(firsts_of(asked))
    if not repeats:
        return original
    sample = codes_of(asked, own.truth)
    if sample.max() - asked.max() > _MOST_CONFLICTS * repeats:
        return None
    if not is_name:
        times = np.bincount(codes_of(sample, own.file), own.answered)
        if times[times > _MOST_TIMES_ASKED].sum() > _MOST_CONFLICTS * repeats:
            return None
    from llmmob_tui.reading.samples.turns import standing_rows

    original[keyed] = keyed[standing_rows(own, sample)[sample]]
    return original
