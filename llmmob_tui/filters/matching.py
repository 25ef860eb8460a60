"""The samples that a filter selects, and the completion of a filter that is being typed."""

import re

import numpy as np

from llmmob_tui.analysis.fields.registry import FIELDS, fields_of, find_field
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.draws import TERM, drawn, split_draw
from llmmob_tui.filters.syntax import FilterError, Term, parse
from llmmob_tui.filters.values import match_value
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.problems import Caveat, LlmmobError, Problem
from llmmob_tui.support.wording import quoted


def fields_used(where: str) -> list[str]:
    names, draw = [term.field or "reason" for term in parse(where)], split_draw(where)[1]
    return list(dict.fromkeys(name.lower() for name in [*names, draw and draw.by] if name))


def _match_term(study: Study, term: Term) -> Mask:
    first = term.values[0]
    slip = re.match(r"(\w+)[<>=]", first.text)
    if slip and not term.field and first.form == "word" and slip[1].lower() in (*FIELDS, TERM):
        raise LlmmobError(f"a colon is missing: write {slip[1]}:{first.text[slip.end(1) :]}")
    field = find_field(study, term.field or "reason", " (quote text that holds a colon)")
    matches = [match_value(field.name, field.of(study), value) for value in term.values]
    matched: Mask = np.logical_or.reduce(matches)
    return ~matched if term.negated else matched


def select_in_order(study: Study, where: str = "", wrong_at: int | None = None) -> Ints:
    """`select`, for a listing: a draw comes in its shuffled order."""
    rest, draw = split_draw(where)
    selected = np.ones(len(study.run), np.bool_)
    for term in parse(rest):
        try:
            selected &= _match_term(study, term)
        except LlmmobError as error:
            raise FilterError(str(error), term.start, term.end) from None
    rows = study.wrong(np.flatnonzero(selected), wrong_at)
    return drawn(study, rows, draw) if draw else rows


def select(study: Study, where: str = "", wrong_at: int | None = None) -> Ints:
    """The rows, ascending, that match a filter and, with `wrong_at`, miss within that many slots.

    A draw is made last, from what is left.
    """
    return np.sort(select_in_order(study, where, wrong_at), kind="stable")


def caveats(study: Study, where: str) -> list[Problem]:
    fields = filter(None, map(FIELDS.get, fields_used(where)))
    found = {field.name: field.of(study).caveat for field in fields if not field.lacking(study)}
    return [
        Caveat(study.name, None, f"{name} {caveat}", left_out=False)
        for name, caveat in found.items()
        if caveat
    ]


def complete(study: Study, text: str) -> str | None:
    """`text` with its last field name or fixed value finished."""
    last = re.search(r"(?:^|\s)[-!]?(?:(\w+):(?:\S*,)?)?([\w-]*)$", text)
    if last is None or not (last[1] or last[2]):
        return None
    options = [f"{TERM}:", *(f"{field.name}:".lower() for field in fields_of(study).values())]
    if last[1]:
        field = FIELDS.get(last[1].lower())
        choices = field.of(study).choices() if field and not field.lacking(study) else ()
        options = [quoted(choice.lower()) for choice in choices]
    fitting = (option for option in options if option.startswith(last[2].lower()))
    return next((text + option[len(last[2]) :] for option in fitting), None)
