"""What the text between two commas of a list means. The usual kinds are judged without a loop."""

import json
import re
from enum import IntEnum

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Strings
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.answers.cell import parse_prediction, read_item
from llmmob_tui.reading.answers.plain_names import are_plain_names

_RESPELLED = r"""^(?:'[0-9]+'|"[0-9]+"|[0-9]+\.0|np\.int(?:32|64)\([0-9]+\))$"""
_IN_QUOTES = r"""^(?:'[^']*'|"[^"]*")$"""
_CODED = r'^"(?:[^"\\]*\\u[0-9a-f]{4})+[^"\\]*"$'
_OF_ANOTHER_LIST = r"^[\[(]|^[0-9 .]*[\] ]"
_is_flat_object = re.compile(r"\{[^{}\[\]()]*\}").fullmatch


class Kind(IntEnum):
    """A list is as its highest piece."""

    NUMBER = 0
    QUOTED_NAME = 1
    OTHER_ITEM = 2
    REPAIRED = 3
    BARE_NAME = 4
    """A place if it is the whole cell."""
    NO_ITEM = 5


def _judge(piece: str, reader: AnswerReader) -> tuple[str, Kind]:
    item = read_item(piece)
    if _is_flat_object(piece) and len(places := parse_prediction(f"[0, {piece}]").places) == 2:
        item = places[1], True
    if item is None or reader.may_hold_place(item[0]):
        return "", Kind.NO_ITEM
    return item[0], Kind.REPAIRED if item[1] else Kind.OTHER_ITEM


def judge_pieces(pieces: Strings, reader: AnswerReader) -> tuple[Strings, Ints]:
    """The place and the `Kind` of each."""
    kinds = np.where(columnar.is_decimal(pieces), Kind.NUMBER, Kind.NO_ITEM).astype(np.int8)
    labels, rest = pieces, np.flatnonzero(kinds)
    if len(rest) and len(rows := rest[kernels.matches(columnar.take(pieces, rest), _RESPELLED)]):
        digits = kernels.replaced(columnar.take(pieces, rows), r"^np\.int..|\.0$|[^0-9]", "")
        labels, kinds[rows] = kernels.merged(labels, rows, digits), Kind.REPAIRED
        rest = np.flatnonzero(kinds == Kind.NO_ITEM)
    if len(rest) and not reader.pattern:
        own = columnar.take(pieces, rest)
        is_quoted = kernels.matches(own, _IN_QUOTES)
        edges, data = columnar.buffers_of(own)
        inner = columnar.slices(data, edges[:-1] + is_quoted, edges[1:] - is_quoted)
        coded = np.flatnonzero(kernels.matches(own, _CODED))
        as_list = f"[{','.join(columnar.take(own, coded).to_pylist())}]"
        inner = columnar.patched(inner, coded, json.loads(as_list, strict=False))
        named = np.flatnonzero(are_plain_names(inner))
        labels = kernels.merged(labels, rest[named], kernels.subset(inner, named))
        kinds[rest[named]] = np.where(is_quoted[named], Kind.QUOTED_NAME, Kind.BARE_NAME)
        rest = np.delete(rest, named)
    if len(rest):
        rest = rest[~kernels.matches(columnar.take(pieces, rest), _OF_ANOTHER_LIST)]
        judged = [_judge(piece, reader) for piece in columnar.take(pieces, rest).to_pylist()]
        labels = columnar.patched(labels, rest, [place for place, _ in judged])
        kinds[rest] = [kind for _, kind in judged]
    return labels, kinds
