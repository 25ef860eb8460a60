"""Tells runs apart by a column such as `model`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import codes_of, distinct_of
from llmmob_tui.reading.samples.repeats import repeats_between
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.share import MOST_RUNS, Share, mostly, shared


class Label(NamedTuple):
    """A column that may tell runs apart."""

    name: str
    values: list[str]
    codes: Ints
    is_chosen: bool = False
    """It does so even over different samples: it is the dataset, or the user named it."""


def _tells_runs_apart(rows: Rows, group: Ints, is_named: Mask) -> bool:
    """Whether some group answers what another does. A fallback model's retries are no run."""
    visits = codes_of(rows.user, rows.truth)
    sizes = np.bincount(group[is_named])
    totals = np.bincount(visits[is_named], minlength=visits.max() + 1)
    times = np.bincount(own := codes_of(visits, group))[own]
    answered = rows.answered & is_named
    if (times * sizes.sum() == totals[visits] * np.bincount(group)[group])[is_named].all():
        return len(distinct_of(group[answered])) > 1
    original = repeats_between(rows, group)
    return bool(mostly(shared(original, group, answered), group, answered).any())


def _with_copies(rows: Rows, paths: Sequence[str], values: list[str], group: Ints) -> Ints:
    """Files without the column join the runs that they copy or retry, if all of them do."""
    from llmmob_tui.reading.samples.file_names import Units, stem_of
    from llmmob_tui.reading.samples.hosts import adds_nothing, hosts_of

    files, file = np.unique(rows.file[group == 0], return_inverse=True)
    if len(files) > MOST_RUNS:
        return group
    unit = group - 1
    unit[group == 0] = len(values) - 1 + file
    units = Units([*values[1:], *(stem_of(paths[own]) for own in files.tolist())], unit)
    is_guest = np.arange(len(units.labels)) >= len(values) - 1
    if not adds_nothing(rows, repeats_between(rows, unit), unit)[is_guest].all():
        return group
    found: Ints = hosts_of(rows, units, is_guest)[unit] + 1
    return found


def by_label(
    rows: Rows, labels: Sequence[Label], paths: Sequence[str], share: Share
) -> list[Share]:
    """`share` itself, unless columns such as `model` and `seed` divide it."""
    for label in labels:
        used, group = np.unique(label.codes[share.rows], return_inverse=True)
        values = [label.values[code] for code in used.tolist()]
        if len(values) > MOST_RUNS or sum(map(bool, values)) < 2:
            continue
        own, is_named = rows.take(share.rows), np.array(list(map(bool, values)))[group]
        if not (label.is_chosen or _tells_runs_apart(own, group, is_named)):
            continue
        strays, is_stray = share.strays, not values[0] and not own.answered[~is_named].any()
        if is_stray:
            doubt = f"without an answer may be this run's: no {label.name}"
            strays = {**strays, doubt: share.rows[~is_named]}
        elif not values[0]:
            group = _with_copies(own, paths, values, group)
        parts = [
            Share(share.rows[group == n], (*share.names, values[n]), strays)
            for n in distinct_of(group).tolist()[is_stray:]
        ]
        others = [other for other in labels if other is not label]
        return [found for part in parts for found in by_label(rows, others, paths, part)]
    return [share]
