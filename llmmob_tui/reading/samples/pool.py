"""Judges whether a file's rows are samples of the files before it, user by user."""

from math import log2

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import (
    codes_of,
    distinct_of,
    match_in_order,
    match_keys,
    sample_keys,
    window_hashes,
)
from llmmob_tui.model.vocabulary import NOTHING, recode
from llmmob_tui.reading.samples.matching import Samples, match
from llmmob_tui.reading.samples.retries import orders
from llmmob_tui.reading.samples.rows import MOST_CONFLICTS, AreEqual, Rows
from llmmob_tui.reading.samples.subsequences import bits_of_order
from llmmob_tui.reading.samples.tally import Tally
from llmmob_tui.support.cached import cached_property

# The evidence that is needed, in bits. More is needed the more files share the same users.
_BITS_FOR_A_COPY, _BITS_FOR_OTHER_ANSWERS, _BITS_FOR_A_PART, _BITS_AGAINST_KEYS = 3, 10, 24, 40
_BITS_OF_ORDER, _MOST_POOLED = 8, 12
_SMALLEST_SHARE_OF_OTHER_ANSWERS = 0.25
_FEW_FILES, _MOST_SELECTIONS = 3, 4
_BITS_FOR_A_COUNT = 1.5
"""Two counts of rare events are equal a third of the time at most."""
_VARIETY_OF_A_MERGED_FILE, _MOST_MERGED_FILES = 20, 16
_SHORTEST_SEQUENCE, _FEWEST_PLACES = 5, 3


class Pool:
    def __init__(self, rows: Rows, user: Ints, *, is_keyed: bool) -> None:
        self._rows, self._user, self._is_keyed = rows, user, is_keyed
        visit = codes_of(user, rows.truth)
        self.visits = Tally(visit, user)
        self.answers = Tally(codes_of(visit, rows.answer), user)
        self._failures = np.zeros(visit.max() + 1, np.int32)
        self._kept, self._open = np.zeros(len(rows), np.bool_), np.zeros(0, np.int64)
        """Which rows are in the pool, and those of them that still have no answer."""
        self._files_of_user = np.bincount(distinct_of(sample_keys(user, rows.file)) >> 32)
        self._added, self._counted = list[Ints](), 0

    def add(self, rows: Ints) -> None:
        self._added.append(rows)

    def comparable(self, rows: Ints) -> Ints:
        """The first question about a file. What was added since the last is counted in one step."""
        added = np.concatenate([rows[:0], *self._added[self._counted :]])
        self._counted = len(self._added)
        self._kept[added] = True
        self.visits.add(added)
        self.answers.add(added)
        failed = added[~self._rows.answered[added]]
        self._open = np.sort(np.append(self._open, failed))
        np.add.at(self._failures, self.visits.token[failed], 1)
        return rows[self.visits.sizes(self._user[rows]) > 0]

    def _conflicts_by_user(self, rows: Ints, held: Mask) -> tuple[Ints, Ints]:
        """Rows that the pool lacks other than by having fewer, and the difference in rows."""
        users, index, sizes = np.unique(self._user[rows], return_inverse=True, return_counts=True)
        pooled = self.visits.sizes(users)
        lacking = np.minimum(sizes, pooled) - np.bincount(index, held).astype(np.int64)
        return np.maximum(lacking, 0), abs(sizes - pooled)

    def _conflicts(self, rows: Ints, held: Mask) -> int:
        return int(self._conflicts_by_user(rows, held)[0].sum())

    def _rivals(self, rows: Ints) -> int:
        """In how many files the user of a typical row is."""
        return int(np.sort(self._files_of_user[self._user[rows]])[len(rows) // 2])

    def _needed(self, rows: Ints, bits: int) -> float:
        return max(bits + 2 * log2(self._rivals(rows)), _BITS_AGAINST_KEYS * self._is_keyed)

    def _in_order(self, rows: Ints, offered: Ints) -> Ints:
        """Each row's partner among the offered ones: the nth of a truth gets the nth."""
        return recode(match_in_order(self.visits.token[rows], self.visits.token[offered]), offered)

    def _retry(self, rows: Ints) -> Ints:
        partner = self._in_order(rows, self._open)
        closed = partner[(partner >= 0) & self._rows.answered[rows]]
        self._open = np.setdiff1d(self._open, closed, assume_unique=True)
        np.subtract.at(self._failures, self.visits.token[closed], 1)
        # A later file may copy the new answers.
        self.answers.add(rows[(partner >= 0) & self._rows.answered[rows]])
        return partner

    def _have_failed(self, rows: Ints) -> Mask:
        visits = self.visits.token[rows]
        found: Mask = columnar.occurrence(visits) < self._failures[visits]
        return found

    def same_answers(
        self,
        rows: Ints,
        is_whole: bool,
        in_part: bool,
        are_equal: AreEqual,
    ) -> Ints | None:
        """Partners for rows that repeat the pool's answers, or that have one where it has none."""
        visits, answers, answered = self.visits, self.answers, self._rows.answered
        same, held = answers.holds(rows), visits.holds(rows)
        # A file of nothing but the failed samples is a retry, though some answers are old ones.
        is_retry = self._have_failed(rows).all() and not (
            same.all() and len(rows) < len(self._open)
        )
        if is_retry:
            same &= ~answered[rows]
        retried = np.flatnonzero(~same & answered[rows])
        retried = retried[self._have_failed(rows[retried])]
        explained = same | (held & ~answered[rows])
        explained[retried] = True
        is_whole &= bool(explained.all())
        if not (is_whole or in_part):
            return None
        if self._conflicts(rows, held) or self._conflicts(rows, explained):
            return None
        chance = np.where(same, answers.chance(rows), visits.chance(rows))
        if len(retried):
            # In a large pool, most truths have failed at some time, and would explain any row.
            has_failed = visits.counts[self._failures > 0].sum() / visits.counts.sum()
            chance[retried] *= has_failed
            chance[same] += (1 - chance[same]) * has_failed
        # A retry asks most of what failed. A few rows would fit some of many failures by chance.
        failures = np.isin(self._user[self._open], self._user[rows[retried]]).sum()
        is_likely = is_whole and 4 * len(rows) >= failures
        needed = self._needed(rows, _BITS_FOR_A_COPY if is_likely else _BITS_FOR_A_PART)
        partner = np.where(same, answers.example[answers.token[rows]], NOTHING)
        # A routine repeats itself within the file too, so each kind of row counts once.
        is_new = columnar.occurrence(answers.token[rows]) == 0
        bits = -np.log2(chance[explained & is_new]).sum()
        if bits < needed and is_retry and is_whole:
            bits = self._bits_of_exact_retry(rows)
        if bits < needed:
            is_copy = is_whole and same.all() and self._is_copy(rows, partner[0], are_equal)
            return partner if is_copy else None
        blank = ~same & held & ~answered[rows]
        partner[blank] = visits.example[visits.token[rows[blank]]]
        if len(retried := np.arange(len(rows)) if is_retry else retried):
            partner[retried] = self._retry(rows[retried])
        return partner

    def _bits_of_exact_retry(self, rows: Ints) -> float:
        """Against new rows being as many as their users' failures, and at the same places."""
        user, visit = self._user[rows], self.visits.token[rows]
        users = distinct_of(user)
        failures = np.isin(self._user[self._open], users).sum()
        if failures != len(rows) or 4 * failures >= self.visits.sizes(users).sum():
            return 0
        in_order = -np.log2(self.visits.counts[visit] / self.visits.sizes(user)).sum()
        of_counts = _BITS_FOR_A_COUNT * len(users) + log2(failures)
        return float(in_order - orders(user) + orders(visit) + of_counts)

    def one_to_one(self, original: Ints) -> Ints:
        """Gives the equal rows of each copy different partners. So far, they share an example."""
        token, kept = self.answers.token, np.concatenate(self._added)
        copies = np.flatnonzero((token[original] == token) & (original != np.arange(len(token))))
        nth = columnar.occurrence(codes_of(token[copies], self._rows.file[copies]))
        offered = sample_keys(token[kept], columnar.occurrence(token[kept]))
        partner = match_keys(sample_keys(token[copies], nth), offered)
        original[copies[partner >= 0]] = kept[partner[partner >= 0]]
        return original

    def _is_copy(self, rows: Ints, other: int, are_equal: AreEqual) -> bool:
        if self.answers.equals(rows, however_dull=self._has_few_rivals(rows)):
            return True
        if self._stands_in_a_file(rows) or self._is_selection(rows):
            return True
        if self._keeps_order(rows, self.answers):
            return True
        if not self._has_few_rivals(rows):
            return False
        file, token = self._rows.file, self.answers.token
        head = token[file.searchsorted(file[other]) :][: len(rows)]
        is_telling = len(rows) >= _SHORTEST_SEQUENCE and len(distinct_of(head)) >= _FEWEST_PLACES
        is_snapshot = is_telling and np.array_equal(head, token[rows])
        return is_snapshot or are_equal(int(file[rows[0]]), int(file[other]))

    def _keeps_order(self, rows: Ints, tally: Tally) -> bool:
        users = distinct_of(self._user[rows])
        is_small = _MOST_POOLED * len(rows) < self.visits.sizes(users).sum()
        # A year of daily files is spared the search.
        if is_small and not self._has_few_rivals(rows):
            return False
        kinds = rows[columnar.occurrence(tally.token[rows]) == 0]
        held, pooled = -np.log2(tally.chance(kinds)).sum(), self._of_users(users)
        bits = bits_of_order(self._user, tally.token, rows, pooled, held)
        return bits >= self._needed(rows, _BITS_OF_ORDER)

    def _is_selection(self, rows: Ints) -> bool:
        """Whether the rows are only hits, misses or failures, and too many to be so by chance."""
        for outcome in (self._rows.hit, self._rows.answered):
            if outcome is not None and (outcome[rows] == outcome[rows[0]]).all():
                is_alike = outcome == outcome[rows[0]]
                share = is_alike[self._of_users(distinct_of(self._user[rows]))].mean()
                bits = len(rows) * -log2(share)
                # Each weekend of a routine has the same misses, but none has so many of them.
                is_unique = _MOST_SELECTIONS * len(rows) > is_alike.sum()
                if bits >= _BITS_FOR_A_PART and (is_unique or self._has_few_rivals(rows)):
                    return True
        return False

    def _stands_in_a_file(self, rows: Ints) -> bool:
        """Whether the rows, too varied for a routine, are in the pool as they are: a merge."""
        token, users = self.answers.token, distinct_of(self._user[rows])
        if (
            self._rivals(rows) > _MOST_MERGED_FILES
            or len(rows) < _SHORTEST_SEQUENCE * len(users)
            or len(distinct_of(window_hashes(token[rows], 4))) < _VARIETY_OF_A_MERGED_FILE
        ):
            return False
        pooled = token[self._of_users(users)]
        return token[rows].tobytes() in pooled.tobytes()

    def _has_few_rivals(self, rows: Ints) -> bool:
        """Among many files of the same users, such as one a day, some agree by chance."""
        return self._rivals(rows) <= _FEW_FILES

    def _samples(self, rows: Ints) -> Samples:
        user = self._user[rows]
        return Samples(user, self._rows.truth[rows], columnar.occurrence(user))

    def _has_the_sequence(self, rows: Ints, pooled: Ints) -> bool:
        """Whether all the truths are those of the pool, in order. Two periods never are."""
        truths, users = self._rows.truth[rows], distinct_of(self._user[rows])
        return (
            len(rows) >= _SHORTEST_SEQUENCE * (1 if self._has_few_rivals(rows) else len(users))
            and len(distinct_of(truths)) >= _FEWEST_PLACES
            and np.array_equal(self.visits.token[rows], self.visits.token[pooled])
        )

    def other_answers(self, rows: Ints, *, is_whole: bool) -> Ints | None:
        held, users = self.visits.holds(rows), distinct_of(self._user[rows])
        by_user, gaps = self._conflicts_by_user(rows, held)
        conflicts = int(by_user.sum())
        # Users with as many rows but other truths. Omissions would change the number too.
        went_elsewhere = np.count_nonzero(by_user) > 1 and (gaps > 1).mean() < 0.1
        is_small = len(rows) < _SMALLEST_SHARE_OF_OTHER_ANSWERS * self.visits.sizes(users).sum()
        if conflicts > MOST_CONFLICTS * len(rows) * (not is_small):
            return None
        if (is_small and not self._has_few_rivals(rows)) or went_elsewhere:
            return None
        pooled = self._of_users(users)
        # A few pooled truths are easily among many new ones.
        user = self._user[rows]
        tries = np.maximum(np.bincount(user)[user] / self.visits.sizes(user), 1)
        chance = (1 - (1 - self.visits.chance(rows)) ** tries)[held]
        is_whole &= bool(held.all())
        if is_whole and (
            self.visits.equals(rows)
            or self._has_the_sequence(rows, pooled)
            or self._keeps_order(rows, self.visits)
        ):
            return self._in_order(rows, pooled)
        needed = self._needed(rows, _BITS_FOR_OTHER_ANSWERS if is_whole else _BITS_FOR_A_PART)
        expected = (1 - chance).sum()
        if 2 * conflicts > expected or -np.log2(chance).sum() < needed:
            return None
        if 4 * conflicts > expected or 3 * conflicts > MOST_CONFLICTS * len(rows):
            # The counts leave doubt, so the order has to agree as well.
            if len(pooled) > 1.5 * len(rows):
                return None
            found = match(self._samples(pooled), self._samples(rows))
            if found.is_chance or found.conflicts > 2 * MOST_CONFLICTS * len(rows):
                return None
        return self._in_order(rows, pooled)

    def _of_users(self, users: Ints) -> Ints:
        order, offsets = self._by_user
        found = order[columnar.ranges(offsets[users], offsets[users + 1] - offsets[users])]
        return np.sort(found[self._kept[found]])

    @cached_property
    def _by_user(self) -> tuple[Ints, Ints]:
        return np.argsort(self._user, kind="stable"), columnar.offsets_of(np.bincount(self._user))
