"""Sorts runs into test sets, without pairing each run with every other."""

from collections.abc import Callable, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from llmmob_tui.analysis.pairing import pair
from llmmob_tui.model import columnar
from llmmob_tui.model.keys import mixed
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import Vocabulary
from llmmob_tui.reading.fingerprints import of_texts
from llmmob_tui.support import progress

Hashes = NDArray[np.uint64]

# A few truths may differ within one test set: the paper's own geolife/top1 has 23 of 3,459.
_SHARE_OF_ONE_TEST_SET = 0.9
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


def _belongs(run: Run, leader: Run) -> bool:
    pairing = pair(leader, run)
    shared = len(pairing.b_rows) + pairing.doubtful
    return not pairing.is_chance and shared >= _SHARE_OF_ONE_TEST_SET * len(run)


def leaders(loaders: Sequence[Callable[[], Run]], *, by_user: bool) -> list[int]:
    """For each run, the one that stands for its test set. The runs come largest first.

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
    for number, load in enumerate(loaders):
        progress.report("Matching test sets", (1 + number / len(loaders)) / 2)
        run, best = load(), np.argsort(-held[number], kind="stable")
        likely = candidates[number, best][held[number, best] > 0].tolist()
        found.append(next((n for n in likely if _belongs(run, loaders[n]())), number))
        if found[-1] == number:
            tokens = _tokens(run, by_user=by_user)
            starts, ends = probes.searchsorted(tokens), probes.searchsorted(tokens, "right")
            others, counts = np.unique(
                owner[columnar.ranges(starts, ends - starts)], return_counts=True
            )
            weakest = held[others].argmin(axis=1)
            better = (2 * counts >= sizes[others]) & (counts > held[others, weakest])
            slots = others[better], weakest[better]
            held[slots], candidates[slots] = counts[better], number
    return found
