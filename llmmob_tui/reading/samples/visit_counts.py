"""Whether two tables ask the same samples, going by how often each user is at each place.

This needs no order and no rare place. Two parts of one run differ in those counts as two draws do;
two runs differ only by the rows that they lack.
"""

from collections.abc import Iterator
from enum import IntEnum
from math import log

import numpy as np

from llmmob_tui.model.columnar import Floats, Ints, Mask
from llmmob_tui.model.keys import codes_of, firsts_of
from llmmob_tui.reading.samples.glance import share_rare_stays
from llmmob_tui.reading.samples.rows import LONGEST_ROUTINE


class Verdict(IntEnum):
    PARTS = 0
    UNCLEAR = 1
    RUNS = 2


_LIMITS = {Verdict.RUNS: (0.35, 10, 6), Verdict.UNCLEAR: (0.5, 6, 3)}
"""The most dispersion, and the bits of evidence that counts need if they differ or are equal."""
_LOOSE, _BITS_IF_LOOSE, _RARE, _IRREGULAR = 0.8, 10, 8, 0.88
_ROWS_JUDGED, _FEWEST_MISSES = 5000, 20


def _misses_by_lag(user: Ints, visit: Ints, at_random: Floats) -> Iterator[float]:
    """For each lag that enough rows have, their misses as a share of those in random order."""
    for lag in range(2, LONGEST_ROUTINE):
        rows = np.flatnonzero(user[lag:] == user[:-lag]) + lag
        if (expected := at_random[rows - 1].sum()) >= _FEWEST_MISSES:
            # The best of many lags is lucky, so each is taken two deviations worse.
            yield np.count_nonzero(visit[rows] != visit[rows - lag]) / expected + 2 / expected**0.5


def _irregularity(user: Ints, visit: Ints) -> float:
    """1 for rows in random order, and 0 for people who stay put or follow a routine."""
    order = np.argsort(user, kind="stable")
    user, visit = user[order], visit[order]
    counts = np.bincount(visit)
    at_random = (1 - (counts[visit] - 1) / np.maximum(np.bincount(user)[user] - 1, 1))[1:]
    goes_on = user[1:] == user[:-1]
    here, there = visit[:-1][goes_on], visit[1:][goes_on]
    # What follows a place is guessed to be the same place, or what followed it the last time,
    # or what came a week or so before.
    order = np.argsort(here, kind="stable")
    as_before = (np.diff(here[order]) == 0) & (np.diff(there[order]) == 0)
    misses = len(here) - max(int((here == there).sum()), int(as_before.sum()))
    by_place = misses / max(float(at_random[goes_on].sum()), 1)
    return min(by_place, *_misses_by_lag(user[:_ROWS_JUDGED], visit, at_random), 1)


def _bits(dispersion: float, freedom: int, most: float) -> float:
    """The evidence against two draws, whose dispersion is 1."""
    return freedom * (dispersion - 1 - log(dispersion)) / log(4) if 0 < dispersion <= most else 0


def _is_stratified(a: Ints, b: Ints) -> bool:
    """Whether equal totals are divided alike, but for rounding."""
    most = np.zeros((a + b).max() + 1, np.int64)
    np.maximum.at(most, a + b, a)
    return bool((most[a + b] - a <= 1).all())


def _went_elsewhere(visitor: Ints, a: Ints, b: Ints) -> bool:
    """Whether users have other places in as many rows. Lost rows would vary their number too."""
    only_a, only_b = (np.bincount(codes_of(visitor), np.maximum(d, 0)) for d in (a - b, b - a))
    gaps = np.sort(only_a - only_b)
    return bool(np.count_nonzero(only_a * only_b) > 2 * abs(gaps - gaps[len(gaps) // 2]).sum() + 1)


def verdict(user: Ints, truth: Ints, is_second: Mask) -> Verdict:
    """A chi-squared test for counts that agree too well, over the users of both tables."""
    sides = ~is_second, is_second
    a_rows, b_rows = (np.bincount(user[side], minlength=user.max() + 1) for side in sides)
    shared = np.minimum(a_rows, b_rows)
    if 2 * shared.sum() < max(a_rows.sum(), b_rows.sum()):
        return Verdict.PARTS
    visit = codes_of(user, truth)
    visitor = user[firsts_of(visit)]
    used = shared[visitor] > 0
    a, b = (np.bincount(visit[side], minlength=len(visitor))[used] for side in sides)
    share = (a_rows / np.maximum(a_rows + b_rows, 1))[visitor[used]]
    # Stratified folds are dealt out in turn, so that every odd count differs by one.
    is_dealt = abs(a - b).max() == 1 and 4 * np.count_nonzero(a - b) > len(a)
    if is_dealt or not (freedom := len(a) - int(np.count_nonzero(shared))):
        return Verdict.PARTS
    # Equal counts still leave open half a row either way.
    squares = ((a - (a + b) * share) ** 2 + 1 / 48) / ((a + b) * share * (1 - share))
    dispersion = float(squares.sum() / freedom)
    if dispersion > _LOOSE and not share_rare_stays(user, truth, is_second):
        return Verdict.PARTS
    irregularity = max(_irregularity(user[side], visit[side]) for side in sides)
    at_random = max(irregularity**2, 1e-9)
    for found, (most, if_different, if_equal) in _LIMITS.items():
        needed = if_different if (a - b).any() else if_equal
        if _bits(dispersion / at_random, freedom, most) >= needed:
            return Verdict.UNCLEAR if _went_elsewhere(visitor[used], a, b) else found
    # Looser agreement counts if rare places show it, among people with hardly any routine.
    is_rare = (a + b > 1) & (a + b <= _RARE)
    rare = float(squares[is_rare].sum()) / max(int(is_rare.sum()), 1) / at_random
    place = truth[firsts_of(visit)][used]
    by_place = (np.bincount(place, own).astype(np.int64) for own in (a, b))
    is_split = _is_stratified(a, b) or _is_stratified(*by_place)
    is_alike = (
        irregularity >= _IRREGULAR and _bits(rare, int(is_rare.sum()), _LOOSE) >= _BITS_IF_LOOSE
    )
    return Verdict.UNCLEAR if is_alike and not is_split else Verdict.PARTS
