"""The rows of one of the runs in a folder or a file."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.reading.files import partitions_in

MOST_RUNS = 500
"""A column with more values than this belongs to the samples, as a seed for each request does."""


class Share(NamedTuple):
    """The rows of one run."""

    rows: Ints
    names: tuple[str, ...] = ()
    strays: Mapping[str, Ints] = {}
    """Rows that are left out since nothing says which run's they are, by what to say of them."""
    alike: tuple[str, ...] = ()
    """Its files, if they may as well be runs of their own."""
    why: str = ""


def shared(sample: Ints, group: Ints, among: Mask) -> Mask:
    """Which of the rows have their sample in such a row of another group."""
    sample_of, group_of = sample[among], group[among]
    one_group, has_several = np.empty(len(sample), group.dtype), np.zeros(len(sample), np.bool_)
    one_group[sample_of] = group_of
    has_several[sample_of[one_group[sample_of] != group_of]] = True
    return among & has_several[sample]


def mostly(marked: Mask, group: Ints, among: Mask) -> Mask:
    """For each group that has any such rows, whether half of them are marked."""
    sizes = np.bincount(group[among])
    found: Mask = (2 * np.bincount(group[among], marked[among]) >= sizes)[sizes > 0]
    return found


def partition_values(paths: Sequence[str]) -> dict[str, list[str]]:
    """The columns in the folders' names that vary, outermost first, with each file's value."""
    if "=" not in paths[0]:
        return {}
    named = list(map(partitions_in, paths))
    columns = {key: [own.get(key, "") for own in named] for key in reversed(named[0])}
    return {key: values for key, values in columns.items() if len(set(values)) > 1}
