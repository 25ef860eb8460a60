"""Stretches of rows that repeat earlier ones in order, as after a restart or a resume."""

import sys
from collections.abc import Iterator
from functools import cached_property
from math import log2
from typing import NamedTuple

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import codes_of, distinct_of, mixed, sample_keys, window_hashes
from llmmob_tui.reading.samples.alignment import align, breaks_routine
from llmmob_tui.reading.samples.rows import Rows

WIDTH = 16
# Variety is the number of distinct runs of four rows. In the public runs, stretches that agree by
# chance reach 9 in their truths, and 5 in their truths and answers.
_VARIETY_OF_TRUTHS, _VARIETY_WITH_ANSWERS = 20, 12
# What recurs a third time is taken for a weekly routine, unless it is this varied and this rare.
_VARIETY_BEYOND_ROUTINE, _MOST_RESTARTS = 40, 8
_BITS_TO_STAND_OUT = 28
_ROWS_JUDGED = 2000
_LONGEST_SKIP = 3
_BLOCK = 48
_ROWS_TO_REJOIN = 6
_PREDICTABLE, _FEWEST_USERS_BY_TIME = 0.55, 4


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


def _common_start(a: Ints, b: Ints) -> int:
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
            if after := _common_start(tokens[row:], tokens[source:]):
                before = _common_start(tokens[floor:row][::-1], tokens[:source][::-1])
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
    return len(distinct_of(window_hashes(tokens[:_ROWS_JUDGED], width)))


def _stands_out(rows: Rows, visits: Ints, stretch: Stretch) -> bool:
    """From how well the rows around it agree at the same distance, as hour after hour does."""
    lag = stretch.start - stretch.source
    before = np.arange(max(stretch.start - _ROWS_JUDGED, lag), stretch.start)
    around = np.r_[before, stretch.stop : min(stretch.stop + _ROWS_JUDGED, len(rows))]
    around = around[rows.user[around] == rows.user[around - lag]]
    agrees = visits[around] == visits[around - lag]
    if (rows.answer[stretch.rows] == rows.answer[stretch.earlier]).all():
        agrees &= rows.answer[around] == rows.answer[around - lag]
    # Other stretches of its size are repeats too, and no part of the background.
    size = min(stretch.stop - stretch.start, _ROWS_JUDGED)
    runs = np.diff(np.flatnonzero(np.r_[True, ~agrees, True])) - 1
    agreeing = runs[runs < 0.9 * min(size, lag)].sum()
    chance = (agreeing + 1) / (agreeing + len(runs) + 7)
    return bool((stretch.stop - stretch.start) * -log2(chance) >= _BITS_TO_STAND_OUT)


def is_beyond_chance(rows: Rows, visits: Ints, stretch: Stretch) -> bool:
    return _is_varied(rows, visits, stretch) and _stands_out(rows, visits, stretch)


def _starts_over(rows: Rows, visits: Ints, stretch: Stretch) -> bool:
    """Whether it is the file's first rows again, and the job then gets further with that user."""
    first, stop = int(rows.file.searchsorted(rows.file[stretch.start])), stretch.stop
    goes_on = stop < len(rows) and rows.user[stop] == rows.user[stop - 1]
    return goes_on and _common_start(visits[stretch.rows], visits[first : stretch.start]) >= WIDTH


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
        return _variety((mixed(own[:_ROWS_JUDGED]).view(np.int64)) + answers[:_ROWS_JUDGED]) >= (
            _VARIETY_WITH_ANSWERS
        )
    return _variety(own) >= _VARIETY_OF_TRUTHS


def _core(rows: Rows, stretch: Stretch) -> tuple[Stretch, bool]:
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


def _across_a_gap(ours: Ints, theirs: Ints) -> tuple[Ints, Ints]:
    """The first few items that agree again, if most before them do as well."""
    partner = align(ours[:_BLOCK], theirs[:_BLOCK], omitted=1)[0]
    at = np.flatnonzero(partner >= 0)
    of, count = partner[at], np.arange(1, len(at) + 1)
    is_dense = 4 * count >= 3 * (np.maximum(at, of) + 1) - _LONGEST_SKIP * 3
    has_rejoined = (at == len(ours) - 1) | (of == len(theirs) - 1)
    back = _ROWS_TO_REJOIN - 1
    has_rejoined[back:] |= (at[back:] - at[:-back] == back) & (of[back:] - of[:-back] == back)
    end = int(np.append(np.flatnonzero(is_dense & has_rejoined), -1)[0]) + 1
    return at[:end], of[:end]


def _follow(rows: Rows, tokens: Ints, copy: slice, source: slice, by_answer: bool) -> list[Ints]:
    """How far into either span the rows agree, past the few that either lacks."""
    ours, theirs = tokens[copy], tokens[source]
    answers = [rows.answer[copy], rows.answer[source]]

    def block(own: Ints, side: int, start: int, size: int) -> Ints:
        found = mixed(own[start : start + size]).view(np.int64)
        return found + answers[side][start : start + size] if by_answer else found

    at, of, found = 0, 0, [np.zeros((2, 0), np.int64)]
    while at < len(ours) and of < len(theirs):
        length = _common_start(block(ours, 0, at, _ROWS_JUDGED), block(theirs, 1, of, _ROWS_JUDGED))
        step = np.tile(np.arange(length), (2, 1))
        if not length:
            size = _BLOCK + 1
            step = np.array(_across_a_gap(block(ours, 0, at, size), block(theirs, 1, of, size)))
            if not step.size:
                break
            size = step[0, -1] + 1
            if step[1, -1] + 1 == size == _common_start(ours[at:][:size], theirs[of:][:size]):
                # No row is missing here; some have only another answer.
                step = np.tile(np.arange(size), (2, 1))
        found.append(step + np.array([[at], [of]]))
        at, of = found[-1][:, -1] + 1
    return list(np.hstack(found))


def _backward(start: int, stop: int) -> slice:
    return slice(stop - 1, start - 1 if start else None, -1) if stop > start else slice(0)


def _widened(rows: Rows, tokens: Ints, found: Stretch, floor: int) -> tuple[Ints, Ints]:
    """The stretch's rows and their sources, followed both ways past failed calls."""
    stretch, by_answer = _core(rows, found)
    start, stop, source, end = stretch.start, stretch.stop, stretch.source, stretch.earlier.stop
    file_start = int(rows.file.searchsorted(rows.file[start]))
    file_end = int(rows.file.searchsorted(rows.file[stop - 1], "right"))
    lowest = max(floor, file_start, end)
    before, of_before = _follow(
        rows, tokens, _backward(lowest, start), _backward(0, source), by_answer
    )
    first = start - 1 - int(before.max(initial=-1))
    after, of_after = _follow(rows, tokens, slice(stop, file_end), slice(end, first), by_answer)
    return (
        np.r_[start - 1 - before[::-1], start:stop, stop + after],
        np.r_[source - 1 - of_before[::-1], source:end, end + of_after],
    )


def _steps_back(rows: Rows, copy: Ints, source: Ints) -> bool:
    """Whether the rows are additions. A replay, in the midst of a user, takes the place of some."""

    def ends(column: Ints, row: np.integer) -> bool:
        return bool(row + 1 == len(rows) or column[row] != column[row + 1])

    is_one_user = rows.user[copy[0]] == rows.user[copy[-1]]
    return (
        copy[0] - source[-1] <= _LONGEST_SKIP + 1
        or any(ends(rows.file, row) for row in (copy[-1], source[-1]))
        or ends(rows.user, source[-1])
        or (is_one_user and ends(rows.user, copy[-1]))
    )


def _asks_anew(rows: Rows, stretch: Stretch) -> bool:
    """Within a file, other questions are other samples. Another file may only word them anew."""
    if rows.question is None or rows.file[stretch.start] != rows.file[stretch.source]:
        return False
    return bool((rows.question[stretch.rows] != rows.question[stretch.earlier]).mean() > 0.5)


class _Routines:
    """In a file that goes by time, many people's dull days together look like a varied stretch."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    @cached_property
    def _by_user(self) -> tuple[Ints, Ints]:
        user = self._rows.user + 1
        return np.argsort(user, kind="stable"), columnar.offsets_of(np.bincount(user))

    def explain(self, copy: Ints, source: Ints) -> bool:
        """Whether, in their other rows, a place is mostly followed by what followed it before."""
        rows, users = self._rows, distinct_of(self._rows.user[copy[:WIDTH]] + 1)
        if len(users) < _FEWEST_USERS_BY_TIME:
            return False
        order, edges = self._by_user
        own = order[columnar.ranges(edges[users], edges[users + 1] - edges[users])]
        own = own[~np.isin(own, copy)]
        token = visit = codes_of(rows.user[own], rows.truth[own])
        if (rows.answer[copy] == rows.answer[source]).all():
            token = codes_of(visit, rows.answer[own])
        by_place = np.argsort(visit[:-1], kind="stable")
        as_before = (np.diff(token[by_place + 1]) == 0)[np.diff(visit[by_place]) == 0]
        return len(as_before) >= WIDTH and bool(as_before.mean() > _PREDICTABLE)


def stepped_back(rows: Rows) -> Ints | None:
    """For each row, the one that it repeats after a step back, or else itself."""
    if len(rows) < 2 * WIDTH:
        return None
    visits = rows.visits
    stretches, floor, scanned = Stretches(visits, WIDTH), 0, 0
    original, linked, routines = None, set[tuple[int, int]](), _Routines(rows)
    while stretch := stretches.first_from(scanned):
        scanned = stretch.stop
        if (
            stretch.stop - stretch.start < WIDTH
            or not is_beyond_chance(rows, visits, stretch)
            or _asks_anew(rows, stretch)
        ):
            continue
        copy, source = _widened(rows, visits, stretch, floor)
        scanned, files = int(copy[-1]) + 1, (int(rows.file[copy[0]]), int(rows.file[source[0]]))
        if files[0] == files[1] and routines.explain(copy, source):
            continue
        # Once one file has repeated another, a gap in either does not make the rest a replay.
        if files in linked or _steps_back(rows, copy, source):
            original = np.arange(len(rows)) if original is None else original
            original[copy], floor = original[source], scanned
            linked |= {files} if files[0] != files[1] else set()
    return None if original is None else _with_short_doubles(rows, original)


def _with_short_doubles(rows: Rows, original: Ints) -> Ints:
    """Where most users' rows stand twice in a row, so do those of users too short to show it."""
    starts = np.flatnonzero(np.diff(sample_keys(rows.file, rows.user), prepend=-2))
    halves, is_odd = np.divmod(np.diff(starts, append=len(rows)), 2)
    starts, halves = starts[is_odd == 0], halves[is_odd == 0]
    first, block = columnar.ranges(starts, halves), np.repeat(np.arange(len(halves)), halves)
    second = first + halves[block]
    is_double = (np.bincount(block, rows.truth[first] != rows.truth[second]) == 0)[block]
    if 4 * np.count_nonzero(is_double & (original[second] == first)) > len(rows):
        is_new = is_double & (original[second] == second)
        original[second[is_new]] = original[first[is_new]]
    return original
