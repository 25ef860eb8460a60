"""Tells apart the runs that share a folder or a file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import codes_of, distinct_of, firsts_of
from llmmob_tui.reading.files import partitions_in
from llmmob_tui.reading.samples.repeats import find_repeats
from llmmob_tui.reading.samples.rows import AreEqual, Rows

MOST_RUNS = 500
"""A column with more values than this belongs to the samples, as a seed for each request does."""
_USERS_GLANCED_AT, _ROWS_GLANCED_AT, _FILES_GLANCED_AT, _BUCKETS = 16, 8000, 256, 64
_FEWEST_HABITS, _FEWEST_USERS = 15, 3
_SHARED_BY_CHANCE = 0.3
"""Of the habits expected. Parts of the public runs share 0.95 or more, two datasets 0.08."""
_EVEN = 0.42
"""Dispersion is the share of rows that the tables lack: 0.6 for two runs that each lack 60%."""
_LARGE, _SIGMAS, _LEAST_LEAD = 8, 3, 0.4


class Label(NamedTuple):
    """A column that may tell runs apart."""

    name: str
    values: list[str]
    codes: Ints
    is_chosen: bool = False
    """It does so even over different samples: it is the dataset, or the user named it."""


class Share(NamedTuple):
    """The rows of one run."""

    rows: Ints
    names: tuple[str, ...] = ()
    strays: Mapping[str, Ints] = {}
    """Failed rows that may be this run's, by the column that does not say whose they are."""
    alike: tuple[str, ...] = ()
    """Its files, if they may as well be runs of their own."""
    why: str = ""


def shared(sample: Ints, group: Ints, among: Mask) -> Mask:
    """Which of the rows have their sample in such a row of another group."""
    sample_of, group_of = sample[among], group[among]
    one_group, has_several = np.empty(len(sample), group.dtype), np.zeros(len(sample), np.bool_)
    one_group[sample_of] = group_of
    has_several[sample_of[one_group[sample_of] != group_of]] = True
    return among & has_several[sample]


def mostly(marked: Mask, group: Ints, among: Mask) -> Mask:
    """For each group that has any such rows, whether half of them are marked."""
    sizes = np.bincount(group[among])
    found: Mask = (2 * np.bincount(group[among], marked[among]) >= sizes)[sizes > 0]
    return found


def _tells_runs_apart(rows: Rows, group: Ints, is_named: Mask) -> bool:
    """Whether some group answers what another does. A fallback model's retries are no run."""
    visits = codes_of(rows.user, rows.truth)
    sizes = np.bincount(group[is_named])
    totals = np.bincount(visits[is_named], minlength=visits.max() + 1)
    times = np.bincount(own := codes_of(visits, group))[own]
    answered = rows.answered & is_named
    if (times * sizes.sum() == totals[visits] * np.bincount(group)[group])[is_named].all():
        return len(distinct_of(group[answered])) > 1
    order = np.argsort(group, kind="stable")
    original = find_repeats(replace(rows.take(order), file=group[order]), lambda a, b: False)
    if original is None:
        return False
    group, answered = group[order], answered[order]
    return bool(mostly(shared(original, group, answered), group, answered).any())


def by_label(rows: Rows, labels: Sequence[Label], share: Share) -> list[Share]:
    """`share` itself, unless columns such as `model` and `seed` divide it."""
    for label in labels:
        used, group = np.unique(label.codes[share.rows], return_inverse=True)
        values = [label.values[code] for code in used.tolist()]
        if not 1 < len(values) <= MOST_RUNS:
            continue
        is_named = np.array(list(map(bool, values)))[group]
        if sum(map(bool, values)) > 1 and (
            label.is_chosen or _tells_runs_apart(rows.take(share.rows), group, is_named)
        ):
            is_stray = not values[0] and not rows.answered[share.rows[group == 0]].any()
            strays = {**share.strays, **({label.name: share.rows[group == 0]} if is_stray else {})}
            parts = [
                Share(share.rows[group == n], (*share.names, value), strays)
                for n, value in enumerate(values)
            ][is_stray:]
            return [found for part in parts for found in by_label(rows, labels, part)]
    return [share]


def partition_values(paths: Sequence[str]) -> dict[str, list[str]]:
    """The columns in the folders' names that vary, outermost first, with each file's value."""
    if "=" not in paths[0]:
        return {}
    named = list(map(partitions_in, paths))
    columns = {key: [own.get(key, "") for own in named] for key in reversed(named[0])}
    return {key: values for key, values in columns.items() if len(set(values)) > 1}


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


def _may_have_equal_counts(rows: Rows) -> bool:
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


def _may_be_datasets(seen: Rows, paths: Sequence[str]) -> bool:
    if _ends_are_unrelated(seen):
        return True
    values = partition_values(paths).values()
    codes = (np.unique(own, return_inverse=True)[1] for own in values)
    return any((relatedness(seen, own[seen.file]) < 0).any() for own in codes)


def _glance(rows: Rows) -> Rows | None:
    """The rows of a few users, which spare healthy shards the tests. None for a single file."""
    if rows.file[0] == rows.file[-1]:
        return None
    step = min(len(rows) // _ROWS_GLANCED_AT, int(rows.user.max()) // _USERS_GLANCED_AT)
    is_seen = rows.user & (1 << max(step, 0).bit_length()) - 1 == 0
    seen = np.flatnonzero(is_seen | (rows.user < _USERS_GLANCED_AT))
    return rows.take(seen) if len(seen) else None


def shares_of(
    rows: Rows,
    labels: Sequence[Label],
    paths: Sequence[str],
    are_equal: AreEqual,
    alike: str | None,
) -> tuple[list[Share], Ints | None]:
    """The runs among the rows and, if there is just one, what `find_repeats` gives for it.

    `alike` is what the user says that files of the same users are.
    """
    shares, original = list[Share](), None
    waiting = by_label(rows, labels, Share(np.arange(len(rows), dtype=np.int32)))[::-1]
    while waiting:
        share = waiting.pop()
        own = rows if len(share.rows) == len(rows) else rows.take(share.rows)
        seen = None if alike == "parts" else _glance(own)
        if seen and _may_be_datasets(seen, paths):
            from llmmob_tui.reading.samples.by_files import by_places

            share, *others = by_places(own, paths, share, are_runs=alike == "runs")
            if others:
                waiting += [share, *others][::-1]
                continue
        original = find_repeats(own, are_equal)
        found = []
        if original is not None and alike != "parts":
            from llmmob_tui.reading.samples.by_files import by_answers

            found = by_answers(own, original, paths, share)
        if not found and seen and (alike == "runs" or _may_have_equal_counts(seen)):
            from llmmob_tui.reading.samples.by_files import by_counts

            known = np.arange(len(own)) if original is None else original
            found = by_counts(own, known, paths, share, are_runs=alike == "runs")
        shares += found or [share]
    return shares, original
