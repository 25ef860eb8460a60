"""Which rows of a table with a row for each guess are one sample, and in which order."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Floats, Ints, Mask, TextColumn, occurrence
from llmmob_tui.model.keys import codes_of, firsts_of, mixed

MOST_DOUBTFUL = 0.1
RISING, SHUFFLED = "scores that never fall", "rows that nothing tells from other samples'"


class Guesses(NamedTuple):
    """Codes, one for each row."""

    key: Ints
    """Equal within a sample. Without names, it is also equal for a user's other samples."""
    file: Ints
    place: Ints
    truth: Ints
    """The true place or, if `is_flagged`, 1 for the guess that is right."""
    is_flagged: bool
    extras: Mapping[str, TextColumn]

    @property
    def is_true(self) -> Mask:
        found: Mask = self.truth == (1 if self.is_flagged else self.place)
        return found


class Ordering(NamedTuple):
    sample: Ints
    """For each row. Samples are numbered as they first appear."""
    order: Ints
    """The rows, sample by sample, with the best guess first."""
    no_lists: dict[str, Mask]
    """By cause, the samples whose rows make no one list, and below, none of a known order."""
    no_order: dict[str, Mask]

    @property
    def is_doubtful(self) -> Mask:
        found: Mask = np.any([*self.no_lists.values(), *self.no_order.values()], axis=0)
        return found

    @property
    def has_lists(self) -> bool:
        """Whether most rows are in lists. Ordinary runs have ranks and scores too."""
        is_list = (np.bincount(self.sample) > 1) & ~np.any([*self.no_lists.values()], axis=0)
        return bool(is_list[self.sample].mean() >= 0.5)

    @property
    def slot(self) -> Ints:
        """For each row, from 0."""
        slot = np.empty(len(self.order), np.int32)
        slot[self.order] = occurrence(self.sample[self.order])
        return slot

    def causes(self) -> Iterator[tuple[int, str]]:
        """The first row of each doubtful sample, and the cause."""
        firsts, doubts = firsts_of(self.sample), self.no_lists | self.no_order
        for sample in np.flatnonzero(self.is_doubtful).tolist():
            yield int(firsts[sample]), next(why for why, own in doubts.items() if own[sample])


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


def _earliest(keys: Ints, among: Ints) -> Ints:
    """Where `keys` first fit into `among`, in their order. ValueError if they do not."""
    if np.array_equal(keys, among):
        return np.arange(len(keys))
    at, find = -1, among.tolist().index
    return np.array([at := find(key, at + 1) for key in keys.tolist()])


def _rank_by_rank(key: Ints, rank: Ints) -> Iterator[tuple[Ints, Mask]]:
    """Each rank has the samples in the order of the one before, less those whose list has ended."""
    order = np.argsort(rank, kind="stable")
    head, is_unsure = np.arange(len(key)), np.zeros(len(key), np.bool_)
    for above, own in pairwise(np.split(order, np.flatnonzero(np.diff(rank[order])) + 1)):
        try:
            early = above[_earliest(key[own], key[above])]
        except ValueError:
            return
        late = above[::-1][_earliest(key[own][::-1], key[above][::-1])][::-1]
        head[own], is_unsure[own] = head[early], is_unsure[early] | (early != late)
    if is_unsure.mean() < MOST_DOUBTFUL:
        yield codes_of(head), is_unsure


def _groupings(rows: Guesses, key: Ints, rank: Ints) -> Iterator[tuple[Ints, Mask | bool]]:
    """Each row's sample, and whether it may be another's. The likeliest way comes first."""
    for own in (codes_of(key, rows.file), key) if rows.file.any() else (key,):
        if codes_of(own, rank).max() + 1 == len(rank):
            yield own, False
            continue
        steps = np.sign(np.diff(rank)) * (np.diff(own) == 0)
        turns = np.append(True, steps != (-1 if steps.sum() < 0 else 1))
        yield np.cumsum(turns, dtype=np.int32) - 1, False
        yield from ((codes_of(own, other.distinct()[1]), False) for other in rows.extras.values())
        yield from _rank_by_rank(own, rank)


def _are_shuffled(rows: Guesses, key: Ints, slot: Ints, dealt: Ordering) -> bool:
    """Whether the counts are those of lists, as those of a GPU's rank or a trip's step are not."""
    first, later, gaps = rows.is_true[slot == 0], rows.is_true[slot > 0], dealt.is_doubtful
    # The rank of the truth itself has the hits, and nothing else, at its first value.
    if gaps.mean() > 0.02 or not dealt.has_lists or (first.all() and not later.any()):
        return False
    lists = np.bincount(key[firsts_of(dealt.sample)])
    are_distinct = (occurrence(codes_of(key, rows.place)) < lists[key]).mean() > 0.97
    error = rows.is_true.std() * (1 / len(first) + 1 / len(later)) ** 0.5
    # Were the ranks drawn at random, this many samples would lack their first.
    drawn = slot[np.argsort(mixed(np.arange(len(slot))))]
    by_chance = codes_of(key, occurrence(codes_of(key, drawn))).max() + 1 - len(first)
    is_too_even = len(lists) > 2 and by_chance > 2 + 20 * gaps.sum()
    return bool(are_distinct and (is_too_even or first.mean() - later.mean() > 3 * error))


def by_rank(rows: Guesses, values: Floats, is_named: bool) -> Ordering:
    """A sample has one key and each rank once. The grouping with the fewest gaps holds."""
    first = int(not (values == 0).any())
    values = np.nan_to_num(values, nan=first, posinf=-1, neginf=-1).clip(-1, 1e9)
    rank = np.where(values % 1, -1, values).astype(np.int32)
    key = rows.key if rows.is_flagged else codes_of(rows.key, rows.truth)

    def ordered(sample: Ints, is_unsure: Mask | bool = False) -> Ordering:
        order = np.lexsort((rank, sample))
        has_gap = _any(sample[order], rank[order] != first + occurrence(sample[order]))
        gaps = {f"ranks other than {first}, {first + 1}, {first + 2}, …": has_gap}
        is_torn = _any(sample, rows.is_true & is_unsure)
        return Ordering(sample, order, gaps, {"a hit that only a sample id could assign": is_torn})

    # A key's nth row of each rank goes to its nth sample. No grouping has fewer gaps than that.
    dealt = cache(lambda: ordered(codes_of(key, occurrence(codes_of(key, rank)))))
    least = np.inf
    for own in starmap(ordered, _groupings(rows, key, rank)):
        if (doubtful := own.is_doubtful[own.sample].mean()) < least:
            best, least = own, doubtful
        if not (least and dealt().has_lists):
            break
    if least > MOST_DOUBTFUL and _are_shuffled(rows, key, rank - first, dealt()):
        return dealt()._replace(no_order={SHUFFLED: np.bincount(dealt().sample) > 0})
    return best._replace(no_lists=_of_places(rows, best.sample, is_named) | best.no_lists)


def by_score(rows: Guesses, score: Floats, is_named: bool) -> Ordering:
    """A sample has one key and one file. In sorted rows, their order settles ties."""
    sample = codes_of(rows.key, rows.file)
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
    return Ordering(sample, order, _of_places(rows, sample, is_named) | twice, doubts)
