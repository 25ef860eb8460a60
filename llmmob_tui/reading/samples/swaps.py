"""Rows that have changed places with others nearby, as when calls finish out of order.

A swap of two equal truths leaves no trace, so where others show, order cannot tell those apart.
"""

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import sample_keys

_NEARBY = 12


def expected_rows(partner: Ints, user: Ints, offsets: Ints) -> Ints:
    """Where in A each row of B belongs, going by the user's last pair before it, or the first."""
    rows, paired = np.arange(len(partner)), np.flatnonzero(partner >= 0)
    after = np.minimum(paired.searchsorted(rows), len(paired) - 1)
    before = paired[np.maximum(paired.searchsorted(rows, "right") - 1, 0)]
    nearest = np.where(user[before] == user, before, paired[after])
    found: Ints = np.clip(partner[nearest] + rows - nearest, offsets[user], offsets[user + 1])
    return found


def reach_of(a_visit: Ints, b_visit: Ints, expected: Ints, partner: Ints, moved: Mask) -> int:
    """How far rows may have moved. 0 unless these tend to have a free row of their truth nearby."""
    free = np.setdiff1d(np.arange(len(a_visit)), partner)
    keys, wanted = np.sort(sample_keys(a_visit[free], free)), sample_keys(b_visit, expected)[moved]
    at = keys.searchsorted(wanted)
    distance = np.minimum(*(abs(keys.take(at - n, mode="clip") - wanted) for n in (0, 1)))
    near = distance[distance <= _NEARBY]
    # Rows that each table has omitted are as often a little further apart.
    further = np.count_nonzero(distance <= 2 * _NEARBY) - len(near)
    is_swapped = len(near) > 3 * further and 4 * len(near) > len(distance)
    return 2 * int(np.quantile(near, 0.9)) + 2 if is_swapped else 0


def clusters(a_visit: Ints, b_visit: Ints, expected: Ints, reach: int) -> list[Ints]:
    """For A and for B, numbers that are equal for the rows of one truth that may have swapped."""
    keys = sample_keys(np.r_[a_visit, b_visit], np.r_[np.arange(len(a_visit)), expected])
    order, cluster = np.argsort(keys), np.empty(len(keys), np.int32)
    cluster[order] = np.cumsum(np.diff(keys[order], prepend=keys.min()) > reach)
    return np.split(cluster, [len(a_visit)])
