"""Ties a run's samples to the dataset's, as two runs are paired."""

from dataclasses import dataclass

import numpy as np

from llmmob_tui.analysis.pairing import samples_of, shared_codes
from llmmob_tui.analysis.prompts import Prompts
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.run import Run
from llmmob_tui.reading.samples.matching import Matching, Samples, match
from llmmob_tui.reading.samples.sequences import Match


def in_shared_codes(run: Run, prompts: Prompts) -> tuple[Samples, Samples]:
    """The dataset's samples, and the run's."""
    dataset = prompts.dataset
    owner, position = dataset.user[prompts.target], prompts.position
    if not run.has_users:
        owner, position = np.zeros_like(owner), np.arange(len(owner))
    user, truth = shared_codes(dataset.users, run.users), shared_codes(dataset.places, run.places)
    return (
        Samples(owner, prompts.truth, position, is_complete=True),
        samples_of(run, user[run.user], truth[run.truth], by_user=run.has_users),
    )


@dataclass(frozen=True, eq=False)
class Attachment:
    prompts: Prompts
    matching: Matching
    agrees: Mask
    """The rows that are certainly their `sample`. Only these get a prompt."""

    @classmethod
    def of(cls, run: Run, prompts: Prompts) -> "Attachment":
        found = match(*in_shared_codes(run, prompts))
        return cls(prompts, found, found.kind == Match.CERTAIN)

    @property
    def sample(self) -> Ints:
        """For each row of the run, the dataset's sample in its place, or -1."""
        return self.matching.partner

    def partners_in(self, other: "Attachment") -> Ints | None:
        """For each row, the other run's row that is certainly the same sample, or -1."""
        if self.prompts.dataset.path != other.prompts.dataset.path:
            return None
        row = np.full(len(self.prompts), -1)
        row[other.sample[other.agrees]] = np.flatnonzero(other.agrees)
        return np.where(self.agrees, row[self.sample], -1)

    def are(self, *kinds: Match) -> Mask:
        return np.isin(self.matching.kind, kinds)
