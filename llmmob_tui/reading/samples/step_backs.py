"""Rows that a job wrote again after a restart or a resume, followed past failed calls."""

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import mixed, sample_keys
from llmmob_tui.reading.samples.alignment import align
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.stretches import (
    ROWS_JUDGED,
    WIDTH,
    Stretch,
    Stretches,
    asks_anew,
    common_start,
    core,
    is_beyond_chance,
)

_LONGEST_SKIP = 3
_BLOCK = 48
_ROWS_TO_REJOIN = 6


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
        length = common_start(block(ours, 0, at, ROWS_JUDGED), block(theirs, 1, of, ROWS_JUDGED))
        step = np.tile(np.arange(length), (2, 1))
        if not length:
            size = _BLOCK + 1
            step = np.array(_across_a_gap(block(ours, 0, at, size), block(theirs, 1, of, size)))
            if not step.size:
                break
            size = step[0, -1] + 1
            if step[1, -1] + 1 == size == common_start(ours[at:][:size], theirs[of:][:size]):
                # No row is missing here; some have only another answer.
                step = np.tile(np.arange(size), (2, 1))
        found.append(step + np.array([[at], [of]]))
        at, of = found[-1][:, -1] + 1
    return list(np.hstack(found))


def _backward(start: int, stop: int) -> slice:
    return slice(stop - 1, start - 1 if start else None, -1) if stop > start else slice(0)


def _widened(rows: Rows, tokens: Ints, found: Stretch, floor: int) -> tuple[Ints, Ints]:
    """The stretch's rows and their sources, followed both ways past failed calls."""
    stretch, by_answer = core(rows, found)
    start, stop, source, end = stretch.start, stretch.stop, stretch.source, stretch.earlier.stop
    file_start = int(rows.file.searchsorted(rows.file[start]))
    file_end = int(rows.file.searchsorted(rows.file[stop - 1], "right"))
    lag = start - source
    if found.start <= file_start and file_end <= min(found.stop, file_start + lag):
        # All of a file has these truths, so other answers at its ends are no new samples.
        return np.arange(file_start, file_end), np.arange(file_start, file_end) - lag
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


def stepped_back(rows: Rows) -> Ints | None:
    """For each row, the one that it repeats after a step back, or else itself."""
    if len(rows) < 2 * WIDTH:
        return None
    visits = rows.visits
    stretches, floor, scanned = Stretches(visits, WIDTH), 0, 0
    original, linked = None, set[tuple[int, int]]()
    while stretch := stretches.first_from(scanned):
        scanned = stretch.stop
        if (
            stretch.stop - stretch.start < WIDTH
            or not is_beyond_chance(rows, visits, stretch)
            or asks_anew(rows, stretch.rows, stretch.earlier)
        ):
            continue
        copy, source = _widened(rows, visits, stretch, floor)
        scanned, files = int(copy[-1]) + 1, (int(rows.file[copy[0]]), int(rows.file[source[0]]))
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
