"""Whether rows are a selection of others, going by their order where their counts show nothing.

A few rows fit into many by chance. How often they also fit when rotated is that chance: rotation
keeps a user's places and routine, and loses only the position in time. A permutation test.
Rows that fit without a gap, as a pilot's do, weigh by how seldom the user repeats so many.
"""

from math import inf, log2

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import window_hashes
from llmmob_tui.reading.samples.rows import LONGEST_ROUTINE

_ROTATIONS, _ROWS_JUDGED = 16, 20_000
_MOST_STAYING, _REGULAR = 0.6, 0.9


def is_subsequence(part: list[int], whole: list[int]) -> bool:
    rest = iter(whole)
    return all(token in rest for token in part)


def _continues_a_routine(part: list[int], whole: list[int]) -> bool:
    both, lags = np.array(whole + part), range(1, min(len(whole), LONGEST_ROUTINE))
    return any((both[lag:] == both[:-lag]).mean() >= _REGULAR for lag in lags)


def _by_user(user: Ints, token: Ints, rows: Ints) -> list[list[int]]:
    rows = rows[np.argsort(user[rows], kind="stable")]
    return [own.tolist() for own in np.split(token[rows], np.flatnonzero(np.diff(user[rows])) + 1)]


def _bits_of_rotation(part: list[int], whole: list[int]) -> float:
    cuts = {len(part) * n // _ROTATIONS for n in range(_ROTATIONS)}
    return log2(len(cuts) / sum(is_subsequence(part[cut:] + part[:cut], whole) for cut in cuts))


def _bits_of_block(part: list[int], whole: list[int]) -> float:
    """Minus infinity unless the part stands in the whole without a gap."""
    windows = window_hashes(np.array(whole), len(part))
    if window_hashes(np.array(part), len(part))[0] not in windows:
        return -inf
    counts = np.unique(windows, return_counts=True)[1]
    # Windows overlap, so they are fewer trials than their number.
    trials = len(windows) / len(part)
    return -log2((trials * counts[counts > 1].sum() / len(windows) + 1) / (trials + 1))


def bits_of_order(user: Ints, token: Ints, rows: Ints, among: Ints, held: float) -> float:
    """The evidence, or 0 unless each user's `rows` are in order `among` that user's others.

    `held` is the evidence that they are there at all.
    """
    parts, wholes = _by_user(user, token, rows), _by_user(user, token, among)
    if not all(map(is_subsequence, parts, wholes)):
        return 0
    in_order, in_blocks, judged = held, 0.0, 0
    # Shards that divide long stays between them fit into one another too.
    if sum(np.count_nonzero(np.diff(own) == 0) for own in wholes) > _MOST_STAYING * len(among):
        return 0
    for part, whole in zip(parts, wholes, strict=True):
        if judged > _ROWS_JUDGED:
            break
        judged += len(whole)
        if not _continues_a_routine(part, whole):
            in_order += _bits_of_rotation(part, whole)
            in_blocks += _bits_of_block(part, whole)
    return max(in_order, in_blocks)
