"""Runs searches for repeats one after the other, or on rows in another grouping."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.reading.samples.keyed import keyed_repeats, without_row_numbers
from llmmob_tui.reading.samples.rows import Rows


class Steps:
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
            self.rows = self.rows.with_answers_of(found).take(left)
        return True

    def by_key(self, role: str) -> bool:
        """Whether the key tells all the samples. Rows that lack it are left to other evidence."""
        if (key := getattr(self.rows, role)) is None:
            return False
        key = key if role == "question" else without_row_numbers(self.rows, key)
        applies = self.step(partial(keyed_repeats, key=key, is_name=role == "name"))
        return applies and bool(key.all())


def regrouped(rows: Rows, table: Ints, find: Callable[[Rows], Ints | None]) -> Ints | None:
    """What `find` gives if each of these tables is taken for a file."""
    order = np.argsort(table, kind="stable")
    found = find(replace(rows.take(order), file=table[order]))
    return None if found is None else order[found][np.argsort(order)]
