"""Intervals and tests that treat users, not samples, as the independent units."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from llmmob_tui.analysis.scores import Rows, gains, place_counts_by_group
from llmmob_tui.metrics import F1, Metric, place_f1
from llmmob_tui.model.columnar import Floats, Ints
from llmmob_tui.model.run import Run
from llmmob_tui.model.summary import FEWEST_USERS, Interval
from llmmob_tui.support import progress

SEED = 2308
# Rounds fall from the first number to the second as their cost grows past the budget.
_MEAN_ROUNDS, _MEAN_BUDGET = (10_000, 1000), 10_000_000
_F1_ROUNDS, _F1_BUDGET = (2000, 400), 200_000_000
_CELLS_AT_ONCE = 1_000_000
_MOST_USERS_ENUMERATED = 13

Draw = Callable[[np.random.Generator, int, int], Floats]
"""Makes a users × rounds matrix."""


def _rounds(bounds: tuple[int, int], budget: int, cost: int) -> int:
    return max(bounds[1], min(bounds[0], budget // max(cost, 1)))


def _resample(rng: np.random.Generator, users: int, rounds: int) -> Floats:
    drawn = rng.integers(users, size=(rounds, users)) + np.arange(rounds)[:, None] * users
    return np.bincount(drawn.ravel(), minlength=users * rounds).reshape(rounds, users).T * 1.0


def _toss(rng: np.random.Generator, users: int, rounds: int) -> Floats:
    return rng.integers(2, size=(users, rounds), dtype=np.int8) * 1.0


def _over_draws(
    statistic: Callable[[Floats], Floats], draw: Draw, users: int, rounds: int, height: int
) -> Floats:
    """The statistic of each round, in batches that keep `height` × rounds small."""
    rng, step = np.random.default_rng(SEED), max(_CELLS_AT_ONCE // max(height, users), 16)

    def draws() -> Iterator[Floats]:
        for done in range(0, rounds, step):
            progress.report("Resampling users", done / rounds)
            yield draw(rng, users, min(step, rounds - done))

    return np.concatenate(list(progress.in_threads(statistic, draws())), axis=-1)


@dataclass(frozen=True)
class _Side:
    """A run's rows, with each row's user numbered from 0."""

    run: Run
    rows: Rows
    user: Ints

    def user_gains(self, metrics: Sequence[Metric]) -> Floats:
        rank = self.run.rank[self.rows]
        return np.array([np.bincount(self.user, gains(rank, metric)) for metric in metrics])

    def place_matrices(self, numbering: Ints, users: int) -> list[Any]:
        """Hits, support and guesses as sparse places × users, for the places numbered from 0."""
        from scipy.sparse import csr_array

        user, place, counts = place_counts_by_group(self.run, self.rows, self.user)
        row, shape = numbering[place], (int(numbering.max()) + 1, users)
        matrices = []
        for values in (counts.hits, counts.support, counts.guessed):
            kept = (row >= 0) & (values > 0)
            matrices.append(csr_array((values[kept] * 1.0, (row[kept], user[kept])), shape=shape))
        return matrices


def _place_matrices(sides: Sequence[_Side], users: int) -> list[list[Any]]:
    """Only a place that was hit at least once adds to F1. The sides' truths are the same places."""
    hit = np.any([side.run.rank[side.rows] == 1 for side in sides], axis=0)
    number = np.unique(sides[0].run.truth[sides[0].rows][hit], return_inverse=True)[1]
    matrices = []
    for side in sides:
        numbering = np.full(len(side.run.places), -1)
        numbering[side.run.truth[side.rows][hit]] = number
        matrices.append(side.place_matrices(numbering, users))
    return matrices


def _f1_total(hits: Floats, support: Floats, guessed: Floats) -> Floats:
    total: Floats = np.einsum("ij,ij->j", support, place_f1(hits, support, guessed))
    return total


class _Resampler:
    """For one run its scores, and for two runs the second's less the first's."""

    def __init__(self, runs: Sequence[tuple[Run, Rows]], metrics: Sequence[Metric]) -> None:
        last, rows = runs[-1]
        present = np.bincount(last.user[rows]) > 0
        user = (np.cumsum(present) - 1)[last.user[rows]]
        sides = [_Side(run, rows, user) for run, rows in runs]
        self._users, self._samples = int(present.sum()), np.bincount(user) * 1.0
        self._signs = [-1, 1][-len(sides) :]
        self._means = [metric for metric in metrics if metric != F1]
        self._gains: Floats = np.sum(
            [
                sign * side.user_gains(self._means)
                for sign, side in zip(self._signs, sides, strict=True)
            ],
            axis=0,
        )
        self._places = _place_matrices(sides, self._users) if F1 in metrics else []

    def _simulate(
        self, draw: Draw, means: Callable[[Floats], Floats], f1: Callable[[Floats], Floats]
    ) -> dict[str, Floats]:
        rounds = _rounds(_MEAN_ROUNDS, _MEAN_BUDGET, self._users)
        values = _over_draws(means, draw, self._users, rounds, self._users)
        found = {metric.name: row for metric, row in zip(self._means, values, strict=True)}
        if self._places:
            cost = sum(matrix.nnz for side in self._places for matrix in side) + 20 * self._users
            rounds, height = _rounds(_F1_ROUNDS, _F1_BUDGET, cost), self._places[0][0].shape[0]
            found[F1.name] = _over_draws(f1, draw, self._users, rounds, height)
        return found

    def intervals(self) -> dict[str, Interval]:
        if self._users < FEWEST_USERS:
            return {}

        def means(weights: Floats) -> Floats:
            return (self._gains @ weights) / (self._samples @ weights)

        def f1(weights: Floats) -> Floats:
            weights = np.ascontiguousarray(weights)
            support = self._places[0][1] @ weights
            totals = [
                _f1_total(hits @ weights, support, said @ weights) for hits, _, said in self._places
            ]
            scores: Floats = np.dot(self._signs, totals) / (self._samples @ weights)
            return scores

        resampled = self._simulate(_resample, means, f1)
        ends = {name: np.percentile(values, [2.5, 97.5]) for name, values in resampled.items()}
        return {name: (float(low), float(high)) for name, (low, high) in ends.items()}

    def p_values(self) -> dict[str, float]:
        """Two-sided. Swapping a user's answers between the runs flips that user's difference."""

        def means(swapped: Floats) -> Floats:
            return self._gains @ (1 - 2 * swapped)

        if self._places:
            a, b = ([matrix.sum(axis=1)[:, None] for matrix in side] for side in self._places)
            more_hits, _, more_said = (y - x for x, y in zip(*self._places, strict=True))

        def f1(swapped: Floats) -> Floats:
            hits, said = more_hits @ swapped, more_said @ swapped
            support = np.broadcast_to(a[1], hits.shape)
            after = _f1_total(b[0] - hits, support, b[2] - said)
            return after - _f1_total(a[0] + hits, support, a[2] + said)

        def exactly(swapped: Floats) -> dict[str, Floats]:
            found = dict(zip([metric.name for metric in self._means], means(swapped), strict=True))
            return found | ({F1.name: f1(swapped)} if self._places else {})

        observed = exactly(np.zeros((self._users, 1)))
        if enumerated := self._users <= _MOST_USERS_ENUMERATED:
            every_swap = (np.arange(2**self._users) >> np.arange(self._users)[:, None]) & 1
            batches = np.array_split(every_swap * 1.0, max(1, 2**self._users // 256), axis=1)
            results = [exactly(batch) for batch in batches]
            null = {name: np.concatenate([item[name] for item in results]) for name in observed}
        else:
            null = self._simulate(_toss, means, f1)
        # Among random rounds the observed one counts too, so that p is never 0.
        own = 0 if enumerated else 1
        return {
            name: (np.count_nonzero(abs(values) >= abs(observed[name]) - 1e-7) + own)
            / (len(values) + own)
            for name, values in null.items()
        }


def intervals(run: Run, rows: Rows, metrics: Sequence[Metric]) -> dict[str, Interval]:
    """95% percentile intervals over resampled users. Empty when there are too few."""
    return _Resampler([(run, rows)], metrics).intervals()


def paired_test(
    a: tuple[Run, Ints], b: tuple[Run, Ints], metrics: Sequence[Metric]
) -> tuple[dict[str, Interval], dict[str, float]]:
    """Intervals of the differences B - A, and their p-values."""
    resampler = _Resampler([a, b], metrics)
    return resampler.intervals(), {name: float(p) for name, p in resampler.p_values().items()}


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction, in the order given."""
    order = np.argsort(p_values, kind="stable")
    scaled = np.array(p_values)[order] * np.arange(len(order), 0, -1)
    adjusted = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(p) for p in adjusted[np.argsort(order)]]
