"""Compound keys as single numbers, so that they can be sorted and searched."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints

_STRETCH = 1 << 15


def sample_keys(user: Ints, within_user: Ints) -> Ints:
    """One number for each (user, position). Negative where the user is unknown."""
    keys = np.left_shift(user, 32, dtype=np.int64)
    keys += within_user
    return keys


def match_keys(keys: Ints, among: Ints) -> Ints:
    """The index in `among` of each key, or -1."""
    if not len(among):
        return np.full(len(keys), -1)
    order = np.argsort(among, kind="stable")
    nearest = order[np.minimum(among[order].searchsorted(keys), len(among) - 1)]
    return np.where((among[nearest] == keys) & (keys >= 0), nearest, -1)


def codes_of(*columns: Ints) -> Ints:
    """Numbers from 0, in order of appearance, that are equal where all the columns are."""

    def numbered(column: Ints) -> Ints:
        return columnar.distinct(columnar.to_arrow(column))[1]

    if len(columns) == 1:
        return numbered(columns[0])
    codes, *rest = (own if own.dtype.itemsize <= 4 else numbered(own) for own in columns)
    for column in rest:
        codes = numbered(sample_keys(codes, column))
    return codes


def distinct_of(numbers: NDArray[Any]) -> NDArray[Any]:
    """`np.unique`, which on its own hashes, many times slower, and imports `numpy.ma`."""
    ordered = np.sort(numbers)
    is_new = np.ones(len(ordered), np.bool_)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]


def firsts_of(codes: Ints) -> Ints:
    """The first row with each of `codes_of`'s numbers."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def mixed(numbers: NDArray[Any]) -> NDArray[np.uint64]:
    """A hash of each number."""
    hashes = numbers.astype(np.uint64)
    for _ in range(2):
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes


def window_hashes(items: NDArray[Any], width: int) -> NDArray[np.uint64]:
    """A hash of `items[i : i + width]` for each i."""
    found = np.empty(max(len(items) - width + 1, 0), np.uint64)
    # Stretches stay in the processor's cache.
    for start in range(0, len(found), _STRETCH):
        hashes, step = mixed(items[start : start + _STRETCH + width - 1]), 1
        while step < width:
            factor = np.uint64(pow(0xD6E8FEB86659FD95, step, 1 << 64))
            shift = min(step, width - step)
            hashes, step = hashes[:-shift] * factor + hashes[shift:], step + shift
        found[start : start + _STRETCH] = hashes
    return found


def match_in_order(tokens: Ints, among: Ints) -> Ints:
    """The nth of equal tokens gets the index of the nth such in `among`, or -1."""
    return match_keys(*(sample_keys(own, columnar.occurrence(own)) for own in (tokens, among)))
