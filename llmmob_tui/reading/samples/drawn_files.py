"""The retries, misses or hits of each shard, judged as one file."""

from functools import partial

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import codes_of
from llmmob_tui.reading.samples.overlaps import Search, overlapping
from llmmob_tui.reading.samples.rows import Rows, never_equal
from llmmob_tui.reading.samples.steps import regrouped


def _retries(rows: Rows) -> Ints:
    """The files that only ask what failed, if together they ask most of that."""
    sizes, failures = rows.file_sizes, np.count_nonzero(~rows.answered)
    if np.sort(sizes[sizes > 0])[:2].sum() > failures:
        return sizes[:0]
    visit = codes_of(rows.visits)
    has_failed = np.bincount(visit, ~rows.answered)[visit] > ~rows.answered
    fitting = np.flatnonzero((np.bincount(rows.file, ~has_failed, len(sizes)) == 0) & (sizes > 0))
    # A shard may fit by chance, but is larger than the retries, which are no more than failed.
    fitting = fitting[np.argsort(sizes[fitting])]
    fitting = fitting[np.cumsum(sizes[fitting]) <= failures]
    return fitting if 2 * sizes[fitting].sum() > failures else fitting[:0]


def _selections(rows: Rows, counts: Ints) -> Ints:
    """The files that have only the outcome counted, if they have it as often as all the others."""
    sizes = rows.file_sizes
    files = np.flatnonzero((counts == sizes) & (sizes > 0))
    return files if 2 * sizes[files].sum() == counts.sum() else files[:0]


def drawn_together(rows: Rows, search: Search) -> Ints | None:
    """What is drawn from one shard shows little. So all the shards' retries or misses are one."""
    if not len(rows.contested):
        return None
    outcomes = () if rows.hit is None else (rows.file_sizes - rows.file_hits, rows.file_hits)
    drawn = _retries(rows), *(_selections(rows, outcome) for outcome in outcomes)
    if not (kinds := [files for files in drawn if len(files) > 1]):
        return None
    table = np.arange(len(rows.file_sizes))
    for number, files in reversed(list(enumerate(kinds, len(table)))):
        table[files] = number
    alone = search._replace(are_equal=never_equal)
    return regrouped(rows, table[rows.file], partial(overlapping, search=alone))
