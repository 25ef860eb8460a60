"""Ties a run's samples to the dataset's, and says what the model saw for one of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from llmmob_tui.analysis.prompts import Prompts
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import match_keys, sample_keys
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import recode


class Stay(NamedTuple):
    place: str
    weekday: int
    minute: int


class Prompt(NamedTuple):
    history: list[Stay]
    context: list[Stay]
    target: Stay


@dataclass(frozen=True, eq=False)
class Attachment:
    prompts: Prompts
    sample: Ints
    """For each row of the run, the dataset's sample with its key, or -1."""
    agrees: Mask
    """The rows whose truth is their sample's. Only these get a prompt."""
    place_in_dataset: Ints

    @classmethod
    def of(cls, run: Run, prompts: Prompts) -> "Attachment":
        dataset = prompts.dataset
        ours = sample_keys(dataset.users.translate(run.users)[run.user], run.position)
        sample = match_keys(ours, sample_keys(dataset.user[prompts.target], prompts.position))
        places = dataset.places.translate(run.places)
        agrees = (sample >= 0) & (recode(sample, prompts.truth) == places[run.truth])
        return cls(prompts, sample, agrees, places)

    def per_row(self, by_sample: Ints | Mask) -> Ints:
        """A value of each row's sample, or -1 where the row has no prompt."""
        return np.where(self.agrees, recode(self.sample, by_sample.astype(np.int32)), -1)

    @cached_property
    def _place_names(self) -> list[str]:
        return list(self.prompts.dataset.places.array.to_pylist())

    def _stays(self, start: int, end: int) -> list[Stay]:
        data, names = self.prompts.dataset, self._place_names
        columns = (column[start:end].tolist() for column in (data.place, data.weekday, data.minute))
        return [Stay(names[place], *time) for place, *time in zip(*columns, strict=True)]

    def prompt(self, row: int) -> Prompt | None:
        if not self.agrees[row]:
            return None
        prompts, sample = self.prompts, self.sample[row]
        *context, target = self._stays(prompts.context_start[sample], prompts.target[sample] + 1)
        history = self._stays(prompts.history_start[sample], prompts.history_end[sample])
        return Prompt(history, context, target)
