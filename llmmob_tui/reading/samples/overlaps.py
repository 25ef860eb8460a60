"""Files that hold the samples of others in any order: copies, subsets, retries and other runs.

Files are taken from the largest down. Each is set against the pool of rows kept so far.
"""

from collections.abc import Iterator

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import codes_of, match_keys
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.reading.samples.rows import MOST_CONFLICTS, AreEqual, Rows, is_varied


def _contested(user: Ints, file: Ints) -> Ints:
    """The rows of users who are in several files."""
    starts = np.flatnonzero(np.append(True, (user[1:] != user[:-1]) | (file[1:] != file[:-1])))
    one_file = np.empty(user.max() + 1, file.dtype)
    one_file[user[starts]] = file[starts]
    is_contested = np.zeros(len(one_file), np.bool_)
    is_contested[user[starts][one_file[user[starts]] != file[starts]]] = True
    return np.flatnonzero(is_contested[user]) if is_contested.any() else starts[:0]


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


def _held_earlier(token: Ints, turn: Ints, turns: int) -> Ints:
    """For each turn, how many of its tokens can each be given an equal one of an earlier turn."""
    bits = turns.bit_length()
    packed = np.left_shift(token, bits, dtype=np.int64)
    packed |= turn
    packed.sort()
    # The rows of one token in one turn start at `starts`.
    starts = np.flatnonzero(np.append(True, packed[1:] != packed[:-1])).astype(np.int32)
    packed = packed[starts]
    turn = (packed & (1 << bits) - 1).astype(np.int32)
    packed >>= bits
    earlier = starts - np.maximum.accumulate(starts * np.append(True, packed[1:] != packed[:-1]))
    del packed
    return np.bincount(turn, np.minimum(np.diff(starts, append=len(token)), earlier), turns)


def _agreement(rows: Rows, user: Ints, files: Ints, token: Ints) -> tuple[Ints, Ints]:
    """For the files in this order: the rows that could be in earlier ones, and those that are.

    This holds as long as every row is kept. It spares healthy shards the pool, file by file.
    """
    turn_of = np.zeros(len(rows.file_sizes), np.int32)
    turn_of[files] = np.arange(len(files))
    turn = turn_of[rows.file]
    return _held_earlier(user, turn, len(files)), _held_earlier(token, turn, len(files))


def _background(possible: Ints, held: Ints) -> float:
    """How well files agree that are plainly no copies. The days of a routine agree well."""
    differing = held < possible
    if 2 * differing.sum() < max(np.count_nonzero(possible), 4):
        return 0
    return float(np.quantile(held[possible > 0] / possible[possible > 0], 0.5, method="lower"))


def overlapping(rows: Rows, are_equal: AreEqual | None, *, is_keyed: bool) -> Ints | None:
    """For each row, the one of another file that it repeats, or else itself.

    With `are_equal`, files that repeat answers are looked for; without, those with other answers.
    """
    if rows.file[0] == rows.file[-1]:
        return None
    original = None
    for grouping, (user, judged) in enumerate(_groupings(rows)):
        if not len(index := _contested(user, rows.file)):
            continue
        original = np.arange(len(rows)) if original is None else original
        index = index[original[index] == index]
        own = rows if len(index) == len(rows) else rows.take(index)
        files = np.flatnonzero(own.file_sizes)
        files = files[np.lexsort((rows.precedence[files], judged[files]))]
        if (key := (grouping, len(index))) not in rows.agreements:
            visit = user[index] * np.int64(own.truth.max() + 1) + own.truth
            rows.agreements[key] = _agreement(own, user[index], files, visit)
        possible, held = rows.agreements[key]
        allowed = 0 if are_equal else MOST_CONFLICTS * own.file_sizes[files]
        suspects = (possible > 0) & (possible - held <= allowed)
        if not (suspects & judged[files]).any():
            continue
        from llmmob_tui.reading.samples.pool import Pool

        pool = Pool(own, user[index], is_keyed=is_keyed)
        pool.visits.background = _background(possible, held)
        if pool.visits.background:
            answered = _agreement(own, user[index], files, pool.answers.token)
            pool.answers.background = _background(*answered)
        edges, has_all = columnar.offsets_of(own.file_sizes), True
        for file, is_suspect in zip(files.tolist(), suspects.tolist(), strict=True):
            new = np.arange(edges[file], edges[file + 1])
            if judged[file] and (is_suspect or not has_all) and len(asked := pool.comparable(new)):
                is_whole = len(asked) == rows.file_sizes[file]
                partner = (
                    pool.same_answers(asked, is_whole=is_whole, are_equal=are_equal)
                    if are_equal
                    else pool.other_answers(asked, is_whole=is_whole)
                )
                if partner is not None:
                    original[index[asked[partner >= 0]]] = index[partner[partner >= 0]]
                    has_all = False
            pool.add(new[original[index[new]] == index[new]])
    return original


def merged(rows: Rows) -> Ints | None:
    """If the largest file is exactly all the others together, their rows repeat its own.

    Among few places, no single row is surprising, but that every count agrees is.
    """
    if 2 * rows.file_sizes.max() != len(rows) or np.count_nonzero(rows.file_sizes) < 3:
        return None
    token, is_whole = codes_of(rows.visits, rows.answer), rows.file == rows.file_sizes.argmax()
    if np.bincount(token, 2 * is_whole - 1).any() or not is_varied(token, rows.user):
        return None
    original, whole = np.arange(len(rows)), np.flatnonzero(is_whole)
    original[~is_whole] = whole[match_keys(token[~is_whole], token[whole])]
    return original
