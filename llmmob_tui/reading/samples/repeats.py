"""Which rows of a folder or a file are the same sample."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import codes_of, distinct_of, firsts_of, sample_keys
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.reading.samples.keyed import keyed_repeats, without_row_numbers
from llmmob_tui.reading.samples.overlaps import Overlap, Search, overlapping
from llmmob_tui.reading.samples.resumes import resumed
from llmmob_tui.reading.samples.retries import retried_within
from llmmob_tui.reading.samples.rows import AreEqual, Rows, never_equal
from llmmob_tui.reading.samples.step_backs import stepped_back

_MOST_PASSES, _SHORTEST_USUAL_BLOCK, _MOST_FILES_A_USER = 8, 3, 3
_ROWS_GLANCED_AT, _MOST_USERS_AT_ONCE, _FEWEST_RETURNS = 500, 100, 3


def _passes(rows: Rows) -> Ints:
    """The rows at which a file that goes user by user returns to its early users."""
    changes = np.flatnonzero(rows.user[1:] != rows.user[:-1]) + 1
    changes = changes[rows.file[changes] == rows.file[changes - 1]]
    # Users are numbered as they first appear, which may be in another file.
    step = rows.user[changes - 1] - rows.user[changes]
    returns: Ints = changes[step > max(int(rows.user.max()) // 4, 1)]
    if not len(returns):
        return returns
    member = codes_of(rows.file, rows.user)
    returns = returns[firsts_of(member)[member[returns]] < returns]
    files, first, counts = np.unique(rows.file[returns], return_index=True, return_counts=True)
    start, end = rows.file.searchsorted(files), returns[first]
    blocks = changes.searchsorted(end) - changes.searchsorted(start) + 1
    goes_by_user = (counts < _MOST_PASSES) & (end - start >= _SHORTEST_USUAL_BLOCK * blocks)
    returns = returns[np.repeat(goes_by_user, counts)]
    return np.array([row for row in returns.tolist() if not _is_replay(rows, row)], np.int64)


def _is_replay(rows: Rows, row: int) -> bool:
    """Whether the file leaps on, to new users or to where it was, before it has caught up."""
    start, end = rows.file.searchsorted([rows.file[row], rows.file[row] + 1])
    reached = rows.user[start:row].max()
    if not len(ahead := np.flatnonzero(rows.user[row:end] >= reached) + row):
        return False
    last, goes_on = rows.user[ahead[0] - 1], rows.user[ahead[0]]
    return bool(goes_on > reached or 2 * (reached - last) > max(reached - rows.user[row], 2))


class _Steps:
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


def _other_answers(rows: Rows, *, is_keyed: bool, by_question: bool) -> Ints | None:
    """A question that is too short to name a sample still makes its truth more telling."""
    if by_question and rows.question is not None:
        rows = replace(rows, truth=codes_of(rows.truth, rows.question))
    return overlapping(rows, Search(Overlap.OTHER_ANSWERS, is_keyed))


def _retries(rows: Rows) -> Ints:
    """The files that only ask what failed, if together they ask most of that."""
    sizes, failures = rows.file_sizes, np.count_nonzero(~rows.answered)
    if np.sort(sizes[sizes > 0])[:2].sum() > failures:
        return sizes[:0]
    visit = codes_of(rows.visits)
    has_failed = np.bincount(visit, ~rows.answered)[visit] > ~rows.answered
    fitting = np.flatnonzero((np.bincount(rows.file, ~has_failed, len(sizes)) == 0) & (sizes > 0))
    # A shard may fit by chance, but is larger than the retries, which are no more than failed.
    fitting = fitting[np.argsort(sizes[fitting])]
    fitting = fitting[np.cumsum(sizes[fitting]) <= failures]
    return fitting if 2 * sizes[fitting].sum() > failures else fitting[:0]


def _selections(rows: Rows, counts: Ints) -> Ints:
    """The files that have only the outcome counted, if they have it as often as all the others."""
    sizes = rows.file_sizes
    files = np.flatnonzero((counts == sizes) & (sizes > 0))
    return files if 2 * sizes[files].sum() == counts.sum() else files[:0]


def _drawn_together(rows: Rows, search: Search) -> Ints | None:
    """What is drawn from one shard shows little. So all the shards' retries or misses are one."""
    if not len(rows.contested):
        return None
    outcomes = () if rows.hit is None else (rows.file_sizes - rows.file_hits, rows.file_hits)
    drawn = _retries(rows), *(_selections(rows, outcome) for outcome in outcomes)
    if not (kinds := [files for files in drawn if len(files) > 1]):
        return None
    table = np.arange(len(rows.file_sizes))
    for number, files in reversed(list(enumerate(kinds, len(table)))):
        table[files] = number
    alone = search._replace(are_equal=never_equal)
    return _regrouped(rows, table[rows.file], partial(overlapping, search=alone))


def _untangled(rows: Rows) -> Ints | None:
    """Workers that share a file break up each other's step backs. User by user they are whole."""
    middle = slice(len(rows) // 2, len(rows) // 2 + _ROWS_GLANCED_AT)
    member = sample_keys(rows.file[middle], rows.user[middle])
    users = len(distinct_of(member))
    returns = np.count_nonzero(np.diff(member)) + 1 - users
    if returns < _FEWEST_RETURNS or users > _MOST_USERS_AT_ONCE:
        return None
    apart = replace(rows, user=codes_of(rows.file, rows.user))
    steps = _Steps(apart.take(order := np.argsort(apart.user, kind="stable")))
    steps.step(stepped_back)
    steps.step(resumed)
    if steps.original is None:
        return None
    # A file that goes by time has the whole stretch as it stands, with its users of few rows.
    whole = stepped_back(rows)
    if whole is not None and len(distinct_of(whole)) <= len(steps.rows):
        return whole
    return order[steps.original][np.argsort(order)]


def _find(rows: Rows, are_equal: AreEqual) -> Ints | None:
    steps = _Steps(rows)
    is_named = steps.by_key("name")
    steps.by_key("id")
    has_questions = steps.by_key("question")
    copies = Search(Overlap.WHOLE, is_named or has_questions, are_equal)
    # Such files are judged together before one is taken by itself, and again once copies are gone.
    for find in (_drawn_together, overlapping, _drawn_together):
        steps.step(partial(find, search=copies))
    # Where files overlap in order, a stretch tells better than counts which rows they share.
    if not is_named:
        steps.step(_untangled)
        steps.step(stepped_back)
        steps.step(resumed)
    steps.step(partial(overlapping, search=copies._replace(overlap=Overlap.PART)))
    if not (is_named or has_questions):
        steps.step(retried_within)
    if rows.question is not None and not has_questions:
        steps.step(partial(_other_answers, is_keyed=is_named, by_question=True))
    steps.step(partial(_other_answers, is_keyed=is_named, by_question=False))
    return steps.original


def _regrouped(rows: Rows, table: Ints, find: Callable[[Rows], Ints | None]) -> Ints | None:
    """What `find` gives if each of these tables is taken for a file."""
    order = np.argsort(table, kind="stable")
    found = find(replace(rows.take(order), file=table[order]))
    return None if found is None else order[found][np.argsort(order)]


def _by_tables(rows: Rows, are_equal: AreEqual) -> Ints | None:
    """Each pass through the users is judged like a file, and so are all files of one sample."""
    is_single, passes = rows.file_sizes == 1, _passes(rows)
    if not len(passes) and (is_single.sum() < 2 or not len(rows.contested)):
        return _find(rows, are_equal)
    table = rows.file + passes.searchsorted(np.arange(len(rows)), "right").astype(np.int32)
    table[is_single[rows.file]] = table[-1] + 1
    file_of = np.zeros(table.max() + 1, np.int32)
    file_of[table] = rows.file

    def are_equal_tables(*tables: int) -> bool:
        a, b = file_of[list(tables)].tolist()
        return a != b and not is_single[a] and are_equal(a, b)

    return _regrouped(rows, table, partial(_find, are_equal=are_equal_tables))


def _users_files_together(rows: Rows) -> Ints | None:
    """One user's file shows little. So all first ones are judged together, as are second ones."""
    if not len(rows.contested):
        return None
    files = np.flatnonzero(rows.file_sizes)
    starts = rows.file.searchsorted(files)
    user, sizes = rows.user[starts], rows.file_sizes[files]
    is_own = np.minimum.reduceat(rows.user, starts) == np.maximum.reduceat(rows.user, starts)
    own = np.flatnonzero(is_own & (user != NOTHING))
    if not 1 < len(own) < len(rows) or (most := np.bincount(user[own]).max()) > _MOST_FILES_A_USER:
        return None
    # What is drawn from a user's file is never the larger, even if that has only misses.
    own, table = own[np.lexsort((rows.precedence[files[own]], -sizes[own]))], np.arange(len(files))
    nth = columnar.occurrence(user[own])
    for number in range(most):
        table[own[nth == number]] = own[nth == number].min()
    return _regrouped(rows, table.repeat(sizes), partial(_by_tables, are_equal=never_equal))


def find_repeats(rows: Rows, are_equal: AreEqual = never_equal) -> Ints | None:
    """For each row, the one that stands for its sample. None if all are different samples."""
    steps = _Steps(rows)
    if len(rows.contested) and all(key is None for key in (rows.name, rows.id, rows.question)):
        # Before another file's retry is given the failures that a shard has asked again itself.
        steps.step(retried_within)
    steps.step(_users_files_together)
    steps.step(partial(_by_tables, are_equal=are_equal))
    return steps.original


def repeats_within(rows: Rows, group: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Each group's rows, and for each of them the one of the group that stands for its sample."""
    order = np.argsort(group, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(group[order])) + 1):
        found = find_repeats(rows.take(own))
        yield own, own if found is None else own[found]


def repeats_between(rows: Rows, group: Ints, within: Ints | None = None) -> Ints:
    """For each row, the one that stands for its sample: within its group, and then among all.

    File by file, a small one shows too little, and shards take the same partners as each other.
    """
    if within is None:
        within = np.arange(len(rows))
        for own, original in repeats_within(rows, group):
            within[own] = original
    kept = np.flatnonzero(within == np.arange(len(rows)))
    found = _regrouped(rows.take(kept), group[kept], partial(_find, are_equal=never_equal))
    return within if found is None else kept[found][kept.searchsorted(within)]
