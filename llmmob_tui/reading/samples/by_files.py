"""Tells runs apart by the files that hold them. Healthy shards never get here."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import codes_of
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.reading.samples.file_names import Units, groupings
from llmmob_tui.reading.samples.glance import relatedness
from llmmob_tui.reading.samples.hosts import adds_nothing, hosts_of, with_continuations
from llmmob_tui.reading.samples.repeats import repeats_between, repeats_within
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.share import MOST_RUNS, Share, mostly, shared
from llmmob_tui.reading.samples.visit_counts import Verdict, verdict

_MOST_CONTESTED_IN_A_RUN, _MOST_BESIDE_RUNS = 0.25, 0.1


def _disputed(rows: Rows, original: Ints, group: Ints, among: Mask) -> Mask:
    """Answers to a sample that another group answers otherwise."""
    among = among & rows.answered
    return shared(original, rows.answer, among) & shared(original, group, among)


def _divided(share: Share, rows: Rows, units: Units, is_guest: Mask) -> list[Share]:
    group = hosts_of(rows, units, is_guest)[units.of_row]
    strays = dict(share.strays)
    if (group == NOTHING).any():
        doubt = (
            "left out, which fit several runs equally. To say whose they are, start the file's "
            "name with that of its run"
        )
        strays[doubt] = share.rows[group == NOTHING]
    return [
        Share(share.rows[group == n], (*share.names, label), strays)
        for n, label in enumerate(units.labels)
        if (group == n).any()
    ]


def _relinked(rows: Rows, unit: Ints) -> Ints | None:
    """The repeats within each unit, and then those between them. None if one holds several runs."""
    within = np.arange(len(rows))
    for index, original in repeats_within(rows, unit):
        own, links, within[index] = rows.take(index), index.searchsorted(original), original
        # Two seeds may differ in few of their answers.
        disputes = np.bincount(own.file, _disputed(own, links, own.file, own.answered)) > 0
        if shared(links, own.file, disputes[own.file]).mean() > _MOST_CONTESTED_IN_A_RUN:
            return None
    return repeats_between(rows, unit, within)


def by_answers(
    rows: Rows, original: Ints, paths: Sequence[str], share: Share, *, are_series: bool
) -> list[Share]:
    """The runs, if each of the share's files gives other answers to what another asks.

    Among partitions, as with a column `model`, it is enough that one does and the others take part.
    `rows` are those of the share. Names only gather the files that content has told apart.
    """
    if not (are_series or _disputed(rows, original, rows.file, rows.answered).any()):
        return []
    for units in groupings(rows, paths):
        unit = units.of_row
        is_each = len(units.labels) == np.count_nonzero(rows.file_sizes)
        if (links := original if is_each else _relinked(rows, unit)) is None:
            continue
        is_guest = adds_nothing(rows, links, unit)
        leading = ~is_guest[unit]
        if np.count_nonzero(~is_guest) <= MOST_RUNS and _disputed(rows, links, unit, leading).any():
            is_shared = shared(links, unit, leading)
            repeat = mostly(is_shared, unit, leading)
            take_part = (np.bincount(unit, is_shared) > 0)[~is_guest].all()
            if units.is_column and repeat.any() and take_part:
                return _divided(share, rows, units, is_guest)
            # A small file, such as a retry that shows too little, must not make one run of two.
            is_guest[np.flatnonzero(~is_guest)[~repeat]] = True
            is_small = (leading & is_guest[unit]).mean() < _MOST_BESIDE_RUNS
            if is_small and _disputed(rows, links, unit, ~is_guest[unit]).any():
                units = with_continuations(rows, links, units, is_guest)
                return _divided(share, rows, units, is_guest)
    return []


def by_places(
    rows: Rows, original: Ints, paths: Sequence[str], share: Share, *, are_runs: bool
) -> list[Share]:
    """The datasets, if users of the same id go to unrelated places. Plain files are asked about."""
    kept = np.flatnonzero(original == np.arange(len(rows)))
    for units in groupings(rows, paths):
        if len(units.labels) > MOST_RUNS:
            continue
        if ((found := relatedness(rows.take(kept), units.of_row[kept])) < 0).any():
            is_guest = adds_nothing(rows, original, units.of_row)
            if are_runs or (units.is_column and (found <= 0).all()):
                return _divided(share, rows, units, is_guest)
            if not share.alike:
                why = "users of the same id go to unrelated places in them, as in two datasets"
                alike = tuple(compress(units.labels, ~is_guest))
                share = share._replace(alike=alike, why=why)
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
    for units in reversed(list(groupings(rows, paths))):
        unit = units.of_row
        is_guest = adds_nothing(rows, original, unit)
        leading = (original == np.arange(len(rows))) | (is_other & (unit[original] != unit))
        first, *others = np.flatnonzero(~is_guest).tolist() or [0]
        least = Verdict.RUNS if 0 < len(others) < MOST_RUNS else Verdict.PARTS
        # Once runs have been told apart, the files within each are its shards.
        if least and are_runs and not share.names:
            user, among = codes_of(rows.user), ~is_guest[unit]
            if mostly(shared(user, unit, among), unit, among).any():
                stated = units, is_guest
        for other in others:
            if least:
                own = np.flatnonzero(leading & ((unit == first) | (unit == other)))
                if not len(own):
                    least = Verdict.PARTS
                    break
                least = min(least, verdict(rows.user[own] + 1, rows.truth[own], unit[own] == other))
        if least is Verdict.RUNS or (least and are_runs):
            return _divided(share, rows, units, is_guest)
        if least:
            why = "their users are about equally often at each place"
            alike = tuple(units.labels[n] for n in (first, *others))
            share = share._replace(alike=alike, why=why)
    return _divided(share, rows, *stated) if stated else [share]
