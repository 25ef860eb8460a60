"""Rankings of the prompt's places by simple rules."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from llmmob_tui.analysis.prompts import Prompts
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Ints, Mask, TextColumn
from llmmob_tui.model.run import Details, Lists, Run
from llmmob_tui.model.vocabulary import Vocabulary
from llmmob_tui.support import progress

SAME_TIME_MINUTES = 120
_MINUTES_A_DAY = 24 * 60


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
        apart = abs(minute[stays] - minute[self.prompts.target][samples])
        return np.where(apart > _MINUTES_A_DAY // 2, _MINUTES_A_DAY - apart, apart)

    @cached_property
    def follows_last_place(self) -> Mask:
        """For each stay, whether the one before it was at the prompt's last place."""
        (stays, samples), place = self.prompts.stays, self.prompts.dataset.place
        at_last = place[stays] == place[self.prompts.target - 1][samples]
        return np.append(False, at_last[:-1] & (self.age[:-1] > 0))

    def ranked(self, score: Floats) -> Lists:
        """Each prompt's places by falling score; ties go to the more frequent, then more recent."""
        order = np.lexsort((self.least(self.age), -self.total(), -score, self.sample))
        lengths = np.bincount(self.sample, minlength=len(self.prompts))
        return Lists(self.place[order].astype(np.int32), columnar.offsets_of(lengths))


def rank_places(name: str, prompts: Prompts, history: int, context: int) -> Lists:
    candidates = Candidates.of(prompts)
    if name == "learned":
        progress.report("Fitting the learned baseline", 0)
        from llmmob_tui.analysis.learned import learned_scores

        return candidates.ranked(learned_scores(candidates, history, context))
    if name == "same-time":
        return candidates.ranked(
            candidates.total(candidates.minutes_from_target <= SAME_TIME_MINUTES)
        )
    return candidates.ranked(
        candidates.total(candidates.follows_last_place if name == "markov" else None)
    )


def baseline_run(prompts: Prompts, ranked: Lists, depth: int, path: str, reason: str) -> Run:
    """A baseline's first `depth` places as an ordinary run."""
    dataset, count = prompts.dataset, len(prompts)
    length = np.minimum(ranked.lengths, depth)
    items = ranked.items[columnar.ranges(ranked.offsets[:-1], length)]
    lists = Lists(items, columnar.offsets_of(length))
    asked, user = np.unique(dataset.user[prompts.target], return_inverse=True)
    reasons = columnar.take(columnar.strings([reason]), np.zeros(count, np.int32))
    texts = {"reason": TextColumn([reasons]), "written": TextColumn([columnar.blanks(count)])}
    return Run(
        users=Vocabulary(columnar.take(dataset.users.array, asked)),
        places=dataset.places,
        user=user,
        truth=prompts.truth,
        first=lists.first(),
        rank=lists.rank_of(prompts.truth),
        length=length,
        line=np.arange(1, count + 1),
        files=(path,),
        file_offsets=np.array([0, count]),
        loaded_details=Details(
            lists, np.zeros(count, np.bool_), texts, {}, np.zeros(count, np.bool_)
        ),
    )
