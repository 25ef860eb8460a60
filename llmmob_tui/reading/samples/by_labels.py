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


def by_label(rows: Rows, labels: Sequence[Label], share: Share) -> list[Share]:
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
        parts = [
            Share(share.rows[group == n], (*share.names, values[n]), strays)
            for n in range(is_stray, len(values))
        ]
        others = [other for other in labels if other is not label]
        return [found for part in parts for found in by_label(rows, others, part)]
    return [share]
