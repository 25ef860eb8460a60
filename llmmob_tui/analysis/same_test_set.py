"""Sorts runs into test sets, without pairing each run with every other."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from llmmob_tui.analysis.pairing import pair
from llmmob_tui.analysis.repeated_rows import repeated_rows
from llmmob_tui.model import columnar
from llmmob_tui.model.keys import distinct_of, mixed
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import Vocabulary
from llmmob_tui.reading.fingerprints import of_texts
from llmmob_tui.support import progress

Hashes = NDArray[np.uint64]

# Each run may lack a tenth, and a few truths may differ: the paper's geolife/top1 has 23 of 3,459.
_SHARE_OF_ONE_TEST_SET = 0.8
_PROBES = 24
_MOST_CANDIDATES = 8


def _hashes(ids: Vocabulary) -> Hashes:
    return mixed(of_texts(ids.array))


def _questions(run: Run, *, by_user: bool) -> Hashes:
    truths = _hashes(run.places)[run.truth]
    return mixed(truths) + _hashes(run.users)[run.user] if by_user else truths


def signature(run: Run) -> str:
    """Equal for runs that ask the same questions in the same order."""
    digest = blake2b(_questions(run, by_user=True).tobytes(), digest_size=16)
    for chunk in run.names.chunks if run.names else ():
        offsets, data = columnar.buffers_of(chunk)
        digest.update(data[offsets[0] : offsets[-1]].tobytes())
    return digest.hexdigest()


def _tokens(run: Run, *, by_user: bool) -> Hashes:
    """Sorted hashes of "this user's nth stay at this place", which part of a run shares with it."""
    questions = np.sort(_questions(run, by_user=by_user))
    nth = np.arange(len(questions)) - questions.searchsorted(questions)
    return np.sort(mixed(mixed(questions) + nth.astype(np.uint64)))


def _belongs(run: Run, leader: Run, *, by_user: bool) -> bool:
    # A commuter's other weeks pair well too, but differ in their rare places.
    ours, theirs = (distinct_of(_questions(own, by_user=by_user)) for own in (run, leader))
    if np.isin(ours, theirs, assume_unique=True).mean() < _SHARE_OF_ONE_TEST_SET:
        return False
    pairing = pair(leader, run)
    shared = len(pairing.b_rows) + pairing.doubtful
    return not pairing.is_chance and shared >= _SHARE_OF_ONE_TEST_SET * len(run)


def leaders(loaders: Sequence[Callable[[], Run]], *, by_user: bool) -> list[tuple[int, int]]:
    """For each run, the one that stands for its test set, and that set's size.

    The runs come largest first. Rows that a job repeated do not add to the size.

    A run's smallest tokens are a random draw of its samples. It is paired only with the leaders
    that hold most of that draw.
    """
    drawn = []
    for done, load in enumerate(loaders):
        progress.report("Matching test sets", done / len(loaders) / 2)
        drawn.append(_tokens(load(), by_user=by_user)[:_PROBES].copy())
    sizes = np.array([len(own) for own in drawn])
    order = np.argsort(probes := np.concatenate(drawn))
    probes, owner = probes[order], np.repeat(np.arange(len(drawn)), sizes)[order]
    held = np.zeros((len(drawn), _MOST_CANDIDATES), np.int64)
    candidates, found = np.zeros_like(held), []
    reload, set_size = lru_cache(1)(lambda n: loaders[n]()), dict[int, int]()
    # By leader, the largest run that is not known to repeat rows.
    fullest: dict[int, int] = {}
    for number, load in enumerate(loaders):
        progress.report("Matching test sets", (1 + number / len(loaders)) / 2)
        run, best = load(), np.argsort(-held[number], kind="stable")
        likely = candidates[number, best][held[number, best] > 0].tolist()
        fitting = (n for n in likely if _belongs(run, reload(n), by_user=by_user))
        found.append(leader := next(fitting, number))
        if leader == number:
            fullest[leader], set_size[leader] = number, len(run)
            tokens = _tokens(run, by_user=by_user)
            starts, ends = probes.searchsorted(tokens), probes.searchsorted(tokens, "right")
            others, counts = np.unique(
                owner[columnar.ranges(starts, ends - starts)], return_counts=True
            )
            weakest = held[others].argmin(axis=1)
            better = (2 * counts >= sizes[others]) & (counts > held[others, weakest])
            slots = others[better], weakest[better]
            held[slots], candidates[slots] = counts[better], number
        elif len(run) < set_size[leader]:
            larger = reload(fullest[leader])
            if repeated := repeated_rows(larger, run):
                fullest[leader], set_size[leader] = number, max(len(larger) - repeated, len(run))
    return [(leader, set_size[leader]) for leader in found]
