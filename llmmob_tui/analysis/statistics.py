"""Intervals and tests. The independent units are users or, where none are known, samples."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llmmob_tui.analysis.estimators import ESTIMATORS, Side, Sums
from llmmob_tui.metrics import Method, Metric
from llmmob_tui.model.columnar import Floats, Ints, Rows
from llmmob_tui.model.run import Run
from llmmob_tui.model.summary import FEWEST_USERS, Interval
from llmmob_tui.support import progress

SEED = 2308
# Rounds fall from an estimator's most to its fewest as their cost grows past this many operations.
_BUDGET, _COST_OF_A_DRAW = 200_000_000, 20
_CELLS_AT_ONCE, _FEWEST_DRAWN = 1_000_000, 16
_MOST_UNITS_ENUMERATED = 13
_MOST_BUNDLES = 2000
_TIE = 1e-11
Weights = NDArray[np.integer[Any]]


def units_of(sides: Sequence[Side]) -> Ints:
    """Each sample's unit, numbered from 0."""
    for run, rows in reversed(sides):
        if run.has_users:
            user = run.user[rows]
            return (np.cumsum(np.bincount(user) > 0) - 1)[user]
    return np.arange(len(sides[0][0].rank[sides[0][1]]))


def _bundled(unit: Ints) -> Ints:
    """Many units are dealt at random into equal bundles, which are as independent as they are.

    A round then costs the same however many units there are, for about 2% of noise in the width
    of an interval.
    """
    units = int(unit.max()) + 1
    if units <= _MOST_BUNDLES:
        return unit
    return (np.random.default_rng(SEED).permutation(units) % _MOST_BUNDLES)[unit]


def _generator(done: int) -> np.random.Generator:
    """Each batch of rounds has its own, so that threads can draw them in any order."""
    return np.random.default_rng([SEED, done])


@lru_cache(maxsize=32)
def _times_drawn(units: int, done: int, rounds: int) -> Weights:
    """Units × rounds. Runs on one test set share these, which cost more than using them."""
    rng = _generator(done)
    counts = np.empty((rounds, units), np.uint8)
    for part in np.array_split(counts, min(rounds, 1 + counts.size // 50_000)):
        drawn = rng.integers(units, size=part.shape) + np.arange(len(part))[:, None] * units
        part[:] = np.bincount(drawn.ravel(), minlength=part.size).reshape(part.shape)
    return np.ascontiguousarray(counts.T)


class Resampler:
    """For one side its scores, and for two the second's less the first's."""

    def __init__(self, unit: Ints, sums: Callable[[Ints], Sums], method: Method = "mean") -> None:
        """`sums` gets each sample's unit, which may by then be a bundle of them."""
        units, unit = int(unit.max()) + 1, _bundled(unit)
        self._units = int(unit.max()) + 1
        self._matrices, self._finish = sums(unit)
        cost = sum(int((m != 0).sum()) for m in self._matrices) + _COST_OF_A_DRAW * units
        most, fewest = ESTIMATORS[method].rounds
        self._rounds = max(fewest, min(most, _BUDGET // cost))

    def _toss(self, done: int, rounds: int) -> Weights:
        return _generator(done).integers(2, size=(self._units, rounds), dtype=np.int8)

    def _simulate(
        self,
        statistic: Callable[[Floats], Floats],
        draw: Callable[[int, int], Weights],
        rounds: int,
    ) -> Floats:
        """The statistic of each round, in batches that keep the sums small."""
        fitting = _CELLS_AT_ONCE // max(self._matrices[0].shape)
        step, found = max(fitting, _FEWEST_DRAWN), []

        def compute(done: int) -> Floats:
            weights = draw(done, min(step, rounds - done))
            is_halved = weights.shape[1] > max(fitting, 1)
            parts = np.array_split(weights, 2, axis=1) if is_halved else [weights]
            with np.errstate(invalid="ignore"):
                return np.hstack([statistic(np.ascontiguousarray(w, np.float64)) for w in parts])

        for batch in progress.in_threads(compute, range(0, rounds, step)):
            found.append(batch)
            progress.report("Resampling", min(len(found) * step / rounds, 1))
        return np.concatenate(found, axis=-1)

    def intervals(self) -> list[Interval | None]:
        def score(weights: Floats) -> Floats:
            *before, after = (self._finish(matrix @ weights) for matrix in self._matrices)
            return after - sum(before)

        scores = self._simulate(score, partial(_times_drawn, self._units), self._rounds)
        known = (row[np.isfinite(row)] for row in scores)
        ends = (np.percentile(row, [2.5, 97.5]).tolist() if len(row) else None for row in known)
        return [(pair[0], pair[1]) if pair else None for pair in ends]

    def p_values(self, family: int = 1) -> list[float]:
        """Two-sided. Under the null hypothesis, each unit's answers may swap between the runs.

        There are enough rounds for p < 0.01 after a correction across `family` tests.
        """
        a, b = self._matrices
        change, (total_a, total_b) = b - a, (m @ np.ones((self._units, 1)) for m in (a, b))

        def difference(swapped: Floats) -> Floats:
            moved = change @ swapped
            return abs(self._finish(total_b - moved) - self._finish(total_a + moved))

        bits = np.arange(self._units)[:, None]
        observed = self._simulate(difference, lambda *_: np.zeros_like(bits), 1)
        if exact := self._units <= _MOST_UNITS_ENUMERATED:
            null = self._simulate(
                difference,
                lambda done, count: (done + np.arange(count) >> bits) & 1,
                2**self._units,
            )
        else:
            null = self._simulate(
                difference, self._toss, max(self._rounds, min(120 * family, 50_000))
            )
        # Among random rounds the observed one counts too, so that p is never 0.
        as_large = np.count_nonzero(~(null < observed - _TIE), axis=1) + (not exact)
        return [float(p) for p in as_large / (null.shape[1] + (not exact))]


def _resample(
    sides: Sequence[Side], metrics: Sequence[Metric], family: int = 1
) -> tuple[dict[str, Interval], dict[str, float]]:
    unit, found, p = units_of(sides), dict[str, Interval | None](), dict[str, float]()
    for method, estimator in ESTIMATORS.items():
        if own := [metric for metric in metrics if metric.definition.method == method]:
            resampler = Resampler(unit, partial(estimator.sums, sides, own), method)
            names = [metric.name for metric in own]
            if unit.max() + 1 >= FEWEST_USERS:
                found |= dict(zip(names, resampler.intervals(), strict=True))
            if len(sides) > 1:
                p |= dict(zip(names, resampler.p_values(family), strict=True))
    return {name: ends for name, ends in found.items() if ends}, p


def intervals(run: Run, rows: Rows, metrics: Sequence[Metric]) -> dict[str, Interval]:
    """95% percentile intervals over resampled units. Empty when there are too few."""
    enough = not run.has_users or run.count_users(rows) >= FEWEST_USERS
    return _resample([(run, rows)], metrics)[0] if enough else {}


def paired_test(
    a: tuple[Run, Ints], b: tuple[Run, Ints], metrics: Sequence[Metric], family: int = 1
) -> tuple[dict[str, Interval], dict[str, float]]:
    """Intervals of the differences B - A, and their p-values."""
    return _resample([a, b], metrics, family)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction, in the order given."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(p) for p in adjusted[np.argsort(order)]]
