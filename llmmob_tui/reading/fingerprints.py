"""Numbers that stand for an answer or a question, so that rows of any two files compare."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Strings
from llmmob_tui.model.keys import mixed
from llmmob_tui.model.run import Lists
from llmmob_tui.model.vocabulary import fold_case

_Hashes = NDArray[np.uint32]
_BASE = 0x9E3779B1


def _mixed(hashes: _Hashes) -> _Hashes:
    """MurmurHash3's finaliser, which leaves 0 as it is."""
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1)):
        hashes = (hashes ^ (hashes >> shift)) * np.uint32(factor)
    return hashes


@lru_cache(maxsize=2)
def _powers(bits: int) -> _Hashes:
    return np.cumprod(np.full(1 << bits, _BASE, np.uint32), dtype=np.uint32)


def _of_sequences(values: _Hashes, offsets: Ints) -> _Hashes:
    """A polynomial of each stretch of `values`, which it overwrites."""
    lengths, size = columnar.lengths_of(offsets), len(values)
    hashes, filled = np.zeros(len(lengths), np.uint32), np.flatnonzero(lengths)
    if not len(filled):
        return hashes
    # The powers run on through all stretches, and each sum is then divided by its first.
    powers, starts = _powers(max(size.bit_length(), 14)), offsets[filled]
    values *= powers[:size]
    inverses = powers[size - starts] * np.uint32(pow(_BASE, -size - 1, 1 << 32))
    hashes[filled] = np.add.reduceat(values, starts, dtype=np.uint32) * inverses
    return _mixed(hashes + lengths.astype(np.uint32))


def of_answers(lists: Lists, places: Strings) -> Ints:
    """Equal for lists of the same places in the same order, and 0 for no answer."""
    of_place = of_texts(places).view(np.uint32)
    found = _of_sequences(np.append(of_place, np.uint32(1)).take(lists.items), lists.offsets)
    return found.view(np.int32)


def of_questions(columns: Sequence[Strings]) -> Ints:
    """Equal for rows with the same cells, and 0 for blank ones. Valid in this process only."""
    hashes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        edges, data = columnar.buffers_of(column)
        view = data.data
        own = (hash(bytes(view[start:end])) for start, end in pairwise(edges.tolist()))
        hashes = mixed(hashes).view(np.int64) + np.fromiter(own, np.int64, len(hashes))
    return hashes


def of_texts(texts: Strings) -> Ints:
    """Equal for texts that differ at most in case, in every process."""
    edges, data = columnar.buffers_of(fold_case(texts))
    return _of_sequences(data[edges[0] :].astype(np.uint32), edges - edges[0]).view(np.int32)
