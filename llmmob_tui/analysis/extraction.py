"""Answers that were taken from a model's reply: what was taken, and what the score owes to it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from llmmob_tui.analysis.study import Study
from llmmob_tui.model.check_result import CheckResult
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.answers.reply import extract
from llmmob_tui.reading.answers.transcript import transcript
from llmmob_tui.reading.columns import result_schema
from llmmob_tui.support.wording import counted

_MARKED_SLOTS = 100


class MarkedReply(NamedTuple):
    role: str
    """Which of the sample's texts the reply is: `written` or `reply`."""
    text: str
    """Without any prompt, or the thinking, which is part of the reason."""
    spans: list[tuple[int, int]]


def marked_reply(study: Study, row: int) -> MarkedReply | None:
    """The reply of an extracted sample, and where in it each place was taken."""
    details = study.run.details
    if not details.extracted[row]:
        return None
    pattern = result_schema(study.options).pattern
    is_own = (
        "reply" not in details.texts
        or AnswerReader(pattern=pattern).guesses(details.texts["written"][row]).places
    )
    role = "written" if is_own else "reply"
    text = details.texts[role][row]
    own_words = transcript(text)
    text = text[own_words.start : own_words.end].strip()
    taken = extract(text, pattern)
    at, end = (taken.start, taken.end) if taken else (0, len(text))
    spans = []
    for place in filter(None, study.run.predictions(np.array([row]))[0][:_MARKED_SLOTS]):
        # In `2. 2`, the first 2 numbers the item.
        own = rf"(?<!\w)(?<!\d\.){re.escape(place)}(?!\w)(?![.):] +\**{re.escape(place)}\b)"
        if found := re.compile(own, re.IGNORECASE).search(text, at, end):
            spans.append(found.span())
            at = found.end()
    return MarkedReply(role, text, spans or [(min(at, len(text)), min(end, len(text)))])


def extraction_results(study: Study) -> Iterator[CheckResult]:
    run = study.run
    extracted = run.details.extracted
    if not extracted.any():
        return
    scores = []
    for metric in (own for own in study.shown_metrics if own.family == "acc"):
        hits = (run.rank >= 1) & (run.rank <= metric.k)
        scores.append(f"{metric.label} {(hits & ~extracted).mean():.3f} (now {hits.mean():.3f})")
    count = int(extracted.sum())
    message = f"with the {counted(count, 'extracted answer')} scored as wrong: {', '.join(scores)}"
    if count < len(run):
        others = (run.rank[~extracted] == 1).mean()
        message += (
            f"; over the other {counted(len(run) - count, 'sample')} alone, Acc@1 {others:.3f}"
        )
    yield CheckResult("without-extracted", False, count, message, filter="-is:extracted")
