"""Finds the values in JSON Lines with array operations, and declines any line that is unusual.

A line is taken if it has the first line's keys and spacing, and flat values. Those are then slices,
whatever their types. Arrow's reader needs one type for a key, and parses the reasons as well.
"""

import json
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Bytes, Ints, Mask, Strings, is_one_of
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.bitmaps import bitmaps_of, positions_in
from llmmob_tui.reading.limits import MAX_CELL

_QUOTE, _COLON, _CR, _CLOSER, _N, _U = b'":\r}nu'
_UNESCAPED = np.arange(256, dtype=np.uint8)
_UNESCAPED[list(b"bfnrt")] = list(b"\b\f\n\r\t")
_NUMBER = r"(?:(?:0|-?[1-9][0-9]{0,99})(?:\.[0-9]+)?|-0\.[0-9]+)(?:e[-+][0-9]+)?"


def _value_pattern(text: str, comma: str) -> str:
    scalar = rf"(?:{_NUMBER}|{text}|null|true|false|NaN)"
    item = rf"(?:{scalar}|\[(?:{scalar}(?:{comma}{scalar})*)?\])"
    return rf"^(?:{scalar}|\[(?:{item}(?:{comma}{item})*)?\])$"


_ANY_VALUE = _value_pattern(r'"(?:[^"\\]|\\[^bf])*"', ", ?")
_AS_WE_WRITE_IT = _value_pattern(r'"[^"\\\x00-\x1f]*"', ", ")


def _escapes(backslashes: Bytes) -> Ints:
    """Those in the bitmap that are not escaped themselves."""
    found = positions_in(backslashes)
    starts = np.flatnonzero(np.diff(found, prepend=-2) > 1)
    if len(starts) == len(found):
        return found
    in_run = np.arange(len(found)) - np.repeat(starts, np.diff(starts, append=len(found)))
    return np.delete(found, np.flatnonzero(in_run % 2))


def _unescaped(texts: Strings) -> Strings:
    edges, data = columnar.buffers_of(texts)
    if not len(escapes := _escapes(bitmaps_of(data, b"\\")[0])):
        return texts
    coded = distinct_of(edges.searchsorted(escapes[data[escapes + 1] == _U], "right") - 1)
    plain = data.copy()
    plain[escapes + 1] = _UNESCAPED[data[escapes + 1]]
    found = columnar.from_offsets(edges - escapes.searchsorted(edges), np.delete(plain, escapes))
    quoted = json.loads(
        '["' + '","'.join(columnar.take(texts, coded).to_pylist()) + '"]', strict=False
    )
    return columnar.patched(found, coded, quoted)


def _holding(data: Bytes, starts: Ints, ends: Ints, labels: Sequence[bytes]) -> Mask:
    """Which lines have these labels. `starts` and `ends` are by label and line."""
    found = columnar.buffers_of(columnar.slices(data, starts.T.ravel(), ends.T.ravel()))[1]
    expected = np.frombuffer(b"".join(labels), np.uint8)
    holds = np.ones(starts.shape[1], np.bool_)
    holds[np.flatnonzero(found.reshape(-1, len(expected)) != expected) // len(expected)] = False
    return holds


class ValueIndex(NamedTuple):
    taken: Ints
    """The lines, from 0, that the values are of."""
    data: Bytes
    starts: Ints
    ends: Ints
    initials: Bytes
    """For each key, and each line that is taken."""
    has_escapes: bool
    copied: Mapping[int, Strings]
    """The columns that were copied anyway, to be checked."""

    def column(self, key: int) -> Strings:
        if key in self.copied and not is_one_of(self.initials[key], _QUOTE, _N).any():
            return self.copied[key]
        starts, ends, is_text = self.starts[key], self.ends[key], self.initials[key] == _QUOTE
        ends = np.where(self.initials[key] == _N, starts, ends - is_text)
        cells = columnar.slices(self.data, starts + is_text, ends)
        if not (self.has_escapes and is_text.any()):
            return cells
        rows = np.flatnonzero(is_text)
        return kernels.merged(cells, rows, _unescaped(kernels.subset(cells, rows)))


def _unescaped_quotes(data: Bytes, quotes: Ints, escapes: Ints) -> tuple[Ints, Ints]:
    """The quotes that delimit strings, and the escapes that JSON does not have."""
    following = data[escapes + 1]
    is_known, coded = is_one_of(following, *b'"\\/bfnrt'), np.flatnonzero(following == _U)
    digits = data.take(escapes[coded] + np.arange(2, 6)[:, None], mode="clip")
    is_known[coded] = is_one_of(digits, *b"0123456789abcdefABCDEF").all(axis=0)
    escaped = quotes.searchsorted(escapes[following == _QUOTE] + 1)
    return np.delete(quotes, escaped), escapes[~is_known]


def _are_values(values: Strings, pattern: str) -> Mask:
    lengths = kernels.lengths(values)
    has_no_zero_ahead = (kernels.initials(values) != ord("0")) | (lengths == 1)
    found: Mask = columnar.is_decimal(values) & (lengths < 100) & has_no_zero_ahead
    if len(others := np.flatnonzero(~found)):
        found[others] = kernels.matches(kernels.subset(values, others), pattern)
    return found


def index_values(
    block: bytes, line_ends: Ints, keys: Sequence[str], exact: Container[int], reason: int | None
) -> ValueIndex:
    """Of the whole lines of a block.

    A list under a key in `exact` has to be spelled as `cell_text` would. The `reason` may
    not be a list, since its steps are put on lines.
    """
    data = np.frombuffer(block, np.uint8, line_ends[-1] + 1)
    quote_bits, backslash_bits = bitmaps_of(data, b'"\\')
    quotes, is_sound = positions_in(quote_bits), np.ones(len(line_ends), np.bool_)
    if has_escapes := bool(len(escapes := _escapes(backslash_bits))):
        quotes, unknown = _unescaped_quotes(data, quotes, escapes)
        is_sound[line_ends.searchsorted(unknown)] = False
    # Quotes are counted by their index: a string is two that follow one another.
    closing = np.flatnonzero(data[1:].take(quotes) == _COLON)
    quotes_so_far = quotes.searchsorted(line_ends)
    keys_so_far = closing.searchsorted(quotes_so_far)
    lines = np.flatnonzero(is_sound & (np.diff(keys_so_far, prepend=0) == len(keys)))
    closing = closing[keys_so_far[lines] + np.arange(-len(keys), 0)[:, None]]
    space = " " * block.startswith(b" ", block.find(b'":') + 2)
    labels = [f'{"," + space if n else "{"}"{key}":{space}'.encode() for n, key in enumerate(keys)]
    starts = quotes[closing] + 2 + len(space)
    before = starts - np.array(list(map(len, labels)))[:, None]
    last = line_ends[lines] - 1 - (data[line_ends[lines] - 1] == _CR)
    ends = np.vstack([before[1:], last])
    quote_counts = np.vstack([closing[1:] - 1, quotes_so_far[lines]]) - closing - 1
    fits = (before[0] == np.append(0, line_ends + 1)[lines]) & (data[last] == _CLOSER)
    fits &= ((ends > starts) & (ends - starts <= MAX_CELL)).all(axis=0)
    fits[fits] = _holding(data, before.compress(fits, 1), starts.compress(fits, 1), labels)
    initials, checked = data.take(starts), dict[int, tuple[Ints, Strings]]()
    for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
        is_text = (quote_counts[index] == 2) & (initials[index] == _QUOTE)
        if is_text.any():
            is_text &= data.take(end - 1) == _QUOTE
        if index == reason:
            fits &= initials[index] != ord("[")
        if len(rows := np.flatnonzero(fits & ~is_text)):
            values = columnar.slices(data, start[rows], end[rows])
            fits[rows] = _are_values(values, _AS_WE_WRITE_IT if index in exact else _ANY_VALUE)
            checked[index] = rows, values
    copied = {
        index: kernels.subset(values, np.flatnonzero(fits[rows]))
        for index, (rows, values) in checked.items()
    }
    starts, ends, initials = (own.compress(fits, 1) for own in (starts, ends, initials))
    return ValueIndex(lines[fits], data, starts, ends, initials, has_escapes, copied)
