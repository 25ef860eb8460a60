"""Omissions that hide each other, where both tables lack rows.

If each lacks another of five stays at home, the rest agree and yet pair out of step. The omissions
that show give each table's rate, and the rates give each pair's chance of being false: the share
of all alignments, weighed by their likelihood, that do without it (a pair hidden Markov model).
"""

import numpy as np
from numpy.typing import NDArray

from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import codes_of
from llmmob_tui.support import progress

Floats = NDArray[np.float64]

_DRIFT = 3
"""Alignments count that stay within this many rows of the one that was found."""
_BAND = np.arange(-_DRIFT, _DRIFT + 2)[:, None]
"""Where in A an alignment may stand before or after a row, from that row's partner."""
_LANE, _RUN_UP = 256, 64
"""Lanes of so many rows are swept side by side, each from a little before its start."""
_RAREST = 1e-7
"""With a smaller product of the two rates, no lane is long enough to put a pair in doubt."""
_MOST_ROUNDS, _SETTLED = 6, 1.2


def _gaps(user: Ints, has_partner: Mask) -> int:
    """The rows that the other table skips. An outage counts little, and a user's ends nothing."""
    rows = np.flatnonzero(has_partner)
    gaps = np.flatnonzero(np.diff(rows) > 1)
    before, after = rows[gaps], rows[gaps + 1]
    return int(np.minimum(after - before - 1, _DRIFT)[user[before] == user[after]].sum())


def _predictability(user: Ints, visit: Ints) -> Floats:
    """The chance of each row's truth, going by the truth before it or the one after."""
    counts, step = np.bincount(visit)[visit], codes_of(visit[:-1], visit[1:])
    elsewhere = np.bincount(step)[step] - 1
    found: Floats = counts / np.bincount(user)[user]
    found[1:] = np.maximum(found[1:], elsewhere / counts[:-1])
    found[:-1] = np.maximum(found[:-1], elsewhere / counts[1:])
    return found


def _sweep(centre: Ints, weight: Floats, agrees: Mask) -> Floats:
    """The forward pass: for each row, the weight of the alignments that reach each of its band.

    Each row has a scale of its own.
    """
    starts, moves = np.arange(0, len(centre), _LANE), np.diff(centre, append=centre[-1])
    found, lanes = np.empty((len(_BAND), len(starts), _LANE)), np.arange(len(starts))
    state = (_BAND >= 0) * np.ones(len(starts))
    for step in range(-_RUN_UP, _LANE):
        if step == 0:
            state[:, 0] = 1
        if step >= 0:
            found[:, :, step] = state
        row = np.clip(starts + step, 0, len(centre) - 1)
        # The row is skipped or paired, and then any number of A's rows are skipped.
        state[1:] += state[:-1] * agrees[:, row] * weight[row]
        state = state.cumsum(axis=0)[np.minimum(_BAND + _DRIFT + moves[row], len(_BAND) - 1), lanes]
        state /= state[-1]
    return found.reshape(len(_BAND), -1)[:, : len(centre)]


def _posterior(centre: Ints, weight: Floats, agrees: Mask) -> tuple[Floats, Floats]:
    """For each row, the chance that it pairs with its `centre`, and that it pairs at all."""
    before = _sweep(centre, weight, agrees)
    after = _sweep(-centre[::-1], weight[::-1], agrees[::-1, ::-1])[::-1, ::-1]
    paired = weight * np.einsum("ij,ij,ij->j", before[:-1], agrees, after[1:])
    total = paired + np.einsum("ij,ij->j", before, after) + np.finfo(float).tiny
    return weight * before[_DRIFT] * after[_DRIFT + 1] / total, paired / total


def chance_out_of_step(
    a: Ints, b: Ints, users: tuple[Ints, Ints], partner: Ints, path: Ints
) -> Floats:
    """For each row of B, the chance that its partner on `path` is another sample.

    `a` and `b` have a code for each user and truth. `path` has the pairs that are in order, and
    `partner` also the rows that swapped or differ, which are no omissions.
    """
    has_partner, is_taken = partner >= 0, np.zeros(len(a), np.bool_)
    if not (lacking_in_a := _gaps(users[1], has_partner)):
        return np.zeros(len(b))
    is_taken[partner[has_partner]] = True
    pairs = int(has_partner.sum())
    seen = np.array([lacking_in_a, _gaps(users[0], is_taken)]) / pairs
    if (rates := seen.prod()) < _RAREST:
        return np.zeros(len(b))
    centre = np.maximum.accumulate(np.maximum(path, 0))
    agrees = np.array([a.take(centre + drift, mode="clip") == b for drift in _BAND[:-1]])
    predictability = _predictability(users[1], b)
    # The hidden omissions raise both rates, and so their own number (expectation maximisation).
    for done in range(_MOST_ROUNDS):
        progress.report("Pairing", done / _MOST_ROUNDS)
        is_true, is_paired = _posterior(centre, 1 / (rates * predictability), agrees)
        hidden = max(np.count_nonzero(path >= 0) - is_paired.sum(), 0) / pairs
        rates, earlier = (seen + hidden).prod(), rates
        if rates < _SETTLED * earlier:
            break
    found: Floats = 1 - is_true * (centre == path)
    return found
