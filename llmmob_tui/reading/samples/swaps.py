"""Rows that have changed places with others nearby, as when calls finish out of order.

A swap of two equal truths leaves no trace, so where others show, order may not tell those apart.
"""

import numpy as np
from numpy.typing import NDArray

from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import match_in_order, sample_keys

_NEARBY = 12


def expected_rows(partner: Ints, user: Ints, offsets: Ints) -> Ints:
    """Where in A each row of B belongs, going by the user's last pair before it, or the first."""
    rows, paired = np.arange(len(partner)), np.flatnonzero(partner >= 0)
    after = np.minimum(paired.searchsorted(rows), len(paired) - 1)
    before = paired[np.maximum(paired.searchsorted(rows, "right") - 1, 0)]
    nearest = np.where(user[before] == user, before, paired[after])
    found: Ints = np.clip(partner[nearest] + rows - nearest, offsets[user], offsets[user + 1])
    return found


def _within(keys: Ints, among: Ints, reach: int) -> Ints:
    """How many of `among`, which is sorted, lie so close to each key."""
    return among.searchsorted(keys + reach, "right") - among.searchsorted(keys - reach)


class Swaps:
    """`partner` is from the alignment, and `unaligned` the rows that may have moved."""

    def __init__(
        self, a_visit: Ints, b_visit: Ints, expected: Ints, partner: Ints, unaligned: Mask
    ) -> None:
        self._a = sample_keys(a_visit, np.arange(len(a_visit)))
        self._b = sample_keys(b_visit, expected)
        free, wanted = np.sort(np.delete(self._a, partner[partner >= 0])), self._b[unaligned]
        at = free.searchsorted(wanted)
        distance = np.minimum(*(abs(free.take(at - n, mode="clip") - wanted) for n in (0, 1)))
        near = distance[distance <= _NEARBY]
        # Rows that each table has omitted are as often a little further apart.
        further = np.count_nonzero(distance <= 2 * _NEARBY) - len(near)
        self.are_seen = len(near) > 3 * further and 4 * len(near) > len(distance)
        self._moved = np.flatnonzero(unaligned)[distance <= _NEARBY]
        self._reach = int(np.quantile(near, 0.9)) + 1 if self.are_seen else 0
        # A row that was overtaken seems to have moved one further than it did.
        self._step = max(int(np.quantile(near, 0.5)) - 1, 1) if self.are_seen else 0

    def _are_near(self) -> Mask:
        return _within(np.arange(len(self._b)), self._moved, self._reach + 1) > 0

    def chance_hidden(self, partner: Ints) -> NDArray[np.float64]:
        """That a row swapped with an equal: by the rate of swaps, or 1 beside one."""
        keys, among = self._a[partner], np.sort(self._a)
        is_beside = self._are_near() & (_within(keys, among, self._reach) > 1)
        twins = _within(keys, among, self._step) - 1
        return np.where(is_beside, 1, len(self._moved) / len(self._b) * twins / self._step)

    def in_sums(self, partner: Ints, is_paired: Mask) -> Ints:
        """Partners for the other rows near a swap, where both tables have as many of a truth."""
        ours = np.flatnonzero(~is_paired)
        theirs = np.delete(np.arange(len(self._a)), partner[is_paired])
        keys = np.r_[self._a[theirs], self._b[ours]]
        order, cluster = np.argsort(keys), np.empty(len(keys), np.int32)
        cluster[order] = np.cumsum(np.diff(keys[order], prepend=keys.min()) > 2 * self._reach)
        in_a, in_b = np.split(cluster, [len(theirs)])
        is_even = np.bincount(in_a, minlength=in_b.max() + 1)[in_b] == np.bincount(in_b)[in_b]
        chosen = is_even & (np.bincount(in_b, self._are_near()[ours]) > 0)[in_b]
        found = np.full(len(partner), -1)
        found[ours[chosen]] = theirs[match_in_order(in_b, in_a)[chosen]]
        return found
