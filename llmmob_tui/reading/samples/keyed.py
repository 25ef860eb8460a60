"""Rows that repeat others by their name, or by the question that they store."""

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import codes_of, distinct_of, firsts_of
from llmmob_tui.reading.samples.rows import NO_KEY, Rows

_MOST_CONFLICTS = 0.1
_MOST_TIMES_ASKED = 3
"""A user who has the same question more often than this in one file follows a routine."""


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
