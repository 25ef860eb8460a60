"""Whether the samples that can be paired speak for all that the runs share.

Those without a certain partner are no random part: they are the frequent places and long stays.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from llmmob_tui.metrics import ACC_1
from llmmob_tui.model.columnar import Floats, Ints
from llmmob_tui.model.problems import Caveat
from llmmob_tui.model.run import Run

WAY_OUT = "Write a sample id into each run, or score them apart with `llmmob eval`"
_NOTABLE_IN_A_DIFFERENCE, _MOST_IN_A_DIFFERENCE = 0.01, 0.03
_NOTABLE_IN_A_SCORE, _MOST_IN_A_SCORE = 0.02, 0.05
"""By how much a choice of samples moves Acc@1."""
_LEAST_SHARE = 2 / 3


def unlike_the_whole(name: str, run: Run, rows: Ints) -> list[Caveat]:
    """A remark if the run's paired `rows` score unlike all of it."""
    is_hit = run.rank == 1
    own, whole = is_hit[rows].mean(), is_hit.mean()
    # A sample or two move the score of a tiny run.
    if abs(own - whole) < max(_NOTABLE_IN_A_SCORE, 2 / len(rows)):
        return []
    cause = (
        f"the pairs are not typical of it: {ACC_1.label} is {own:.4f} "
        f"on these {len(rows):,} samples, and {whole:.4f} on all {len(is_hit):,}"
    )
    return [Caveat(name, None, cause, left_out=False)]


class Remnant(NamedTuple):
    """Each sequence has an item for each run."""

    runs: Sequence[Run]
    rows: Sequence[Ints]
    """The samples that are paired."""
    aside: Sequence[Ints]
    """The other shared samples, by their likeliest rows, which have the right user and truth."""

    def _accuracies(self) -> tuple[Floats, Floats]:
        """Each run's on the paired samples, and on all that are shared."""
        kept, aside = (
            np.array([(run.rank[own] == 1).sum() for run, own in zip(self.runs, rows, strict=True)])
            for rows in (self.rows, self.aside)
        )
        return kept / len(self.rows[0]), (kept + aside) / self._shared

    @property
    def _shared(self) -> int:
        return len(self.rows[0]) + len(self.aside[0])

    @property
    def _by_chance(self) -> float:
        """Few samples move a difference so far in any case, and its interval says so."""
        return 0.5 / math.sqrt(len(self.rows[0]))

    def _cause(self, moved: str = "", shift: float = 0) -> str:
        return (
            f"only {len(self.rows[0]):,} of {self._shared:,} shared samples can be paired, "
            "since rows are missing or in another order"
        ) + f", and leaving out the rest may move {moved} by {shift:.3f}" * bool(moved)

    def _moved_difference(self) -> str:
        """That a difference between the runs is notably another on `rows`."""
        if not (len(self.rows[0]) and len(self.aside[0])):
            return ""
        shift = float(np.ptp(np.subtract(*self._accuracies())))
        is_notable = shift >= max(_NOTABLE_IN_A_DIFFERENCE, self._by_chance)
        return self._cause(f"the difference in {ACC_1.label}", shift) if is_notable else ""

    def objection(self, *, to_scores: bool = False) -> str:
        """Why the runs' differences, or even their scores, cannot be taken from `rows`."""
        if not len(self.aside[0]):
            return ""
        if len(self.rows[0]) < _LEAST_SHARE * self._shared:
            return self._cause()
        paired, shared = self._accuracies()
        ours, whole = (np.subtract.outer(own, own) for own in (paired, shared))
        # Half of a difference may be its verdict.
        most = np.clip(abs(whole) / 2, _NOTABLE_IN_A_DIFFERENCE, _MOST_IN_A_DIFFERENCE)
        if (abs(ours - whole) >= np.maximum(most, self._by_chance)).any():
            return self._moved_difference()
        shift = float(abs(paired - shared).max())
        is_far = to_scores and shift >= max(_MOST_IN_A_SCORE, 2 * self._by_chance)
        return self._cause(ACC_1.label, shift) if is_far else ""

    def caveats(self, name: str) -> list[Caveat]:
        cause = self._moved_difference()
        return [Caveat(name, None, cause, left_out=False)] * bool(cause)
