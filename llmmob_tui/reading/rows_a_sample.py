"""Signs that a run's rows are not one for each sample, but one for each guess."""

from collections.abc import Sequence

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.column_listing import UnknownColumnsError
from llmmob_tui.model.columnar import Floats, Ints, Mask
from llmmob_tui.model.keys import codes_of, firsts_of
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.reading.answers.evidence import THOUSANDS_MARKS
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.judging import FEWEST_SAMPLES_TO_REFUSE
from llmmob_tui.reading.names import FLAGS
from llmmob_tui.reading.parts import Piece

_USERS_GLANCED_AT, _LOG_ODDS = 200, 9
_ROWS_GLANCED_AT = 2000
# Of those that chance gives: a few rows of one truth may be of two short lists.
_REPEATS_IN_LISTS = 0.2
IF_GUESSES = (
    "If each row is one guess, add a column rank that counts each sample's guesses from 1, or name "
    "such a column with --columns rank=NAME, or the guess's score and the sample's id with "
    "--columns score=NAME,sample=NAME"
)


def may_be_guesses(pieces: Sequence[Piece], schema: Schema) -> list[Piece]:
    """Those of a part's pieces whose rows may be single guesses, of which a sample has several."""
    part = pieces[0].part
    if not (pieces := [piece for piece in pieces if piece.stop - piece.start > 1]):
        return []
    starts, stops = np.array([(piece.start, piece.stop) for piece in pieces]).T
    sizes = np.minimum(stops - starts, _ROWS_GLANCED_AT)
    rows, edges = columnar.ranges(starts, sizes), columnar.offsets_of(sizes)[:-1]

    length = part.numbers["length"]
    # `5,000` is read as a list until the run has been judged.
    grouped = sum(part.evidence.guesses["grouped", mark] for mark in THOUSANDS_MARKS)
    lists = np.add.reduceat(length[rows] > 1, edges, dtype=np.int32) / sizes
    if not (are_single := lists - grouped / len(length) <= 0.5).any():
        return []
    user, truth = part.numbers["user"][rows], part.numbers["truth"][rows]
    goes_on = np.append(False, (np.diff(truth) == 0) & (np.diff(user) == 0))
    names = (part.texts[role] for role in ("sample", "id") if role in part.texts)
    first = int(starts[are_single.argmax()])
    fits = (np.add.reduceat(goes_on, edges, dtype=np.int32) > 0.4 * sizes) | (
        schema.orders_guesses
        or any(columnar.call("sum", columnar.call("equal", c, c[first])).as_py() > 1 for c in names)
        or truth.max() <= 1
    )
    return [pieces[n] for n in np.flatnonzero(are_single & fits).tolist()]


def refuse_flags(run: Run) -> None:
    """Truths of 0 and 1, which few guesses are, say whether a guess was right."""
    if len(run) < FEWEST_SAMPLES_TO_REFUSE or run.truth.max() > 1:
        return
    are_flags = all(run.places[code].lower() in FLAGS for code in (0, int(run.truth.max())))
    if are_flags and 4 * np.count_nonzero(run.first > 1) > 3 * len(run):
        path, line = run.location(0)
        raise UnknownColumnsError(
            f"{path}:{line}: no score, since the truths only say yes or no. Name the column of "
            f"true places with --columns truth=NAME. {IF_GUESSES}"
        )


def _avoid_each_other(run: Run, goes_on: Mask) -> bool:
    """A list does not repeat its last guess, but a model asked again does, if only by chance."""
    pairs = np.flatnonzero(goes_on & (run.first[1:] != NOTHING))
    repeats = np.count_nonzero(run.first[pairs] == run.first[pairs + 1])
    if 10 * repeats >= len(pairs) or 2 * np.count_nonzero(run.length > 1) > len(run):
        return False
    chance = 0.0
    for group in (run.user, np.zeros_like(run.user)):
        own = codes_of(group, run.first)
        others = np.maximum(np.bincount(group) - 1, 1)[group[pairs]]
        chance = max(chance, ((np.bincount(own) - 1)[own[pairs]] / others).sum())
    return bool(repeats < min(chance / 2, chance - 3 * chance**0.5))


def _are_blocks(run: Run, goes_on: Mask, sizes: Ints) -> bool:
    """Whether truths come in blocks of one size, with different answers."""
    if run.answer is None or (usual := int(np.bincount(sizes).argmax())) < 2:
        return False
    differing = (run.answer[1:] != run.answer[:-1])[goes_on].mean()
    # Single guesses that nearly all differ need less of the other evidence.
    fewest, least_regular = (10, 0.8) if differing > 0.85 and run.depth == 1 else (20, 0.9)
    if len(sizes) < fewest or (sizes % usual == 0).mean() < least_regular:
        return False
    if len(sizes) < 2 * len(run.users):
        # Each user may have stayed put, but a model would then repeat a guess.
        return bool(differing > 0.95 and usual > 2 and run.depth == 1)
    truths = run.truth[np.cumsum(sizes) - 1]
    # A routine, such as home and work by turns, has blocks too.
    is_routine = codes_of(truths[1:], truths[:-1]).max() <= codes_of(truths[1:]).max() + 1
    return bool(differing > 0.95 and usual > 2 if is_routine else differing > 0.1)


def _visits(run: Run) -> tuple[Ints, Ints]:
    """The rows of the first users, and a code for each one's user and truth."""
    rows = np.flatnonzero(run.user < _USERS_GLANCED_AT)
    return rows, codes_of(run.user[rows], run.truth[rows])


def may_be_scattered(run: Run) -> bool:
    """People visit many places just once, but in any order, guesses give a truth several rows."""
    return run.depth == 1 and bool((np.bincount(_visits(run)[1]) == 1).mean() < 1 / 3)


def _pairs(counts: Ints) -> Ints:
    return counts * (counts - 1) // 2


def _repeats(run: Run, rows: Ints, visit: Ints) -> tuple[Floats, Floats]:
    """For each user and truth, its pairs of equal guesses, and as many as chance would give."""
    sizes, guess = np.bincount(visit), codes_of(visit, run.first[rows])
    seen = np.bincount(visit, np.bincount(guess)[guess] - 1) / 2
    user, of_user = run.user[rows], codes_of(run.user[rows], run.first[rows])
    alike = np.bincount(user, np.bincount(of_user)[of_user] - 1) / 2
    by_user = (alike / np.maximum(_pairs(np.bincount(user)), 1))[user[firsts_of(visit)]]
    # Rare places are hit less, so each is held against those with as many rows.
    hits = np.bincount(sizes[visit], run.rank[rows] > 0)[sizes]
    by_hits = hits * (hits - 1) / 2 / np.maximum(_pairs(np.bincount(sizes[visit])[sizes]), 1)
    return seen, np.maximum(by_user, by_hits) * _pairs(sizes)


def _commonest_divisor(sizes: Ints) -> tuple[int, float]:
    """The k whose multiples are likeliest to be too many among `sizes`, and the log odds of it."""
    counts = np.bincount(sizes)
    k = np.r_[2:21, max(counts.argmax(), 2)]
    share = np.clip([counts[::own].sum() / len(sizes) for own in k], 1 / k, 1 - 1e-9)
    odds = share * np.log(k * share) + (1 - share) * np.log((1 - share) / (1 - 1 / k))
    return int(k[odds.argmax()]), len(sizes) * float(odds.max())


def _size_of_scattered_lists(run: Run) -> int:
    """The k for which the rows are far likelier to be lists of k guesses than samples. Or 0.

    In lists, a user's truth has a multiple of k rows, and up to k of them repeat no guess.
    """
    rows, visit = _visits(run)
    k, odds_of_counts = _commonest_divisor(sizes := np.bincount(visit))
    if not (answered := run.first[rows] != NOTHING).any():
        return 0
    rows, size, visit = rows[answered], sizes[visit[answered]], codes_of(visit[answered])
    seen, chance = (
        np.bincount(size[firsts_of(visit)], own, k + 1).cumsum()[: max(k, 20) + 1]
        for own in _repeats(run, rows, visit)
    )
    odds = chance * (1 - _REPEATS_IN_LISTS) + seen * np.log(_REPEATS_IN_LISTS)
    # A routine has such counts too, but its guesses repeat or, if drawn at random, seldom hit.
    is_surplus = columnar.occurrence(codes_of(visit, run.first[rows])) * k >= size
    is_hit = run.rank[rows] > 0
    is_weak = max(is_hit.mean(), (np.bincount(visit, is_hit) > 0).mean()) <= 0.2
    repeat = is_surplus.mean() >= 0.05 or seen[k] >= max(2, chance[k] / 3)
    odds[k] += 0 if is_weak or repeat or sizes.max() == sizes.min() else odds_of_counts
    return int(odds.argmax()) if odds.max() >= _LOG_ODDS else 0


def _names_each_row(run: Run) -> bool:
    """Whether a column such as `sample_id` is unique in each file. An `id` may number guesses."""
    if run.names is None or not run.names.lengths().all():
        return False
    file = np.repeat(np.arange(len(run.files)), np.diff(run.file_offsets))
    return bool(codes_of(file, run.user, run.names.distinct()[1]).max() + 1 == len(run))


def refuse_several_rows_a_sample(run: Run, is_scattered: bool, are_repeats: bool) -> None:
    """Rows that `are_repeats` of samples are refused only if they are plainly guesses."""
    goes_on = (run.truth[1:] == run.truth[:-1]) & (run.user[1:] == run.user[:-1])
    size = _size_of_scattered_lists(run) if is_scattered else 0
    if 2 * goes_on.sum() + 1 >= 0.9 * len(run):
        sizes = np.diff(np.flatnonzero(np.append(True, ~goes_on)), append=len(run))
        if (not are_repeats and _are_blocks(run, goes_on, sizes)) or _avoid_each_other(
            run, goes_on
        ):
            size = int(np.bincount(sizes)[2:].argmax()) + 2
    if size and (are_repeats or not _names_each_row(run)):
        if_samples = ". If each row is a sample, name its id with --columns sample=NAME"
        path, line = run.location(0)
        raise LlmmobError(
            f"{path}:{line}: no score, since each sample seems to have {size} rows. {IF_GUESSES}. "
            "If they are of several runs, name the column that tells them apart with "
            f"--columns run=NAME{if_samples * (not are_repeats)}"
        )
