"""Ties a run's samples to the dataset's."""

from dataclasses import dataclass

from llmmob_tui.analysis.prompts import Prompts
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import match_keys, sample_keys
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import recode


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
