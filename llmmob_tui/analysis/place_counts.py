"""How often each place is true, guessed first, or mistaken for another."""

from typing import NamedTuple

import numpy as np

from llmmob_tui.metrics import place_f1
from llmmob_tui.model.columnar import EVERY_ROW, Floats, Ints, Rows
from llmmob_tui.model.run import Run


class PlaceCounts(NamedTuple):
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


def confusions(run: Run, rows: Rows = EVERY_ROW) -> tuple[Ints, Ints, Ints]:
    """Each wrong (truth, first guess) and its count, the most common first."""
    truth, first = run.truth[rows].astype(np.int64), run.first[rows]
    wrong = (truth != first) & (first >= 0)
    pairs, counts = np.unique((truth * len(run.places) + first)[wrong], return_counts=True)
    order = np.argsort(-counts, kind="stable")
    truth, guess = np.divmod(pairs[order], len(run.places))
    return truth.astype(np.int32), guess.astype(np.int32), counts[order].astype(np.int32)
