"""Each row's answer and reason, from its prediction or, where that is empty, its reply."""

import re
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask, Strings
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.answers.cell import Form, of_places
from llmmob_tui.reading.answers.column import ParsedColumn, parse_column
from llmmob_tui.reading.answers.keyed import PLAIN_REASON
from llmmob_tui.reading.answers.reply import reason_in
from llmmob_tui.reading.answers.spelling import Spelling

_STOPPED_EARLY = (
    "^(length|max_.*|.*_exceeded|content_filter|refusal|safety|pause_turn|abort|steered)$"
)
_ROUNDED = r"^[1-9](\.[0-9]+)?e\+[0-9]{1,2}$"
_WITH_EXPONENT = r"\b([1-9]\.([0-9]{1,10})e\+[0-9]{2})\b"
_SHORTEST_ROUNDED, _LONGEST_EXACT = 6, 11
"""In digits. A longer id with an exponent is taken for rounded whatever the truth."""
_FLOAT_DIGITS = 15
_SEVERAL_WORDS = r"[^0-9A-Za-z\x{80}-\x{10FFFF}]|[→、，；•]"
_SETTLED = r"(?is)^(?:[a-z]+_)*error(?::|$)|^-?[0-9]+(?:\.0*)?$|^\[\]$"
_LONGEST_LOOSE = 5000


class Loose(NamedTuple):
    """Answers of several words that were read as one place or none. They may yet be lists."""

    rows: Ints
    texts: Strings
    which: Ints
    """Each row's text."""


def loose_answers(parsed: ParsedColumn, cells: Strings) -> Loose:
    rows = np.flatnonzero((parsed.lists.lengths <= 1) & (parsed.form <= Form.EXTRACTED))
    texts = kernels.subset(cells, rows)
    if len(words := np.flatnonzero(~columnar.is_decimal(texts) & (kernels.lengths(texts) > 0))):
        texts, form = kernels.subset(texts, words), parsed.form[rows[words]]
    if not len(rows := rows[words]):
        return Loose(rows, columnar.blanks(0), rows)
    is_inside = (form != Form.PLAIN) | (kernels.initials(texts) == ord("["))
    inside = np.flatnonzero(is_inside & (parsed.lists.lengths[rows] == 1))
    places = columnar.take(parsed.labels, parsed.lists.items[parsed.lists.offsets[rows[inside]]])
    texts, index = columnar.distinct(kernels.merged(texts, inside, places))
    may_be_list = ~columnar.is_decimal(texts) & (kernels.lengths(texts) < _LONGEST_LOOSE)
    if may_be_list.any():
        may_be_list &= kernels.matches(texts, _SEVERAL_WORDS) & ~kernels.matches(texts, _SETTLED)
    kept = may_be_list[index]
    texts = kernels.subset(texts, np.flatnonzero(may_be_list))
    return Loose(rows[kept], texts, (np.cumsum(may_be_list) - 1)[index[kept]])


def with_lists(parsed: ParsedColumn, loose: Loose, spelling: Spelling) -> ParsedColumn:
    found = [
        of_places(spelling.as_list(text.strip()), Form.REPAIRED) for text in loose.texts.to_pylist()
    ]
    lists = ParsedColumn.of(found)
    changed = np.flatnonzero(lists.lists.lengths[loose.which])
    whole = parsed.with_rows(loose.rows[changed], lists, loose.which[changed])
    return whole._replace(form=np.maximum(whole.form, parsed.form))


def _rounds_the_truth(cell: str, truth: str) -> bool:
    """Whether a guess is the truth with fewer digits, as `1.2346e+05` is `123456`."""
    return any(
        float(written) != int(truth) and f"{int(truth):.{len(decimals)}e}" == written
        for written, decimals in re.findall(_WITH_EXPONENT, cell.lower())
    )


def _lost_in_floats(parsed: ParsedColumn, truths: Strings) -> list[int]:
    """The rows whose truth no float holds, if the guesses went through floats and show all digits.

    Then each long guess is the value of a float, and some are true places rounded.
    """
    is_long = columnar.is_decimal(parsed.labels) & (kernels.lengths(parsed.labels) > _FLOAT_DIGITS)
    guesses = set()
    for label in kernels.subset(parsed.labels, np.flatnonzero(is_long)):
        guesses.add(text := label.as_py())
        if text != f"{float(text):.0f}":
            return []
    rows = np.flatnonzero(
        columnar.is_decimal(truths) & parsed.lists.any(is_long[parsed.lists.items])
    )
    written = columnar.take(truths, rows).to_pylist()
    rounded = [f"{float(text):.0f}" for text in written]
    if (guesses - set(written)).isdisjoint(rounded):
        return []
    return [row for row, a, b in zip(rows.tolist(), written, rounded, strict=True) if a != b]


def _marking_rounded(parsed: ParsedColumn, cells: Strings, truths: Strings) -> ParsedColumn:
    """A rounded guess may have been the true place, if that is a long number too."""
    lengths = kernels.lengths(truths)
    if lengths.max(initial=0) < _SHORTEST_ROUNDED:
        return parsed
    if ord("+") in columnar.buffers_of(cells)[1]:
        rows = np.flatnonzero(columnar.is_decimal(truths) & (lengths <= _LONGEST_EXACT))
        rows = rows[columnar.matches(columnar.take(cells, rows), _WITH_EXPONENT)]
        texts = (columnar.take(own, rows).to_pylist() for own in (cells, truths))
        parsed.form[rows[list(map(_rounds_the_truth, *texts))]] = Form.ROUNDED
    rows = np.flatnonzero(lengths > _LONGEST_EXACT)
    if len(rows) and (is_rounded := columnar.matches(parsed.labels, _ROUNDED)).any():
        rows = rows[columnar.is_decimal(truths)[rows]]
        parsed.form[rows[parsed.lists.any(is_rounded[parsed.lists.items])[rows]]] = Form.ROUNDED
    if lengths.max() > _FLOAT_DIGITS:
        parsed.form[_lost_in_floats(parsed, truths)] = Form.ROUNDED
    return parsed


def read_answers(
    roles: Mapping[str, Strings], truths: Strings, reader: AnswerReader
) -> tuple[ParsedColumn, Mask]:
    """The answers, and the rows whose prediction was empty and whose reply was consulted.

    `truths` only tell which cells are unusable. They have no part in what is taken from a cell.
    """
    cells, replies = roles["prediction"], roles.get("reply")
    parsed = parse_column(cells, reader)
    cut = np.zeros(len(cells), np.bool_)
    if "finish" in roles:
        cut = columnar.matches(roles["finish"], _STOPPED_EARLY)
        # Beside a stored reply, the prediction is what a script made of it.
        rows = np.flatnonzero(cut & (replies is None))
        parsed = parsed.reread(rows, cells, partial(reader.guesses, cut=True))
    from_reply = np.zeros(len(cells), np.bool_)
    if replies is not None:
        is_empty = (parsed.lists.lengths == 0) & (parsed.form == Form.PLAIN)
        from_reply = is_empty & (kernels.lengths(replies) > 0)
        for was_cut in (False, True):
            rows = np.flatnonzero(from_reply & (cut == was_cut))
            parsed = parsed.reread(rows, replies, partial(reader.guesses_in_reply, cut=was_cut))
    return _marking_rounded(parsed, cells, truths), from_reply


def without_answers(
    parsed: ParsedColumn,
    rows: Ints,
    roles: Mapping[str, Strings],
    truths: Strings,
    reader: AnswerReader,
) -> tuple[ParsedColumn, Ints]:
    """As if the predictions at `rows` were empty. Also those rows whose reply was consulted."""
    own = {role: columnar.take(roles[role], rows) for role in roles.keys() & {"reply", "finish"}}
    own["prediction"] = columnar.blanks(len(rows))
    others, from_reply = read_answers(own, columnar.take(truths, rows), reader)
    return parsed.with_rows(rows, others, np.arange(len(rows))), rows[from_reply]


def _reasons_in(replies: Strings) -> Strings:
    plain, reasons = kernels.captured(replies, PLAIN_REASON)
    rest = np.delete(np.arange(len(replies)), plain)
    found = kernels.merged(replies, plain, reasons)
    return columnar.patched(
        found, rest, list(map(reason_in, columnar.take(replies, rest).to_pylist()))
    )


def read_reasons(roles: Mapping[str, Strings], form: Ints, from_reply: Mask) -> Strings:
    """The stored reasons, with the gaps filled from the replies."""
    reasons = roles.get("reason", columnar.blanks(len(form)))
    sources = [("prediction", (form == Form.EXTRACTED) & ~from_reply)]
    if "reply" in roles:
        sources.append(("reply", kernels.lengths(roles["reply"]) > 0))
    for role, is_reply in sources:
        if len(rows := np.flatnonzero(is_reply & (kernels.lengths(reasons) == 0))):
            reasons = kernels.merged(reasons, rows, _reasons_in(kernels.subset(roles[role], rows)))
    return reasons
