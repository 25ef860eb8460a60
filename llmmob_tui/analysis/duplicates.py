"""Rows that stand in a run twice.

A model that is asked alike answers alike, word for word: the paper's runs hold hundreds of equal
rows. Only a name used twice, or a stretch of rows repeated in order, shows a fault.
"""

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask, TextColumn
from llmmob_tui.model.run import Run

_SHORTEST_STRETCH = 5
_FEWEST_DISTINCT = 3
_MIXER = 1_000_003


def _refine(group: Ints, by: Ints) -> Ints:
    return np.unique((group.astype(np.int64) << 32) + by, return_inverse=True)[1]


def _earlier_twin(run: Run, numbers: list[Ints], texts: list[TextColumn]) -> Ints:
    """For each row, the nearest earlier row that is equal in all these columns, or -1."""
    # A hash of the cheap columns leaves few rows whose text has to be compared.
    rough = np.zeros(len(run), np.int64)
    for column in [*numbers, *(text.lengths() for text in texts)]:
        rough = rough * _MIXER + column
    _, inverse, counts = np.unique(rough, return_inverse=True, return_counts=True)
    rows = np.flatnonzero(counts[inverse] > 1)
    group = inverse[rows]
    for text in texts:
        group = _refine(group, text.take(rows).distinct()[1])
        shared = np.bincount(group)[group] > 1
        rows, group = rows[shared], group[shared]
    order = np.argsort(group, kind="stable")
    repeats = np.flatnonzero(np.diff(group[order]) == 0)
    twin = np.full(len(run), -1)
    twin[rows[order[repeats + 1]]] = rows[order[repeats]]
    return twin


def equal_rows(run: Run) -> Ints:
    """For each row, the earlier row with the same user, truth, answer and reason, or -1."""
    texts = [run.details.texts["reason"], *([run.names] if run.names else [])]
    twin = _earlier_twin(run, [run.user, run.truth, run.first, run.rank, run.length], texts)
    rows = np.flatnonzero(twin >= 0)
    own, other = run.details.lists.take(rows), run.details.lists.take(twin[rows])
    twin[rows[own.any(own.items != other.items)]] = -1
    return twin


def present_twice(run: Run, twin: Ints) -> Mask:
    twice = np.zeros(len(run), np.bool_)
    if run.names:
        twice = (_earlier_twin(run, [run.user, run.truth], [run.names]) >= 0) & (
            run.names.lengths() > 0
        )
    rows = np.flatnonzero(twin >= 0)
    if not len(rows):
        return twice
    # Equal rows share the first of them as their identity.
    identity = np.where(twin >= 0, twin, np.arange(len(run)))
    while (identity[identity] != identity).any():
        identity = identity[identity]
    starts = np.flatnonzero(np.diff(rows, prepend=-2) > 1)
    lengths = np.diff(starts, append=len(rows))
    has_reasons = bool(run.details.texts["reason"].lengths().any())
    for start, length in zip(starts.tolist(), lengths.tolist(), strict=True):
        if length >= _SHORTEST_STRETCH:
            stretch = rows[start : start + length]
            twice[stretch] |= _repeated_in_order(identity, stretch, has_reasons)
    return twice


def _repeated_in_order(identity: Ints, stretch: Ints, has_reasons: bool) -> bool:
    """Whether consecutive rows equal an earlier stretch. Bare ids need a longer one to tell."""
    ids, first = identity[stretch], int(stretch[0])
    if len(set(ids.tolist())) < _FEWEST_DISTINCT or (
        not has_reasons and len(ids) < 4 * _SHORTEST_STRETCH
    ):
        return False
    earliest = int(ids[0])
    starts = earliest + np.flatnonzero(identity[earliest:first] == earliest)
    return any((identity[start : start + len(ids)] == ids).all() for start in starts[:100].tolist())
