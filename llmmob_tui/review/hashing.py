"""Hashes that are the same on every machine. Draws and stored notes rest on them: never edit."""

import hashlib
import zlib
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.run import Lists, Run
from llmmob_tui.model.vocabulary import Vocabulary

Hashes: TypeAlias = NDArray[np.uint64]
_AT_ONCE = 1 << 15


def mixed(*parts: Hashes | Ints) -> Hashes:
    """One hash for each row of these columns, by SplitMix64."""
    state = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        state += part.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            state ^= state >> np.uint64(shift)
            state *= np.uint64(factor)
    return state


def of_labels(labels: list[str]) -> Hashes:
    return np.array([zlib.crc32(label.casefold().encode()) for label in labels], np.uint64)


def of_vocabulary(names: Vocabulary) -> Hashes:
    """By code. The last is that of NOTHING."""
    return of_labels([*names.array.to_pylist(), ""])


def of_lists(lists: Lists, hashes: Hashes) -> Hashes:
    """`hashes` are those of the lists' items, by code."""
    # From 1: at 0, a truth and a first guess could swap places without changing the hash.
    slot = np.arange(1, len(lists.items) + 1) - np.repeat(lists.offsets[:-1], lists.lengths)
    sums = np.zeros(len(slot) + 1, np.uint64)
    np.cumsum(mixed(hashes[lists.items] + (slot.astype(np.uint64) << np.uint64(32))), out=sums[1:])
    return np.diff(sums[lists.offsets])


def batches(rows: Ints) -> list[Ints]:
    return [rows[start : start + _AT_ONCE] for start in range(0, len(rows) or 1, _AT_ONCE)]


def of_guesses(run: Run, rows: Ints, places: Hashes) -> Hashes:
    """Of each row's truth and list. `places` is `of_vocabulary(run.places)`."""
    lists = [of_lists(run.details.lists.take(batch), places) for batch in batches(rows)]
    return mixed(places[run.truth[rows]], np.concatenate(lists))


def of_text(text: str) -> str:
    """White space does not count, since editors and Git change it. No text gives no digest."""
    letters = text.encode(errors="replace").translate(None, b" \t\r\n")
    return hashlib.blake2b(letters, digest_size=8).hexdigest() if letters else ""


def of_reasons(run: Run, rows: Ints) -> list[str]:
    reasons = run.details.texts["reason"]
    return [of_text(text) for batch in batches(rows) for text in reasons.texts(batch)]
