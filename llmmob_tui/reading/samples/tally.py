"""Counts of the rows kept so far, and the chance that a new row is among them.

A fresh row is in the pool by chance about as often as the pool's own rows repeat (Good and
Turing's estimate), so a commuter's agreement weighs nothing and a wanderer's much.
"""

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Ints, Mask
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.reading.samples.rows import is_varied

_LEAST_CHANCE, _FEWEST_DULL = 0.1, 20


class Tally:
    """How often each token is in the pool."""

    def __init__(self, token: Ints, user: Ints) -> None:
        self.token, self._user = token, user
        self.counts = np.zeros(token.max() + 1, np.int32)
        self.example = np.full(len(self.counts), NOTHING)
        """A row of the pool with each token."""
        self._sizes, self._singles = np.zeros((2, user.max() + 1), np.int64)
        self.background = 0.0
        self._rows = self._repeats = self._users = 0

    def add(self, rows: Ints) -> None:
        tokens, first, added = np.unique(self.token[rows], return_index=True, return_counts=True)
        before = self.counts[tokens]
        singles = (before + added == 1).astype(np.int64) - (before == 1)
        self._users += int((self._sizes[distinct_of(self._user[rows])] == 0).sum())
        self._rows += len(rows)
        self._repeats += len(rows) - int(singles.sum())
        self.counts[tokens] += added
        self.example[tokens[before == 0]] = rows[first[before == 0]]
        np.add.at(self._singles, self._user[rows[first]], singles)
        np.add.at(self._sizes, self._user[rows], 1)

    def sizes(self, users: Ints) -> Ints:
        found: Ints = self._sizes[users]
        return found

    def holds(self, rows: Ints) -> Mask:
        found: Mask = columnar.occurrence(self.token[rows]) < self.counts[self.token[rows]]
        return found

    def equals(self, rows: Ints, *, however_dull: bool = False) -> bool:
        """Whether the rows have each of many tokens exactly as often as the pool."""
        tokens, counts = np.unique(self.token[rows], return_counts=True)
        is_equal = bool((counts == self.counts[tokens]).all())
        is_all = len(rows) == self.sizes(distinct_of(self._user[rows])).sum() >= _FEWEST_DULL
        return is_equal and ((however_dull and is_all) or is_varied(tokens, self._user[rows]))

    def chance(self, rows: Ints) -> Floats:
        """That a fresh row of each row's user is in the pool. Few rows lean on all users' rate."""
        usual = min((self._repeats + 1) / (self._rows - self._users + 2), 1)
        sizes, singles = self._sizes[self._user[rows]], self._singles[self._user[rows]]
        least = max(self.background, _LEAST_CHANCE)
        found: Floats = np.maximum((sizes - singles + 2 * usual) / (sizes + 2), least)
        return found
