"""One run against a reference, on the samples that they share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from llmmob_tui.analysis.pairing import Pairing
from llmmob_tui.analysis.scores import tally
from llmmob_tui.analysis.statistics import holm, paired_test
from llmmob_tui.metrics import Metric
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.run import Run
from llmmob_tui.model.summary import Interval

SIGNIFICANCE_LEVEL = 0.05
FEWEST_USERS_TO_TEST = 6
"""With fewer, no outcome reaches that level."""
CHANGES = ("fixed", "broken", "both-right", "both-wrong")
FIXED, BROKEN, BOTH_RIGHT, BOTH_WRONG = range(4)


def changes(a: Run, b: Run, pairing: Pairing) -> Ints:
    """For each row of B, what became of it at rank 1, or -1 if its partner is not certain."""
    a_rows, b_rows = pairing.a_rows[pairing.certain], pairing.b_rows[pairing.certain]
    was_right, is_right = a.rank[a_rows] == 1, b.rank[b_rows] == 1
    outcomes = np.array([[BOTH_WRONG, FIXED], [BROKEN, BOTH_RIGHT]])
    change = np.full(len(b), -1, np.int8)
    change[b_rows] = outcomes[was_right * 1, is_right * 1]
    return change


@dataclass(frozen=True)
class Difference:
    metric: Metric
    a: float
    b: float
    interval: Interval | None
    p: float
    """After Holm's correction, where several runs or groups were compared."""
    p_unadjusted: float
    samples: int
    """The pairs that have the metric."""

    @property
    def difference(self) -> float:
        return self.b - self.a

    @property
    def direction(self) -> int:
        """1 if B is clearly better, -1 if it is clearly worse, and otherwise 0."""
        if self.p >= SIGNIFICANCE_LEVEL:
            return 0
        return 1 if self.metric.merit(self.difference) > 0 else -1

    @property
    def verdict(self) -> str:
        return ("worse", "no clear difference", "better")[self.direction + 1]


def by_measure(
    sides: Sequence[tuple[Run, Ints]], metrics: Sequence[Metric]
) -> Iterator[tuple[Sequence[tuple[Run, Ints]], list[Metric]]]:
    """The metrics of each measure, such as km, with the samples that have it on every side."""
    for measure in dict.fromkeys(metric.definition.measure for metric in metrics):
        having = sides
        if measure:
            known = np.isfinite(sum(run.measures[measure][rows] for run, rows in sides))
            having = [(run, rows[known]) for run, rows in sides]
        if len(having[0][1]):
            yield having, [metric for metric in metrics if metric.definition.measure == measure]


def differences(
    a: Run, b: Run, a_rows: Ints, b_rows: Ints, metrics: Sequence[Metric], family: int
) -> dict[str, Difference]:
    """One of `family` comparisons."""
    found = {}
    for (first, second), own in by_measure([(a, a_rows), (b, b_rows)], metrics):
        before, after, size = tally(*first).scores(own), tally(*second).scores(own), len(first[1])
        intervals, p = paired_test(first, second, own, family)
        for metric in own:
            name = metric.name
            found[name] = Difference(
                metric, before[name], after[name], intervals.get(name), p[name], p[name], size
            )
    return found


def verdicts(found: dict[str, Difference]) -> list[float]:
    """The significant differences, in the metrics that run from 0 to 1."""
    return [d.difference for d in found.values() if d.direction and not d.metric.definition.measure]


def corrected(family: Sequence[dict[str, Difference]]) -> list[dict[str, Difference]]:
    """Each metric's p-values, corrected across the members that have it."""
    adjusted = [dict(member) for member in family]
    for name in {name for member in family for name in member}:
        having = [member for member in adjusted if name in member]
        for member, p in zip(having, holm([own[name].p for own in having]), strict=True):
            member[name] = replace(member[name], p=p)
    return adjusted
