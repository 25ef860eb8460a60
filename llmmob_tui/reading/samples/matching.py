"""Which rows of two tables are the same sample. Answers take no part in it.

Rows are the same by their name, by the question that they store, or by their place in the user's
sequence of truths. The first two only narrow down the sequences that are aligned.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import codes_of, match_keys, sample_keys
from llmmob_tui.reading.samples.keyed import Named, strays
from llmmob_tui.reading.samples.sequences import Match, Sequences, Side


@dataclass(frozen=True)
class Samples:
    """Rows in codes that two tables share."""

    user: Ints
    truth: Ints
    position: Ints
    name: Ints | None = None
    question: Ints | None = None
    is_complete: bool = False
    """It lacks no sample, as a dataset does not."""
    file_offsets: Ints | None = None


@dataclass(frozen=True)
class Matching:
    """For each row of B."""

    kind: Ints
    partner: Ints
    """Its row in A; -1 where it is alone or doubtful."""
    conflicts: int = 0
    """Rows that should have had a partner, going by the number of their user's rows."""
    is_shifted: bool = False
    """Most rows have another truth than the row at their position."""
    likeliest: Ints | None = None
    """Like `partner`, but with a row for the doubtful too. None if none is doubtful."""

    def count(self, least: Match) -> int:
        return int(np.count_nonzero(self.kind >= least))

    @property
    def is_chance(self) -> bool:
        """Different test sets share user numbers, and a user's other weeks share many places."""
        many = self.is_shifted and 4 * self.conflicts > self.count(Match.DOUBTFUL)
        return many or self.count(Match.IN_SUMS) < max(self.conflicts, 1)


def _match_within_users(a: Samples, b: Samples) -> Matching:
    partner = match_keys(sample_keys(b.user, b.position), sample_keys(a.user, a.position))
    keyed = partner >= 0
    differing = np.count_nonzero(keyed & (a.truth[partner] != b.truth))
    if keyed.any() and not differing and np.bincount(partner[keyed]).max() == 1:
        return Matching(keyed * np.int8(Match.CERTAIN), partner)
    users = int(max(a.user.max(), b.user.max())) + 1
    sides = (Side(own.user, own.truth, own.position, users) for own in (a, b))
    kind, likeliest, conflicts = Sequences(*sides, is_complete=a.is_complete).match()
    partner = np.where((kind == Match.DIFFERS) | (kind >= Match.IN_SUMS), likeliest, -1)
    is_shifted = bool(2 * differing > np.count_nonzero(keyed))
    return Matching(kind, partner, conflicts, is_shifted, likeliest)


def _match_by(a: Samples, b: Samples, ours: Ints, theirs: Ints) -> Matching:
    """Among each user's rows of one name or question."""
    group = codes_of(np.r_[a.user, b.user], np.r_[ours, theirs])
    first, second = (
        replace(side, user=own, position=columnar.occurrence(own))
        for side, own in zip((a, b), np.split(group, [len(ours)]), strict=True)
    )
    return _match_within_users(first, second)


def _by_keys(a: Samples, b: Samples) -> Iterator[tuple[Matching, int]]:
    """By name and by question, each with the number of pairs that settles the matter.

    Prompts may be alike in a few rows only, as when two wordings differ in how they list stays.
    """
    fewer = min(len(a.user), len(b.user))
    if a.name is not None and b.name is not None:
        found = _match_by(a, b, a.name, b.name)
        if found.count(Match.DIFFERS) < fewer:
            ours = Named(a.name, a.user, a.file_offsets)
            theirs = Named(b.name, b.user, b.file_offsets)
            found = replace(found, conflicts=found.conflicts + strays(ours, theirs))
        yield found, 1
    if a.question is not None and b.question is not None:
        yield _match_by(a, b, a.question, b.question), max(fewer // 2, 1)


def match(a: Samples, b: Samples) -> Matching:
    """Names that are only row numbers, or that each request was given anew, lose to the order."""
    found = []
    for own, enough in _by_keys(a, b):
        if not own.conflicts and own.count(Match.IN_SUMS) >= enough:
            return own
        found.append(own)
    found.append(_match_within_users(a, b))
    return max(found, key=lambda own: (not own.is_chance, own.count(Match.DOUBTFUL)))
