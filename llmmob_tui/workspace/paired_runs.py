"""Open runs against a reference."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from llmmob_tui.analysis.differences import (
    CHANGES,
    FEWEST_USERS_TO_TEST,
    Difference,
    changes,
    corrected,
    differences,
    verdicts,
)
from llmmob_tui.analysis.grouping import Groups, fields_in, group_by
from llmmob_tui.analysis.pairing import Pairing
from llmmob_tui.analysis.remnant import WAY_OUT, Remnant, unlike_the_whole
from llmmob_tui.analysis.shared_samples import pair_studies
from llmmob_tui.analysis.statistics import units_of
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import fields_used, select
from llmmob_tui.metrics import ACC_1, Metric, reachable_metrics
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import Caveat, LlmmobError
from llmmob_tui.model.values import Choice
from llmmob_tui.reading.names import simplify
from llmmob_tui.support import progress
from llmmob_tui.workspace.shared_draw import select_together

BY_USER_ONLY = "pairs that may be out of step can be filtered by user only"


@dataclass(frozen=True, eq=False)
class Comparison:
    a: Study
    b: Study
    """With the field `change`."""
    pairing: Pairing
    changes: Ints
    """For each row of B; -1 unless its partner is certain."""
    a_rows: Ints
    b_rows: Ints
    """The pairs that the filter kept."""
    shown_metrics: Sequence[Metric]
    differences: dict[str, Difference]
    remnant: Remnant
    """Those pairs, beside the other shared samples that match the filter."""
    unjudged: int = 0
    """Pairs left out because only their user is certain, and the filter asks for more."""

    @property
    def objection(self) -> str:
        return self.remnant.objection(verdicts(self.differences))

    @property
    def complete(self) -> bool:
        return self.a.run.complete and self.b.run.complete

    @property
    def has_users(self) -> bool:
        return self.a.run.has_users or self.b.run.has_users

    @property
    def is_testable(self) -> bool:
        units = units_of([(self.a.run, self.a_rows), (self.b.run, self.b_rows)])
        return int(units.max()) + 1 >= FEWEST_USERS_TO_TEST

    @property
    def coverage(self) -> float:
        """The share of A's samples that B has too, whatever the filter."""
        return min((len(self.pairing.b_rows) + self.pairing.doubtful) / len(self.a.run), 1)

    @property
    def certain_rows(self) -> Ints:
        """The rows of B that can stand beside their partners."""
        return self.b_rows[self.changes[self.b_rows] >= 0]

    @property
    def unordered(self) -> int:
        """Pairs that may be out of step, and count only in their user's sums."""
        return len(self.b_rows) - len(self.certain_rows)

    @property
    def unlike_the_whole(self) -> list[Caveat]:
        """A remark for each run whose paired samples, before any filter, score unlike it.

        And one if those that could not be paired would move the difference.
        """
        whole = self.pairing.remnant(self.a.run, self.b.run)
        rows = whole.shared if self.remnant.is_widened else whole.rows
        sides = zip((self.a, self.b), rows, strict=True)
        found = [own for s, kept in sides for own in unlike_the_whole(s.name, s.run, kept)]
        return found + self.remnant.caveats(self.b.name)

    def count(self, change: int) -> int:
        return int(np.count_nonzero(self.changes[self.b_rows] == change))

    def partners(self, b_rows: Ints) -> Ints:
        return self.a_rows[self.b_rows.searchsorted(b_rows)]

    def on(self, b_rows: Ints, family: int) -> "Comparison":
        """The same comparison, of some of its pairs."""
        a_rows, metrics = self.partners(b_rows), [d.metric for d in self.differences.values()]
        found = differences(self.a.run, self.b.run, a_rows, b_rows, metrics, family)
        return replace(self, a_rows=a_rows, b_rows=b_rows, differences=found)


def asks_only_for_users(fields: Iterable[str]) -> bool:
    return all(simplify(name) == "user" for name in fields)


def paired(a: Study, b: Study) -> Pairing:
    pairing = pair_studies(a, b)
    if pairing.is_chance:
        why = "no sample of one is certainly in the other"
        if pairing.truth_differs or pairing.doubtful or len(pairing.b_rows):
            why = "their users' true places agree no more than they might by chance"
        raise LlmmobError(f"{a.name} and {b.name} have no test set in common: {why}")
    return pairing


def _compare(
    a: Study,
    b: Study,
    pairing: Pairing,
    change: Ints,
    rows: Ints,
    where: str,
    metrics: Sequence[Metric],
    chosen: Sequence[Metric],
    family: int,
    *,
    listing: bool,
) -> Comparison:
    """`rows` are those of B that the filter selects."""
    judged = pairing.certain | asks_only_for_users(fields_used(where))
    remnant = pairing.remnant(a.run, b.run, b.mask(rows), judged)
    remnant = remnant if listing else remnant.settled()
    a_rows, b_rows = remnant.rows
    if not len(b_rows):
        why = "" if judged.all() else f"; {BY_USER_ONLY}"
        raise LlmmobError(f"no paired sample of {b.name} matches the filter{why}")
    measures = a.run.measures.keys() & b.run.measures.keys()
    for metric in chosen:
        if metric.definition.measure not in ("", *measures):
            raise LlmmobError(f"{metric.name} needs the places' coordinates: --places FILE")
    possible = [m for m in metrics if m.definition.measure in ("", *measures)]
    found = differences(a.run, b.run, a_rows, b_rows, possible, family)
    shown = [metric for metric in chosen or _shown(a, b) if metric.name in found]
    unjudged = int((~judged).sum())
    return Comparison(a, b, pairing, change, a_rows, b_rows, shown, found, remnant, unjudged)


def _shown(a: Study, b: Study) -> list[Metric]:
    return reachable_metrics(b.options.k, min(a.summary.depth, b.summary.depth), b.run.measures)


def with_holm(family: Sequence[Comparison]) -> list[Comparison]:
    adjusted = corrected([item.differences for item in family])
    return [replace(item, differences=new) for item, new in zip(family, adjusted, strict=True)]


def compare(
    a: Study,
    others: Sequence[Study],
    where: str = "",
    chosen: Sequence[Metric] = (),
    *,
    refused: list[str] | None = None,
) -> list[Comparison]:
    """Each of the others against `a`, with Holm's correction. The filter reads the others' rows.

    A run whose figures are in too much doubt is an error, or else gets a line in `refused`.
    """
    found = []
    for item in side_by_side(a, others, where, chosen, listing=False):
        if not (objection := item.objection):
            found.append(item)
            continue
        objection += f"; {BY_USER_ONLY}" * bool(where and item.unjudged)
        line = f"{item.b.name} cannot be compared with {a.name}: {objection}. {WAY_OUT}"
        if refused is None:
            raise LlmmobError(line)
        refused.append(line)
    return with_holm(found)


def side_by_side(
    a: Study,
    others: Sequence[Study],
    where: str = "",
    chosen: Sequence[Metric] = (),
    *,
    listing: bool = True,
) -> list[Comparison]:
    """`listing` keeps to the pairs, which are true however few they are."""
    shown = (metric for b in others for metric in (*b.metrics, *_shown(a, b)))
    metrics = list(dict.fromkeys([ACC_1, *a.metrics, *shown, *chosen]))
    pairings, found = [paired(a, b) for b in others], []
    changed = [changes(a.run, b.run, own) for b, own in zip(others, pairings, strict=True)]
    others = [
        b.supplying(change=Choice.of(CHANGES, own)) for b, own in zip(others, changed, strict=True)
    ]
    sides = zip(others, pairings, changed, select_together(others, where).rows, strict=True)
    for done, side in enumerate(sides):
        with progress.step(done, len(others)):
            found.append(_compare(a, *side, where, metrics, chosen, len(others), listing=listing))
    return found


def groups_of(compared: Comparison, by: str, runs: int) -> tuple[Groups, list[Comparison]]:
    """The comparison within each group of B's samples, to be corrected with those of `runs`."""
    rows = compared.b_rows if asks_only_for_users(fields_in(by)) else compared.certain_rows
    if not len(rows):
        raise LlmmobError("pairs that may be out of step can be grouped by user only")
    if len(rows) < len(compared.b_rows):
        a, b, pairing = compared.a, compared.b, compared.pairing
        among = b.mask(compared.remnant.shared[1])
        if not (remnant := pairing.remnant(a.run, b.run, among, pairing.certain)).speaks():
            raise LlmmobError(f"{b.name} can be grouped by user only: {remnant.cause}")
    groups, found = group_by(compared.b, rows, by), []
    for done, members in enumerate(groups.members()):
        with progress.step(done, len(groups.sizes)):
            found.append(compared.on(members, runs * len(groups.sizes)))
    if ungrouped := len(compared.b_rows) - len(rows):
        groups.notes.append(f"{ungrouped:,} pairs that may be out of step are in no group.")
    return groups, found


def select_beside(a: Study | None, b: Study, where: str) -> Ints:
    """The rows of `b` that match a filter, in which `change:` looks at the reference `a`."""
    if a and "change" in fields_used(where):
        b = b.supplying(change=Choice.of(CHANGES, changes(a.run, b.run, pair_studies(a, b))))
    return select(b, where)
