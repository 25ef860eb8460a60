"""Prompts as ranges of a table of stays, and how LLM-Mob cuts them from its dataset."""

from dataclasses import dataclass

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.asking import asked_stays
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.dataset import TEST, Dataset
from llmmob_tui.model.keys import match_keys, sample_keys
from llmmob_tui.model.run import Lists
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.support.cached import cached_property

_STAYS_AT_ONCE = 75_000
_STAYS_A_LIST = 10


@dataclass(frozen=True, eq=False)
class Prompts:
    """One item a sample. All are indices of the dataset's stays, and the ranges are half open."""

    dataset: Dataset
    target: Ints
    history_start: Ints
    history_end: Ints
    context_start: Ints
    """The context ends at the target."""
    offered: Lists | None = None
    """The candidates that the model had to choose from. An empty list leaves the choice open."""

    def __len__(self) -> int:
        return len(self.target)

    def take(self, samples: Ints) -> "Prompts":
        columns = self.target, self.history_start, self.history_end, self.context_start
        target, start, end, context = (column[samples] for column in columns)
        offered = self.offered and self.offered.take(samples)
        return Prompts(self.dataset, target, start, end, context, offered)

    @cached_property
    def lengths(self) -> Ints:
        return self.history_end - self.history_start + self.target - self.context_start

    def batches(self, samples: Ints) -> list[Ints]:
        """`samples` in parts whose stays take little memory at once."""
        batch = np.cumsum(self.lengths[samples] + _STAYS_A_LIST) // _STAYS_AT_ONCE
        return np.split(samples, np.flatnonzero(np.diff(batch)) + 1)

    @cached_property
    def last_place(self) -> Ints:
        """The place of each prompt's latest stay, or NOTHING."""
        last = np.where(self.context_start < self.target, self.target, self.history_end) - 1
        return np.where(self.lengths > 0, self.dataset.place[last], NOTHING)

    @property
    def truth(self) -> Ints:
        return self.dataset.place[self.target]

    @cached_property
    def position(self) -> Ints:
        return columnar.occurrence(self.dataset.user[self.target])

    @cached_property
    def stays(self) -> tuple[Ints, Ints]:
        """The stays of every prompt, history then context, and the sample that each is in."""
        starts = np.column_stack([self.history_start, self.context_start])
        lengths = np.column_stack([self.history_end, self.target]) - starts
        samples = np.repeat(np.arange(len(self)), lengths.sum(axis=1))
        return columnar.ranges(starts.ravel(), lengths.ravel()), samples

    @cached_property
    def _visits(self) -> Ints:
        """Every stay as one sorted number, by place and then by index."""
        count = len(self.dataset.place)
        return np.sort(self.dataset.place.astype(np.int64) * count + np.arange(count))

    def count(self, places: Ints, start: Ints, end: Ints) -> Ints:
        """The stays at each place within its range of the dataset's stays."""
        base = places.astype(np.int64) * len(self.dataset.place)
        return self._visits.searchsorted(base + end) - self._visits.searchsorted(base + start)

    def stays_at(self, samples: Ints, places: Ints) -> tuple[Ints, Ints]:
        """The stays at each place in its sample's history, and in its context. NOTHING has none."""
        in_history = self.count(places, self.history_start[samples], self.history_end[samples])
        return in_history, self.count(places, self.context_start[samples], self.target[samples])

    def holds(self, samples: Ints, places: Ints) -> Mask:
        """Whether each place is among the stays in its sample's prompt."""
        held: Mask = np.add(*self.stays_at(samples, places)) > 0
        return held

    def offers(self, samples: Ints, places: Ints) -> Mask:
        """Whether each place is among its sample's candidates."""
        assert self.offered is not None
        owners = np.repeat(np.arange(len(self)), self.offered.lengths)
        among = sample_keys(owners, self.offered.items)
        found: Mask = match_keys(sample_keys(samples, places), among) >= 0
        found[places == NOTHING] = False
        return found

    def shortlist(self, ranked: Lists, depth: int) -> Lists:
        """The first places of each ranking, among the candidates where the model had some."""
        if self.offered is not None:
            samples = np.repeat(np.arange(len(self)), ranked.lengths)
            kept = self.offers(samples, ranked.items) | (self.offered.lengths == 0)[samples]
            ranked = Lists(ranked.items[kept], columnar.offsets_of(kept)[ranked.offsets])
        lengths = np.minimum(ranked.lengths, depth)
        items = ranked.items[columnar.ranges(ranked.offsets[:-1], lengths)]
        return Lists(items, columnar.offsets_of(lengths))

    @cached_property
    def truth_in_prompt(self) -> Mask:
        return self.holds(np.arange(len(self)), self.truth)

    @cached_property
    def truth_seen_before(self) -> Mask:
        user = self.dataset.user
        return self.count(self.truth, user.searchsorted(user[self.target]), self.target) > 0


def prompts_for_period(dataset: Dataset, period: Mask, history: int, context: int) -> Prompts:
    """The samples of one period of each user's stays. The history ends where it starts."""
    stays = np.flatnonzero(period)
    user = dataset.user[stays]
    asked, first, week_start = asked_stays(user, dataset.day[stays])
    first, week_start = stays[first], stays[week_start]
    history_start = np.maximum(first - history, dataset.user.searchsorted(user))
    context_start = np.maximum(stays - context, week_start)
    return Prompts(dataset, stays[asked], history_start[asked], first[asked], context_start[asked])


def prompts_of(dataset: Dataset, history: int, context: int) -> Prompts:
    """The test samples."""
    return prompts_for_period(dataset, dataset.split == TEST, history, context)
