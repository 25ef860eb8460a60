"""Which of the samples that runs share a figure is taken from.

Those without a certain partner are no random part: they are the frequent places and long stays.
Where the pairs alone would mislead, these count too, by their likeliest rows.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from llmmob_tui.metrics import ACC_1
from llmmob_tui.model.columnar import Floats, Ints, Mask
from llmmob_tui.model.keys import codes_of, sample_keys
from llmmob_tui.model.problems import Caveat
from llmmob_tui.model.run import Run
from llmmob_tui.support.cached import cached_property

WAY_OUT = "Write a sample id into each run, or score them apart with `llmmob eval`"
_NOTABLE_IN_A_DIFFERENCE, _MOST_IN_A_DIFFERENCE, NOTABLE_IN_A_SCORE = 0.01, 0.03, 0.02
"""By how much a choice of samples moves Acc@1."""
_LEAST_SHARE = 2 / 3
_MOST_DOUBT = 0.05


def unlike_the_whole(name: str, run: Run, rows: Ints) -> list[Caveat]:
    """A remark if the run's paired `rows` score unlike all of it."""
    is_hit = run.rank == 1
    own, whole = is_hit[rows].mean(), is_hit.mean()
    # A sample or two move the score of a tiny run.
    if abs(own - whole) < max(NOTABLE_IN_A_SCORE, 2 / len(rows)):
        return []
    cause = (
        f"the pairs are not typical of it: {ACC_1.label} is {own:.4f} "
        f"on these {len(rows):,} samples, and {whole:.4f} on all {len(is_hit):,}"
    )
    return [Caveat(name, None, cause, left_out=False)]


@dataclass(frozen=True, eq=False)
class Remnant:
    runs: Sequence[Run]
    shared: Sequence[Ints]
    """Each run's likeliest row for each shared sample, which has the right user and truth."""
    paired: Mask
    certain: Sequence[Ints]
    """Each run's rows that have a certain partner, whatever the filter."""
    is_widened: bool = False
    """The samples that are not `paired` count too."""

    @cached_property
    def rows(self) -> Sequence[Ints]:
        """Those that count."""
        return self.shared if self.is_widened else [own[self.paired] for own in self.shared]

    @property
    def unpaired(self) -> int:
        return int(np.count_nonzero(~self.paired))

    @property
    def cause(self) -> str:
        return (
            f"only {self.paired.sum():,} of {len(self.paired):,} shared samples can be paired, "
            "since rows are missing or in another order"
        )

    @property
    def _by_chance(self) -> float:
        """Few samples move a difference so far in any case, and its interval says so."""
        return 0.5 / math.sqrt(self.paired.sum())

    def _accuracies(self) -> tuple[Floats, Floats]:
        """Each run's on the pairs, and on all that are shared."""
        hits = np.array([r.rank[own] == 1 for r, own in zip(self.runs, self.shared, strict=True)])
        return hits[:, self.paired].mean(axis=1), hits.mean(axis=1)

    def speaks(self, most_in_a_score: float = 1) -> bool:
        """Whether the pairs give the differences, and the scores, of all that the runs share."""
        if not self.unpaired:
            return True
        if self.paired.mean() < _LEAST_SHARE:
            return False
        paired, shared = self._accuracies()
        ours, whole = (np.subtract.outer(own, own) for own in (paired, shared))
        # Half of a difference may be its verdict.
        most = np.clip(abs(whole) / 2, _NOTABLE_IN_A_DIFFERENCE, _MOST_IN_A_DIFFERENCE)
        is_moved = (abs(ours - whole) >= np.maximum(most, self._by_chance)).any()
        return not is_moved and abs(paired - shared).max() < most_in_a_score

    def settled(self, most_in_a_score: float = 1) -> "Remnant":
        return replace(self, is_widened=not self.speaks(most_in_a_score))

    def among(self, kept: Mask) -> "Remnant":
        shared = [own[kept] for own in self.shared]
        return replace(self, shared=shared, paired=self.paired[kept])

    def alike(self, side: int) -> Ints:
        """A code for each row of a run, equal for those that could stand in each other's place."""
        run, is_certain = self.runs[side], np.zeros(len(self.runs[side]), np.bool_)
        is_certain[self.certain[side]] = True
        order = np.argsort(sample_keys(run.user, run.position), kind="stable")
        gap = np.empty(len(run), np.int32)
        gap[order] = np.cumsum(is_certain[order])
        return codes_of(run.user, run.truth, 2 * gap - is_certain)

    def _doubt(self, side: int) -> float:
        """The most that a run's accuracy moves if other rows that are `alike` are the shared."""
        code, rank, rows = self.alike(side), self.runs[side].rank, self.shared[side]
        size, moves = np.bincount(code), []
        taken = np.bincount(code[rows], minlength=len(size))
        for is_hit in (rank == 1, rank >= 1):
            hits, found = np.bincount(code, is_hit), is_hit[rows].sum()
            most, least = np.minimum(taken, hits), np.maximum(taken - size + hits, 0)
            moves += [most.sum() - found, found - least.sum()]
        return float(max(moves) / len(rows))

    @cached_property
    def doubts(self) -> list[float]:
        """Of the two runs whose scores are the least sure, the greater first."""
        sides = range(len(self.runs)) if self.is_widened else ()
        return sorted([0, 0, *map(self._doubt, sides)], reverse=True)[:2]

    def objection(self, verdicts: Iterable[float] = ()) -> str:
        """Why no figure can be taken from `rows`. `verdicts` are the significant differences."""
        if not self.is_widened:
            return ""
        if self.doubts[0] >= _MOST_DOUBT:
            return f"{self.cause}, which may move a score by {self.doubts[0]:.3f}"
        if any(round(abs(own) - sum(self.doubts), 9) <= 0 for own in verdicts):
            return f"{self.cause}, which may explain a difference of up to {sum(self.doubts):.3f}"
        return ""

    def caveats(self, name: str, doubt: float = 0, *, of_scores: bool = False) -> list[Caveat]:
        """`doubt` is that of other figures than the scores."""
        cause = ""
        if self.is_widened and (doubt := max(doubt, self.doubts[0])):
            cause = (
                f"{self.unpaired:,} of {len(self.paired):,} shared samples have no certain "
                f"partner and count by the likeliest, so figures may be off by {doubt:.4f}"
            )
        elif not self.is_widened and self.unpaired and self.paired.any():
            shifts = np.subtract(*self._accuracies())
            shift = float(np.ptp(np.r_[shifts, 0] if of_scores else shifts))
            if shift >= max(_NOTABLE_IN_A_DIFFERENCE, self._by_chance):
                moved = "the difference in " * (not of_scores) + f"{ACC_1.label} by {shift:.3f}"
                cause = f"{self.cause}, and leaving out the rest may move {moved}"
        return [Caveat(name, None, cause, left_out=False)] * bool(cause)
