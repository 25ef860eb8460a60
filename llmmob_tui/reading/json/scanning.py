"""Finds the values in JSON Lines with array operations, and declines any line that is unusual.

A line is taken if it has the first line's keys and spacing, and flat values. Those are then slices,
whatever their types. Arrow's reader needs one type for a key, and parses the reasons as well.
"""

import json
from collections.abc import Container, Sequence
from dataclasses import dataclass

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Bytes, Ints, Mask, Strings, is_one_of
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.csv.scanning import STRETCH, quotes_and_line_ends
from llmmob_tui.reading.limits import MAX_CELL

_QUOTE, _BACKSLASH, _COLON, _CR, _CLOSER, _U = b'"\\:\r}u'
_UNESCAPED = np.arange(256, dtype=np.uint8)
_UNESCAPED[list(b"bfnrt")] = list(b"\b\f\n\r\t")
_NUMBER = r"-?(?:0|[1-9][0-9]{0,99})(?:\.[0-9]+)?(?:e[-+][0-9]+)?"


def _value_pattern(text: str, comma: str) -> str:
    scalar = rf"(?:{_NUMBER}|{text}|null|true|false|NaN)"
    item = rf"(?:{scalar}|\[(?:{scalar}(?:{comma}{scalar})*)?\])"
    return rf"^(?:{scalar}|\[(?:{item}(?:{comma}{item})*)?\])$"


_ANY_VALUE = _value_pattern(r'"(?:[^"\\]|\\[^bf])*"', ", ?")
_AS_WE_WRITE_IT = _value_pattern(r'"[^"\\\x00-\x1f]*"', ", ")


def _escapes(data: Bytes) -> Ints:
    """The backslashes that are not escaped themselves."""
    # Stretches stay in the processor's cache.
    stretches = range(0, len(data) + 1, STRETCH)
    found = np.concatenate(
        [columnar.few_nonzero(data[a : a + STRETCH] == _BACKSLASH) + a for a in stretches]
    )
    starts = np.flatnonzero(np.diff(found, prepend=-2) > 1)
    if len(starts) == len(found):
        return found
    in_run = np.arange(len(found)) - np.repeat(starts, np.diff(starts, append=len(found)))
    return np.delete(found, np.flatnonzero(in_run % 2))


def _unescaped(texts: Strings) -> Strings:
    edges, data = columnar.buffers_of(texts)
    if not len(escapes := _escapes(data)):
        return texts
    coded = distinct_of(edges.searchsorted(escapes[data[escapes + 1] == _U], "right") - 1)
    plain = data.copy()
    plain[escapes + 1] = _UNESCAPED[data[escapes + 1]]
    found = columnar.from_offsets(edges - escapes.searchsorted(edges), np.delete(plain, escapes))
    quoted = json.loads(
        '["' + '","'.join(columnar.take(texts, coded).to_pylist()) + '"]', strict=False
    )
    return columnar.patched(found, coded, quoted)


def _holds(data: Bytes, starts: Ints, text: bytes) -> Mask:
    windows = np.ndarray(len(data) - len(text) + 1, f"V{len(text)}", data, strides=1)
    found: Mask = windows[starts.clip(0, len(windows) - 1)].view(f"S{len(text)}") == text
    return found


@dataclass(frozen=True)
class ValueIndex:
    line_ends: Ints
    taken: Ints
    """The lines, from 0, that the values are of."""
    data: Bytes
    starts: Ints
    ends: Ints
    """For each key, and each line that is taken."""
    has_escapes: bool

    def column(self, index: int) -> Strings:
        starts, ends = self.starts[index], self.ends[index]
        first = self.data[starts]
        is_text = first == _QUOTE
        ends = np.where(first == ord("n"), starts, ends - is_text)
        cells = columnar.slices(self.data, starts + is_text, ends)
        if not (self.has_escapes and is_text.any()):
            return cells
        rows = np.flatnonzero(is_text)
        return kernels.merged(cells, rows, _unescaped(kernels.subset(cells, rows)))


def _unescaped_quotes(data: Bytes, quotes: Ints) -> tuple[Ints, Ints]:
    """The quotes that delimit strings, and the escapes that JSON does not have."""
    escapes = _escapes(data)
    following = data[escapes + 1]
    digits = data.take(escapes[following == _U, None] + np.arange(2, 6), mode="clip")
    is_known = is_one_of(following, *b'"\\/bfnrt')
    is_known[following == _U] = is_one_of(digits, *b"0123456789abcdefABCDEF").all(axis=1)
    escaped = quotes.searchsorted(escapes[following == _QUOTE] + 1)
    return np.delete(quotes, escaped), escapes[~is_known]


def _are_values(data: Bytes, starts: Ints, ends: Ints, pattern: str) -> Mask:
    values = columnar.slices(data, starts, ends)
    is_short = ends - starts < 100
    found: Mask = (
        columnar.is_decimal(values) & is_short & ((data[starts] != ord("0")) | (ends == starts + 1))
    )
    if len(others := np.flatnonzero(~found)):
        found[others] = kernels.matches(kernels.subset(values, others), pattern)
    return found


def index_values(
    block: bytes, size: int, keys: Sequence[str], exact: Container[int], reason: int | None
) -> ValueIndex:
    """Of the whole lines that fill `size` bytes.

    A list under a key in `exact` has to be spelled as `cell_text` would. The `reason` may
    not be a list, since its steps are put on lines.
    """
    data = np.frombuffer(block, np.uint8, size)
    quotes, line_ends = quotes_and_line_ends(data)
    is_sound = np.ones(len(line_ends), np.bool_)
    if has_escapes := block.find(b"\\", 0, size) >= 0:
        quotes, unknown = _unescaped_quotes(data, quotes)
        is_sound[line_ends.searchsorted(unknown)] = False
    # Quotes are counted by their index: a string is two that follow one another.
    closing = np.flatnonzero(data.take(quotes + 1) == _COLON)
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
    for index, label in enumerate(labels):
        fits &= _holds(data, before[index], label)
        start, end = starts[index], ends[index]
        is_text = (quote_counts[index] == 2) & (data[start] == _QUOTE) & (data[end - 1] == _QUOTE)
        if index == reason:
            fits &= data[start] != ord("[")
        if len(rows := np.flatnonzero(fits & ~is_text)):
            pattern = _AS_WE_WRITE_IT if index in exact else _ANY_VALUE
            fits[rows] = _are_values(data, start[rows], end[rows], pattern)
    return ValueIndex(line_ends, lines[fits], data, starts[:, fits], ends[:, fits], has_escapes)
