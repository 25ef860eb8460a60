"""Rows that repeat others by their name, or by the question that they store.

A name that only numbers the rows shows by falling to other users, in another file or run.
"""

from typing import NamedTuple

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import (
    codes_of,
    distinct_of,
    firsts_of,
    match_keys,
    sample_keys,
    window_hashes,
)
from llmmob_tui.reading.samples.rows import NO_KEY, Rows

_MOST_CONFLICTS = 0.1
_MOST_TIMES_ASKED = 3
"""A user who has the same question more often than this in one file follows a routine."""
_SHORTEST_HISTORY, _LONGEST_HISTORY, _REPEATS_JUDGED = 3, 100, 5000


def _has_several_users(user: Ints, file: Ints, starts: Ints) -> Mask:
    return np.bincount(file, user != user[starts[file]]) > 0


def without_row_numbers(rows: Rows, name: Ints) -> Ints:
    """Names, but for those of a file that counts up its rows anew, from one user to the next.

    Names are coded as they first appear, so each such file has the codes 1, 2, 3 and so on.
    """
    sizes, file = rows.file_sizes, rows.file
    starts = file.searchsorted(np.arange(len(sizes)))
    if np.count_nonzero(name[starts] == 1) < 2:
        return name
    counts_up = np.bincount(file, name != np.arange(len(rows)) - starts[file] + 1) == 0
    has_users = _has_several_users(rows.user, file, starts)
    if not (counts_up & has_users).any():
        return name
    # Another row of the same name should be the same user's, with the same truth.
    times, alike = (np.bincount(own)[own] for own in (name, codes_of(name, rows.visits)))
    differs = np.bincount(file, alike < times) > _MOST_CONFLICTS * np.bincount(file, times > 1)
    return np.where((counts_up & has_users & differs)[file], NO_KEY, name)


class Named(NamedTuple):
    name: Ints
    user: Ints
    file_offsets: Ints | None

    @property
    def runs_across_users(self) -> bool:
        """Whether a name says whose the row is, which a count of each user's samples does not."""
        offsets = np.array([0, len(self.user)]) if self.file_offsets is None else self.file_offsets
        file = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        # Files of one user each are judged together.
        name = codes_of(
            np.where(_has_several_users(self.user, file, offsets)[file], file + 1, 0), self.name
        )
        shared = np.mean(self.user != self.user[firsts_of(name)][name])
        return bool(self.user.min() < self.user.max() and shared < _MOST_CONFLICTS)

    def strays_in(self, other: "Named") -> int:
        ours, theirs = (sample_keys(own.user, own.name) for own in (self, other))
        alone = self.name[match_keys(ours, theirs) < 0]
        return int(np.count_nonzero(np.isin(alone, other.name)))


def strays(a: Named, b: Named) -> int:
    """The rows whose name should tell their user, and is another user's in the other table."""
    count = max(a.strays_in(b), b.strays_in(a))
    return count if count and (a.runs_across_users or b.runs_across_users) else 0


def _recur_by_routine(rows: Rows, asked: Ints, sample: Ints) -> bool:
    """Whether a file has the same question with other truths, or more often than a job asks."""
    times = np.bincount(codes_of(sample, rows.file), rows.answered)
    questions = len(firsts_of(codes_of(asked, rows.file)))
    doubtful = max(len(times) - questions, times[times > _MOST_TIMES_ASKED].sum())
    return bool(doubtful > _MOST_CONFLICTS * (len(rows) - questions))


def _are_only_places(rows: Rows, asked: Ints) -> bool:
    """Whether a question is just the user's last few truths, which a routine repeats."""
    block = codes_of(rows.file, rows.user)
    order = np.argsort(block, kind="stable")
    asked, visit = codes_of(asked[order]), rows.visits[order]
    room = columnar.occurrence(block[order])
    first = firsts_of(asked)[asked]
    # Where questions begin to agree, a history has as many equal truths before it as it is long.
    again = np.flatnonzero((first < np.arange(len(rows))) & (asked[first - 1] != np.roll(asked, 1)))
    again, back = again[:_REPEATS_JUDGED, None], np.arange(1, _LONGEST_HISTORY + 1)
    agrees = visit.take(again - back, mode="clip") == visit.take(first[again] - back, mode="clip")
    lengths = (agrees & (back <= np.minimum(room[again], room[first[again]]))).cumprod(1).sum(1)
    if (length := int(lengths.max(initial=0))) < _SHORTEST_HISTORY:
        return False
    at = np.flatnonzero(room >= length)
    history = codes_of(window_hashes(visit, length)[at - length].view(np.int64))
    unexplained = codes_of(history, asked[at]).max() - history.max()
    return bool(unexplained < np.count_nonzero(lengths == length))


def keyed_repeats(rows: Rows, key: Ints, *, is_name: bool = False) -> Ints | None:
    """For each row, the one that stands for its user, key and truth. None if keys tell nothing.

    A key that recurs with other truths is a trajectory's, a short history or a file's row number.
    """
    keyed = np.flatnonzero(key != NO_KEY)
    if not len(keyed) or (not is_name and key[keyed].min() == key[keyed].max()):
        return None
    if len(distinct_of(key[keyed])) == len(keyed):
        return np.arange(len(rows))
    own = rows if len(keyed) == len(rows) else rows.take(keyed)
    asked = codes_of(own.user, key[keyed])
    original, repeats = np.arange(len(rows)), len(keyed) - len(firsts_of(asked))
    if not repeats:
        return original
    sample = codes_of(asked, own.truth)
    if sample.max() - asked.max() > _MOST_CONFLICTS * repeats:
        return None
    if not is_name and (_recur_by_routine(own, asked, sample) or _are_only_places(own, asked)):
        return None
    from llmmob_tui.reading.samples.turns import standing_rows

    original[keyed] = keyed[standing_rows(own, sample)[sample]]
    return original
