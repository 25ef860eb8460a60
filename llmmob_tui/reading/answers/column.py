"""Parses a column of predictions without a loop over its rows.

Lists are cut at their commas, and `pieces` judges each distinct piece once. A list whose pieces
are all whole items needs nothing more. Any other cell goes to `AnswerReader`, so a wrong cut
costs time and cannot change a result.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Bytes, Ints, Mask, Strings, is_one_of
from llmmob_tui.model.ids import is_rounded_number
from llmmob_tui.model.run import Lists
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.answers.cell import Form, Prediction
from llmmob_tui.reading.answers.keyed import LEADING_ANSWER
from llmmob_tui.reading.answers.pieces import Kind, judge_pieces
from llmmob_tui.reading.answers.plain_names import are_plain_names
from llmmob_tui.reading.limits import MAX_LIST_ITEMS

_ARRAY = r"^(?:tensor|array)\((?P<list>\[[0-9][0-9, ]*\])(?:, (?:device|dtype)=[^()]*)?\)$"
_COMMA, _SPACE = b", "
_BARE_NUMBERS = r"^[0-9]{1,20}(?:[ |;][0-9]{1,20})+$"


class ParsedColumn(NamedTuple):
    labels: Strings
    lists: Lists
    """Indices into `labels`."""
    form: Ints

    @classmethod
    def of(cls, parsed: Sequence[Prediction]) -> "ParsedColumn":
        labels, index = columnar.distinct(
            columnar.strings([place for item in parsed for place in item.places])
        )
        lengths = np.array([len(item.places) for item in parsed], np.int64)
        form = np.array([prediction.form for prediction in parsed], np.int8)
        return cls(labels, Lists(index, columnar.offsets_of(lengths)), form)

    def reread(
        self, rows: Ints, cells: Strings, read: Callable[[str], Prediction]
    ) -> "ParsedColumn":
        """With the answers at `rows` replaced by `read` of their cells, each distinct one once."""
        if not len(rows):
            return self
        texts, which = columnar.distinct(columnar.take(cells, rows))
        return self.with_rows(rows, self.of(list(map(read, texts.to_pylist()))), which)

    def with_rows(self, rows: Ints, other: "ParsedColumn", which: Ints) -> "ParsedColumn":
        """With the answers at `rows` replaced by those of `other` at `which`."""
        form = self.form.copy()
        form[rows] = other.form[which]
        source = np.arange(len(form))
        source[rows] = len(form) + which
        # As strings of bytes, lists are copied whole and not item by item.
        ours = columnar.from_offsets(self.lists.offsets * 4, self.lists.items)
        theirs = other.lists.items + np.int32(len(self.labels))
        both = columnar.concat([ours, columnar.from_offsets(other.lists.offsets * 4, theirs)])
        edges, data = columnar.buffers_of(columnar.take(both, source))
        items, offsets = data.view(np.int32), edges // np.int64(4)
        labels = columnar.concat([self.labels, other.labels])
        return ParsedColumn(labels, Lists(items, offsets), form)


def _is_quote(characters: Bytes) -> Mask:
    quotes: Mask = (characters == ord("'")) | (characters == ord('"'))
    return quotes


def _cuts(data: Bytes, edges: Ints, listed: Mask) -> tuple[Ints, Ints]:
    """The edges of the pieces, and which of those edges are the cells'."""
    is_cut = np.empty(edges[-1] + 1, np.bool_)
    np.equal(data[: edges[-1]], _COMMA, out=is_cut[1:])
    is_cut[edges] = True
    (cuts,) = is_cut.nonzero()
    offsets = cuts.searchsorted(edges)
    counts = columnar.lengths_of(offsets)
    of_names = listed & _is_quote(data.take(edges[:-1] + 1, mode="clip"))
    is_whole = ~listed | (counts > MAX_LIST_ITEMS)
    if of_names.any() or (counts[is_whole] > 1).any():
        # A comma between two names has a quote beside it; one inside a name seldom does.
        after = data[1:].take(cuts[:-1])
        is_kept = _is_quote(data.take(cuts[:-1] - 2, mode="clip")) | _is_quote(after)
        is_kept = np.append(is_kept | (after == ord("{")), True)
        others = np.flatnonzero(is_whole | ~of_names)
        of_others = columnar.ranges(offsets[others], counts[others])
        is_kept[of_others] = ~is_whole[others].repeat(counts[others])
        is_kept[offsets] = True
        if not is_kept.all():
            cuts = cuts.compress(is_kept)
            offsets = cuts.searchsorted(edges)
    return cuts, offsets


def _cut_into_pieces(cells: Strings) -> tuple[Strings, Lists, Mask, Mask]:
    """The distinct pieces, and each cell as indices of them.

    Also the cells in square brackets, and those that are empty or lose a space or comma this way.
    """
    edges, data = columnar.buffers_of(cells)
    edges, data = edges - np.int64(edges[0]), np.append(data[edges[0] :], np.uint8(0))
    starts, lasts = edges[:-1], edges[1:] - 1
    first, last = data.take(starts), data.take(lasts)
    listed = (lasts - starts > 1) & (first == ord("[")) & (last == ord("]"))
    # Every item then reads " 17,", and the pieces lie end to end, so that they need no copy.
    data[starts[listed]], data[lasts[listed]] = _SPACE, _COMMA
    cuts, offsets = _cuts(data, edges, listed)
    padded, index = columnar.distinct(columnar.from_offsets(cuts, data))
    bounds, text = columnar.buffers_of(padded)
    ends = bounds[1:] - (text.take(bounds[1:] - 1) == _COMMA)
    pieces = columnar.slices(text, bounds[:-1] + (text.take(bounds[:-1]) == _SPACE), ends)
    is_altered = (first == _SPACE) | (last == _COMMA) | (lasts < starts)
    return pieces, Lists(index, offsets), listed, is_altered


def _as_plain_lists(cells: Strings, reader: AnswerReader) -> tuple[Strings, Ints]:
    """Clean replies, tensors and `17 10` as plain lists, and the form that this gives each cell."""
    form, first = np.zeros(len(cells), np.int8), kernels.initials(cells)
    if (first == ord("[")).all():
        return cells, form
    wrappers = [(b"ta", _ARRAY, Form.REPAIRED), (b"{` \n", LEADING_ANSWER, Form.EXTRACTED)]
    for starts, pattern, own_form in wrappers[: 1 if reader.pattern else None]:
        if len(rows := np.flatnonzero(is_one_of(first, *starts))):
            matching, lists = kernels.captured(kernels.subset(cells, rows), pattern)
            cells, form[rows[matching]] = kernels.merged(cells, rows[matching], lists), own_form
    rows = np.flatnonzero((first >= ord("0")) & (first <= ord("9")) & ~columnar.is_decimal(cells))
    if len(rows) and len(rows := rows[columnar.matches(columnar.take(cells, rows), _BARE_NUMBERS)]):
        numbers = columnar.take(cells, rows)
        for mark in " |;":
            numbers = columnar.replace(numbers, mark, ",")
        cells = kernels.merged(cells, rows, kernels.between("[", numbers, "]"))
        form[rows] = Form.REPAIRED
    return cells, form


def _unnested(cells: Strings) -> tuple[Ints, Strings]:
    """The rows of `[[17, 10]]` and of NumPy's `[17 10]`, and those as plain lists."""
    spaced = np.flatnonzero(kernels.matches(cells, r"^\[ *[0-9]+(?:[ \n]+[0-9]+)+\]$"))
    nested = np.flatnonzero(kernels.matches(cells, r"^\[\[[^{]+\]\]$"))
    edges, data = columnar.buffers_of(cells)
    trimmed = kernels.replaced(columnar.take(cells, spaced), r"^\[ +", "[")
    lists = (
        kernels.replaced(trimmed, r"[ \n]+", ","),
        columnar.slices(data, edges[nested] + 1, edges[nested + 1] - 1),
    )
    return np.concatenate([spaced, nested]), columnar.concat(lists)


def _read_pieces(cells: Strings, form: Ints, reader: AnswerReader) -> tuple[ParsedColumn, Ints]:
    """The column as its pieces say, and the rows for which they do not say it all."""
    spellings, lists, listed, is_altered = _cut_into_pieces(cells)
    labels, kinds = judge_pieces(spellings, reader)
    if not kinds.any():
        return ParsedColumn(labels, lists, form), np.flatnonzero(is_altered)
    first = lists.items.take(lists.offsets[:-1], mode="clip")
    # Among numbers and quoted names, only a cell of one piece needs to know which it has.
    worst, odd = kinds.take(first), np.flatnonzero((kinds > Kind.QUOTED_NAME).take(lists.items))
    np.maximum.at(worst, lists.rows_of(odd), kinds.take(lists.items.take(odd)))
    form = np.maximum(form, worst == Kind.REPAIRED)
    # A list may have no usable place, and its only item may be a list or a reply as text.
    is_worded = (lists.lengths == 1) & (~columnar.is_decimal(labels) & (kinds > Kind.QUOTED_NAME))[
        first
    ]
    is_list = (worst <= Kind.REPAIRED) & (kernels.lengths(labels) > 0)[first] & ~is_worded
    is_sure = np.where(listed, is_list, (worst == Kind.NUMBER) | (worst == Kind.BARE_NAME))
    return ParsedColumn(labels, lists, form), np.flatnonzero(~is_sure | is_altered)


def parse_column(cells: Strings, reader: AnswerReader) -> ParsedColumn:
    if reader.spelling.changes_guesses:
        nothing = Lists(np.empty(0, np.int32), np.zeros(len(cells) + 1, np.int64))
        parsed = ParsedColumn(columnar.blanks(0), nothing, np.zeros(len(cells), np.int8))
        return parsed.reread(np.arange(len(cells)), cells, reader.guesses)
    parsed, rest = _read_pieces(*_as_plain_lists(cells, reader), reader)
    odd = columnar.take(cells, rest)
    if ord("[") in kernels.initials(odd) and len((unnested := _unnested(odd))[0]):
        rows, lists = unnested
        inner, unsure = _read_pieces(lists, np.full(len(rows), Form.REPAIRED, np.int8), reader)
        # Two items in brackets may be a place and its score.
        sure = np.setdiff1d(np.flatnonzero(inner.lists.lengths != 2), unsure, assume_unique=True)
        if len(sure):
            parsed, rest = (
                parsed.with_rows(rest[rows[sure]], inner, sure),
                np.delete(rest, rows[sure]),
            )
    return parsed.reread(rest, cells, reader.guesses)


def true_places(cells: Strings, reader: AnswerReader) -> tuple[Strings, Ints]:
    """The place of each distinct cell, and each cell's index. A rounded id is no place."""
    spellings, index = columnar.distinct(cells)
    if (is_plain := columnar.is_decimal(spellings)).all():
        return spellings, index
    if not (reader.pattern or reader.spelling.coordinates or reader.spelling.truth_thousands):
        is_plain |= are_plain_names(spellings)
    others = np.flatnonzero(~is_plain)
    places = map(reader.truth, columnar.take(spellings, others).to_pylist())
    labels = ["" if is_rounded_number(place) else place for place in places]
    return columnar.patched(spellings, others, labels), index
