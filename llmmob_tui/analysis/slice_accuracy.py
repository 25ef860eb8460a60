"""Acc@1 of each group of a run's samples, with intervals from one resampling for all groups."""

from typing import NamedTuple

import numpy as np

from llmmob_tui.analysis.estimators import Sums
from llmmob_tui.analysis.statistics import Resampler, units_of
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.run import Run
from llmmob_tui.model.summary import FEWEST_USERS, Interval


class SliceAccuracy(NamedTuple):
    samples: int
    accuracy: float
    interval: Interval | None
    """None if the group has too few users."""


def slice_accuracy(run: Run, rows: Ints, group: Ints) -> list[SliceAccuracy]:
    """`group` numbers the `rows`, and no group is empty."""
    hit, sizes, unit = run.rank[rows] == 1, np.bincount(group), units_of([(run, rows)])

    def sums(unit: Ints) -> Sums:
        units = int(unit.max()) + 1
        cell, cells = group * units + unit, len(sizes) * units
        counts = np.concatenate([np.bincount(cell, own, cells) for own in (hit, None)])
        return Sums([counts.reshape(-1, units)], lambda found: np.divide(*np.split(found, 2)))

    ends = Resampler(unit, sums).intervals()
    found = []
    for number, (size, hits) in enumerate(zip(sizes, np.bincount(group, hit), strict=True)):
        has_enough = np.count_nonzero(np.bincount(unit[group == number])) >= FEWEST_USERS
        interval = ends[number] if has_enough else None
        found.append(SliceAccuracy(int(size), float(hits / size), interval))
    return found
