"""Every metric's name, label and formula.

`rank` is the first slot, from 1, that holds the true place, and 0 when none does. This module
imports no array library, so that a cached run is scored without loading one.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

DEFAULT_CUTOFFS = (1, 5, 10)


@dataclass(frozen=True)
class Metric:
    family: Literal["acc", "ndcg", "mrr", "f1"]
    k: int = 1

    @property
    def name(self) -> str:
        return "f1" if self.family == "f1" else f"{self.family}@{self.k}"

    @property
    def label(self) -> str:
        return self.name.capitalize() if self.family == "acc" else self.name.upper()

    def gain(self, rank: int) -> float:
        """What one sample adds to the mean: 1, 1 / log2(rank + 1) or 1 / rank; 0 beyond k."""
        if not 1 <= rank <= self.k:
            return 0.0
        if self.family == "ndcg":
            return 1 / math.log2(rank + 1)
        return 1 / rank if self.family == "mrr" else 1.0


ACC_1 = Metric("acc", 1)
F1 = Metric("f1")


def metrics_at(cutoffs: Sequence[int]) -> list[Metric]:
    """Accuracy at each cut-off, F1, and NDCG and MRR at the largest cut-off."""
    largest = max(cutoffs)
    accuracies = [Metric("acc", k) for k in cutoffs]
    return [*accuracies, F1, Metric("ndcg", largest), Metric("mrr", largest)]


def reachable_metrics(cutoffs: Sequence[int], depth: int) -> list[Metric]:
    """The metrics worth showing to people when no list is longer than `depth`."""
    reachable = sorted({min(k, max(depth, 1)) for k in cutoffs})
    return [m for m in metrics_at(reachable) if m.k > 1 or m.family in ("acc", "f1")]


def place_f1(hits: Any, support: Any, guessed: Any) -> Any:
    """F1 of the first slot for one place, from counts: numbers or arrays of them.

    Weighted F1 is the sum over places of `support * place_f1`, divided by the sample count.
    """
    occurrences = support + guessed
    return 2 * hits / (occurrences + (occurrences == 0))


@dataclass(frozen=True)
class Tally:
    """All that the metrics need to know about a set of samples."""

    rank_counts: Mapping[int, int]
    f1: float

    @property
    def samples(self) -> int:
        return sum(self.rank_counts.values())

    def score(self, metric: Metric) -> float:
        if metric == F1:
            return self.f1
        gains = (count * metric.gain(rank) for rank, count in self.rank_counts.items())
        return math.fsum(gains) / self.samples

    def scores(self, metrics: Sequence[Metric]) -> dict[str, float]:
        return {metric.name: self.score(metric) for metric in metrics}
