"""Files that hold the samples of others in any order: copies, subsets, retries and other runs.

Each file in turn is set against the pool of rows kept so far.
"""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import codes_of
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.reading.samples.agreement import Agreement, agreement_of
from llmmob_tui.reading.samples.rows import MOST_CONFLICTS, AreEqual, Rows, contested, never_equal


class Overlap(Enum):
    WHOLE = auto()
    """All of a file's rows repeat answers, or ask again what failed."""
    PART = auto()
    """Those of some users do."""
    OTHER_ANSWERS = auto()


def _groupings(rows: Rows) -> Iterator[tuple[Ints, Mask]]:
    """The users to go by, and the files to judge. A file without users may repeat anyone's rows."""
    sizes = rows.file_sizes
    unknown = np.bincount(rows.file[rows.user == NOTHING], minlength=len(sizes))
    nameless = (unknown == sizes) & (sizes > 0)
    if not nameless.any() or unknown.sum() == len(rows):
        yield rows.user + 1, np.ones_like(nameless)
        return
    yield rows.user + 1, ~nameless
    yield np.zeros_like(rows.user), nameless


class Search(NamedTuple):
    """What to look for, and what else is known."""

    overlap: Overlap
    is_keyed: bool
    are_equal: AreEqual = never_equal


class _Comparison:
    """The rows at `index`, which are those of users who are in several files."""

    def __init__(self, rows: Rows, user: Ints, index: Ints, judged: Mask, search: Search) -> None:
        self._rows = rows if len(index) == len(rows) else rows.take(index)
        self._user, self._index, self._sizes = user[index], index, rows.file_sizes
        files = np.flatnonzero(self._rows.file_sizes)
        self.files = files[np.lexsort((rows.precedence[files], judged[files]))]
        self._judged, self._search = judged, search

    def agreement(self, files: Ints) -> Agreement:
        visit = self._user * np.int64(self._rows.truth.max() + 1) + self._rows.truth
        return agreement_of(self._rows, self._user, files, visit)

    def _suspects(self, files: Ints, agreement: Agreement) -> Mask:
        (possible, held, _), overlap = agreement, self._search.overlap
        allowed = MOST_CONFLICTS * self._rows.file_sizes[files] * (overlap is Overlap.OTHER_ANSWERS)
        found: Mask = (possible > 0) & (possible - held <= allowed) & self._judged[files]
        return found & (possible < self._sizes[files]) if overlap is Overlap.PART else found

    def _is_cut(self, rows: Ints) -> bool:
        """Whether they are of one user, who ends one file and starts the next."""
        if (self._user[rows] != self._user[rows[0]]).any():
            return False
        own = self._index[self._user == self._user[rows[0]]]
        return bool(own[-1] - own[0] < len(own))

    def _in_turn(self, files: Ints, agreement: Agreement) -> Ints:
        """For each row, the one of an earlier file that it repeats, or else itself."""
        rows, (overlap, is_keyed, are_equal) = self._rows, self._search
        original = np.arange(len(rows))
        if not (suspects := self._suspects(files, agreement)).any():
            return original
        from llmmob_tui.reading.samples.pool import Pool

        pool = Pool(rows, self._user, is_keyed=is_keyed)
        if background := agreement.background(sizes := self._sizes[files]):
            answered = agreement_of(rows, self._user, files, pool.answers.token)
            pool.visits.background, pool.answers.background = background, answered.background(sizes)
        edges, has_all = columnar.offsets_of(rows.file_sizes), True
        for file, is_suspect in zip(files.tolist(), suspects.tolist(), strict=True):
            new = np.arange(edges[file], edges[file + 1])
            is_judged = is_suspect or (self._judged[file] and not has_all)
            if is_judged and len(asked := pool.comparable(new)):
                is_whole = len(asked) == self._sizes[file]
                if not is_whole and self._is_cut(asked):
                    # An overlap there is in order, and the search for step backs has seen it.
                    partner = None
                elif overlap is Overlap.OTHER_ANSWERS:
                    partner = pool.other_answers(asked, is_whole=is_whole)
                else:
                    partner = pool.same_answers(asked, is_whole, overlap is Overlap.PART, are_equal)
                if partner is not None:
                    original[asked[partner >= 0]], has_all = partner[partner >= 0], False
            pool.add(new[original[new] == new])
        return (
            original if has_all or overlap is Overlap.OTHER_ANSWERS else pool.one_to_one(original)
        )

    def originals(self, files: Ints, agreement: Agreement) -> Ints:
        """With the largest file first and, if that may be too early for some, with those last."""
        rows, overlap, found = self._rows, self._search.overlap, self._in_turn(files, agreement)
        is_candidate = self._judged[files] & (agreement.held_elsewhere == self._sizes[files])
        # A file that came too early was not held by the pool, or was mistaken for a retry.
        has_retries = (rows.answered != rows.answered[found]).any()
        is_early = is_candidate & ((agreement.held < agreement.held_elsewhere) | has_retries)
        if overlap is Overlap.PART or not is_early.any():
            return found
        from llmmob_tui.reading.samples.turns import better, drawn_last

        visit = codes_of(self._user, rows.truth)
        answer = codes_of(visit, rows.answer) if overlap is Overlap.WHOLE else None
        if ((order := drawn_last(rows, files, files[is_candidate], visit, answer)) == files).all():
            return found
        return better(rows, found, self._in_turn(order, self.agreement(order)), order[-1])


def overlapping(rows: Rows, search: Search) -> Ints | None:
    """For each row, the one of another file that it repeats, or else itself."""
    if rows.file[0] == rows.file[-1]:
        return None
    original = None
    for grouping, (user, judged) in enumerate(_groupings(rows)):
        if not len(index := contested(user, rows.file) if grouping else rows.contested):
            continue
        original = np.arange(len(rows)) if original is None else original
        index = index[original[index] == index]
        comparison = _Comparison(rows, user, index, judged, search)
        files = comparison.files
        if (key := (grouping, len(index))) not in rows.agreements:
            rows.agreements[key] = comparison.agreement(files)
        original[index] = index[comparison.originals(files, rows.agreements[key])]
    return original
