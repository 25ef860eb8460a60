"""Which of several runs got each of their shared samples right."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from llmmob_tui.analysis.remnant import WAY_OUT, unlike_the_whole
from llmmob_tui.analysis.shared_samples import shared_rows
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.draws import drawn, split_draw
from llmmob_tui.filters.matching import select
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.problems import Caveat, LlmmobError
from llmmob_tui.model.values import Labels, Numbers
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary
from llmmob_tui.workspace.paired_runs import paired


@dataclass(frozen=True, eq=False)
class Overlap:
    studies: Sequence[Study]
    """The first has the fields `right` and `right_runs`, and is the one that filters read."""
    rows: Sequence[Ints]
    """For each run, its rows of the shared samples. The first run's are in ascending order."""
    within: int
    """A run is right with the truth in this many slots."""
    patterns: Mask
    """Patterns × runs: which runs are right. Only patterns that occur, the most frequent first."""
    pattern: Ints
    """Of each shared sample."""
    unlike_the_whole: Sequence[Caveat]
    """Remarks that the shared samples score unlike the runs."""

    def selected(self, where: str) -> Ints:
        """The shared samples that match a filter, by their number."""
        first, shared, (rest, draw) = self.studies[0], self.rows[0], split_draw(where)
        rows = shared[first.mask(select(first, rest))[shared]]
        return np.flatnonzero(first.mask(drawn(first, rows, draw) if draw else rows)[shared])


def pattern_name(is_right: Mask) -> str:
    """The value of the field `right`. Runs are numbered from 1."""
    numbers = "+".join(str(number + 1) for number in np.flatnonzero(is_right).tolist())
    return "all" if is_right.all() else numbers or "none"


def overlap(studies: Sequence[Study], within: int = 1) -> Overlap:
    if len(studies) < 2:
        raise LlmmobError("an overlap needs two runs or more")
    first = studies[0]
    shared = shared_rows(studies, certain_only=True)
    if objection := shared.objection(to_scores=True):
        raise LlmmobError(f"these runs cannot be set side by side: {objection}. {WAY_OUT}")
    if not len((rows := shared.rows)[0]):
        for other in studies[1:]:
            paired(first, other)
        raise LlmmobError("no sample is certainly the same in all these runs")
    ranks = np.column_stack([study.run.rank[own] for study, own in zip(studies, rows, strict=True)])
    is_right = (ranks >= 1) & (ranks <= within)
    packed = np.packbits(is_right, axis=1)
    keys = np.ascontiguousarray(packed).view(f"V{packed.shape[1]}").ravel()
    _, examples, pattern, counts = np.unique(keys, True, True, True)
    order = np.argsort(-counts, kind="stable")
    patterns, pattern = is_right[examples[order]], np.argsort(order)[pattern]

    codes, hits = np.full(len(first.run), NOTHING), np.full(len(first.run), -1)
    hits[rows[0]] = is_right.sum(axis=1)
    codes[rows[0]] = np.where(is_right.any(axis=1), pattern, NOTHING)
    names = Vocabulary(columnar.strings([pattern_name(own) for own in patterns]))
    first = first.supplying(
        right=Labels(names, codes, "given"), right_runs=Numbers(hits, hits >= 0)
    )
    sides = zip(studies, rows, strict=True)
    remarks = [own for s, kept in sides for own in unlike_the_whole(s.name, s.run, kept)]
    remarks += shared.caveats(first.name)
    return Overlap([first, *studies[1:]], rows, within, patterns, pattern, remarks)
