"""Files that hold the samples of others in any order: copies, subsets, retries and other runs.

Files are taken from the largest down. Each is set against the pool of rows kept so far, user by
user. A fresh row is in the pool by chance about as often as the pool's own rows repeat (Good and
Turing's estimate), so a commuter's agreement weighs nothing and a wanderer's much.
"""

from collections.abc import Callable, Iterator
from math import log2

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Ints, Mask
from llmmob_tui.model.keys import codes_of, distinct_of, match_keys, sample_keys
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.reading.samples.rows import Rows

# The evidence that is needed, in bits. More is needed the more files share the same users.
_BITS_FOR_A_COPY, _BITS_FOR_OTHER_ANSWERS, _BITS_FOR_A_PART, _BITS_AGAINST_KEYS = 3, 10, 24, 40
_LEAST_CHANCE = 0.1
_MOST_CONFLICTS = 0.03
"""Two runs that each lack some rows do not quite contain one another."""
_SMALLEST_SHARE_OF_OTHER_ANSWERS = 0.25
AreEqual = Callable[[int, int], bool]
"""Whether two files have the same bytes."""


class _Tally:
    """How often each token is in the pool."""

    def __init__(self, token: Ints, user: Ints) -> None:
        self.token, self._user = token, user
        self.counts = np.zeros(token.max() + 1, np.int32)
        self._sizes, self._singles = np.zeros((2, user.max() + 1), np.int64)
        self._rows = self._repeats = self._users = 0

    def add(self, rows: Ints) -> None:
        tokens, first, added = np.unique(self.token[rows], return_index=True, return_counts=True)
        before = self.counts[tokens]
        singles = (before + added == 1).astype(np.int64) - (before == 1)
        self._users += int((self._sizes[distinct_of(self._user[rows])] == 0).sum())
        self._rows += len(rows)
        self._repeats += len(rows) - int(singles.sum())
        self.counts[tokens] += added
        np.add.at(self._singles, self._user[rows[first]], singles)
        np.add.at(self._sizes, self._user[rows], 1)

    def sizes(self, users: Ints) -> Ints:
        found: Ints = self._sizes[users]
        return found

    def holds(self, rows: Ints) -> Mask:
        found: Mask = columnar.occurrence(self.token[rows]) < self.counts[self.token[rows]]
        return found

    def chance(self, rows: Ints) -> Floats:
        """That a fresh row of each row's user is in the pool. Few rows lean on all users' rate."""
        usual = min((self._repeats + 1) / (self._rows - self._users + 2), 1)
        sizes, singles = self._sizes[self._user[rows]], self._singles[self._user[rows]]
        found: Floats = np.maximum((sizes - singles + 2 * usual) / (sizes + 2), _LEAST_CHANCE)
        return found


class _Pool:
    def __init__(self, rows: Rows, user: Ints, *, is_keyed: bool) -> None:
        self._rows, self._user, self._is_keyed = rows, user, is_keyed
        visit = codes_of(user, rows.truth)
        self._visits = _Tally(visit, user)
        self._answers = _Tally(codes_of(visit, rows.answer), user)
        self._failures = np.zeros(visit.max() + 1, np.int32)
        self._kept = np.zeros(len(rows), np.bool_)
        self._by_user = np.argsort(user, kind="stable")
        self._offsets = columnar.offsets_of(np.bincount(user))
        self._files_of_user = np.bincount(distinct_of(sample_keys(user, rows.file)) >> 32)
        self._waiting: list[Ints] = []

    def add(self, rows: Ints) -> None:
        self._waiting.append(rows)

    def comparable(self, rows: Ints) -> Ints:
        """The first question about a file. What was added since the last is counted in one step."""
        added, self._waiting = np.concatenate([rows[:0], *self._waiting]), []
        self._kept[added] = True
        self._visits.add(added)
        self._answers.add(added)
        np.add.at(self._failures, self._visits.token[added[~self._rows.answered[added]]], 1)
        return rows[self._visits.sizes(self._user[rows]) > 0]

    def _of_users(self, rows: Ints) -> Ints:
        users = distinct_of(self._user[rows])
        starts = self._offsets[users]
        found = self._by_user[columnar.ranges(starts, self._offsets[users + 1] - starts)]
        return found[self._kept[found]]

    def _conflicts(self, rows: Ints, held: Mask) -> int:
        """Rows that the pool lacks, other than by having fewer of their user."""
        users, index, sizes = np.unique(self._user[rows], return_inverse=True, return_counts=True)
        possible = np.minimum(sizes, self._visits.sizes(users))
        return int(np.maximum(possible - np.bincount(index, held), 0).sum())

    def _needed(self, rows: Ints, bits: int) -> float:
        rivals = int(self._files_of_user[self._user[rows]].max())
        return max(bits + 2 * log2(rivals), _BITS_AGAINST_KEYS * self._is_keyed)

    def _claims(self, rows: Ints, *steps: tuple[Ints, Mask | bool, Mask | bool]) -> Ints:
        """Each step pairs equal tokens in order, among the rows and the pool's that it allows."""
        partner, free = np.full(len(rows), NOTHING), self._of_users(rows)
        for token, ours, theirs in steps:
            asking = np.flatnonzero((partner < 0) & np.broadcast_to(ours, token.shape)[rows])
            offered = np.flatnonzero(np.broadcast_to(theirs, token.shape)[free])
            own, other = token[rows[asking]], token[free[offered]]
            found = match_keys(*(sample_keys(t, columnar.occurrence(t)) for t in (own, other)))
            partner[asking[found >= 0]] = free[offered[found[found >= 0]]]
            free = np.delete(free, offered[found[found >= 0]])
        return partner

    def _have_failed(self, rows: Ints) -> Mask:
        visits = self._visits.token[rows]
        found: Mask = columnar.occurrence(visits) < self._failures[visits]
        return found

    def same_answers(self, rows: Ints, *, is_whole: bool, are_equal: AreEqual) -> Ints | None:
        """Partners for rows that repeat the pool's answers, or that have one where it has none."""
        visits, answers, answered = self._visits, self._answers, self._rows.answered
        same, held = answers.holds(rows), visits.holds(rows)
        # A file of nothing but the failed samples is a retry, though some answers are old ones.
        if self._have_failed(rows).all() and (not same.all() or len(rows) == self._failures.sum()):
            same &= ~answered[rows]
        is_retry = not (same & answered[rows]).any()
        retried = np.flatnonzero(~same & answered[rows])
        retried = retried[self._have_failed(rows[retried])]
        explained = same | (held & ~answered[rows])
        explained[retried] = True
        if self._conflicts(rows, held) or self._conflicts(rows, explained):
            return None
        chance = np.where(same, answers.chance(rows), visits.chance(rows))
        if len(retried):
            failures = visits.counts[self._failures > 0].sum() / len(self._rows)
            chance[retried] = np.minimum(chance[retried], failures)
        steps = (answers.token, True, True), (visits.token, True, ~answered)
        is_whole &= bool(explained.all())
        needed = self._needed(rows, _BITS_FOR_A_COPY if is_whole else _BITS_FOR_A_PART)
        if -np.log2(chance[explained]).sum() >= needed:
            return self._claims(rows, *steps[is_retry:], (visits.token, ~answered, True))
        if is_whole and same.all() and self._files_of_user[self._user[rows]].max() <= 3:
            partner, file = self._claims(rows, steps[0]), self._rows.file
            return partner if are_equal(int(file[rows[0]]), int(file[partner[0]])) else None
        return None

    def other_answers(self, rows: Ints, *, is_whole: bool) -> Ints | None:
        held = self._visits.holds(rows)
        conflicts, pooled = self._conflicts(rows, held), distinct_of(self._user[rows])
        if (
            conflicts > _MOST_CONFLICTS * len(rows)
            or len(rows) < _SMALLEST_SHARE_OF_OTHER_ANSWERS * self._visits.sizes(pooled).sum()
        ):
            return None
        chance = self._visits.chance(rows[held])
        bits = _BITS_FOR_OTHER_ANSWERS if is_whole and held.all() else _BITS_FOR_A_PART
        if 4 * conflicts > (1 - chance).sum() or -np.log2(chance).sum() < self._needed(rows, bits):
            return None
        return self._claims(rows, (self._visits.token, True, True))


def _contested(user: Ints, file: Ints) -> Ints:
    """The rows of users who are in several files."""
    starts = np.flatnonzero(np.append(True, (user[1:] != user[:-1]) | (file[1:] != file[:-1])))
    one_file = np.empty(user.max() + 1, file.dtype)
    one_file[user[starts]] = file[starts]
    is_contested = np.zeros(len(one_file), np.bool_)
    is_contested[user[starts][one_file[user[starts]] != file[starts]]] = True
    return np.flatnonzero(is_contested[user]) if is_contested.any() else starts[:0]


def _passes(rows: Rows) -> Iterator[tuple[Ints, Mask]]:
    """The users to go by, and the files to judge. A file without users may repeat anyone's rows."""
    sizes = rows.file_sizes
    unknown = np.bincount(rows.file[rows.user == NOTHING], minlength=len(sizes))
    nameless = (unknown == sizes) & (sizes > 0)
    if not nameless.any() or unknown.sum() == len(rows):
        yield rows.user + 1, np.ones_like(nameless)
        return
    yield rows.user + 1, ~nameless
    yield np.zeros_like(rows.user), nameless


def _held_earlier(token: Ints, turn: Ints, turns: int) -> Ints:
    """For each turn, how many of its tokens can each be given an equal one of an earlier turn."""
    bits = turns.bit_length()
    packed = np.sort(token.astype(np.int64) << bits | turn)
    starts = np.flatnonzero(np.append(True, packed[1:] != packed[:-1]))
    sizes, packed = np.diff(starts, append=len(packed)), packed[starts]
    is_first = np.append(True, (packed[1:] ^ packed[:-1]) >> bits != 0)
    earlier = starts - np.maximum.accumulate(starts * is_first)
    return np.bincount(packed & (1 << bits) - 1, np.minimum(sizes, earlier), turns)


def _suspects(rows: Rows, user: Ints, files: Ints, most_conflicts: float) -> Mask:
    """Which files, taken in this order, `_Pool` would not refuse for their conflicts alone.

    This holds as long as every row is kept. It spares healthy shards the pool, file by file.
    """
    turn_of = np.zeros(len(rows.file_sizes), np.int32)
    turn_of[files] = np.arange(len(files))
    turn, visit = turn_of[rows.file], user * np.int64(rows.truth.max() + 1) + rows.truth
    possible, held = (_held_earlier(token, turn, len(files)) for token in (user, visit))
    found: Mask = (possible > 0) & (possible - held <= most_conflicts * rows.file_sizes[files])
    return found


def overlapping(rows: Rows, are_equal: AreEqual | None, *, is_keyed: bool) -> Ints | None:
    """For each row, the one of another file that it repeats, or else itself.

    With `are_equal`, files that repeat answers are looked for; without, those with other answers.
    """
    if rows.file[0] == rows.file[-1]:
        return None
    original = None
    for user, judged in _passes(rows):
        if not len(index := _contested(user, rows.file)):
            continue
        original = np.arange(len(rows)) if original is None else original
        index = index[original[index] == index]
        own = rows if len(index) == len(rows) else rows.take(index)
        files = np.flatnonzero(own.file_sizes)
        files = files[np.lexsort((rows.precedence[files], judged[files]))]
        suspects = _suspects(own, user[index], files, 0 if are_equal else _MOST_CONFLICTS)
        if not (suspects & judged[files]).any():
            continue
        pool = _Pool(own, user[index], is_keyed=is_keyed)
        edges, has_all = columnar.offsets_of(own.file_sizes), True
        for file, is_suspect in zip(files.tolist(), suspects.tolist(), strict=True):
            new = np.arange(edges[file], edges[file + 1])
            if judged[file] and (is_suspect or not has_all) and len(asked := pool.comparable(new)):
                is_whole = len(asked) == rows.file_sizes[file]
                partner = (
                    pool.same_answers(asked, is_whole=is_whole, are_equal=are_equal)
                    if are_equal
                    else pool.other_answers(asked, is_whole=is_whole)
                )
                if partner is not None:
                    original[index[asked[partner >= 0]]] = index[partner[partner >= 0]]
                    has_all = False
            pool.add(new[original[index[new]] == index[new]])
    return original
