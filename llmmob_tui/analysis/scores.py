"""The metrics of a run, of a slice of it, and of each group or place in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from llmmob_tui.metrics import F1, Metric, Tally, place_f1
from llmmob_tui.model.columnar import Floats, Ints
from llmmob_tui.model.run import Run
from llmmob_tui.model.summary import Summary

Rows = Ints | slice
EVERY_ROW = slice(None)


def gains(rank: Ints, metric: Metric) -> Floats:
    reach = min(metric.k, int(rank.max(initial=0))) + 1
    table = np.array([metric.gain(slot) for slot in range(reach)] + [0.0])
    return table[np.minimum(rank, reach)]


@dataclass(frozen=True)
class PlaceCounts:
    """For each place: first guesses that were right, times it was true, times it was first."""

    hits: Ints
    support: Ints
    guessed: Ints

    @classmethod
    def of(cls, truth: Ints, first: Ints, places: int) -> "PlaceCounts":
        counted = truth[truth == first], truth, first[first >= 0]
        return cls(*(np.bincount(codes, minlength=places) for codes in counted))

    @property
    def f1(self) -> Floats:
        scores: Floats = place_f1(self.hits, self.support, self.guessed)
        return scores


def place_counts(run: Run, rows: Rows = EVERY_ROW) -> PlaceCounts:
    return PlaceCounts.of(run.truth[rows], run.first[rows], len(run.places))


def place_counts_by_group(run: Run, rows: Rows, group: Ints) -> tuple[Ints, Ints, PlaceCounts]:
    """The group, the place and the counts of each pair of them that occurs."""
    places, truth, first = len(run.places), run.truth[rows], run.first[rows]
    # One sorted number a count: the pair, then in the last two bits what is counted.
    base = group.astype(np.int64) * places
    keys = np.concatenate(
        [(base + truth) * 4 + (truth == first), (base + first)[first >= 0] * 4 + 2]
    )
    del base
    keys.sort()
    role = keys.astype(np.int8) & 3
    keys >>= 2
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
    hits, support, guessed = (
        np.add.reduceat(counted, starts, dtype=np.int32)
        for counted in (role == 1, role < 2, role == 2)
    )
    groups, place = np.divmod(keys[starts], places)
    return groups, place, PlaceCounts(hits, support, guessed)


def tally(run: Run, rows: Rows = EVERY_ROW) -> Tally:
    """`rows` is not empty."""
    by_rank, places = np.bincount(run.rank[rows]), place_counts(run, rows)
    rank_counts = {rank: int(by_rank[rank]) for rank in np.flatnonzero(by_rank).tolist()}
    return Tally(rank_counts, float((places.support * places.f1).sum() / by_rank.sum()))


def summarise(run: Run, rows: Rows = EVERY_ROW) -> Summary:
    unanswered = int(np.count_nonzero(run.length[rows] == 0))
    return Summary(tally(run, rows), run.count_users(rows), unanswered, run.depth, run.problems)


@dataclass(frozen=True)
class GroupScores:
    """One item for each group that has samples."""

    group: Ints
    samples: Ints
    scores: dict[str, Floats]


def score_groups(run: Run, rows: Rows, codes: Ints, metrics: Sequence[Metric]) -> GroupScores:
    """`codes` gives each row of the run its group."""
    group, rank = codes[rows], run.rank[rows]
    samples = np.bincount(group)
    present = np.flatnonzero(samples)
    scores: dict[str, Floats] = {}
    for metric in metrics:
        if metric == F1:
            groups, _, counts = place_counts_by_group(run, rows, group)
            totals = np.bincount(groups, counts.support * counts.f1)
        else:
            totals = np.bincount(group, gains(rank, metric))
        scores[metric.name] = totals[present] / samples[present]
    return GroupScores(present, samples[present], scores)


def confusions(run: Run, rows: Rows = EVERY_ROW) -> tuple[Ints, Ints, Ints]:
    """Each wrong (truth, first guess) and its count, the most common first."""
    truth, first = run.truth[rows].astype(np.int64), run.first[rows]
    wrong = (truth != first) & (first >= 0)
    pairs, counts = np.unique((truth * len(run.places) + first)[wrong], return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return pairs[order] // len(run.places), pairs[order] % len(run.places), counts[order]


def optimistic_accuracy(accuracy: Floats, samples: Ints) -> Floats:
    """The upper end of Wilson's 95% interval: low only for a user who is surely badly served."""
    z2 = 1.96**2
    spread = np.sqrt(z2 * (accuracy * (1 - accuracy) + z2 / (4 * samples)) / samples)
    upper: Floats = (accuracy + z2 / (2 * samples) + spread) / (1 + z2 / samples)
    return upper
