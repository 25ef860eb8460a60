"""Which rows of a table with a row for each guess are one sample, and in which order."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Floats, Ints, Mask, occurrence
from llmmob_tui.model.keys import codes_of, firsts_of

RISING = "scores that never fall"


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

    @property
    def slot(self) -> Ints:
        """For each row, from 0."""
        slot = np.empty(len(self.order), np.int32)
        slot[self.order] = occurrence(self.sample[self.order])
        return slot

    def causes(self) -> Iterator[tuple[int, str]]:
        """The first row of each doubtful sample, and the cause."""
        firsts = firsts_of(self.sample)
        for sample in np.flatnonzero(self.is_doubtful).tolist():
            yield int(firsts[sample]), next(why for why, own in self.doubts.items() if own[sample])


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


def _of_places(rows: Guesses, sample: Ints, is_named: bool) -> dict[str, Mask]:
    is_flagged, truths = rows.is_flagged, rows.place if rows.is_flagged else rows.truth
    is_one = (_kinds(sample, rows.place) == 1) & (np.bincount(sample) > 1)
    return {
        "several true places": _kinds(sample, truths, rows.is_true | (not is_flagged)) > 1,
        "a flag that is neither yes nor no": _any(sample, is_flagged & (rows.truth < 0)),
        "one guess in every row": is_one & (not is_named),
    }


def by_rank(rows: Guesses, rank: Floats, is_named: bool) -> Ordering:
    """A key whose ranks recur has several samples, each of which starts where the rank turns.

    `is_named` if the user has said what the column is.
    """
    first = int(not (rank == 0).any())
    rank = np.nan_to_num(rank, nan=first, posinf=-1, neginf=-1).clip(-1, 1e9)
    sample = codes_of(rows.key) if rows.is_flagged else codes_of(rows.key, rows.truth)
    if occurrence(codes_of(sample, rank.astype(np.int32))).any():
        steps = np.sign(np.diff(rank)) * (np.diff(sample) == 0)
        starts = np.append(True, steps != (-1 if steps.sum() < 0 else 1))
        sample = np.cumsum(starts, dtype=np.int32) - 1
    order = np.lexsort((rank, sample))
    has_gap = _any(sample[order], rank[order] != first + occurrence(sample[order]))
    doubts = {f"ranks other than {first}, {first + 1}, {first + 2}, …": has_gap}
    return _ordering(sample, order, _of_places(rows, sample, is_named) | doubts, {})


def by_score(rows: Guesses, score: Floats, is_named: bool) -> Ordering:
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
        "one score in every row": (sizes > 1) & (not steps.any()),
        RISING: (sizes > 1) & (not (is_named or (steps < 0).any())),
    }
    twice = {"a guess twice": _kinds(sample, rows.place) < sizes}
    return _ordering(sample, order, _of_places(rows, sample, is_named) | twice, doubts)


def disagree(rows: Guesses, a: Ordering, b: Ordering) -> bool:
    """Whether they give some true place another slot."""
    is_sure = ~a.is_doubtful[a.sample] & ~b.is_doubtful[b.sample]
    return bool((a.slot != b.slot)[rows.is_true & is_sure].any())


def _hits(rows: Guesses, ordering: Ordering) -> tuple[Ints, Ints]:
    """The best slot of each true place that is in a list, and the length of that list."""
    hits = ordering.order[rows.is_true[ordering.order]]
    hits = hits[np.diff(ordering.sample[hits], prepend=-1) != 0]
    sizes = np.bincount(ordering.sample)[ordering.sample[hits]]
    return ordering.slot[hits][sizes > 1], sizes[sizes > 1]


def seems_reversed(rows: Guesses, ordering: Ordering) -> bool:
    """Whether true places lie nearer the end than chance allows, by three standard errors."""
    slots, sizes = _hits(rows, ordering)
    return bool((slots - (sizes - 1) / 2).sum() > 3 * ((sizes**2 - 1).sum() / 12) ** 0.5)


def starts_with_truths(rows: Guesses, ordering: Ordering) -> bool:
    """As candidates do that were drawn up around the true place."""
    slots, _ = _hits(rows, ordering)
    return len(slots) >= 20 and not slots.any()


def starts_with_repeats(rows: Guesses, ordering: Ordering) -> bool:
    """Runs often agree, but hardly any list has its first guess second too."""
    seconds = np.flatnonzero(ordering.slot[ordering.order] == 1)
    place = rows.place[ordering.order]
    return bool(np.count_nonzero(place[seconds] == place[seconds - 1]) > 1 + 0.03 * len(seconds))
