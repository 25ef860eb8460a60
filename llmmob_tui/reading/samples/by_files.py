"""Tells runs apart by the files that hold them. Healthy shards never get here."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from os.path import basename

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask, offsets_of
from llmmob_tui.model.keys import codes_of
from llmmob_tui.reading.files import split_name
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.splitting import (
    MOST_RUNS,
    Share,
    mostly,
    partition_values,
    relatedness,
    shared,
)
from llmmob_tui.reading.samples.visit_counts import Verdict, verdict

_MOST_PARTITION_COLUMNS = 4
_ID, _NUMBER = re.compile(r".*\d.*|(True|False).?"), re.compile(r"(\d+|True|False)[ _-]?")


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
        if all(kept) and 1 < len(set(kept)) <= min((len(stems) + 1) // 2, MOST_RUNS):
            yield kept


def _by_partition(paths: Sequence[str]) -> Iterator[list[str]]:
    """`lr_0.1` for the files under `lr=0.1/`: by each column, and then by several."""
    values = partition_values(paths)
    keys = list(values)[:_MOST_PARTITION_COLUMNS]
    keys.sort(key=lambda key: len(set(values[key])))
    for size in range(1, len(keys) + 1):
        for chosen in combinations(keys, size):
            columns = [[f"{key}_{own}" for own in values[key]] for key in values if key in chosen]
            yield list(map("_".join, zip(*columns, strict=True)))


def _disputed(rows: Rows, original: Ints, group: Ints, among: Mask) -> Mask:
    """Answers to a sample that another group answers otherwise."""
    among = among & rows.answered
    return shared(original, rows.answer, among) & shared(original, group, among)


def _units(rows: Rows, paths: Sequence[str]) -> Iterator[tuple[list[str], Ints, bool]]:
    """The ways in which names gather files, the coarsest first.

    Each has the labels, each row's, and whether they are the values of partition columns.
    """
    files, file = np.unique(rows.file, return_inverse=True)
    paths = [paths[own] for own in files.tolist()]
    stems = [split_name(basename(path))[0] for path in paths]
    each = stems if len(set(stems)) == len(stems) else paths
    ways = list(_by_partition(paths))
    for way, labels in enumerate((*ways, *_series(stems), *[each] * (len(files) < len(rows)))):
        numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
        yield list(numbers), np.array([numbers[label] for label in labels])[file], way < len(ways)


def _divided(
    share: Share, rows: Rows, labels: Sequence[str], unit: Ints, is_guest: Mask
) -> list[Share]:
    group = _hosts(rows, unit, is_guest)[unit]
    return [
        Share(share.rows[group == n], (*share.names, basename(label)), share.strays)
        for n, label in enumerate(labels)
        if not is_guest[n]
    ]


def by_answers(rows: Rows, original: Ints, paths: Sequence[str], share: Share) -> list[Share]:
    """The runs, if each of the share's files gives other answers to what another asks.

    Among partitions, as with a column `model`, it is enough that one does and the others take part.
    `rows` are those of the share. Names only gather the files that content has told apart.
    """
    if not _disputed(rows, original, rows.file, rows.answered).any():
        return []
    for labels, unit, is_column in _units(rows, paths):
        is_guest = _adds_nothing(rows, original, unit)
        leading = ~is_guest[unit]
        if (
            np.count_nonzero(~is_guest) <= MOST_RUNS
            and _disputed(rows, original, unit, leading).any()
            and not _disputed(rows, codes_of(original, unit), rows.file, leading).any()
        ):
            is_shared = shared(original, unit, leading)
            repeat = mostly(is_shared, unit, leading)
            take_part = (np.bincount(unit, is_shared) > 0)[~is_guest].all()
            if repeat.all() or (is_column and repeat.any() and take_part):
                return _divided(share, rows, labels, unit, is_guest)
    return []


def by_places(rows: Rows, paths: Sequence[str], share: Share, *, are_runs: bool) -> list[Share]:
    """The datasets, if users of the same id go to unrelated places. Plain files are asked about."""
    for labels, unit, is_column in _units(rows, paths):
        if len(labels) <= MOST_RUNS and ((found := relatedness(rows, unit)) < 0).any():
            if are_runs or (is_column and (found <= 0).all()):
                return _divided(share, rows, labels, unit, np.zeros(len(labels), np.bool_))
            if not share.alike:
                why = "users of the same id go to unrelated places in them, as in two datasets"
                share = share._replace(alike=tuple(map(basename, labels)), why=why)
    return [share]


def by_counts(
    rows: Rows, original: Ints, paths: Sequence[str], share: Share, *, are_runs: bool
) -> list[Share]:
    """Where no single row shows that files ask the same samples, their counts may.

    With `are_runs`, the user has said that files of the same users are runs, whatever the counts.
    """
    # Copies are no further visits, but the repeats in a file with other answers are.
    differs = rows.answered & rows.answered[original] & (rows.answer != rows.answer[original])
    is_other = (np.bincount(rows.file, differs) > 0)[rows.file]
    stated = None
    for labels, unit, _ in reversed(list(_units(rows, paths))):
        is_guest = _adds_nothing(rows, original, unit)
        leading = (original == np.arange(len(rows))) | (is_other & (unit[original] != unit))
        first, *others = np.flatnonzero(~is_guest).tolist() or [0]
        least = Verdict.RUNS if 0 < len(others) < MOST_RUNS else Verdict.PARTS
        # Once runs have been told apart, the files within each are its shards.
        if least and are_runs and not share.names:
            user, among = codes_of(rows.user), ~is_guest[unit]
            if mostly(shared(user, unit, among), unit, among).any():
                stated = labels, unit, is_guest
        for other in others:
            if least:
                own = np.flatnonzero(leading & ((unit == first) | (unit == other)))
                least = min(least, verdict(rows.user[own] + 1, rows.truth[own], unit[own] == other))
        if least is Verdict.RUNS or (least and are_runs):
            return _divided(share, rows, labels, unit, is_guest)
        if least:
            why = "their users are about equally often at each place"
            alike = tuple(basename(labels[n]) for n in (first, *others))
            share = share._replace(alike=alike, why=why)
    return _divided(share, rows, *stated) if stated else [share]
