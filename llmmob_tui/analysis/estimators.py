"""The arithmetic of each method in `metrics.Method`, for groups and for resampling.

For resampling, a metric is a function of sums over units (users, or samples). Drawing or swapping
units then only weights the columns of a matrix.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from llmmob_tui.analysis.place_counts import place_counts, place_counts_by_group
from llmmob_tui.metrics import Method, Metric, place_f1
from llmmob_tui.model.columnar import Floats, Ints, Rows
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.model.run import Run

_MOST_DENSE_CELLS = 200_000
_ROWS_AT_ONCE = 125_000
Side = tuple[Run, Rows]
"""Several sides hold the same samples in the same order."""


class Sums(NamedTuple):
    matrices: list[Any]
    """For each side, sums × units. Dense or sparse."""
    finish: Callable[[Floats], Floats]
    """From sums × rounds to metrics × rounds."""


class Estimator(NamedTuple):
    by_group: Callable[[Run, Rows, Ints, Metric], Floats]
    sums: Callable[[Sequence[Side], Sequence[Metric], Ints], Sums]
    rounds: tuple[int, int]
    """The most and the fewest rounds of resampling."""


def sample_values(run: Run, rows: Rows, metric: Metric) -> Floats:
    if measure := metric.definition.measure:
        return run.measures[measure][rows]
    rank = run.rank[rows]
    reach = min(metric.k, int(rank.max(initial=0))) + 1
    table = np.array([metric.gain(slot) for slot in range(reach)] + [0.0])
    return table[np.minimum(rank, reach)]


def totals_and_counts(values: Floats, group: Ints) -> list[Floats]:
    known = np.isfinite(values)
    return [np.bincount(group, np.where(known, values, 0)) * 1.0, np.bincount(group, known) * 1.0]


def _mean_by_group(run: Run, rows: Rows, group: Ints, metric: Metric) -> Floats:
    totals, counts = totals_and_counts(sample_values(run, rows, metric), group)
    return totals / counts


def _mean_sums(sides: Sequence[Side], metrics: Sequence[Metric], unit: Ints) -> Sums:
    matrices = [
        np.vstack([totals_and_counts(sample_values(*side, metric), unit) for metric in metrics])
        for side in sides
    ]
    return Sums(matrices, lambda sums: sums[::2] / sums[1::2])


def _median_by_group(run: Run, rows: Rows, group: Ints, metric: Metric) -> Floats:
    values = sample_values(run, rows, metric)
    # NaN sorts last within each group, so a group without values gets one.
    ordered, sizes = np.append(values[np.lexsort((values, group))], np.nan), np.bincount(group)
    known = np.bincount(group, np.isfinite(values)).astype(np.int64)
    starts = np.where(known > 0, np.cumsum(sizes) - sizes, len(values))
    medians: Floats = (
        ordered[starts + np.maximum(known - 1, 0) // 2] + ordered[starts + known // 2]
    ) / 2
    return medians


def _matrix(values: Ints, row: Ints, unit: Ints, shape: tuple[int, int]) -> Any:
    """A small one is dense, which saves the time that importing SciPy takes."""
    if shape[0] * shape[1] <= _MOST_DENSE_CELLS:
        return np.bincount(row * shape[1] + unit, values, shape[0] * shape[1]).reshape(shape)
    from scipy.sparse import csr_array

    kept = values > 0
    cells = row[kept].astype(np.int32), unit[kept].astype(np.int32)
    return csr_array((values[kept] * 1.0, cells), shape=shape)


def _median_sums(sides: Sequence[Side], metrics: Sequence[Metric], unit: Ints) -> Sums:
    """The sums are a histogram of each metric's distinct values."""
    values = np.array([[sample_values(*side, metric) for metric in metrics] for side in sides])
    levels = np.append(distinct_of(values[np.isfinite(values)]), np.nan)
    row = levels.searchsorted(values) + len(levels) * np.arange(len(metrics))[:, None]
    shape, units = (len(levels) * len(metrics), int(unit.max()) + 1), np.tile(unit, len(metrics))
    matrices = [
        _matrix(np.isfinite(own).ravel() * 1, rows.ravel(), units, shape)
        for own, rows in zip(values, row, strict=True)
    ]

    def finish(sums: Floats) -> Floats:
        below = np.cumsum(sums.reshape(len(metrics), len(levels), -1), axis=1)[:, :-1]
        half = below[:, -1:] / 2
        medians: Floats = (
            levels[(below < half).sum(axis=1)] + levels[(below <= half).sum(axis=1)]
        ) / 2
        return medians

    return Sums(matrices, finish)


def _f1_by_group(run: Run, rows: Rows, group: Ints, metric: Metric) -> Floats:
    if not group.any() and len(group):
        counts = place_counts(run, rows)
        return np.array([(counts.support * counts.f1).sum() / len(group)])
    groups, _, counts = place_counts_by_group(run, rows, group)
    return np.bincount(groups, counts.support * counts.f1) / np.bincount(group)


def _f1_sums(sides: Sequence[Side], metrics: Sequence[Metric], unit: Ints) -> Sums:
    """Hits, support and guesses of each place that is hit at all, then the number of samples."""
    hit = np.any([run.rank[rows] == 1 for run, rows in sides], axis=0)
    places, number = np.unique(sides[0][0].truth[sides[0][1]][hit], return_inverse=True)
    count, units, matrices = len(places), int(unit.max()) + 1, []

    def sums_of(run: Run, numbering: Ints, rows: Ints, unit: Ints) -> Any:
        group, place, counts = place_counts_by_group(run, rows, unit)
        kept = numbering[place] >= 0
        row, column = numbering[place[kept]], group[kept]
        entries = [
            (counts.hits[kept], row, column),
            (counts.support[kept], row + count, column),
            (counts.guessed[kept], row + 2 * count, column),
            (np.bincount(unit, minlength=units), np.full(units, 3 * count), np.arange(units)),
        ]
        values, row, column = map(np.concatenate, zip(*entries, strict=True))
        return _matrix(values, row, column, (3 * count + 1, units))

    # Counting takes some 300 bytes a sample, so a large run is summed in parts.
    pieces = len(unit) // _ROWS_AT_ONCE + 1
    for run, rows in sides:
        numbering = np.full(len(run.places), -1)
        numbering[run.truth[rows][hit]] = number
        parts = (np.array_split(own, pieces) for own in (np.arange(len(run))[rows], unit))
        each = (sums_of(run, numbering, *part) for part in zip(*parts, strict=True))
        matrices.append(reduce(add, each))

    def finish(sums: Floats) -> Floats:
        hits, support, guessed = np.split(sums[:-1], 3)
        scores: Floats = (
            np.einsum("ij,ij->j", support, place_f1(hits, support, guessed)) / sums[-1:]
        )
        return scores

    return Sums(matrices, finish)


ESTIMATORS: dict[Method, Estimator] = {
    "mean": Estimator(_mean_by_group, _mean_sums, (10_000, 2000)),
    "median": Estimator(_median_by_group, _median_sums, (2000, 400)),
    "weighted-f1": Estimator(_f1_by_group, _f1_sums, (2000, 400)),
}
