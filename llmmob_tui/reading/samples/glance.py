"""Quick tests, on a few users, for files that may be runs or datasets of their own."""

import os
from collections.abc import Sequence

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import codes_of, firsts_of
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.share import partition_values
from llmmob_tui.support.patterns import lazy_pattern

_USERS_GLANCED_AT, _ROWS_GLANCED_AT, _FILES_GLANCED_AT, _BUCKETS = 16, 8000, 256, 64
_FEWEST_HABITS, _FEWEST_USERS = 15, 3
_SHARED_BY_CHANCE = 0.3
"""Of the habits expected. Parts of the public runs share 0.95 or more, two datasets 0.08."""
_FROM_A_DIGIT = lazy_pattern(r"[\d.].*")
_EVEN = 0.42
"""Dispersion is the share of rows that the tables lack: 0.6 for two runs that each lack 60%."""
_LARGE, _SIGMAS, _LEAST_LEAD = 8, 3, 0.4


def relatedness(rows: Rows, unit: Ints) -> Ints:
    """For each unit, whether its users return to places that they have in the others too.

    1 if so, -1 if they hardly do, as in another dataset with the same ids, and 0 if it is unclear.
    """
    units, member = int(unit.max()) + 1, codes_of(rows.user, unit)
    visit = codes_of(rows.user, rows.truth)
    # Staying put makes no habit, so only arrivals count.
    order = np.argsort(member, kind="stable")
    arrivals = order[(np.diff(visit[order], prepend=-1) | np.diff(member[order], prepend=-1)) != 0]
    user, member, visit = rows.user[arrivals] + 1, member[arrivals], visit[arrivals]
    cell = codes_of(visit, member)
    times, first = np.bincount(cell), firsts_of(cell)
    here = np.bincount(member)[member[first]]
    elsewhere = np.bincount(user)[user[first]] - here
    chance = 1 - (1 - (times - 1) / here) ** elsewhere
    is_found = np.bincount(visit[first])[visit[first]] > 1
    # Rows without a user are anyone's. A user counts who has habits in two units.
    is_habit = (times > 1) & (user[first] > 0)
    settled = first[is_habit][firsts_of(codes_of(member[first][is_habit]))]
    counts = np.bincount(user[settled], minlength=user.max() + 1) > 1
    is_habit &= counts[user[first]]
    owner = unit[arrivals[first]]
    expected, found = (np.bincount(owner, own * is_habit, units) for own in (chance, is_found))
    users = np.bincount(unit[arrivals[settled]], counts[user[settled]], units)
    is_clear = (expected >= _FEWEST_HABITS) & (users >= _FEWEST_USERS)
    return np.where(is_clear, np.where(found < _SHARED_BY_CHANCE * expected, -1, 1), 0)


def _is_dealt(group: Ints, is_second: Mask) -> bool:
    """Whether the tables divide the large groups that both have more evenly than draws would."""
    size, second = np.bincount(group), np.bincount(group, is_second)
    used = (size >= _LARGE) & (second > 0) & (second < size)
    return bool(((size - 2 * second)[used] ** 2 / size[used]).sum() <= _EVEN * used.sum())


def share_rare_stays(user: Ints, truth: Ints, is_second: Mask) -> bool:
    """Whether the places that a user has once in each of two tables come in the same order.

    In parts of one run those are different stays, and in order half of the time: a sign test.
    """
    # Shards that are dealt out by user or by place divide a stay of two rows between them.
    if _is_dealt(user, is_second) or _is_dealt(truth, is_second):
        return False
    visit = codes_of(user, truth)
    is_once = ((np.bincount(visit) == 2) & (np.bincount(visit, is_second) == 1))[visit]
    first, second = np.flatnonzero(is_once & ~is_second), np.flatnonzero(is_once & is_second)
    first, row = first[np.argsort(user[first], kind="stable")], np.empty(len(visit), np.int64)
    row[visit[second]] = second
    signs = np.sign(np.diff(row[visit[first]]))[np.diff(user[first]) == 0]
    return bool(signs.sum() > max(_SIGMAS * len(signs) ** 0.5, _LEAST_LEAD * len(signs)))


def may_have_equal_counts(rows: Rows) -> bool:
    first = np.flatnonzero(rows.user < _USERS_GLANCED_AT)
    edges = np.flatnonzero(np.diff(rows.file[first])) + 1
    if not 0 < len(edges) < _FILES_GLANCED_AT:
        return False
    user = rows.user[first] + 1
    bucket = user * _BUCKETS + rows.truth[first] % _BUCKETS
    size = (_USERS_GLANCED_AT + 1) * _BUCKETS
    counts = np.array([np.bincount(own, minlength=size) for own in np.split(bucket, edges)])
    # The first file against each other one, and the first half of the files against the rest.
    halves = counts[: len(counts) // 2].sum(axis=0), counts[len(counts) // 2 :].sum(axis=0)
    a, others = np.vstack([counts[[0] * len(edges)], halves[0]]), np.vstack([counts[1:], halves[1]])
    squares = ((a - others) ** 2 / np.maximum(a + others, 1)).sum(axis=1)
    cells = np.count_nonzero(a + others, axis=1)
    # The halves have rows enough to show a looser agreement too.
    is_loose = squares[-1] < min(0.8 * cells[-1], cells[-1] - 3 * np.sqrt(cells[-1]))
    if is_loose or (2 * squares < cells).any():
        return True
    is_later = rows.file >= rows.file[first[edges[len(counts) // 2 - 1]]]
    return share_rare_stays(rows.user + 1, rows.truth, is_later)


def _ends_are_unrelated(rows: Rows) -> bool:
    """Whether users' first files and their last ones look like two datasets."""
    user = rows.user + 1
    first, last = np.zeros((2, user.max() + 1), np.int64)
    first[user[::-1]], last[user] = rows.file[::-1], rows.file
    gone, span = 8 * (rows.file - first[user]), (last - first)[user]
    ends = np.flatnonzero((gone < span) | (gone > 7 * span))
    return bool(len(ends) and (relatedness(rows.take(ends), (gone > span)[ends] * 1) < 0).any())


def _named(seen: Rows, paths: Sequence[str]) -> tuple[list[str], list[str], Ints]:
    """The rows' files, how the name of each starts, and each row's index among them."""
    files, file = np.unique(seen.file, return_inverse=True)
    own = [paths[number] for number in files.tolist()]
    return own, [_FROM_A_DIGIT.sub("", path.rpartition(os.sep)[2]) for path in own], file


def may_be_series(seen: Rows, paths: Sequence[str]) -> bool:
    """Whether the files' names make up several series, whose files may each show too little."""
    starts = _named(seen, paths)[1]
    return 1 < len(set(starts)) < len(starts) / 2


def may_be_datasets(seen: Rows, paths: Sequence[str]) -> bool:
    if _ends_are_unrelated(seen):
        return True
    paths, starts, file = _named(seen, paths)
    labels = (own for own in (starts, *partition_values(paths).values()) if len(set(own)) > 1)
    codes = (np.unique(own, return_inverse=True)[1] for own in labels)
    return any((relatedness(seen, own[file]) < 0).any() for own in codes)


def glance(rows: Rows) -> Rows | None:
    """The rows of a few users, which spare healthy shards the tests. None if files share none."""
    if not len(rows.contested):
        return None
    step = min(len(rows) // _ROWS_GLANCED_AT, int(rows.user.max()) // _USERS_GLANCED_AT)
    is_seen = rows.user & (1 << max(step, 0).bit_length()) - 1 == 0
    seen = np.flatnonzero(is_seen | (rows.user < _USERS_GLANCED_AT))
    return rows.take(seen) if len(seen) else None
