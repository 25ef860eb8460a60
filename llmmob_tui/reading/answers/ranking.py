"""Each row's answer and reason, from its prediction or, where that is empty, its reply."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask, Strings
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.answers.cell import NO_ANSWER, Form
from llmmob_tui.reading.answers.column import ParsedColumn, parse_column
from llmmob_tui.reading.answers.keyed import PLAIN_REASON
from llmmob_tui.reading.answers.reply import reason_in

_STOPPED_EARLY = (
    "^(length|max_.*|.*_exceeded|content_filter|refusal|safety|pause_turn|abort|steered)$"
)
_WORDS = r"\pL.* .* "
_ROUNDED = r"^[1-9](\.[0-9]+)?e\+[0-9]{1,2}$"


def _without_refusals(parsed: ParsedColumn, cells: Strings, truths: Strings) -> ParsedColumn:
    """Where the true place is an id, three words or more are not a wrong place but no answer."""
    rows = np.flatnonzero((parsed.lists.lengths == 1) & (parsed.form == Form.PLAIN))
    rows = rows[~columnar.is_decimal(parsed.labels)[parsed.lists.items[parsed.lists.offsets[rows]]]]
    if len(rows):
        rows = rows[columnar.matches(columnar.take(truths, rows), "^([0-9]+|[0-9a-f]{24})$")]
        rows = rows[columnar.matches(columnar.take(cells, rows), rf"^[^\[]*{_WORDS}")]
    return parsed.reread(rows, cells, lambda _: NO_ANSWER)


def _marking_rounded(parsed: ParsedColumn, truths: Strings) -> ParsedColumn:
    """A rounded guess may have been the true place, if that is a long number too."""
    rows = np.flatnonzero(kernels.lengths(truths) > 11)
    if len(rows) and (is_rounded := columnar.matches(parsed.labels, _ROUNDED)).any():
        rows = rows[columnar.is_decimal(truths)[rows]]
        parsed.form[rows[parsed.lists.any(is_rounded[parsed.lists.items])[rows]]] = Form.ROUNDED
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
    parsed = _without_refusals(parsed, cells, truths)
    from_reply = np.zeros(len(cells), np.bool_)
    if replies is not None:
        is_empty = (parsed.lists.lengths == 0) & (parsed.form == Form.PLAIN)
        from_reply = is_empty & (kernels.lengths(replies) > 0)
        for was_cut in (False, True):
            rows = np.flatnonzero(from_reply & (cut == was_cut))
            parsed = parsed.reread(rows, replies, partial(reader.guesses_in_reply, cut=was_cut))
    return _marking_rounded(parsed, truths), from_reply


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
