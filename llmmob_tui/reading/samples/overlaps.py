"""Files that hold the samples of others in any order: copies, subsets, retries and other runs.

Files are taken from the largest down. Each is set against the pool of rows kept so far.
"""

from collections.abc import Iterator

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import codes_of
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.reading.samples.rows import MOST_CONFLICTS, AreEqual, Rows, contested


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


def _held(token: Ints, turn: Ints, turns: int) -> tuple[Ints, Ints]:
    """For each turn, how many of its tokens can each be given an equal one of an earlier turn.

    And how many can be given one of any other turn.
    """
    bits = turns.bit_length()
    packed = np.left_shift(token, bits, dtype=np.int64)
    packed |= turn
    packed.sort()
    # The rows of one token in one turn start at `starts`.
    starts = np.flatnonzero(np.append(True, packed[1:] != packed[:-1])).astype(np.int32)
    packed = packed[starts]
    turn = (packed & (1 << bits) - 1).astype(np.int32)
    packed >>= bits
    firsts = np.flatnonzero(np.append(True, packed[1:] != packed[:-1]))
    del packed
    own, turns_a_token = np.diff(starts, append=len(token)), np.diff(firsts, append=len(starts))
    earlier = starts - starts[firsts].repeat(turns_a_token)
    others = np.diff(starts[firsts], append=len(token)).repeat(turns_a_token) - own
    before, elsewhere = (np.bincount(turn, np.minimum(own, n), turns) for n in (earlier, others))
    return before, elsewhere


def _agreement(rows: Rows, user: Ints, files: Ints, token: Ints) -> tuple[Ints, Ints, Ints]:
    """For the files in this order: the rows that could be in earlier ones, those that are, and
    those that are in any other.

    This holds as long as every row is kept. It spares healthy shards the pool, file by file.
    """
    turn_of = np.zeros(len(rows.file_sizes), np.int32)
    turn_of[files] = np.arange(len(files))
    turn = turn_of[rows.file]
    return _held(user, turn, len(files))[0], *_held(token, turn, len(files))


def _background(possible: Ints, held: Ints) -> float:
    """How well files agree that are plainly no copies. The days of a routine agree well."""
    differing = held < possible
    if 2 * differing.sum() < max(np.count_nonzero(possible), 4):
        return 0
    return float(np.quantile(held[possible > 0] / possible[possible > 0], 0.5, method="lower"))


class _Comparison:
    """The rows of users who are in several files. `sizes` are those of the whole files."""

    def __init__(
        self, rows: Rows, user: Ints, sizes: Ints, are_equal: AreEqual | None, is_keyed: bool
    ) -> None:
        self._rows, self._user, self._sizes = rows, user, sizes
        self._are_equal, self._is_keyed = are_equal, is_keyed

    def agreement(self, files: Ints) -> tuple[Ints, ...]:
        visit = self._user * np.int64(self._rows.truth.max() + 1) + self._rows.truth
        return _agreement(self._rows, self._user, files, visit)

    def drawn_last(self, files: Ints, candidates: Ints) -> Ints:
        from llmmob_tui.reading.samples.turns import drawn_last

        visit = codes_of(self._user, self._rows.truth)
        answer = codes_of(visit, self._rows.answer) if self._are_equal else None
        return drawn_last(self._rows, files, candidates, visit, answer)

    def originals(self, files: Ints, judged: Mask, possible: Ints, held: Ints) -> Ints:
        """For each row, the one of an earlier file that it repeats, or else itself."""
        rows, are_equal, original = self._rows, self._are_equal, np.arange(len(self._rows))
        allowed = 0 if are_equal else MOST_CONFLICTS * rows.file_sizes[files]
        suspects = (possible > 0) & (possible - held <= allowed)
        if not (suspects & judged[files]).any():
            return original
        from llmmob_tui.reading.samples.pool import Pool

        pool = Pool(rows, self._user, is_keyed=self._is_keyed)
        pool.visits.background = _background(possible, held)
        if pool.visits.background:
            answered = _agreement(rows, self._user, files, pool.answers.token)
            pool.answers.background = _background(*answered[:2])
        edges, has_all = columnar.offsets_of(rows.file_sizes), True
        for file, is_suspect in zip(files.tolist(), suspects.tolist(), strict=True):
            new = np.arange(edges[file], edges[file + 1])
            if judged[file] and (is_suspect or not has_all) and len(asked := pool.comparable(new)):
                is_whole = len(asked) == self._sizes[file]
                partner = (
                    pool.same_answers(asked, is_whole=is_whole, are_equal=are_equal)
                    if are_equal
                    else pool.other_answers(asked, is_whole=is_whole)
                )
                if partner is not None:
                    original[asked[partner >= 0]], has_all = partner[partner >= 0], False
            pool.add(new[original[new] == new])
        return original if has_all or not are_equal else pool.one_to_one(original)


def _better(largest_first: Ints, drawn_last: Ints, file: Ints, last: int) -> Ints:
    """Of two outcomes, that in which the last file proved to be drawn from the others.

    If it is a merge of whole files, it stands for them, since it has the samples in their order.
    """
    one, other = (own == np.arange(len(file)) for own in (largest_first, drawn_last))
    is_split = np.bincount(file, one) % np.maximum(np.bincount(file), 1) > 0
    is_merge = one.sum() == other.sum() and one[file == last].all() and not is_split.any()
    is_drawn = not is_merge and not other[file == last].any()
    return drawn_last if is_drawn or other.sum() < one.sum() else largest_first


def overlapping(rows: Rows, are_equal: AreEqual | None, *, is_keyed: bool) -> Ints | None:
    """For each row, the one of another file that it repeats, or else itself.

    With `are_equal`, files that repeat answers are looked for; without, those with other answers.
    """
    if rows.file[0] == rows.file[-1]:
        return None
    original, sizes = None, rows.file_sizes
    for grouping, (user, judged) in enumerate(_groupings(rows)):
        if not len(index := contested(user, rows.file) if grouping else rows.contested):
            continue
        original = np.arange(len(rows)) if original is None else original
        index = index[original[index] == index]
        own = rows if len(index) == len(rows) else rows.take(index)
        comparison = _Comparison(own, user[index], sizes, are_equal, is_keyed)
        files = np.flatnonzero(own.file_sizes)
        files = files[np.lexsort((rows.precedence[files], judged[files]))]
        if (key := (grouping, len(index))) not in rows.agreements:
            rows.agreements[key] = comparison.agreement(files)
        possible, held, held_elsewhere = rows.agreements[key]
        found = comparison.originals(files, judged, possible, held)
        is_candidate = judged[files] & (held_elsewhere == sizes[files])
        # A file that came too early was not held by the pool, or was mistaken for a retry.
        has_retries = (own.answered != own.answered[found]).any()
        if (is_candidate & ((held < held_elsewhere) | has_retries)).any():
            order = comparison.drawn_last(files, files[is_candidate])
            if (order != files).any():
                other = comparison.originals(order, judged, *comparison.agreement(order)[:2])
                found = _better(found, other, own.file, order[-1])
        original[index] = index[found]
    return original
