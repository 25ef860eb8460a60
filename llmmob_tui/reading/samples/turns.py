"""The orders in which files are set against those before them.

A file can only be found to repeat what came before it. So the largest comes first, unless it is
drawn from several smaller ones, as the misses of all shards are.
"""

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.subsequences import is_subsequence

_ROWS_IN_ORDER = 100


def _drawn_from_the_rest(rows: Rows, token: Ints, offers: Mask, files: Ints) -> Ints:
    """Takes away one file after the other, if the rows that remain offer all its tokens."""
    edges, found = columnar.offsets_of(rows.file_sizes), []
    offered = np.bincount(token[offers], minlength=token.max() + 1)
    for file in files.tolist():
        own = slice(edges[file], edges[file + 1])
        kinds, index, needed = np.unique(token[own], return_inverse=True, return_counts=True)
        left = offered[kinds] - np.bincount(index[offers[own]], minlength=len(kinds))
        if (left >= needed).all():
            offered[kinds] = left
            found.append(file)
    return np.array(found, files.dtype)


def drawn_last(
    rows: Rows, files: Ints, candidates: Ints, visit: Ints, answer: Ints | None = None
) -> Ints:
    """The files in their order, but each candidate behind those that it may be drawn from.

    `visit` is a token for each row. With `answer`, one that includes the answer, a drawn file is
    a copy, or else asks again what failed.
    """
    keys = -rows.precedence, -rows.file_sizes, ~rows.abridged_files
    candidates = candidates[np.lexsort([key[candidates] for key in keys])]
    token = visit if answer is None else answer
    drawn = _drawn_from_the_rest(rows, token, np.ones(len(rows), np.bool_), candidates)[::-1]
    if answer is not None:
        failed = ~rows.answered & ~np.isin(rows.file, drawn)
        # A second retry is the smaller one, and asks what the first has left.
        retries = _drawn_from_the_rest(rows, visit, failed, candidates[~np.isin(candidates, drawn)])
        drawn = np.append(retries, drawn)
    return np.append(files[~np.isin(files, drawn)], drawn)


def _keeps_order(rows: Rows, merge: int, replaced: Ints) -> bool:
    """Whether a file has the first rows of the largest that it replaces, in their order."""
    own = np.flatnonzero(rows.file == np.bincount(rows.file[replaced]).argmax())[:_ROWS_IN_ORDER]
    token, merged = rows.visits, slice(*rows.file.searchsorted([merge, merge + 1]))
    for user in distinct_of(rows.user[own]).tolist():
        part, whole = (token[side][rows.user[side] == user].tolist() for side in (own, merged))
        if not is_subsequence(part, whole):
            return False
    return True


def better(rows: Rows, largest_first: Ints, drawn_last: Ints, last: int) -> Ints:
    """Of two outcomes, that in which the last file proved to be drawn from the others.

    A merge stands for its files, though, if it keeps their order: dealt shards have lost theirs.
    """
    one, other = (own == np.arange(len(rows)) for own in (largest_first, drawn_last))
    is_last, replaced = rows.file == last, np.flatnonzero(other & ~one)
    is_merge = one.sum() == other.sum() and one[is_last].all() and len(replaced) == is_last.sum()
    is_proof = one[is_last].any() and not other[is_last].any()
    if not is_proof and one.sum() != other.sum():
        return drawn_last if other.sum() < one.sum() else largest_first
    if other[is_last].any() or (is_merge and _keeps_order(rows, last, replaced)):
        return drawn_last if other.sum() < one.sum() else largest_first
    return drawn_last


def standing_rows(rows: Rows, sample: Ints) -> Ints:
    """For each of the known samples, its row in the file that is likeliest to keep their order."""
    files = np.flatnonzero(rows.file_sizes)
    files = files[np.argsort(rows.precedence[files])]
    others = np.flatnonzero(rows.file != files[0])
    is_merge = rows.file_sizes[files[0]] > sample.max()
    if len(others) and not (is_merge and _keeps_order(rows, files[0], others)):
        files = drawn_last(rows, files, files, sample)
    order = columnar.ranges(rows.file.searchsorted(files), rows.file_sizes[files])
    return order[np.unique(sample[order], return_index=True)[1]]
