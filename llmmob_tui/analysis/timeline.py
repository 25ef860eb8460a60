"""One person's stays in order, with the samples among them, and the shape of their week."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from llmmob_tui.analysis.context import Context, Stay
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.dataset import UNKNOWN
from llmmob_tui.support import progress

MOST_SAMPLES = 2000
"""Nobody reads further. Of a longer life, those around the chosen sample are taken."""

Slot = tuple[int, int]
"""A weekday, from Monday, and an hour."""


class Moment(NamedTuple):
    place: str
    day: int | None = None
    weekday: int | None = None
    minute: int | None = None
    row: int | None = None
    """The sample whose truth this stay is. None for a stay that the model was not asked about."""

    @property
    def slot(self) -> Slot | None:
        known = self.weekday is not None and self.minute is not None
        return (self.weekday or 0, (self.minute or 0) // 60) if known else None

    def is_same_stay(self, other: "Moment") -> bool:
        """Equal as far as both are known."""
        times = zip(self[1:4], other[1:4], strict=True)
        agree = all(ours == theirs for ours, theirs in times if None not in (ours, theirs))
        return agree and self.place.casefold() == other.place.casefold()

    def follows_on_the_day_of(self, before: "Moment") -> bool:
        same_day = (self.day, self.weekday) == (before.day, before.weekday)
        return same_day and (self.minute or 0) >= (before.minute or 0)


def _known(number: int) -> int | None:
    return None if number == UNKNOWN else number


def _moment(stay: Stay) -> Moment:
    return Moment(stay.place, None, _known(stay.weekday), _known(stay.minute))


def _overlap(earlier: list[Moment], later: list[Moment]) -> int:
    """How many stays at the start of `later` repeat the end of `earlier`."""
    sizes = range(min(len(earlier), len(later)), 0, -1)
    repeats = (n for n in sizes if all(earlier[i - n].is_same_stay(later[i]) for i in range(n)))
    return next(repeats, 0)


def _joined(history: list[Moment], context: list[Moment]) -> list[Moment]:
    """A prompt's context may repeat the end of its history. Only times can show that."""
    timed = all(stay.minute is not None for stay in context)
    return history + context[_overlap(history, context) if timed else 0 :]


def _from_prompts(study: Study, rows: Ints) -> list[Moment]:
    """Each sample, after those stays of its prompt that the earlier samples did not show."""
    run, moments, last_history = study.run, list[Moment](), None
    for done, row in enumerate(rows.tolist()):
        progress.report("Ordering stays", done / len(rows))
        target = Stay("")
        if prompt := study.prompt(row):
            stays = context = list(map(_moment, prompt.context))
            if prompt.history != last_history:
                stays = _joined(list(map(_moment, prompt.history)), context)
            repeated = _overlap(moments, stays)
            # A history that does not continue the timeline would list old stays a second time.
            moments += stays[repeated:] if repeated or last_history is None else context
            target, last_history = prompt.target, prompt.history
        moments.append(_moment(target)._replace(place=run.places[run.truth[row]], row=row))
    return moments


def _from_dataset(context: Context, rows: Ints) -> list[Moment]:
    """Every stay from the first prompt to the last sample, also those that no prompt holds."""
    run, prompts, samples = context.run, context.prompts, context.sample[rows]
    data, targets = prompts.dataset, prompts.target[samples]
    # Before a life that was cut come further samples, which must not pass for mere stays.
    starts = targets if run.position[rows[0]] else prompts.history_start[samples]
    stays = np.arange(starts.min(), targets.max() + 1)
    times = (column[stays].tolist() for column in (data.day, data.weekday, data.minute))
    moments = list(map(Moment, map(str, data.places.labels(data.place[stays])), *times))
    for row, at in zip(rows.tolist(), (targets - stays[0]).tolist(), strict=True):
        moments[at] = moments[at]._replace(place=run.places[run.truth[row]], row=row)
    return moments


def _moments(study: Study, rows: Ints) -> list[Moment]:
    context = study.context
    if context and context.origin == "dataset" and context.known[rows].all():
        return _from_dataset(context, rows)
    return _from_prompts(study, rows)


@dataclass(frozen=True)
class Timeline:
    moments: list[Moment]
    rows: Ints
    """The samples among the moments."""
    samples: int
    """All that the person has."""

    @classmethod
    def around(cls, study: Study, row: int) -> "Timeline":
        """Of this sample's user. Where the files name no users, of this sample alone."""
        run = study.run
        rows = np.flatnonzero(run.user == run.user[row]) if run.has_users else np.array([row])
        rows = rows[np.argsort(run.position[rows], kind="stable")]
        middle = int(np.argmax(rows == row))
        start = max(min(middle - MOST_SAMPLES // 2, len(rows) - MOST_SAMPLES), 0)
        shown = rows[start : start + MOST_SAMPLES]
        return cls(_moments(study, shown), shown, len(rows))

    def index_of(self, row: int) -> int:
        return next(index for index, moment in enumerate(self.moments) if moment.row == row)


@dataclass(frozen=True)
class Week:
    """By the hour in which a stay began."""

    usual_place: dict[Slot, str]
    samples: Counter[Slot]
    misses: Counter[Slot]
    """Samples whose first guess was wrong."""

    @classmethod
    def of(cls, moments: Sequence[Moment], rank: Ints) -> "Week":
        places: dict[Slot, Counter[str]] = {}
        samples, misses = Counter[Slot](), Counter[Slot]()
        for moment in moments:
            if slot := moment.slot:
                places.setdefault(slot, Counter())[moment.place] += 1
                if moment.row is not None:
                    samples[slot] += 1
                    misses[slot] += int(rank[moment.row] != 1)
        usual = {slot: counts.most_common(1)[0][0] for slot, counts in places.items()}
        return cls(usual, samples, misses)
