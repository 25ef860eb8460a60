"""Which rows of a folder or a file are the same sample."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import codes_of
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.reading.samples.drawn_files import drawn_together
from llmmob_tui.reading.samples.overlaps import Overlap, Search, overlapping
from llmmob_tui.reading.samples.passes import pass_starts, to_earlier_users
from llmmob_tui.reading.samples.resumes import resumed
from llmmob_tui.reading.samples.retries import retried_within
from llmmob_tui.reading.samples.rows import AreEqual, Rows, never_equal
from llmmob_tui.reading.samples.step_backs import stepped_back
from llmmob_tui.reading.samples.steps import Steps, regrouped
from llmmob_tui.reading.samples.workers import untangled

_MOST_FILES_A_USER = 3


def _other_answers(rows: Rows, *, is_keyed: bool, by_question: bool) -> Ints | None:
    """A question that is too short to name a sample still makes its truth more telling."""
    if by_question and rows.question is not None:
        rows = replace(rows, truth=codes_of(rows.truth, rows.question))
    return overlapping(rows, Search(Overlap.OTHER_ANSWERS, is_keyed))


def _step_backs(rows: Rows) -> Ints | None:
    steps = Steps(rows)
    for find in (to_earlier_users, untangled, stepped_back, resumed):
        steps.step(find)
    if steps.original is None:
        return None
    from llmmob_tui.reading.samples.routines import beyond_routines

    return beyond_routines(rows, steps.original)


def _find(rows: Rows, are_equal: AreEqual) -> Ints | None:
    steps = Steps(rows)
    is_named = steps.by_key("name")
    steps.by_key("id")
    has_questions = steps.by_key("question")
    copies = Search(Overlap.WHOLE, is_named or has_questions, are_equal)
    # Such files are judged together before one is taken by itself, and again once copies are gone.
    for find in (drawn_together, overlapping, drawn_together):
        steps.step(partial(find, search=copies))
    # Where files overlap in order, a stretch tells better than counts which rows they share.
    if not is_named:
        steps.step(_step_backs)
    steps.step(partial(overlapping, search=copies._replace(overlap=Overlap.PART)))
    if not (is_named or has_questions):
        steps.step(retried_within)
    if rows.question is not None and not has_questions:
        steps.step(partial(_other_answers, is_keyed=is_named, by_question=True))
    steps.step(partial(_other_answers, is_keyed=is_named, by_question=False))
    return steps.original


def _by_tables(rows: Rows, are_equal: AreEqual) -> Ints | None:
    """Each pass through the users is judged like a file, and so are all files of one sample."""
    is_single, passes = rows.file_sizes == 1, pass_starts(rows)
    if not len(passes) and (is_single.sum() < 2 or not len(rows.contested)):
        return _find(rows, are_equal)
    table = rows.file + passes.searchsorted(np.arange(len(rows)), "right").astype(np.int32)
    table[is_single[rows.file]] = table[-1] + 1
    file_of = np.zeros(table.max() + 1, np.int32)
    file_of[table] = rows.file

    def are_equal_tables(*tables: int) -> bool:
        a, b = file_of[list(tables)].tolist()
        return a != b and not is_single[a] and are_equal(a, b)

    return regrouped(rows, table, partial(_find, are_equal=are_equal_tables))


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
    return regrouped(rows, table.repeat(sizes), partial(_by_tables, are_equal=never_equal))


def find_repeats(rows: Rows, are_equal: AreEqual = never_equal) -> Ints | None:
    """For each row, the one that stands for its sample. None if all are different samples."""
    steps = Steps(rows)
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
    found = regrouped(rows.take(kept), group[kept], partial(_find, are_equal=never_equal))
    return within if found is None else kept[found][kept.searchsorted(within)]
