"""Which rows of a table with a row for each guess are one sample, and in which order."""

from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Floats, Ints, Mask, occurrence
from llmmob_tui.model.keys import codes_of


class Guesses(NamedTuple):
    """Codes, one for each row."""

    key: Ints
    """Equal within a sample. Without names, it is also equal for a user's other samples."""
    place: Ints
    truth: Ints
    """The true place or, if `is_flagged`, 1 for the guess that is right."""
    is_flagged: bool

    @property
    def is_true(self) -> Mask:
        found: Mask = self.truth == (1 if self.is_flagged else self.place)
        return found


class Ordering(NamedTuple):
    sample: Ints
    """For each row. Samples are numbered as they first appear."""
    order: Ints
    """The rows, sample by sample, with the best guess first."""
    doubts: dict[str, Mask]
    """By cause, the samples whose rows make no one list, or none of a known order."""
    is_no_list: Mask
    is_doubtful: Mask


def _ordering(
    sample: Ints, order: Ints, of_list: dict[str, Mask], of_order: dict[str, Mask]
) -> Ordering:
    doubts = of_list | of_order
    is_no_list, is_doubtful = (np.logical_or.reduce([*own.values()]) for own in (of_list, doubts))
    return Ordering(sample, order, doubts, is_no_list, is_doubtful)


def _any(sample: Ints, marked: Mask) -> Mask:
    return np.bincount(sample, marked) > 0


def _kinds(sample: Ints, values: Ints, among: Mask | bool = True) -> Ints:
    """How many different values each sample has."""
    is_first = occurrence(codes_of(sample, np.where(among, values, -1))) == 0
    return np.bincount(sample, is_first & among).astype(np.int64)


def _of_places(rows: Guesses, sample: Ints) -> dict[str, Mask]:
    is_flagged, truths = rows.is_flagged, rows.place if rows.is_flagged else rows.truth
    return {
        "several true places": _kinds(sample, truths, rows.is_true | (not is_flagged)) > 1,
        "a flag that is neither yes nor no": _any(sample, is_flagged & (rows.truth < 0)),
        "one guess in every row": (_kinds(sample, rows.place) == 1) & (np.bincount(sample) > 1),
    }


def by_rank(rows: Guesses, rank: Floats) -> Ordering:
    """A key whose ranks recur has several samples, each of which starts where the rank falls."""
    first = int(not (rank == 0).any())
    rank = np.nan_to_num(rank, nan=first, posinf=-1, neginf=-1).clip(-1, 1e9)
    sample = codes_of(rows.key) if rows.is_flagged else codes_of(rows.key, rows.truth)
    if occurrence(codes_of(sample, rank.astype(np.int32))).any():
        starts = np.append(True, (np.diff(sample) != 0) | (np.diff(rank) <= 0))
        sample = np.cumsum(starts, dtype=np.int32) - 1
    order = np.lexsort((rank, sample))
    has_gap = _any(sample[order], rank[order] != first + occurrence(sample[order]))
    doubts = {f"ranks other than {first}, {first + 1}, {first + 2}, …": has_gap}
    return _ordering(sample, order, _of_places(rows, sample) | doubts, {})


def by_score(rows: Guesses, score: Floats) -> Ordering:
    """Where the rows are sorted by their scores already, their order settles ties."""
    sample = codes_of(rows.key)
    sizes, order = np.bincount(sample), np.lexsort((-score, sample))
    as_given = np.argsort(sample, kind="stable")
    steps = np.diff(score[as_given])[np.diff(sample[as_given]) == 0]
    level = codes_of(sample, np.unique(score, return_inverse=True)[1])
    is_tied = rows.is_true & (np.bincount(level)[level] > 1) & (steps > 0).any()
    is_verdict = bool(np.array_equal(np.nan_to_num(score) > 0, rows.is_true))
    doubts = {
        "a guess without a score": _any(sample, np.isnan(score)) & (sizes > 1),
        "the true place's score for another guess too": _any(sample, is_tied),
        "scores that only say which guess was right": (sizes > 1) & is_verdict,
        "scores that never fall, so that low ones may be best": (sizes > 1)
        & (not (steps < 0).any()),
    }
    twice = {"a guess twice": _kinds(sample, rows.place) < sizes}
    return _ordering(sample, order, _of_places(rows, sample) | twice, doubts)
