"""Parses a column of predictions without a loop over its rows.

Lists are cut at their commas, and `read_item` judges each distinct piece once. A list whose pieces
are all whole items needs nothing more. Any other cell goes to `parse_prediction`, so a wrong cut
costs time and cannot change a result.
"""

from dataclasses import dataclass

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Bytes, Ints, Mask, Strings
from llmmob_tui.model.run import Lists
from llmmob_tui.reading.answers.cell import Form, parse_prediction, read_item
from llmmob_tui.reading.limits import MAX_LIST_ITEMS

_NOT_AN_ITEM = 2


@dataclass(frozen=True)
class ParsedColumn:
    labels: Strings
    lists: Lists
    """Indices into `labels`."""
    form: Ints


def _is_quote(characters: Bytes) -> Mask:
    quotes: Mask = (characters == ord("'")) | (characters == ord('"'))
    return quotes


def _cut_into_pieces(cells: Strings) -> tuple[Strings, Lists, Mask]:
    """The distinct pieces, each cell as indices of them, and the cells in square brackets."""
    edges, data = columnar.buffers_of(cells)
    data = np.append(data, np.zeros(8, np.uint8))
    starts, ends = edges[:-1], edges[1:]
    listed = (ends - starts > 2) & (data[starts] == ord("[")) & (data[ends - 1] == ord("]"))
    commas = np.flatnonzero(data[edges[0] :] == ord(",")) + edges[0]
    counts = np.diff(commas.searchsorted(edges))
    of_names = listed & _is_quote(data[starts + 1])
    if of_names.any() or counts[~listed].any() or counts.max(initial=0) >= MAX_LIST_ITEMS:
        # A comma between two names has a quote beside it; one inside a name seldom does.
        beside_quote = _is_quote(data[commas - 1]) | _is_quote(data[commas + 2])
        cut = np.repeat(listed & (counts < MAX_LIST_ITEMS), counts)
        commas = commas[cut & (beside_quote | ~np.repeat(of_names, counts))]
        counts = np.diff(commas.searchsorted(edges))
    offsets = columnar.offsets_of(counts + 1)
    lasts = offsets[1:] - 1
    ends_at_comma = np.ones(offsets[-1], np.bool_)
    ends_at_comma[lasts] = False
    piece_starts, piece_ends = np.zeros((2, offsets[-1]), np.int64)
    piece_ends[ends_at_comma], piece_ends[lasts] = commas, ends - listed
    np.add(piece_ends[:-1], 1, out=piece_starts[1:])
    piece_starts += data.take(piece_starts) == ord(" ")
    piece_starts[offsets[:-1]] = starts + listed
    spellings, index = columnar.distinct_slices(data, piece_starts, piece_ends)
    return spellings, Lists(index, offsets), listed


def parse_column(cells: Strings) -> ParsedColumn:
    spellings, lists, listed = _cut_into_pieces(cells)
    index, offsets = lists.items, lists.offsets
    form = np.zeros(len(cells), np.int8)
    others = np.flatnonzero(~columnar.is_decimal(spellings))
    if not len(others):
        return ParsedColumn(spellings, lists, form)

    items = [
        read_item(piece) or ("", _NOT_AN_ITEM)
        for piece in columnar.take(spellings, others).to_pylist()
    ]
    labels = columnar.patched(spellings, others, [place for place, _ in items])
    verdicts = np.full(len(spellings), -1, np.int8)
    verdicts[others] = [verdict for _, verdict in items]
    worst = np.maximum.reduceat(verdicts.take(index), offsets[:-1])
    form[worst == 1] = Form.REPAIRED
    rest = np.flatnonzero((worst == _NOT_AN_ITEM) | (~listed & (worst >= 0)))
    if not len(rest):
        return ParsedColumn(labels, lists, form)

    texts, which = columnar.distinct(columnar.take(cells, rest))
    parsed = [parse_prediction(text) for text in texts.to_pylist()]
    form[rest] = np.array([prediction.form for prediction in parsed])[which]
    more_labels = columnar.strings([place for item in parsed for place in item.places])
    more_offsets = columnar.offsets_of(np.array([len(item.places) for item in parsed]))
    both = Lists(
        np.concatenate([index, len(labels) + np.arange(len(more_labels), dtype=np.int32)]),
        np.concatenate([offsets, offsets[-1] + more_offsets[1:]]),
    )
    source = np.arange(len(cells))
    source[rest] = len(cells) + which
    return ParsedColumn(columnar.concat([labels, more_labels]), both.take(source), form)
