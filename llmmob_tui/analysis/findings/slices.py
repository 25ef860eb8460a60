"""The slices that `weak-slice` searches: one value of a field, or a range of an ordered one."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from llmmob_tui.analysis.fields.registry import fields_of
from llmmob_tui.analysis.findings.finding import FEWEST_SAMPLES
from llmmob_tui.analysis.grouping import group_by, range_text
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Floats, Ints, Mask
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.model.values import Choice, Labels, Numbers
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.support import progress
from llmmob_tui.support.cached import cached_property
from llmmob_tui.support.wording import quoted

_MOST_CELLS = 1000
_MOST_CELLS_IN_RANGES = 24
_LARGEST_SHARE = 0.6
_RESTATES = 0.98


@dataclass(frozen=True, eq=False)
class Slicing:
    """A field's groups, here called cells. A slice is the cells from `start` up to `stop`."""

    name: str
    values: Labels | Numbers
    cell_of_row: Ints
    """For each row of the run. A row without a value has a cell that is in no slice."""
    rows: Ints
    """Those that are searched."""
    start: Ints
    stop: Ints

    @cached_property
    def cell(self) -> Ints:
        return self.cell_of_row[self.rows]

    def totals(self, members: Ints, group: Ints, weights: Floats | Ints | None) -> Floats:
        """Groups × slices: the summed weights of some of the searched rows."""
        shape = int(group.max()) + 1, int(self.cell_of_row.max()) + 2
        sums = np.bincount(group * shape[1] + self.cell[members] + 1, weights, shape[0] * shape[1])
        running = sums.reshape(shape).cumsum(axis=1, dtype=np.float64)
        totals: Floats = running[:, self.stop] - running[:, self.start]
        return totals


class Slice(NamedTuple):
    slicing: Slicing
    number: int

    @property
    def samples(self) -> Mask:
        """For each row of the run."""
        own, cell = self.slicing, self.slicing.cell_of_row
        samples: Mask = (cell >= own.start[self.number]) & (cell < own.stop[self.number])
        return samples

    @property
    def members(self) -> Mask:
        """For each of the searched rows."""
        return self.samples[self.slicing.rows]

    @property
    def filter(self) -> str:
        name, values = self.slicing.name, self.slicing.values
        if isinstance(values, Numbers):
            numbers = values.numbers[self.samples]
            return f"{name}:{range_text(float(numbers.min()), float(numbers.max()))}"
        codes = distinct_of(values.codes[self.samples])
        return f"{name}:" + ",".join(quoted(values.names[code]) for code in codes)


def _restates_the_score(study: Study, cell: Ints) -> bool:
    """Whether a column tells hits from misses, as `hit` or `rank` does. It explains nothing."""
    rank = study.run.rank
    for cutoff in {1, 3, 5, 10, study.run.depth, *study.options.k}:
        hit = (rank > 0) & (rank <= cutoff)
        hits = np.bincount(cell, hit)
        mistaken = np.minimum(hits, np.bincount(cell) - hits).sum()
        if mistaken < (1 - _RESTATES) * min(hit.sum(), (~hit).sum()):
            return True
    return False


def _slicing(study: Study, rows: Ints, name: str, values: Labels | Numbers) -> Slicing | None:
    if isinstance(values, Labels) and len(values.names) > _MOST_CELLS:
        return None
    groups = group_by(study, np.arange(len(study.run)), name)
    cells = int(np.count_nonzero(groups.labels[name].codes != NOTHING))
    is_ordered = isinstance(values, Numbers | Choice) and cells <= _MOST_CELLS_IN_RANGES
    single = np.arange(cells), np.arange(1, cells + 1)
    start, stop = np.triu_indices(cells + 1, 1) if is_ordered else single
    running = np.append(0, groups.sizes.cumsum())
    sizes = running[stop] - running[start]
    kept = (sizes >= 2 * FEWEST_SAMPLES) & (sizes <= _LARGEST_SHARE * len(study.run))
    if not kept.any() or _restates_the_score(study, groups.group):
        return None
    return Slicing(name, values, groups.group, rows, start[kept], stop[kept])


def slicings(study: Study, rows: Ints) -> list[Slicing]:
    """Of each field that is a circumstance of the sample, and no part of its outcome."""
    fields = [field for field in fields_of(study).values() if field.is_circumstance]
    found = []
    for done, field in enumerate(fields):
        progress.report("Searching the fields", done / len(fields))
        if not field.lacking(study) and isinstance(values := field.of(study), Labels | Numbers):
            found.append(_slicing(study, rows, field.name, values))
    return [slicing for slicing in found if slicing]
