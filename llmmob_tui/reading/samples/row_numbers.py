"""Names that only number the rows show by falling to other users in another table."""

from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import codes_of, firsts_of, match_keys, sample_keys

_MOST_SHARED = 0.1


class Named(NamedTuple):
    name: Ints
    user: Ints
    file_offsets: Ints | None

    @property
    def runs_across_users(self) -> bool:
        """Whether a name says whose the row is, which a count of each user's samples does not."""
        offsets = np.array([0, len(self.user)]) if self.file_offsets is None else self.file_offsets
        file = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        has_users = np.bincount(file, self.user != self.user[offsets[file]]) > 0
        # Files of one user each are judged together.
        name = codes_of(np.where(has_users[file], file + 1, 0), self.name)
        shared = np.mean(self.user != self.user[firsts_of(name)][name])
        return bool(self.user.min() < self.user.max() and shared < _MOST_SHARED)

    def strays_in(self, other: "Named") -> int:
        ours, theirs = (sample_keys(own.user, own.name) for own in (self, other))
        alone = self.name[match_keys(ours, theirs) < 0]
        return int(np.count_nonzero(np.isin(alone, other.name)))


def strays(a: Named, b: Named) -> int:
    """The rows whose name should tell their user, and is another user's in the other table."""
    count = max(a.strays_in(b), b.strays_in(a))
    return count if count and (a.runs_across_users or b.runs_across_users) else 0
