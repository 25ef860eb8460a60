"""Scores as means over users, and the paired test between two groups of replicate runs."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from llmmob_tui.analysis.estimators import ESTIMATORS, Side, Sums, totals_and_counts
from llmmob_tui.analysis.scores import score_groups
from llmmob_tui.analysis.statistics import Resampler, units_of
from llmmob_tui.metrics import Metric
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.run import Run


def mean_over_users(run: Run, rows: Ints, metrics: Sequence[Metric]) -> dict[str, float]:
    scores = score_groups(run, rows, run.user[rows], metrics)
    known = {name: values[np.isfinite(values)] for name, values in scores.items()}
    return {name: float(values.mean()) if len(values) else np.nan for name, values in known.items()}


def _sums_of_scores(sides: Sequence[Side], metrics: Sequence[Metric], unit: Ints) -> Sums:
    """Each user adds their own score to their unit, and 1 to its count, whatever their samples."""
    user = units_of(sides)
    unit_of_user = unit[np.unique(user, return_index=True)[1]]

    def matrix(side: Side) -> np.ndarray:
        scores = score_groups(*side, user, metrics).values()
        return np.vstack([totals_and_counts(own, unit_of_user) for own in scores])

    return Sums([matrix(side) for side in sides], lambda sums: sums[::2] / sums[1::2])


def _pooled(sums: Callable[[Ints], Sums], count: int, unit: Ints) -> Sums:
    """The mean sums of the first `count` sides, and those of the rest."""
    matrices, finish = sums(unit)
    groups = matrices[:count], matrices[count:]
    return Sums([sum(group[1:], group[0]) / len(group) for group in groups], finish)


def p_between(
    a: Sequence[Side],
    b: Sequence[Side],
    metrics: Sequence[Metric],
    family: int,
    *,
    over_users: bool,
) -> dict[str, float]:
    """Each user's answers swap between the groups, those of all replicates at once."""
    sides, found = [*a, *b], dict[str, float]()
    unit = units_of(sides)
    for method, estimator in ESTIMATORS.items():
        if own := [metric for metric in metrics if metric.definition.method == method]:
            sums = partial(_sums_of_scores if over_users else estimator.sums, sides, own)
            # Rounds of a mean are cheap, so it gets enough for a third star: p < 0.001.
            tests = family * (10 if method == "mean" else 1)
            p_values = Resampler(unit, partial(_pooled, sums, len(a)), method).p_values(tests)
            found |= {metric.name: p for metric, p in zip(own, p_values, strict=True)}
    return found
