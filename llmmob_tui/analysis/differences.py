"""One run against a reference, on the samples that they share."""

from collections.abc import Sequence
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
    """For each row of B, what became of it at rank 1, or -1 if it has no partner."""
    was_right, is_right = a.rank[pairing.a_rows] == 1, b.rank[pairing.b_rows] == 1
    outcomes = np.array([[BOTH_WRONG, FIXED], [BROKEN, BOTH_RIGHT]])
    change = np.full(len(b), -1, np.int8)
    change[pairing.b_rows] = outcomes[was_right * 1, is_right * 1]
    return change


@dataclass(frozen=True)
class Difference:
    metric: Metric
    a: float
    b: float
    interval: Interval | None
    p: float
    """After Holm's correction, where several runs were compared."""
    p_unadjusted: float

    @property
    def difference(self) -> float:
        return self.b - self.a

    @property
    def verdict(self) -> str:
        if self.p >= SIGNIFICANCE_LEVEL:
            return "no clear difference"
        return "better" if self.metric.merit(self.difference) > 0 else "worse"


def differences(
    a: Run, b: Run, a_rows: Ints, b_rows: Ints, metrics: Sequence[Metric]
) -> dict[str, Difference]:
    before, after = tally(a, a_rows), tally(b, b_rows)
    intervals, p = paired_test((a, a_rows), (b, b_rows), metrics)
    return {
        m.name: Difference(
            m, before.score(m), after.score(m), intervals.get(m.name), p[m.name], p[m.name]
        )
        for m in metrics
    }


def corrected(family: Sequence[dict[str, Difference]]) -> list[dict[str, Difference]]:
    """Each metric's p-values, corrected across the runs."""
    adjusted = {name: holm([member[name].p for member in family]) for name in family[0]}
    return [
        {name: replace(difference, p=adjusted[name][index]) for name, difference in member.items()}
        for index, member in enumerate(family)
    ]
