"""Stretches of rows that repeat earlier ones in order, and whether chance explains them."""

import sys
from collections.abc import Iterator
from math import log2
from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import distinct_of, mixed, window_hashes
from llmmob_tui.reading.samples.alignment import breaks_routine
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.surprise import is_surprising, surprise

WIDTH = 16
# Variety is the number of distinct runs of four rows. In the public runs, stretches that agree by
# chance reach 9 in their truths, and 5 in their truths and answers.
_VARIETY_OF_TRUTHS, _VARIETY_WITH_ANSWERS = 20, 12
# What recurs a third time is taken for a weekly routine, unless it is this varied and this rare.
_VARIETY_BEYOND_ROUTINE, _MOST_RESTARTS = 40, 8
_BITS_TO_STAND_OUT, _BITS_IN_OTHERS = 28, 14
_BITS_IN_A_ROUTINE, _BITS_A_ROW_OF_ROUTINE = 10, 0.3
ROWS_JUDGED = 2000


class Stretch(NamedTuple):
    start: int
    stop: int
    source: int
    """The earlier row that `start` repeats."""
    times: int = 2
    """How often its content occurs."""

    @property
    def rows(self) -> slice:
        return slice(self.start, self.stop)

    @property
    def earlier(self) -> slice:
        return slice(self.source, self.source + self.stop - self.start)

    def within(self, start: int, stop: int) -> "Stretch":
        return self._replace(start=start, stop=stop, source=self.source + start - self.start)


def common_start(a: Ints, b: Ints) -> int:
    size, done = min(len(a), len(b)), 0
    while done < size:
        end = min(4 * done + 64, size)
        if (differs := a[done:end] != b[done:end]).any():
            return done + int(differs.argmax())
        done = end
    return size


class Stretches:
    """Finds the stretches of at least `width` tokens that occurred before."""

    def __init__(self, tokens: Ints, width: int) -> None:
        self._tokens, packed = tokens, window_hashes(tokens, width)
        # Sorting a hash with its row in the low bits is several times faster than an argsort.
        low = np.uint64((1 << len(tokens).bit_length()) - 1)
        packed &= ~low
        packed |= np.arange(len(packed), dtype=np.uint32)
        is_routine = ~breaks_routine(tokens)[: len(packed)]
        packed[is_routine] = np.iinfo(np.uint64).max
        packed.sort()
        packed = packed[: len(packed) - np.count_nonzero(is_routine)]
        upper_halves = packed.view(np.uint32)[sys.byteorder == "little" :: 2]
        again = np.flatnonzero(upper_halves[1:] == upper_halves[:-1])
        again = again[(packed[again + 1] ^ packed[again]) <= low]
        rows, sources = ((packed[own] & low).astype(np.int64) for own in (again + 1, again))
        group = np.cumsum(np.diff(again, prepend=-2) > 1)
        order = np.argsort(rows)
        self._rows, self._sources = rows[order], sources[order]
        self._times = np.bincount(group)[group][order] + 1

    def first_from(self, floor: int) -> Stretch | None:
        """The next one that starts at `floor` or later."""
        tokens, first = self._tokens, int(self._rows.searchsorted(floor))
        for seed in range(first, len(self._rows)):
            row, source = int(self._rows[seed]), int(self._sources[seed])
            if after := common_start(tokens[row:], tokens[source:]):
                before = common_start(tokens[floor:row][::-1], tokens[:source][::-1])
                times = np.sort(self._times[seed : self._rows.searchsorted(row + after)])
                usual = int(times[len(times) // 2])
                return Stretch(row - before, row + after, source - before, usual)
        return None

    def __iter__(self) -> Iterator[Stretch]:
        floor = 0
        while stretch := self.first_from(floor):
            yield stretch
            floor = stretch.stop


def _variety(tokens: Ints, width: int = 4) -> int:
    return len(distinct_of(window_hashes(tokens[:ROWS_JUDGED], width)))


def _bits_beside(rows: Rows, visits: Ints, stretch: Stretch, around: Ints, earlier: Ints) -> float:
    """The stretch's weight, going by how well other rows agree with those as far before them."""
    is_own = rows.user[around] == rows.user[earlier]
    around, earlier = around[is_own], earlier[is_own]
    agrees = visits[around] == visits[earlier]
    if (rows.answer[stretch.rows] == rows.answer[stretch.earlier]).all():
        agrees &= rows.answer[around] == rows.answer[earlier]
    # Other stretches of its size are repeats too, and no part of the background.
    size = min(stretch.stop - stretch.start, stretch.start - stretch.source, ROWS_JUDGED)
    runs = np.diff(np.flatnonzero(np.r_[True, ~agrees, True])) - 1
    agreeing = runs[runs < 0.9 * size].sum()
    chance = (agreeing + 1) / (agreeing + len(runs) + 7)
    return (stretch.stop - stretch.start) * -log2(chance)


def _stands_out(rows: Rows, visits: Ints, stretch: Stretch) -> bool:
    """From the rows around it, which may agree as hour after hour does."""
    lag = stretch.start - stretch.source
    before = np.arange(max(stretch.start - ROWS_JUDGED, lag), stretch.start)
    around = np.r_[before, stretch.stop : min(stretch.stop + ROWS_JUDGED, len(rows))]
    return _bits_beside(rows, visits, stretch, around, around - lag) >= _BITS_TO_STAND_OUT


def _recurs_in_other_files(rows: Rows, visits: Ints, stretch: Stretch) -> bool:
    """Whether users' rows agree at this distance anyway, as in a file for each week."""
    if rows.file[stretch.start] == rows.file[stretch.source]:
        return False
    order, place = rows.by_user
    half = (stretch.stop - stretch.start) // 2
    middle = place[stretch.start + half]
    lag = middle - place[stretch.source + half]
    around = np.arange(max(middle - ROWS_JUDGED, lag), min(middle + ROWS_JUDGED, len(rows)))
    around = around[(order[around] < stretch.start) | (order[around] >= stretch.stop)]
    return _bits_beside(rows, visits, stretch, order[around], order[around - lag]) < _BITS_IN_OTHERS


def core(rows: Rows, stretch: Stretch) -> tuple[Stretch, bool]:
    """Without the rows at either end whose truths agree by chance, and whether answers agree."""
    start, stop, lag = stretch.start, stretch.stop, stretch.start - stretch.source
    same = rows.answer[stretch.rows] == rows.answer[stretch.earlier]
    head = rows.file[start : min(start + WIDTH, stop)]
    if has_same_answers := bool(same.mean() > 0.75):
        edges = np.flatnonzero(np.r_[True, ~same, True])
        longest = int(np.diff(edges).argmax())
        start, stop = start + int(edges[longest]), start + int(edges[longest + 1]) - 1
    elif head[-1] == head[0] + 1:
        start += int(head.searchsorted(head[-1]))
    return stretch.within(start, min(stop, start + lag)), has_same_answers


def _is_routine(rows: Rows, visits: Ints, own: Stretch) -> bool:
    """Whether its users' habits explain it. No habit leads from one user's rows to the next's."""
    user, size = rows.user[own.rows], own.stop - own.start
    changes = np.count_nonzero(np.diff(user))
    is_by_time = changes >= 2 * len(distinct_of(user)) or 2 * changes > size
    if not is_by_time and (changes or _variety(visits[own.rows]) >= _VARIETY_BEYOND_ROUTINE):
        return False
    bits = surprise(rows, own.start, own.stop, own.start - own.source, by_own_habits=True)
    return bits < _BITS_IN_A_ROUTINE + _BITS_A_ROW_OF_ROUTINE * size


def is_beyond_chance(rows: Rows, visits: Ints, stretch: Stretch) -> bool:
    if _is_varied(rows, visits, stretch) and _stands_out(rows, visits, stretch):
        found = not _is_routine(rows, visits, core(rows, stretch)[0])
    else:
        start, stop, source, times = core(rows, stretch)[0]
        found = times == 2 and is_surprising(rows, start, stop, start - source)
    return found and not _recurs_in_other_files(rows, visits, stretch)


def _starts_over(rows: Rows, visits: Ints, stretch: Stretch) -> bool:
    """Whether it is the file's first rows again, and the job then gets further with that user."""
    first, stop = int(rows.file.searchsorted(rows.file[stretch.start])), stretch.stop
    goes_on = stop < len(rows) and rows.user[stop] == rows.user[stop - 1]
    return goes_on and common_start(visits[stretch.rows], visits[first : stretch.start]) >= WIDTH


def _is_varied(rows: Rows, visits: Ints, stretch: Stretch) -> bool:
    own, answers = visits[stretch.rows], rows.answer[stretch.rows]
    has_same_answers = bool((answers == rows.answer[stretch.earlier]).all())
    if stretch.times > 2:
        truths = rows.truth[stretch.rows]
        is_restart = has_same_answers and _starts_over(rows, visits, stretch)
        return (
            stretch.times <= _MOST_RESTARTS
            and _variety(own) >= (_VARIETY_WITH_ANSWERS if is_restart else _VARIETY_BEYOND_ROUTINE)
            and _variety(truths, 2) > _variety(truths, 1)
        )
    if has_same_answers:
        return _variety((mixed(own[:ROWS_JUDGED]).view(np.int64)) + answers[:ROWS_JUDGED]) >= (
            _VARIETY_WITH_ANSWERS
        )
    return _variety(own) >= _VARIETY_OF_TRUTHS


def asks_anew(rows: Rows, again: slice, before: slice) -> bool:
    """Within a file, other questions are other samples. Another file may only word them anew."""
    if rows.question is None or rows.file[again.start] != rows.file[before.start]:
        return False
    return bool((rows.question[again] != rows.question[before]).mean() > 0.5)
