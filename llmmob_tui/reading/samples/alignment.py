"""Aligns two sequences of true places, of which either may lack some."""

from bisect import bisect_left

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask, offsets_of
from llmmob_tui.model.keys import match_keys, window_hashes

_WINDOW = 32
"""Long sequences are cut wherever a window of this many places stands just once in each."""
_FEW_CELLS, _MOST_CELLS = 16_000_000, 400_000_000
"""Of the table of one piece, at a bit each."""
SHORTEST_TELLING = 8
_SHORTEST_CUT = 4
"""Fewer places that are missing at one end may have been omitted one by one."""


def breaks_routine(items: Ints) -> Mask:
    """Where a sequence neither stays put nor goes to and fro, which would agree with anything."""
    found: Mask = (items[:-2] != items[1:-1]) & (items[:-2] != items[2:])
    return found


def _earliest(a: list[int], b: list[int]) -> Ints:
    """The longest common subsequence that keeps to the start of `b`: a partner for each of `a`.

    This is Hyyrö's bit-parallel method: a row of the table has a 0 bit wherever its value rises.
    """
    masks: dict[int, int] = {}
    for index, item in enumerate(b):
        masks[item] = masks.get(item, 0) | 1 << index
    row = ones = (1 << len(b)) - 1
    rows, partner, end = [], [-1] * len(a), len(b)
    for item in a:
        matches = row & masks.get(item, 0)
        rows.append(row := ((row + matches) | (row - matches)) & ones)
    for index in reversed(range(len(a))):
        end = (~rows[index] & ((1 << end) - 1)).bit_length()
        if end and a[index] == b[end - 1]:
            partner[index] = end = end - 1
    return np.array(partner, np.int64)


def _inverse(partner: Ints, size: int) -> Ints:
    inverse, paired = np.full(size, -1), np.flatnonzero(partner >= 0)
    inverse[partner[paired]] = paired
    return inverse


def _align_piece(short: list[int], long: list[int], omitted: float) -> tuple[Ints, Ints]:
    """The two outermost alignments. All others lie between, so they agree where these two do."""
    early, late = _earliest(short, long), _inverse(_earliest(long, short), len(short))
    if (count := int((early >= 0).sum())) == 0:
        return early, late
    # A job that was cut short, or began late, covers one end of the other sequence densely.
    end, start = int(early.max()) + 1, int(late[late >= 0].min())
    span = min(end, len(long) - start)
    if omitted > 0.5 or count < SHORTEST_TELLING:
        return early, late
    if len(long) - span < _SHORTEST_CUT + 3 * omitted * span or span > 1.25 * count + 1:
        return early, late
    start = 0 if span == end else start
    first, last = _align_piece(short, long[start : start + span], 1)
    return np.where(first >= 0, first + start, -1), np.where(last >= 0, last + start, -1)


def _rising(values: list[int]) -> list[int]:
    """The indices of a longest increasing subsequence."""
    tails, ends, before = list[int](), list[int](), list[int]()
    for index, value in enumerate(values):
        length = bisect_left(tails, value)
        before.append(ends[length - 1] if length else -1)
        tails[length : length + 1], ends[length : length + 1] = [value], [index]
    found = ends[-1:]
    while found and before[found[-1]] >= 0:
        found.append(before[found[-1]])
    return found[::-1]


def _anchors(a: Ints, b: Ints) -> tuple[Ints, Ints]:
    """The middles of the windows that stand just once in each sequence, and in the same order."""
    is_easy = len(a) * len(b) < _FEW_CELLS and len(b) < 1.5 * len(a)
    if is_easy or len(a) < _WINDOW:
        return np.zeros(0, np.int64), np.zeros(0, np.int64)

    def single(items: Ints) -> Ints:
        hashes = (window_hashes(items, _WINDOW) >> 1).astype(np.int64)
        _, index, counts = np.unique(hashes, return_inverse=True, return_counts=True)
        turns = offsets_of(breaks_routine(items))
        is_varied = turns[_WINDOW - 2 :] - turns[: 2 - _WINDOW] >= _WINDOW // 4
        return np.where((counts[index] == 1) & is_varied, hashes, -1)

    partner = match_keys(single(a), single(b))
    in_a = np.flatnonzero(partner >= 0)
    if (np.diff(partner[in_a]) < 0).any():
        in_a = in_a[_rising(partner[in_a].tolist())]
    return in_a + _WINDOW // 2, partner[in_a] + _WINDOW // 2


def align(a: Ints, b: Ints, omitted: float = 0) -> tuple[Ints, Mask]:
    """For each item of `a`, its partner in `b` or -1, and whether every best alignment agrees.

    `omitted` is how many items are expected to be missing here and there, for each that is not.
    """
    if len(a) > len(b):
        partner, certain = align(b, a, omitted)
        partner = _inverse(partner, len(a))
        return partner, np.append(certain, False)[partner]
    early, late = np.full((2, len(a)), -1)
    in_a, in_b = _anchors(a, b)
    early[in_a] = late[in_a] = in_b
    edges = np.column_stack([np.r_[-1, in_a, len(a)], np.r_[-1, in_b, len(b)]])
    gaps = np.flatnonzero((np.diff(edges, axis=0) > 1).all(axis=1))
    for gap in gaps.tolist():
        (a_start, b_start), (a_end, b_end) = edges[gap : gap + 2].tolist()
        if (a_end - a_start) * (b_end - b_start) <= _MOST_CELLS:
            ours, theirs = a[a_start + 1 : a_end].tolist(), b[b_start + 1 : b_end].tolist()
            found = _align_piece(ours, theirs, omitted)
            for path, own in zip((early, late), found, strict=True):
                path[a_start + 1 : a_end] = np.where(own >= 0, own + b_start + 1, -1)
    return early, (early == late) & (early >= 0)
