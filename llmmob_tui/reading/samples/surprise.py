"""How unlikely it is that rows repeat earlier ones by chance, going by the rows around them.

Each row has the best chance that any habit of its user gives it: a frequent place, what usually
follows the place before, staying put, or doing as so many rows earlier.
"""

from itertools import pairwise
from math import log2

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Ints, Mask
from llmmob_tui.model.keys import codes_of
from llmmob_tui.reading.samples.rows import Rows

_ROWS_AROUND = 1000
_LEAST_CHANCE = 0.1
"""People return to where they have just been, however rare a place it is."""
_BITS_AT_A_FILES_START, _BITS_ELSEWHERE, _USUAL_LAG = 9, 13, 16
_FEWEST_PLACES = 3


def _rate(group: Ints, happens: Mask, among: Mask) -> Floats:
    """In each row's group. A small group leans on the rate of all."""
    usual = (np.count_nonzero(happens & among) + 1) / (np.count_nonzero(among) + 2)
    times, rows = (np.bincount(group, own)[group] for own in (happens & among, among))
    found: Floats = (times + 4 * usual) / (rows + 4)
    return found


def _share(part: Ints, whole: Ints, among: Mask) -> Floats:
    found: Floats = np.bincount(part, among)[part] / (np.bincount(whole, among)[whole] + 1)
    return found


def _before(group: Ints) -> Ints:
    """The last earlier row of the same group, or else the row itself."""
    order, found = np.argsort(group, kind="stable"), np.arange(len(group))
    goes_on = group[order[1:]] == group[order[:-1]]
    found[order[1:][goes_on]] = order[:-1][goes_on]
    return found


def surprise(rows: Rows, start: int, stop: int, lag: int, *, by_own_habits: bool = False) -> float:
    """In bits, that these rows have the truths, and maybe the answers, of those `lag` earlier.

    With `by_own_habits`, a user who has no further rows is not taken to repeat as others do:
    their rows may all stand twice too.
    """
    index = np.arange(max(start - _ROWS_AROUND, 0), min(stop + _ROWS_AROUND, len(rows)))
    is_copy, is_source = ((index >= start - own) & (index < stop - own) for own in (0, lag))
    user, answer = codes_of(rows.user[index]), rows.answer[index]
    visit, others = codes_of(user, rows.truth[index]), ~is_copy & ~is_source
    earlier, previous = np.maximum(index - lag, 0), _before(user)
    step, stays = codes_of(visit[previous], visit), visit[previous] == visit
    has_lag = others & (index >= lag) & (rows.user[earlier] == rows.user[index])
    has_others = (np.bincount(user, others) > 0)[user] | (not by_own_habits)
    chances = (
        _share(visit, user, others),
        _share(step, visit[previous], others),
        _share(codes_of(step[previous], visit), step[previous], others),
        _rate(user, stays, others & (previous != np.arange(len(index)))) * stays,
        _rate(user, rows.truth[earlier] == rows.truth[index], has_lag) * has_others,
    )
    # The rows may have a routine of their own, which explains their further steps.
    own = np.flatnonzero(is_copy)
    taken, reached = (columnar.occurrence(codes[own]) for codes in (step, visit[previous]))
    chance = np.maximum(np.maximum.reduce(chances)[own], taken / np.maximum(reached, 1))
    bits = -np.log2(chance.clip(_LEAST_CHANCE)).sum()
    if (answer == rows.answer[earlier])[own].all():
        alike = _before(np.where(is_copy, -1, step))
        is_asked = ~is_copy & (alike != np.arange(len(index))) & rows.answered[index]
        is_new = columnar.occurrence(codes_of(answer[previous[own]], answer[own])) == 0
        own = own[is_new & rows.answered[index[own]]]
        by_step = _rate(user, answer[alike] == answer, is_asked)
        by_lag = _rate(user, rows.answer[earlier] == answer, has_lag)
        bits -= np.log2(np.maximum(by_step, by_lag)[own]).sum()
    return float(bits)


def is_surprising(rows: Rows, start: int, stop: int, lag: int) -> bool:
    """Whether the repeat is beyond chance, given in how many places one could have been found."""
    opens_a_file = rows.file[start] != rows.file[start - 1]
    # Most repeats are too dull to be worth weighing.
    visits = list(zip(rows.user[start:stop].tolist(), rows.truth[start:stop].tolist(), strict=True))
    if not opens_a_file and len(set(visits)) < _FEWEST_PLACES:
        return False
    needed = log2(max(lag / _USUAL_LAG, 1)) + (
        _BITS_AT_A_FILES_START + log2(rows.file[-1] - rows.file[0])
        if opens_a_file
        else _BITS_ELSEWHERE + log2(len(rows))
    )
    most = (len(set(pairwise(visits))) + 1) * -log2(_LEAST_CHANCE)
    if most < needed and (rows.answer[start:stop] != rows.answer[start - lag : stop - lag]).any():
        return False
    return surprise(rows, start, stop, lag) >= needed
