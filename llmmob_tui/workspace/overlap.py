"""Which of several runs got each of their shared samples right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from llmmob_tui.analysis.remnant import NOTABLE_IN_A_SCORE, WAY_OUT, Remnant, unlike_the_whole
from llmmob_tui.analysis.shared_samples import shared_rows
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.draws import drawn, split_draw
from llmmob_tui.filters.matching import fields_used, select
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.problems import Caveat, LlmmobError
from llmmob_tui.model.values import Labels, Numbers
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary
from llmmob_tui.reading.names import simplify
from llmmob_tui.workspace.paired_runs import paired

_MOST_DOUBT_IN_A_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Overlap:
    studies: Sequence[Study]
    """The first has the fields `right` and `right_runs`, and is the one that filters read."""
    rows: Sequence[Ints]
    """For each run, its rows of the shared samples. The first run's are in ascending order."""
    certain: Mask
    """The others count by their likeliest rows, and are not listed."""
    within: int
    """A run is right with the truth in this many slots."""
    patterns: Mask
    """Patterns × runs: which runs are right. Only patterns that occur, the most frequent first."""
    pattern: Ints
    """Of each shared sample."""
    unlike_the_whole: Sequence[Caveat]
    """Remarks that the shared samples score unlike the runs."""
    where: str
    """The filter that decided whether the samples without a certain partner count."""

    def selected(self, where: str) -> Ints:
        """The shared samples that match a filter, by their number."""
        first, shared, (rest, draw) = self.studies[0], self.rows[0], split_draw(where)
        rows = shared[first.mask(select(first, rest))[shared]]
        return np.flatnonzero(first.mask(drawn(first, rows, draw) if draw else rows)[shared])


def pattern_name(is_right: Mask) -> str:
    """The value of the field `right`. Runs are numbered from 1."""
    numbers = "+".join(str(number + 1) for number in np.flatnonzero(is_right).tolist())
    return "all" if is_right.all() else numbers or "none"


def _right(shared: Remnant, within: int) -> Mask:
    ranks = np.column_stack([r.rank[own] for r, own in zip(shared.runs, shared.rows, strict=True)])
    return (ranks >= 1) & (ranks <= within)


def _doubt_in_shares(shared: Remnant, within: int) -> float:
    """Runs tend to hit the same samples, which pairs out of step hide: at most so much of it."""
    if not (shared.is_widened and shared.unpaired):
        return 0
    code = shared.alike(0)[shared.rows[0][~shared.paired]]
    loose = _right(shared, within)[~shared.paired]
    hits = np.array([np.bincount(code, own) for own in loose.T])
    by_any, by_all = loose.any(axis=1).sum(), loose.all(axis=1).sum()
    hidden = max(by_any - hits.max(axis=0).sum(), hits.min(axis=0).sum() - by_all)
    return float(hidden / len(shared.paired))


def _judged(first: Study, shared: Remnant, where: str) -> Remnant:
    """The samples that the figures are of. Who is right follows from the pairs, so is no test."""
    if not {"right", "rightruns"} & {simplify(name) for name in fields_used(where)}:
        shared = shared.among(first.mask(select(first, split_draw(where)[0]))[shared.shared[0]])
    # A sample or two move the score of a tiny run.
    return shared.settled(max(NOTABLE_IN_A_SCORE, 2 / max(len(shared.paired), 1)))


def overlap(
    studies: Sequence[Study], within: int = 1, where: str = "", *, listing: bool = False
) -> Overlap:
    """For one filter. `listing` keeps to the certain pairs, which are true however few they are."""
    if len(studies) < 2:
        raise LlmmobError("an overlap needs two runs or more")
    first = studies[0]
    shared = judged = shared_rows(studies, certain_only=True)
    if not len(shared.paired):
        for other in studies[1:]:
            paired(first, other)
        raise LlmmobError("no sample is certainly the same in all these runs")
    if not listing:
        judged = _judged(first, shared, where)
        shared = replace(shared, is_widened=judged.is_widened or not shared.paired.any())
    objection, doubt = judged.objection(), _doubt_in_shares(judged, within)
    if doubt >= _MOST_DOUBT_IN_A_SHARE or not len(shared.rows[0]):
        objection = judged.cause + f", which may move a share by {doubt:.3f}" * (not listing)
    if objection:
        raise LlmmobError(f"these runs cannot be set side by side: {objection}. {WAY_OUT}")
    rows, is_right = shared.rows, _right(shared, within)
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
    remarks += judged.caveats(first.name, doubt, of_scores=True)
    certain = shared.paired[shared.paired | shared.is_widened]
    return Overlap([first, *studies[1:]], rows, certain, within, patterns, pattern, remarks, where)
