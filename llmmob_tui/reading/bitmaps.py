"""Finds a few characters among many bytes, by way of bitmaps that are an eighth of the size."""

import numpy as np

from llmmob_tui.model.columnar import Bytes, Ints

_STRETCH = 1 << 20


def bitmaps_of(data: Bytes, characters: bytes) -> Bytes:
    """For each character, a bit for each byte, padded to whole 64-bit words."""
    bitmaps = np.zeros((len(characters), (len(data) // 64 + 1) * 8), np.uint8)
    # A stretch stays in the processor's cache for all the characters.
    for start in range(0, len(data), _STRETCH):
        stretch = data[start : start + _STRETCH]
        for bitmap, character in zip(bitmaps, characters, strict=True):
            bits = np.packbits(stretch == character, bitorder="little")
            bitmap.data[start // 8 : start // 8 + len(bits)] = bits.data
    return bitmaps


def without(bitmap: Bytes, positions: Ints) -> Bytes:
    """Clears bits that are set, in place."""
    np.subtract.at(bitmap, positions >> 3, np.uint8(1) << (positions.astype(np.uint8) & 7))
    return bitmap


def positions_in(bitmap: Bytes) -> Ints:
    """`flatnonzero` of the bits. It passes over empty words, and then over empty bytes."""
    (words,) = (bitmap.view(np.uint64) != 0).nonzero()
    octets = bitmap.view(np.uint64).take(words).view(np.uint8)
    (filled,) = (octets != 0).nonzero()
    (bits,) = np.unpackbits(octets.take(filled), bitorder="little").view(np.bool_).nonzero()
    return _among(_among(words, filled), bits)


def _among(groups: Ints, kept: Ints) -> Ints:
    """`kept` counts through these `groups` of eight alone. This counts through all groups."""
    shift = groups - np.arange(len(groups))
    shift <<= 3
    kept += shift.take(kept >> 3)
    return kept
