"""What the model was shown for each row of a run, whatever the source of that knowledge."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from llmmob_tui.analysis.prompts import Prompts
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask, Strings
from llmmob_tui.model.dataset import UNKNOWN
from llmmob_tui.model.run import Lists, Run
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, recode
from llmmob_tui.support.cached import cached_property

Origin = Literal["dataset", "stored prompt", "columns"]
_FEW_SITES = 300


class Stay(NamedTuple):
    """The numbers are UNKNOWN where the source lacks them."""

    place: str
    weekday: int = UNKNOWN
    minute: int = UNKNOWN
    duration: int = UNKNOWN
    """In minutes."""


class Prompt(NamedTuple):
    history: list[Stay]
    context: list[Stay]
    target: Stay
    offered: tuple[str, ...] = ()
    """The candidates that the model had to choose from, if any."""
    sites: tuple[str, ...] = ()
    """The case-folded names of all the test set's places, where they are few and are words."""


@dataclass(frozen=True, eq=False)
class Context:
    """Arrays have one item a row of the run: -1, False or an empty list where it has no prompt.

    Places are codes into `places`, which begins with the run's, so they compare with `run.truth`.
    """

    run: Run
    prompts: Prompts
    sample: Ints
    """Each row's index in `prompts`, or -1."""
    origin: Origin

    @cached_property
    def known(self) -> Mask:
        return self.sample >= 0

    def per_row(self, by_sample: Ints | Mask) -> Ints:
        return recode(self.sample, by_sample.astype(np.int32))

    @cached_property
    def _merged(self) -> tuple[Vocabulary, Ints]:
        groups = [self.run.places.array, self.prompts.dataset.places.array]
        places, (_, codes) = Vocabulary.merge(groups)
        return places, codes

    @property
    def places(self) -> Vocabulary:
        return self._merged[0]

    def own_codes(self, places: Ints) -> Ints:
        """Codes of `prompts.dataset` as codes into `places`."""
        return recode(places, self._merged[1])

    @cached_property
    def _in_prompts(self) -> Ints:
        return self.prompts.dataset.places.translate(self.places)

    def _lists_per_row(self, by_sample: Lists) -> Lists:
        lengths = np.maximum(self.per_row(by_sample.lengths), 0)
        items = by_sample.take(self.sample[self.known]).items
        return Lists(self.own_codes(items), columnar.offsets_of(lengths))

    @cached_property
    def offered(self) -> Lists | None:
        """The candidates that the model had to choose from. None if no prompt has any."""
        offered = self.prompts.offered
        return None if offered is None else self._lists_per_row(offered)

    @cached_property
    def last_place(self) -> Ints:
        return self.own_codes(self.per_row(self.prompts.last_place))

    @cached_property
    def minute(self) -> Ints:
        """The target's minute of the day."""
        return self.per_row(self.prompts.dataset.minute[self.prompts.target])

    @cached_property
    def weekday(self) -> Ints:
        """The target's weekday, from 0 for Monday."""
        return self.per_row(self.prompts.dataset.weekday[self.prompts.target])

    @cached_property
    def has_times(self) -> bool:
        """Whether some target has a time of day."""
        return bool((self.minute != UNKNOWN).any())

    def holds(self, places: Ints, rows: Ints | slice = columnar.EVERY_ROW) -> Mask:
        """Whether each place is among the stays in its row's prompt."""
        samples = self.sample[rows]
        asked = np.where(samples >= 0, recode(places, self._in_prompts), NOTHING)
        return self.prompts.holds(samples, asked)

    @cached_property
    def truth_seen_before(self) -> Mask:
        """Whether the truth is among any of the user's earlier stays that the source has."""
        found: Mask = self.per_row(self.prompts.truth_seen_before) == 1
        return found

    def shows(self, places: Ints, rows: Ints | slice = columnar.EVERY_ROW) -> Mask:
        """Whether each place is anywhere in its row's prompt: a stay, or a candidate."""
        shown = self.holds(places, rows)
        if self.prompts.offered is not None:
            shown |= self.prompts.offers(self.sample[rows], recode(places, self._in_prompts))
        return shown

    @cached_property
    def _place_names(self) -> list[str]:
        return list(self.prompts.dataset.places.array.to_pylist())

    @cached_property
    def _visited_names(self) -> Strings:
        data = self.prompts.dataset
        return columnar.take(data.places.array, np.flatnonzero(np.bincount(data.place)))

    @cached_property
    def has_named_places(self) -> bool:
        return not columnar.is_decimal(self._visited_names).all()

    @cached_property
    def site_names(self) -> tuple[str, ...]:
        names = self._visited_names.to_pylist() if len(self._visited_names) <= _FEW_SITES else []
        return tuple(name.casefold() for name in names if not any(map(str.isdigit, name)))

    @cached_property
    def _folded_names(self) -> NDArray[np.object_]:
        return np.array([name.casefold() for name in self._place_names], object)

    def place_names(self, row: int) -> tuple[list[str], list[str], list[str]]:
        """The case-folded places of a prompt's history, context and candidates."""
        prompts, sample, names = self.prompts, self.sample[row], self._folded_names
        history = prompts.dataset.place[prompts.history_start[sample] : prompts.history_end[sample]]
        context = prompts.dataset.place[prompts.context_start[sample] : prompts.target[sample]]
        offered = names[self._offered(sample)].tolist() if prompts.offered else []
        return names[history].tolist(), names[context].tolist(), offered

    def _offered(self, sample: int) -> Ints:
        lists = self.prompts.offered
        if lists is None:
            return np.empty(0, np.int32)
        return lists.items[lists.offsets[sample] : lists.offsets[sample + 1]]

    def _stays(self, start: int, end: int) -> list[Stay]:
        data, names = self.prompts.dataset, self._place_names
        columns = data.place, data.weekday, data.minute, data.duration
        stays = zip(*(column[start:end].tolist() for column in columns), strict=True)
        return [Stay(names[place], *time) for place, *time in stays]

    def prompt(self, row: int) -> Prompt | None:
        if (sample := self.sample[row]) < 0:
            return None
        prompts = self.prompts
        *context, target = self._stays(prompts.context_start[sample], prompts.target[sample] + 1)
        history = self._stays(prompts.history_start[sample], prompts.history_end[sample])
        names = tuple(self._place_names[place] for place in self._offered(sample))
        return Prompt(history, context, target._replace(duration=UNKNOWN), names, self.site_names)
