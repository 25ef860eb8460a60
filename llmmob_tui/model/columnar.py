"""The bridge between Arrow and NumPy.

PyArrow's convenient calls (`pa.array`, `to_numpy`, `take` with an ndarray) import pandas, and
`pyarrow.compute` builds hundreds of wrappers on import. Either costs more than scoring a real
run, so this module goes through buffers and `call_function`, and the rest of the core through it.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow._compute as kernels
from numpy.typing import NDArray

from llmmob_tui.support import spill

Ints: TypeAlias = NDArray[np.signedinteger[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Bytes: TypeAlias = NDArray[np.uint8]
Strings: TypeAlias = pa.StringArray
"""Never holds nulls: a missing cell is the empty string."""

Rows: TypeAlias = Ints | slice
EVERY_ROW = slice(None)
_WINDOW = 56
"""The bits that a 64-bit word holds, wherever in its first byte they start."""


def call(kernel: str, *arrays: Any, options: Any = None) -> Any:
    return kernels.call_function(kernel, list(arrays), options)


def offsets_of(lengths: Ints | Mask) -> Ints:
    """Where each of several consecutive stretches starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def lengths_of(offsets: Ints) -> Ints:
    """`np.diff`, without the checks that cost more than a small run's numbers do."""
    found: Ints = offsets[1:] - offsets[:-1]
    return found


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each pair, end to end."""
    offsets = offsets_of(lengths)
    found: Ints = np.repeat(starts - offsets[:-1], lengths)
    found += np.arange(offsets[-1])
    return found


def first_true(mask: Mask, offsets: Ints) -> Ints:
    """In each stretch, the first place that is true, from 1, or 0. It tests a word at a time."""
    bits = np.append(np.packbits(mask, bitorder="little"), np.zeros(8, np.uint8))
    words = np.ndarray(len(bits) - 7, "<u8", bits, strides=1)
    found, lengths = np.zeros(len(offsets) - 1, np.int32), lengths_of(offsets)
    open_, starts, passed = np.arange(len(found)), offsets[:-1], 0
    while len(open_):
        window = words[starts >> 3] >> (starts & 7).astype(np.uint8)
        # Subtracting 1 changes the bits up to the lowest that is set.
        place = np.bitwise_count(window ^ (window - 1))
        is_found = place <= np.minimum(lengths, _WINDOW)
        found[open_] = (place + np.int32(passed)) * is_found
        (rest,) = (~is_found & (lengths > _WINDOW)).nonzero()
        open_, starts, lengths = open_[rest], starts[rest] + _WINDOW, lengths[rest] - _WINDOW
        passed += _WINDOW
    return found


def occurrence(codes: Ints) -> Ints:
    """For each item, how many equal ones come before it."""
    order = np.argsort(codes, kind="stable")
    starts = np.flatnonzero(np.diff(codes[order], prepend=-2))
    seen = np.empty(len(codes), np.int32)
    seen[order] = np.arange(len(codes)) - np.repeat(starts, np.diff(starts, append=len(codes)))
    return seen


def from_offsets(offsets: Ints, data: Any) -> Strings:
    buffers = [None, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def strings(texts: Sequence[str]) -> Strings:
    encoded = [text.encode("utf-8", "replace") for text in texts]
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    return from_offsets(offsets_of(lengths), b"".join(encoded))


@cache
def _zeros(bits: int) -> Ints:
    """Shared, so that a thousand empty columns take the room of one."""
    return np.zeros(1 << bits, np.int32)


def blanks(count: int) -> Strings:
    return from_offsets(_zeros(count.bit_length())[: count + 1], b"")


def slices(data: Bytes, starts: Ints, ends: Ints) -> Strings:
    """`data[start:end]` for each pair. The pairs are in order and do not overlap."""
    if 64 * int((lengths := ends - starts).sum()) < len(data):
        # Arrow's take would reserve room for what lies between the slices too.
        return from_offsets(offsets_of(lengths), data.take(ranges(starts, lengths)))
    edges = np.zeros(2 * len(starts) + 1, np.int32)
    edges[1::2], edges[2::2] = starts, ends
    return take(from_offsets(edges, data), np.arange(1, len(edges), 2, dtype=np.int32))


def is_one_of(characters: Bytes, *allowed: int) -> Mask:
    found: Mask = characters == allowed[0]
    for character in allowed[1:]:
        found |= characters == character
    return found


def is_utf8(data: bytes | Bytes) -> bool:
    try:
        from_offsets(np.array([0, len(data)]), data).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def buffers_of(array: Strings) -> tuple[Ints, Bytes]:
    """The offsets of the strings, and the bytes that they point into."""
    _, offsets, data = array.buffers()
    edges = np.frombuffer(offsets, np.int32, len(array) + 1, array.offset * 4)
    return edges, np.frombuffer(data or b"", np.uint8, edges[-1])


def to_arrow(numbers: NDArray[Any]) -> pa.Array:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """A view of numbers, or a copy of booleans, that hold no nulls."""
    if array.type != pa.bool_():
        return np.from_dlpack(array)
    bits = np.unpackbits(np.frombuffer(array.buffers()[1] or b"", np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(np.bool_)


def with_nulls(array: pa.Array, known: Mask) -> pa.Array:
    """A freshly made array, with nulls where it is not `known`."""
    bits = pa.py_buffer(np.packbits(known, bitorder="little"))
    return pa.Array.from_buffers(array.type, len(array), [bits, *array.buffers()[1:]])


def take(array: pa.Array, indices: Ints) -> pa.Array:
    return call("array_take", array, to_arrow(indices))


def concat(arrays: Sequence[Strings]) -> Strings:
    return arrays[0] if len(arrays) == 1 else pa.concat_arrays(arrays)


def distinct(array: Strings) -> tuple[Strings, Ints]:
    """The distinct strings in order of appearance, and each item's index among them."""
    encoded = call("dictionary_encode", array)
    return encoded.dictionary, to_numpy(encoded.indices)


def is_decimal(array: Strings) -> Mask:
    return to_numpy(call("ascii_is_decimal", array))


def matches(array: Strings, pattern: str, *, regex: bool = True) -> Mask:
    """Which strings hold `pattern`, in any letter case. RE2 cannot backtrack."""
    kernel = "match_substring_regex" if regex else "match_substring"
    options = kernels.MatchSubstringOptions(pattern, ignore_case=True)
    return to_numpy(call(kernel, array, options=options))


def replace(array: Strings, old: str, new: str) -> Strings:
    return call("replace_substring", array, options=kernels.ReplaceSubstringOptions(old, new))


def cast(array: pa.Array, target: pa.DataType) -> pa.Array:
    return call("cast", array, options=kernels.CastOptions.safe(target))


def patched(array: Strings, where: Ints, texts: Sequence[str]) -> Strings:
    """`array` with the items at `where` replaced by `texts`."""
    if not len(where):
        return array
    source = np.arange(len(array))
    source[where] = len(array) + np.arange(len(where))
    return take(concat([array, strings(texts)]), source)


def only(array: Strings, where: Ints) -> Strings:
    """`array` with every item but those at `where` made empty."""
    edges, data = buffers_of(take(array, where))
    lengths = np.zeros(len(array), np.int32)
    lengths[where] = np.diff(edges)
    return from_offsets(offsets_of(lengths), data)


def on_disk(array: Strings) -> Strings:
    """The same strings, which take memory only while they are read."""
    edges, data = buffers_of(array)
    return from_offsets(edges, spill.spilled(data.data)) if not edges[0] else array


class TextColumn:
    """A long column of text, kept in the chunks that it was read in: joining them would copy it."""

    def __init__(self, chunks: Sequence[Strings]) -> None:
        self.chunks = list(chunks)
        self._offsets = offsets_of(np.array([len(chunk) for chunk in chunks], np.int64))

    def __getitem__(self, row: int) -> str:
        chunk = int(self._offsets.searchsorted(row, "right")) - 1
        text: str = self.chunks[chunk][row - int(self._offsets[chunk])].as_py()
        return text

    def passing(self) -> Iterator[Strings]:
        """The chunks, of which those on disk do not pile up in memory."""
        for chunk in self.chunks:
            yield chunk
            spill.release()

    def take(self, rows: Ints) -> "TextColumn":
        """The given rows, which are in ascending order."""
        edges = rows.searchsorted(self._offsets)
        spans = zip(self.passing(), self._offsets, edges, edges[1:], strict=False)
        taken = [take(chunk, rows[a:b] - start) for chunk, start, a, b in spans if b > a]
        return TextColumn(taken or [blanks(0)])

    def arrow(self, rows: Ints) -> pa.ChunkedArray:
        """The given rows, in any order."""
        if (np.diff(rows) > 0).all():
            whole = len(rows) == self._offsets[-1]
            return pa.chunked_array((self if whole else self.take(rows)).chunks)
        wanted, inverse = np.unique(rows, return_inverse=True)
        return call("take", pa.chunked_array(self.take(wanted).chunks), to_arrow(inverse))

    def texts(self, rows: Ints) -> list[str]:
        return list(self.arrow(rows).to_pylist())

    def lengths(self) -> Ints:
        return np.concatenate([np.diff(buffers_of(chunk)[0]) for chunk in self.chunks])

    def distinct(self) -> tuple[Strings, Ints]:
        encoded = [distinct(chunk) for chunk in self.passing()]
        values, codes = distinct(concat([values for values, _ in encoded]))
        starts = offsets_of(np.array([len(values) for values, _ in encoded]))
        pieces = [codes[start + local] for start, (_, local) in zip(starts, encoded, strict=False)]
        return values, np.concatenate(pieces)
