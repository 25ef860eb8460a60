"""Which rows of a folder or a file are the same sample."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.reading.samples.keyed import keyed_repeats
from llmmob_tui.reading.samples.overlaps import AreEqual, overlapping
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.stretches import stepped_back


def _with_single_rows_together(rows: Rows) -> tuple[Ints, Ints]:
    """An order of the rows, and their files, in which files of one sample each are one table."""
    is_single = (np.bincount(rows.file) == 1)[rows.file]
    order = np.argsort(is_single, kind="stable")
    return order, np.where(is_single, rows.file[-1] + 1, rows.file)[order]


class _Search:
    """Each step looks only at the rows that no earlier one has explained."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.original: Ints | None = None
        self._index: Ints | None = None

    def step(self, find: Callable[[Rows], Ints | None]) -> bool:
        """Whether `find` applied."""
        if (found := find(self.rows)) is None:
            return False
        if len(left := np.flatnonzero(found == np.arange(len(found)))) < len(found):
            while ((further := found[found]) != found).any():
                found = further
            if self.original is None or self._index is None:
                self.original, self._index = found, left
            else:
                self.original = self._index[found[self._index.searchsorted(self.original)]]
                self._index = self._index[left]
            self.rows = self.rows.take(left)
        return True

    def by_key(self, role: str) -> bool:
        def find(rows: Rows) -> Ints | None:
            key = getattr(rows, role)
            return None if key is None else keyed_repeats(rows, key, is_name=role == "name")

        return self.step(find)


def _find(rows: Rows, are_equal: AreEqual) -> Ints | None:
    search = _Search(rows)
    # What a file has twice is explained first, or its ids and questions would not look unique.
    is_named = search.by_key("name")
    is_keyed = is_named or rows.question is not None
    search.step(lambda rows: overlapping(rows, are_equal, is_keyed=is_keyed))
    if not (is_named and rows.name is not None and rows.name.all()):
        search.step(stepped_back)
    is_keyed = any([search.by_key("id"), search.by_key("question"), is_named])
    search.step(lambda rows: overlapping(rows, None, is_keyed=is_keyed))
    return search.original


def find_repeats(rows: Rows, are_equal: AreEqual) -> Ints | None:
    """For each row, the one that stands for its sample. None if all are different samples."""
    if np.count_nonzero(np.bincount(rows.file) == 1) < 2:
        return _find(rows, are_equal)
    order, file = _with_single_rows_together(rows)
    tables = rows.file[-1] + 1
    found = _find(
        replace(rows.take(order), file=file), lambda a, b: max(a, b) < tables and are_equal(a, b)
    )
    return None if found is None else order[found][np.argsort(order)]
