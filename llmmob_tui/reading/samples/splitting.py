"""Tells apart the runs that share a folder or a file."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from os.path import basename
from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask, offsets_of
from llmmob_tui.model.keys import codes_of, distinct_of
from llmmob_tui.reading.files import partitions_in, split_name
from llmmob_tui.reading.samples.repeats import find_repeats
from llmmob_tui.reading.samples.rows import AreEqual, Rows

_MOST_RUNS = 500
"""A column with more values than this belongs to the samples, as a seed for each request does."""
_MOST_PARTITION_COLUMNS = 4
_USERS_GLANCED_AT, _FILES_GLANCED_AT, _BUCKETS = 16, 256, 64
_ID, _NUMBER = re.compile(r".*\d.*|(True|False).?"), re.compile(r"(\d+|True|False)[ _-]?")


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


def _shared(sample: Ints, group: Ints, among: Mask) -> Mask:
    """Which of the rows have their sample in such a row of another group."""
    sample_of, group_of = sample[among], group[among]
    one_group, has_several = np.empty(len(sample), group.dtype), np.zeros(len(sample), np.bool_)
    one_group[sample_of] = group_of
    has_several[sample_of[one_group[sample_of] != group_of]] = True
    return among & has_several[sample]


def _mostly(marked: Mask, group: Ints, among: Mask) -> Mask:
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
    return bool(_mostly(_shared(original, group, answered), group, answered).any())


def by_label(rows: Rows, labels: Sequence[Label], share: Share) -> list[Share]:
    """`share` itself, unless columns such as `model` and `seed` divide it."""
    for label in labels:
        used, group = np.unique(label.codes[share.rows], return_inverse=True)
        values = [label.values[code] for code in used.tolist()]
        if not 1 < len(values) <= _MOST_RUNS:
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


def _adds_nothing(rows: Rows, original: Ints, unit: Ints) -> Mask:
    """Which units, of files, only copy or retry larger ones."""
    precedence = np.argsort(np.argsort(-np.bincount(unit), kind="stable"))[unit]

    def foremost(token: Ints, among: Mask | slice = slice(None)) -> Ints:
        best = np.full(len(rows), len(rows))
        np.minimum.at(best, token[among], precedence[among])
        return best[token]

    alike = foremost(codes_of(original, rows.answer))
    other = np.where(rows.answered, foremost(original, ~rows.answered), foremost(original))
    found: Mask = np.bincount(unit, np.minimum(alike, other) >= precedence) == 0
    return found


def _hosts(rows: Rows, unit: Ints, is_guest: Mask) -> Ints:
    """For each unit, itself or, for a guest, the one whose answers and failures fit it best."""
    hosts, best = np.arange(len(is_guest)), np.full(len(is_guest), -1.0)
    if not len(guests := np.flatnonzero(is_guest[unit])):
        return hosts
    visit = codes_of(rows.visits)
    answer, order = codes_of(visit, rows.answer), np.argsort(unit, kind="stable")
    edges = offsets_of(np.bincount(unit))
    for host in np.flatnonzero(~is_guest).tolist():
        own = order[edges[host] : edges[host + 1]]
        failed = visit[own[~rows.answered[own]]]
        kinds = np.isin(answer[guests], answer[own]), np.isin(visit[guests], failed)
        copied, retried, either = (
            np.bincount(unit[guests], fits, len(hosts)) for fits in (*kinds, kinds[0] | kinds[1])
        )
        # A guest is mostly one or the other, and two models agree on much by chance.
        fit = np.maximum(copied, retried) + either
        hosts[is_guest & (fit > best)], best = host, np.maximum(best, fit)
    return hosts


def _series(stems: Sequence[str]) -> Iterator[list[str]]:
    """The names without their ids, as `gpt` for `gpt_07`: at either end, or else anywhere."""
    words = [re.split(r"(?<=[ _-])", stem) for stem in stems]

    def without_ids(own: list[str], side: slice, most: int) -> list[str]:
        ids = next((n for n, w in enumerate(own[side][::-1]) if not _ID.fullmatch(w)), len(own))
        return own[side][: len(own) - min(ids, most)][side]

    ways: list[Callable[[list[str]], list[str]]] = [
        *(partial(without_ids, side=slice(None), most=most) for most in range(4, 0, -1)),
        *(partial(without_ids, side=slice(None, None, -1), most=most) for most in range(4, 0, -1)),
        lambda own: [word for word in own if not _NUMBER.fullmatch(word)],
    ]
    for way in ways:
        kept = ["".join(way(own)).strip(" _-") for own in words]
        if all(kept) and 1 < len(set(kept)) <= min((len(stems) + 1) // 2, _MOST_RUNS):
            yield kept


def _by_partition(paths: Sequence[str]) -> Iterator[list[str]]:
    """`lr_0.1` for the files under `lr=0.1/`: by each column, and then by several."""
    values = [partitions_in(path) if "=" in path else {} for path in paths]
    keys = [key for key in values[0] if len({own.get(key) for own in values}) > 1][::-1]
    for size in range(1, len(keys) + 1):
        for chosen in combinations(keys[:_MOST_PARTITION_COLUMNS], size):
            yield ["_".join(f"{key}_{own.get(key, '')}" for key in chosen) for own in values]


def _disputed(rows: Rows, original: Ints, group: Ints, among: Mask) -> Mask:
    """Answers to a sample that another group answers otherwise."""
    among = among & rows.answered
    return _shared(original, rows.answer, among) & _shared(original, group, among)


def _units(rows: Rows, paths: Sequence[str]) -> Iterator[tuple[list[str], Ints]]:
    """The ways in which names gather files, the coarsest first: the labels, and each row's."""
    files, file = np.unique(rows.file, return_inverse=True)
    paths = [paths[own] for own in files.tolist()]
    stems = [split_name(basename(path))[0] for path in paths]
    each = stems if len(set(stems)) == len(stems) else paths
    for labels in (*_by_partition(paths), *_series(stems), *[each] * (len(files) < len(rows))):
        numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
        yield list(numbers), np.array([numbers[label] for label in labels])[file]


def _divided(
    share: Share, rows: Rows, labels: Sequence[str], unit: Ints, is_guest: Mask
) -> list[Share]:
    group = _hosts(rows, unit, is_guest)[unit]
    return [
        share._replace(rows=share.rows[group == n], names=(*share.names, basename(label)))
        for n, label in enumerate(labels)
        if not is_guest[n]
    ]


def by_file(rows: Rows, original: Ints, paths: Sequence[str], share: Share) -> list[Share]:
    """The runs, if each of the share's files gives other answers to what another asks.

    `rows` are those of the share. Names only gather the files that content has told apart.
    """
    if not _disputed(rows, original, rows.file, rows.answered).any():
        return []
    for labels, unit in _units(rows, paths):
        is_guest = _adds_nothing(rows, original, unit)
        leading = ~is_guest[unit]
        if (
            np.count_nonzero(~is_guest) <= _MOST_RUNS
            and _disputed(rows, original, unit, leading).any()
            and not _disputed(rows, codes_of(original, unit), rows.file, leading).any()
            and _mostly(_shared(original, unit, leading), unit, leading).all()
        ):
            return _divided(share, rows, labels, unit, is_guest)
    return []


def _may_have_equal_counts(rows: Rows) -> bool:
    """A glance at the first users, which spares healthy shards the test."""
    if rows.file[0] == rows.file[-1]:
        return False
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
    return bool((2 * squares < np.count_nonzero(a + others, axis=1)).any())


def by_counts(
    rows: Rows, original: Ints, paths: Sequence[str], share: Share, *, are_runs: bool
) -> list[Share]:
    """Where no single row shows that files ask the same samples, their counts may.

    `are_runs` is the user's answer for the files that leave it unclear.
    """
    from llmmob_tui.reading.samples.visit_counts import Verdict, verdict

    # Copies are no further visits, but the repeats in a file with other answers are.
    differs = rows.answered & rows.answered[original] & (rows.answer != rows.answer[original])
    is_other = (np.bincount(rows.file, differs) > 0)[rows.file]
    for labels, unit in reversed(list(_units(rows, paths))):
        is_guest = _adds_nothing(rows, original, unit)
        leading = (original == np.arange(len(rows))) | (is_other & (unit[original] != unit))
        first, *others = np.flatnonzero(~is_guest).tolist() or [0]
        least = Verdict.RUNS if 0 < len(others) < _MOST_RUNS else Verdict.PARTS
        for other in others:
            if least:
                own = np.flatnonzero(leading & ((unit == first) | (unit == other)))
                least = min(least, verdict(rows.user[own] + 1, rows.truth[own], unit[own] == other))
        if least is Verdict.RUNS or (least and are_runs):
            return _divided(share, rows, labels, unit, is_guest)
        if least:
            share = share._replace(alike=tuple(basename(labels[n]) for n in (first, *others)))
    return [share]


def shares_of(
    rows: Rows,
    labels: Sequence[Label],
    paths: Sequence[str],
    are_equal: AreEqual,
    alike: str | None,
) -> tuple[list[Share], Ints | None]:
    """The runs among the rows and, if there is just one, what `find_repeats` gives for it."""
    shares, original = list[Share](), None
    for share in by_label(rows, labels, Share(np.arange(len(rows), dtype=np.int32))):
        own = rows if len(share.rows) == len(rows) else rows.take(share.rows)
        original = find_repeats(own, are_equal)
        found = [] if original is None else by_file(own, original, paths, share)
        if not found and alike != "parts" and _may_have_equal_counts(own):
            known = np.arange(len(own)) if original is None else original
            found = by_counts(own, known, paths, share, are_runs=alike == "runs")
        shares += found or [share]
    return shares, original
