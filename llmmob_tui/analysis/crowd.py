"""Baselines that count over other users: `popular` and `transitions`.

Users fall into folds, and a sample is ranked from the samples of the other folds alone. Those say
how often people stay where they are, return to another place of their prompt, or go to a new one.
Each of the three shares is divided among its places by the counts.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from llmmob_tui.analysis.baselines import Candidates, Lengths, gathered, joined
from llmmob_tui.analysis.prompts import Prompts
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Ints, Mask
from llmmob_tui.model.keys import distinct_of, match_keys, sample_keys
from llmmob_tui.model.run import Lists
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary
from llmmob_tui.support import progress

FOLDS = 10
_STAYS, _RETURNS, _EXPLORES = range(3)
# Popularity counts as this many moves out of every place, so it decides where moves are few.
_PRIOR_MOVES = 5


class _Counts(NamedTuple):
    """Where the other folds' samples went. All moves start from 0 if the last place is ignored."""

    moves: Ints
    """Sorted keys of (start, place)."""
    times: Ints
    popularity: Floats
    shares: Floats
    name_order: Ints
    """Breaks ties, so that the order of the files cannot."""

    def weight(self, start: Ints, place: Ints) -> Floats:
        count = np.append(self.times, 0)[match_keys(sample_keys(start, place), self.moves)]
        weight: Floats = count + _PRIOR_MOVES * self.popularity[place]
        return weight

    def total(self, start: Ints) -> Floats:
        """The weight of all places together."""
        first, last = (self.moves.searchsorted(s << 32) for s in (start, start + 1))
        sums = columnar.offsets_of(self.times)
        total: Floats = sums[last] - sums[first] + _PRIOR_MOVES * self.popularity.sum()
        return total

    def likeliest(self, start: Ints, wanted: Ints) -> Lists:
        """For each start, at least its `wanted` places of the greatest weight."""
        starts, which = np.unique(start, return_inverse=True)
        most = np.zeros(len(starts), np.int64)
        np.maximum.at(most, which, wanted)
        common = np.lexsort((self.name_order, -self.popularity))[
            : np.count_nonzero(self.popularity)
        ]
        most = np.minimum(most, len(common))
        fallback = sample_keys(np.repeat(starts, most), common[columnar.ranges(most * 0, most)])
        keys = distinct_of(np.concatenate([self.moves, fallback]))
        owner, place = keys >> 32, keys & 0xFFFFFFFF
        place = place[np.lexsort((self.name_order[place], -self.weight(owner, place), owner))]
        first, last = owner.searchsorted(start), owner.searchsorted(start, "right")
        lengths = np.minimum(last - first, wanted)
        return Lists(place[columnar.ranges(first, lengths)], columnar.offsets_of(lengths))


def _kind(place: Ints, last_place: Ints, is_visited: Mask) -> Ints:
    return np.where(place == last_place, _STAYS, np.where(is_visited, _RETURNS, _EXPLORES))


def _count(start: Ints, truth: Ints, kind: Ints, places: Vocabulary) -> _Counts:
    moves, count = np.unique(sample_keys(start, truth), return_counts=True)
    popularity = np.bincount(truth, minlength=len(places)) / max(len(truth), 1)
    return _Counts(moves, count, popularity, np.bincount(kind, minlength=3) + 0.5, places.sort_rank)


def _rank_fold(prompts: Prompts, start: Ints, counts: _Counts, depth: int) -> Lists:
    own, everyone = Candidates.of(prompts), np.arange(len(prompts))
    visited = sample_keys(own.sample, own.place)
    others = counts.likeliest(start, depth + np.bincount(own.sample, minlength=len(prompts)))
    pools = [visited]
    for lists in filter(None, (others, prompts.offered)):
        pools.append(sample_keys(np.repeat(everyone, lists.lengths), lists.items))
    keys = distinct_of(np.concatenate(pools))
    sample, place = keys >> 32, keys & 0xFFFFFFFF
    stays = np.zeros(len(keys))
    stays[keys.searchsorted(visited)] = own.total()
    kind = _kind(place, prompts.last_place[sample], stays > 0)
    weight = counts.weight(start[sample], place)
    # The user's own stays count too: others may never have been to this user's home.
    totals = np.bincount(sample * 3 + kind, weight + stays, 3 * len(prompts)).reshape(-1, 3)
    of_visited = np.bincount(sample, weight * (stays > 0), len(prompts))
    totals = totals.astype(np.float64)
    totals[:, _EXPLORES] = np.maximum(counts.total(start) - of_visited, 0) + _PRIOR_MOVES
    score = counts.shares[kind] * (weight + stays) / totals[sample, kind]
    order = np.lexsort((counts.name_order[place], -score, sample))
    lengths = np.bincount(sample, minlength=len(prompts))
    ranked = Lists(place[order].astype(np.int32), columnar.offsets_of(lengths))
    return prompts.shortlist(ranked, depth)


def _asked(prompts: Prompts, fold: Ints) -> tuple[Ints, Ints]:
    """The samples to rank, fold by fold, and for each sample the one of them that it goes by.

    The samples of a fold that were shown nothing all get the ranking of the first of them.
    """
    is_blank = (prompts.lengths == 0) & (prompts.offered is None)
    stand_in = np.arange(len(prompts), dtype=np.int32)
    for own in range(FOLDS):
        blank = is_blank & (fold == own)
        stand_in[blank] = blank.argmax()
    asked = np.flatnonzero(stand_in == np.arange(len(prompts), dtype=np.int32))
    asked = asked[np.argsort(fold[asked], kind="stable")]
    slot = np.zeros(len(prompts), np.int32)
    slot[asked] = np.arange(len(asked))
    return asked, slot[stand_in]


def _rank_asked(prompts: Prompts, asked: Ints, fold: Ints, start: Ints, depth: int) -> Lists:
    truth, ranked = prompts.truth, []
    kind = _kind(truth, prompts.last_place, prompts.truth_in_prompt).astype(np.int8)
    for own in range(int(fold.max()) + 1):
        rest = fold != own
        counts = _count(start[rest], truth[rest], kind[rest], prompts.dataset.places)
        for samples in prompts.batches(asked[fold[asked] == own]):
            progress.report("Counting over other users", own / FOLDS)
            starts = start[samples].astype(np.int64)
            ranked.append(_rank_fold(prompts.take(samples), starts, counts, depth))
    return joined(ranked)


def _rank(prompts: Prompts, lengths: Lengths, *, from_last_place: bool) -> Lists:
    user = prompts.dataset.user[prompts.target]
    fold = ((np.cumsum(np.bincount(user) > 0) - 1) % FOLDS).astype(np.int8)[user]
    start = (prompts.last_place.astype(np.int32) - NOTHING) * from_last_place
    asked, slot = _asked(prompts, fold)
    return gathered(_rank_asked(prompts, asked, fold, start, lengths.depth), slot)


popular = partial(_rank, from_last_place=False)
transitions = partial(_rank, from_last_place=True)
