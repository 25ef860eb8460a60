"""Failed rows that a job asked again in the same file: at once, or after its other rows."""

from collections.abc import Iterator

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import codes_of, match_in_order
from llmmob_tui.reading.samples.rows import Rows

# A job that retries does so for all its failures. Any one of them may agree by chance.
_LEAST_SHARE, _LEAST_BITS = 0.9, 12
_MOST_STAYING = 0.6


def _chance_of_staying(rows: Rows) -> float:
    stays = (rows.truth[1:] == rows.truth[:-1]) & rows.answered[:-1]
    return float((np.count_nonzero(stays) + 1) / (np.count_nonzero(rows.answered[:-1]) + 2))


def _at_the_end(failed: Ints, is_first: Mask) -> tuple[Ints, Ints]:
    """In each block, the rows from where as many remain as have failed before."""
    starts = np.flatnonzero(is_first)
    ends, earlier = np.append(starts[1:], len(is_first)), failed.searchsorted(starts)
    # A row's number plus the failures before it only rises, so each block has one such row at most.
    before_tail = (failed + np.arange(len(failed)) + 2).searchsorted(ends + earlier, "right")
    counts = before_tail - earlier
    tails = ends - counts
    fits = failed.searchsorted(tails) == before_tail
    return (
        failed[columnar.ranges(earlier[fits], counts[fits])],
        columnar.ranges(tails[fits], counts[fits]),
    )


def _in_rounds(failed: Ints, is_first: Mask) -> tuple[Ints, Ints]:
    """In each block, as many last rows as have failed, where some of those fail again."""
    starts = np.flatnonzero(is_first)
    ends = np.append(starts[1:], len(is_first))
    counts = failed.searchsorted(ends) - failed.searchsorted(starts)
    again = columnar.ranges(ends - counts, counts)
    return failed[failed < again], again[failed < again]


def _bits(rows: Rows, visit: Ints, again: Ints) -> float:
    """How unlikely it is that a user's other rows would have these truths."""
    user = rows.user + 1
    return float(-np.log2(np.bincount(visit)[visit[again]] / np.bincount(user)[user[again]]).sum())


def orders(groups: Ints) -> float:
    """The bits that it takes to say in which order the items of each group come."""
    return float(np.log2(columnar.occurrence(groups) + 1).sum())


def _paired(rows: Rows, failed: Ints, again: Ints) -> tuple[Ints, Ints, float]:
    """Those that agree: in order or, as threads write them, in any. And the evidence for that."""
    visit = codes_of(rows.visits)
    fits = visit[failed] == visit[again]
    if not fits.all():
        within_file = codes_of(visit, rows.file)
        if ((partner := match_in_order(within_file[again], within_file[failed])) >= 0).all():
            freedom = orders(codes_of(rows.user, rows.file)[again]) - orders(within_file[again])
            return failed[partner], again, _bits(rows, visit, again) - freedom
    return failed[fits], again[fits], _bits(rows, visit, again[fits])


def _candidates(rows: Rows, failures: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Failed rows, and those that would ask them again."""
    new_file, new_user = (np.append(True, own[1:] != own[:-1]) for own in (rows.file, rows.user))
    yield from (_at_the_end(failures, is_first) for is_first in (new_file, new_file | new_user))
    # Where people stay put, almost any later row has the same truth anyway.
    if (chance := _chance_of_staying(rows)) <= _MOST_STAYING:
        yield from (_in_rounds(failures, is_first) for is_first in (new_file, new_file | new_user))
        at_once = failures[~np.append(new_file[1:], True)[failures]]
        if len(at_once) * -np.log2(chance) >= _LEAST_BITS:
            yield at_once, at_once + 1


def retried_within(rows: Rows) -> Ints | None:
    """For each row, the failed one that it asks again, or else itself."""
    if not len(failures := np.flatnonzero(~rows.answered)):
        return None
    for failed, again in _candidates(rows, failures):
        unexplained = len(failures) - int((~rows.answered[again]).sum())
        least = max(_LEAST_SHARE * max(len(again), unexplained), 1)
        if np.count_nonzero(match_in_order(rows.truth[again], rows.truth[failed]) >= 0) < least:
            continue
        failed, again, bits = _paired(rows, failed, again)
        if (again == failed + 1).all():
            bits = len(again) * -np.log2(_chance_of_staying(rows))
        if len(again) >= least and rows.answered[again].any() and bits >= _LEAST_BITS:
            original = np.arange(len(rows))
            original[again] = failed
            return original
    return None
