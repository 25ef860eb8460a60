"""Every metric: its name, how it is computed, and which way is better.

`rank` is the first slot, from 1, that holds the true place, and 0 when none does. This module
imports no array library, so that a cached run is scored without loading one.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

DEFAULT_CUTOFFS = (1, 5, 10)
Method = Literal["mean", "median", "weighted-f1"]
"""How samples make one figure. `analysis.estimators` has the arithmetic of each."""


class Family(NamedTuple):
    label: str
    method: Method = "mean"
    gain: Callable[[int], float] | None = None
    """A sample's value from its rank, within the cut-off. Beyond it the value is 0."""
    measure: str = ""
    """In place of a gain: the key in `Run.measures` of the samples' values."""
    at_each_cutoff: bool = False
    higher_is_better: bool = True


FAMILIES = {
    "acc": Family("Acc", gain=lambda rank: 1.0, at_each_cutoff=True),
    "f1": Family("F1", "weighted-f1"),
    "ndcg": Family("NDCG", gain=lambda rank: 1 / math.log2(rank + 1)),
    "mrr": Family("MRR", gain=lambda rank: 1 / rank),
    "km": Family("km", measure="km", higher_is_better=False),
    "km_median": Family("Median km", "median", measure="km", higher_is_better=False),
}


class Metric(NamedTuple):
    family: str
    k: int = 1

    @property
    def definition(self) -> Family:
        return FAMILIES[self.family]

    @property
    def name(self) -> str:
        return f"{self.family}@{self.k}" if self.definition.gain else self.family

    @property
    def label(self) -> str:
        return self.definition.label + self.name.removeprefix(self.family)

    def gain(self, rank: int) -> float:
        assert self.definition.gain is not None
        return self.definition.gain(rank) if 1 <= rank <= self.k else 0.0

    def merit(self, score: Any) -> Any:
        """A score, a difference or an array of them, signed so that higher is better."""
        return score if self.definition.higher_is_better else -score


ACC_1 = Metric("acc", 1)
F1 = Metric("f1")


def metrics_at(cutoffs: Sequence[int], measures: Collection[str] = ()) -> list[Metric]:
    """Every metric that a run with these measures has, most of them at the largest cut-off."""
    return [
        Metric(name, k if family.gain else 1)
        for name, family in FAMILIES.items()
        if not family.measure or family.measure in measures
        for k in (cutoffs if family.at_each_cutoff else [max(cutoffs)])
    ]


def reachable_metrics(
    cutoffs: Sequence[int], depth: int, measures: Collection[str] = ()
) -> list[Metric]:
    """The metrics worth showing to people for lists of `depth` places. At 1, all gains agree."""
    reachable = sorted({min(k, max(depth, 1)) for k in cutoffs})
    return [
        metric
        for metric in metrics_at(reachable, measures)
        if metric.k > 1 or metric == ACC_1 or not metric.definition.gain
    ]


def place_f1(hits: Any, support: Any, guessed: Any) -> Any:
    """F1 of the first slot for one place, from counts: numbers or arrays of them.

    Weighted F1 is the sum over places of `support * place_f1`, divided by the sample count.
    """
    occurrences = support + guessed
    return 2 * hits / (occurrences + (occurrences == 0))


class Tally(NamedTuple):
    """All that the metrics need to know about a set of samples, at any cut-off."""

    rank_counts: Mapping[int, int]
    without_cutoff: Mapping[str, float]
    """The scores that ranks alone do not give. NaN where no sample has the measure."""
    measured: Mapping[str, int] = {}
    """For each measure, the samples that have it."""

    @property
    def samples(self) -> int:
        return sum(self.rank_counts.values())

    def score(self, metric: Metric) -> float:
        if not metric.definition.gain:
            return self.without_cutoff.get(metric.name, math.nan)
        gains = (count * metric.gain(rank) for rank, count in self.rank_counts.items())
        return math.fsum(gains) / self.samples

    def scores(self, metrics: Sequence[Metric]) -> dict[str, float]:
        return {metric.name: self.score(metric) for metric in metrics}
