"""Whether rows are a selection of others, going by their order where their counts show nothing.

A few rows fit into many by chance. How often they also fit when rotated is that chance: rotation
keeps a user's places and routine, and loses only the position in time. A permutation test.
"""

from math import log2

import numpy as np

from llmmob_tui.model.columnar import Ints

_ROTATIONS, _ROWS_JUDGED = 16, 20_000
_MOST_STAYING, _REGULAR, _LONGEST_ROUTINE = 0.6, 0.9, 64


def is_subsequence(part: list[int], whole: list[int]) -> bool:
    rest = iter(whole)
    return all(token in rest for token in part)


def _continues_a_routine(part: list[int], whole: list[int]) -> bool:
    both, lags = np.array(whole + part), range(1, min(len(whole), _LONGEST_ROUTINE))
    return any((both[lag:] == both[:-lag]).mean() >= _REGULAR for lag in lags)


def _by_user(user: Ints, token: Ints, rows: Ints) -> list[list[int]]:
    rows = rows[np.argsort(user[rows], kind="stable")]
    return [own.tolist() for own in np.split(token[rows], np.flatnonzero(np.diff(user[rows])) + 1)]


def bits_of_order(user: Ints, token: Ints, rows: Ints, among: Ints) -> float:
    """The evidence, or 0 unless each user's `rows` are in order `among` that user's others."""
    parts, wholes = _by_user(user, token, rows), _by_user(user, token, among)
    if not all(map(is_subsequence, parts, wholes)):
        return 0
    # Shards that divide long stays between them fit into one another too.
    if sum(np.count_nonzero(np.diff(own) == 0) for own in wholes) > _MOST_STAYING * len(among):
        return 0
    bits, judged = 0.0, 0
    for part, whole in zip(parts, wholes, strict=True):
        if judged > _ROWS_JUDGED:
            break
        judged += len(whole)
        if _continues_a_routine(part, whole):
            continue
        cuts = {len(part) * n // _ROTATIONS for n in range(_ROTATIONS)}
        fitting = sum(is_subsequence(part[cut:] + part[:cut], whole) for cut in cuts)
        bits += log2(len(cuts) / fitting)
    return bits
