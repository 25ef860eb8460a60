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
from llmmob_tui.reading.answers.evidence import (
    THOUSANDS_MARKS,
)
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.judging import FEWEST_SAMPLES_TO_REFUSE
from llmmob_tui.reading.names import FLAGS
from llmmob_tui.reading.parts import Piece

_USERS_GLANCED_AT = 200
_GLANCE, _ALL_BUT_A_FEW = 2000, 0.95
_FOR_GUESSES = (
    "add a column rank that counts each sample's guesses from 1, or name such a column with "
    "--columns rank=NAME, or the guess's score and the sample's id with "
    "--columns score=NAME,sample=NAME"
)


def may_be_guesses(pieces: Sequence[Piece], schema: Schema) -> list[Piece]:
    """Those of a part's pieces whose rows may be single guesses, of which a sample has several."""
    part = pieces[0].part
    if not (pieces := [piece for piece in pieces if piece.stop - piece.start > 1]):
        return []
    starts, stops = np.array([(piece.start, piece.stop) for piece in pieces]).T
    sizes = np.minimum(stops - starts, _GLANCE)
    rows, edges = columnar.ranges(starts, sizes), columnar.offsets_of(sizes)[:-1]

    def share(marked: Mask) -> Floats:
        found: Floats = np.add.reduceat(marked, edges, dtype=np.int32) / sizes
        return found

    length = part.numbers["length"]
    # `5,000` is read as a list until the run has been judged.
    grouped = sum(part.evidence.guesses["grouped", mark] for mark in THOUSANDS_MARKS)
    if not (are_single := share(length[rows] > 1) - grouped / len(length) <= 0.5).any():
        return []
    user, truth = part.numbers["user"][rows], part.numbers["truth"][rows]
    goes_on = np.append(False, (np.diff(truth) == 0) & (np.diff(user) == 0))
    names = (part.texts[role] for role in ("sample", "id") if role in part.texts)
    first = int(starts[are_single.argmax()])
    fits = (share(goes_on) > 0.4) | (
        schema.orders_guesses
        or any(columnar.call("sum", columnar.call("equal", c, c[first])).as_py() > 1 for c in names)
        or truth.max() <= 1
    )
    return [pieces[n] for n in np.flatnonzero(are_single & fits).tolist()]


def _refuse_flags(run: Run) -> None:
    """Truths of 0 and 1, which few guesses are, say whether a guess was right."""
    if len(run) < FEWEST_SAMPLES_TO_REFUSE or run.truth.max() > 1:
        return
    are_flags = all(run.places[code].lower() in FLAGS for code in (0, int(run.truth.max())))
    if are_flags and 4 * np.count_nonzero(run.first > 1) > 3 * len(run):
        path, line = run.location(0)
        raise UnknownColumnsError(
            f"{path}:{line}: no score, since the truths only say yes or no. Name the column of "
            f"true places with --columns truth=NAME. If each row is one guess, {_FOR_GUESSES}"
        )


def _avoid_each_other(run: Run, goes_on: Mask) -> bool:
    """A list does not repeat its last guess, but a model asked again does, if only by chance."""
    if 2 * np.count_nonzero(run.length > 1) > len(run):
        return False
    pairs = np.flatnonzero(goes_on & (run.first[1:] != NOTHING))
    repeats = np.count_nonzero(run.first[pairs] == run.first[pairs + 1])
    if 10 * repeats >= len(pairs):
        return False
    chance = 0.0
    for group in (run.user, np.zeros_like(run.user)):
        own = codes_of(group, run.first)
        others = np.maximum(np.bincount(group) - 1, 1)[group[pairs]]
        chance = max(chance, ((np.bincount(own) - 1)[own[pairs]] / others).sum())
    return bool(repeats < min(chance / 2, chance - 3 * chance**0.5))


def _are_blocks(run: Run, goes_on: Mask, sizes: Ints, least_differing: float) -> bool:
    """Whether truths come in blocks of one size, with different answers."""
    usual = int(np.bincount(sizes).argmax())
    if run.answer is None or usual < 2:
        return False
    differing = (run.answer[1:] != run.answer[:-1])[goes_on].mean()
    # Single guesses that nearly all differ need less of the other evidence.
    are_like_lists = differing > 0.85 and run.length.max() == 1
    fewest, least_regular = (10, 0.8) if are_like_lists else (FEWEST_SAMPLES_TO_REFUSE, 0.9)
    if len(sizes) < max(fewest, 2 * len(run.users)) or (sizes % usual == 0).mean() < least_regular:
        return False
    truths = run.truth[np.cumsum(sizes) - 1]
    if codes_of(truths[1:], truths[:-1]).max() <= codes_of(truths[1:]).max() + 1:
        # A routine, such as home and work by turns, has blocks too.
        return bool(differing > _ALL_BUT_A_FEW and usual > 2)
    return bool(differing > least_differing)


def _size_of_shuffled_lists(run: Run) -> int:
    """In any order, lists of k give each user each truth k times, or a multiple of that. Or 0."""
    rows = np.flatnonzero(run.user < _USERS_GLANCED_AT)
    visit = codes_of(run.user[rows], run.truth[rows])
    sizes = np.bincount(visit)
    usual = int(np.bincount(sizes).argmax())
    if usual < 3 or len(sizes) < 10 or (sizes % usual == 0).mean() < 0.6:
        return 0
    kinds = np.bincount(visit[firsts_of(codes_of(visit, run.first[rows]))])
    hits = np.bincount(visit, run.rank[rows])
    # A routine has such counts too, but its guesses repeat or, if drawn at random, seldom hit.
    do_differ = kinds[sizes == usual].mean() > 0.75 * usual
    hit_once = (hits > 0).mean() > 0.2 and (hits * usual <= sizes).mean() > 0.85
    return usual if do_differ and hit_once and sizes.max() > usual else 0


def refuse_several_rows_a_sample(
    run: Run, *, only_guesses: bool = False, are_samples: bool = False
) -> None:
    """Stretches of one user and truth may each be one sample, unless the user says otherwise."""
    _refuse_flags(run)
    if are_samples:
        return
    goes_on = (run.truth[1:] == run.truth[:-1]) & (run.user[1:] == run.user[:-1])
    size, least = 0, _ALL_BUT_A_FEW if only_guesses else 0.1
    if 2 * goes_on.sum() + 1 >= 0.9 * len(run):
        sizes = np.diff(np.flatnonzero(np.append(True, ~goes_on)), append=len(run))
        if _are_blocks(run, goes_on, sizes, least) or _avoid_each_other(run, goes_on):
            size = int(np.bincount(sizes)[2:].argmax()) + 2
    elif run.depth == 1:
        size = _size_of_shuffled_lists(run)
    if size:
        if_samples = ". If each row is a sample, name its id with --columns sample=NAME"
        path, line = run.location(0)
        raise LlmmobError(
            f"{path}:{line}: no score, since each sample seems to have {size} rows. If each is one "
            f"guess, {_FOR_GUESSES}. If they are of several runs, name the column that tells them "
            f"apart with --columns run=NAME{if_samples * (not only_guesses)}"
        )
