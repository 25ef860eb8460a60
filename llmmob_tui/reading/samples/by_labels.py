"""Tells runs apart by a column such as `model`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask, TextColumn
from llmmob_tui.model.ids import clean_id
from llmmob_tui.model.keys import codes_of, distinct_of
from llmmob_tui.model.vocabulary import Vocabulary, cleaned
from llmmob_tui.reading.samples.repeats import repeats_between
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.share import MOST_RUNS, Share, mostly, shared

_USERS_GLANCED_AT, _ROWS_GLANCED_AT, _FEWEST_ROWS = 200, 20_000, 20
_SIGMAS, _STRETCH = 3, 24


class Label(NamedTuple):
    """A column that may tell runs apart."""

    name: str
    values: list[str]
    codes: Ints
    is_chosen: bool = False
    """It does so even over different samples: it is the dataset, or was named or found to."""
    may_be_blank: bool = False
    """A blank beside one value is a run too, as a model without its adapter is."""


def label_of(name: str, column: TextColumn) -> Label:
    spellings, index = column.distinct()
    texts, of_spelling = cleaned(spellings, clean_id)
    values, (codes,) = Vocabulary.merge([texts])
    return Label(name, ["", *values.array.to_pylist()], (codes + 1)[of_spelling][index])


def may_hold_runs(rows: Rows) -> bool:
    """Whether users' truths come in twos or threes, as they do if the rows are of several runs."""
    seen = np.flatnonzero(rows.user < _USERS_GLANCED_AT)
    if len(seen) > _ROWS_GLANCED_AT:
        seen = seen[rows.truth[seen] % (len(seen) // _ROWS_GLANCED_AT + 1) == 0]
    if len(seen) < _FEWEST_ROWS:
        return False
    # Among people who stay put too, the commonest stay is one row long.
    changes = np.diff(rows.truth[:_ROWS_GLANCED_AT]) | np.diff(rows.user[:_ROWS_GLANCED_AT])
    stays = np.diff(np.flatnonzero(changes), prepend=-1)
    visits = np.bincount(codes_of(rows.user[seen], rows.truth[seen]))
    if np.bincount(stays, minlength=1).argmax() > 1 or np.bincount(visits).argmax() in (2, 3):
        return True
    if len(visits) < _FEWEST_ROWS:
        return False
    for size in {2, 3, max(int(np.bincount(visits).argmax()), 2)}:
        others = np.flatnonzero(visits % size)
        surplus = len(visits) / size * (size - 1) - len(others)
        # A run that is unfinished shows only in a stretch.
        longest = np.diff(others, prepend=-1, append=len(visits)).max()
        if surplus > _SIGMAS * (len(visits) * (size - 1)) ** 0.5 / size or longest > _STRETCH:
            return True
    return False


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
        if len(values) > MOST_RUNS or len(values) - (not values[0] and not label.may_be_blank) < 2:
            continue
        own, is_named = rows.take(share.rows), np.array(list(map(bool, values)))[group]
        if not (label.is_chosen or _tells_runs_apart(own, group, is_named)):
            continue
        strays, is_stray = share.strays, not values[0] and not own.answered[~is_named].any()
        if len(values) - is_stray < 2:
            continue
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
