"""Rankings of the prompt's places by simple rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np

from llmmob_tui.analysis.prompts import Prompts
from llmmob_tui.model import columnar
from llmmob_tui.model.baselines import BASELINES
from llmmob_tui.model.columnar import Floats, Ints, Mask
from llmmob_tui.model.dataset import UNKNOWN
from llmmob_tui.model.run import Lists
from llmmob_tui.support import progress
from llmmob_tui.support.cached import cached_property

SAME_TIME_MINUTES = 120
_ROWS_AT_ONCE = 50_000
MINUTES_A_DAY = 24 * 60


class Lengths(NamedTuple):
    history: int
    context: int
    depth: int
    """The most places that a ranking lists."""


@dataclass(frozen=True, eq=False)
class Candidates:
    """The distinct places of each prompt, ordered by sample."""

    prompts: Prompts
    sample: Ints
    place: Ints
    of_stay: Ints
    """The candidate of each of `prompts.stays`."""

    @classmethod
    def of(cls, prompts: Prompts) -> "Candidates":
        (stays, samples), places = prompts.stays, len(prompts.dataset.places)
        keys, of_stay = np.unique(
            samples * places + prompts.dataset.place[stays], return_inverse=True
        )
        return cls(prompts, keys // places, keys % places, of_stay)

    def total(self, per_stay: Floats | Mask | None = None) -> Floats:
        return np.bincount(self.of_stay, per_stay, len(self.place)).astype(np.float64)

    def least(self, per_stay: Ints) -> Ints:
        least = np.full(len(self.place), np.iinfo(np.int64).max)
        np.minimum.at(least, self.of_stay, per_stay.astype(np.int64))
        return least

    @cached_property
    def age(self) -> Ints:
        """For each stay, how many come after it in its prompt."""
        samples = self.prompts.stays[1]
        ends = np.cumsum(np.bincount(samples))
        return ends[samples] - np.arange(1, len(samples) + 1)

    @cached_property
    def minutes_from_target(self) -> Ints:
        """For each stay, the distance between its start and the target's, around the clock."""
        (stays, samples), minute = self.prompts.stays, self.prompts.dataset.minute
        own, target = minute[stays], minute[self.prompts.target][samples]
        apart = np.minimum(abs(own - target), MINUTES_A_DAY - abs(own - target))
        return np.where((own == UNKNOWN) | (target == UNKNOWN), MINUTES_A_DAY, apart)

    @cached_property
    def follows_last_place(self) -> Mask:
        """For each stay, whether the one before it was at the prompt's last place."""
        (stays, samples), place = self.prompts.stays, self.prompts.dataset.place
        at_last = place[stays] == self.prompts.last_place[samples]
        follows: Mask = np.roll(at_last & (self.age > 0), 1)
        return follows

    def ranked(self, score: Floats) -> Lists:
        """Each prompt's places by falling score; ties go to the more frequent, then more recent."""
        order = np.lexsort((self.least(self.age), -self.total(), -score, self.sample))
        lengths = np.bincount(self.sample, minlength=len(self.prompts))
        return Lists(self.place[order].astype(np.int32), columnar.offsets_of(lengths))


Scorer = Callable[[Candidates], Floats]


def joined(parts: Sequence[Lists]) -> Lists:
    lengths = np.concatenate([part.lengths for part in parts])
    return Lists(np.concatenate([part.items for part in parts]), columnar.offsets_of(lengths))


def gathered(lists: Lists, rows: Ints) -> Lists:
    """`lists.take(rows)`, whose indices would take several times the room of its result."""
    offsets = columnar.offsets_of(lists.lengths[rows])
    items = np.empty(offsets[-1], lists.items.dtype)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = lists.take(rows[start : start + _ROWS_AT_ONCE]).items
        items[offsets[start] :][: len(part)] = part
    return Lists(items, offsets)


def rank_by(score: Scorer, prompts: Prompts, lengths: Lengths) -> Lists:
    ranked = []
    for samples in prompts.batches(np.arange(len(prompts))):
        progress.report("Ranking places", samples[0] / len(prompts))
        own = Candidates.of(prompts.take(samples))
        ranked.append(own.prompts.shortlist(own.ranked(score(own)), lengths.depth))
    return joined(ranked)


most_frequent = partial(rank_by, lambda own: own.total())
same_time = partial(rank_by, lambda own: own.total(own.minutes_from_target <= SAME_TIME_MINUTES))
markov = partial(rank_by, lambda own: own.total(own.follows_last_place))


def rank_places(name: str, prompts: Prompts, history: int, context: int, depth: int = 10) -> Lists:
    ranker = resolve_name(f"{__package__}.{BASELINES[name].ranker}")
    ranked: Lists = ranker(prompts, Lengths(history, context, depth))
    return ranked
