"""The fields of the filter language, and the samples that a filter selects."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from llmmob_tui.analysis.differences import CHANGES
from llmmob_tui.analysis.facets import Facet, extra_column, facet
from llmmob_tui.analysis.flags import FLAGS, flagged
from llmmob_tui.analysis.study import KINDS, Study
from llmmob_tui.filters import values
from llmmob_tui.filters.syntax import FilterError, Term, Value, parse
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.review.review import Review, tag_name
from llmmob_tui.support.wording import WEEKDAYS, quoted, suggestion


@dataclass(frozen=True)
class Scope:
    """What a filter can look at."""

    study: Study
    review: Review
    changes: Ints | None = None
    """In a comparison: each row's index in CHANGES."""

    def only(self, rows: Iterable[int]) -> Mask:
        mask = np.zeros(len(self.study.run), np.bool_)
        mask[rows if isinstance(rows, np.ndarray) else list(rows)] = True
        return mask


def _facet(name: str, scope: Scope, value: Value) -> Mask:
    found = facet(scope.study, name)
    if name in ("kind", "weekday") and found.ordered and value.form == "word":
        choices = KINDS if name == "kind" else WEEKDAYS
        value = Value(values.choose(name, value.text, choices), "quoted")
    if name == "kind" and value.text in ("overlooked", "not-in-prompt", "new-place"):
        scope.study.require_dataset(f"kind:{value.text}")
    if name == "hour" and found.ordered:
        return values.match_number(found.codes, value) & (found.codes >= 0)
    return values.match_facet(found, value)


def _listed(scope: Scope, value: Value) -> Mask:
    run = scope.study.run
    lists = run.details.lists
    return lists.any(values.match_facet(Facet(run.places, lists.items), value))


def _rank(scope: Scope, value: Value) -> Mask:
    rank = scope.study.run.rank
    if values.is_word(value, "none"):
        return values.match_number(rank, Value("0", "word"))
    # A truth that is not listed ranks below every slot, so rank:>5 is "wrong at 5".
    return values.match_number(np.where(rank == 0, np.inf, rank), value)


def _text(role: str, scope: Scope, value: Value) -> Mask:
    column = scope.study.run.details.texts.get(role)
    if column is None:
        raise LlmmobError(f"this run has no {role} column")
    return values.match_text(column, value)


def _claim(scope: Scope, value: Value) -> Mask:
    kind = values.choose("claim", value.text, _claim_names(scope))
    scope.study.require_dataset("claim")
    claims = scope.study.claims()
    found: Mask = np.any(list(claims.values()), axis=0) if kind == "any" else claims[kind]
    return found


def _claim_names(scope: Scope) -> list[str]:
    from llmmob_tui.analysis.claims import CLAIMS

    return [*CLAIMS, "any"]


def _review(scope: Scope) -> Review:
    if scope.review.error:
        raise LlmmobError(scope.review.error)
    return scope.review


def _tag(scope: Scope, value: Value) -> Mask:
    marks = _review(scope).marks.items()
    if values.is_word(value, "any") or values.is_word(value, "none"):
        tagged = scope.only(row for row, mark in marks if mark.tags)
        return tagged if values.is_word(value, "any") else ~tagged
    return scope.only(row for row, mark in marks if tag_name(value.text) in mark.tags)


def _note(scope: Scope, value: Value) -> Mask:
    notes = {row: mark.note for row, mark in _review(scope).marks.items() if mark.note}
    if values.is_word(value, "any"):
        return scope.only(notes)
    matched = values.match_strings(columnar.strings(list(notes.values())), value)
    return scope.only(row for row, is_match in zip(notes, matched, strict=True) if is_match)


def _is(scope: Scope, value: Value) -> Mask:
    name = values.choose("property", value.text, [*FLAGS, "reviewed"])
    return scope.only(_review(scope).marks) if name == "reviewed" else flagged(scope.study, name)


def _change(scope: Scope, value: Value) -> Mask:
    if scope.changes is None:
        raise LlmmobError("change works only in a comparison")
    found: Mask = scope.changes == CHANGES.index(values.choose("change", value.text, CHANGES))
    return found


@dataclass(frozen=True)
class Field:
    match: Callable[[Scope, Value], Mask]
    meaning: str
    choices: Callable[[Scope], Iterable[str]] = lambda scope: ()


FIELDS = {
    "user": Field(partial(_facet, "user"), "user:3 or user:3,4"),
    "truth": Field(partial(_facet, "truth"), "the true place"),
    "guess": Field(partial(_facet, "guess"), "the first guess"),
    "listed": Field(_listed, "a place anywhere in the list"),
    "rank": Field(_rank, "rank:2, rank:2..5, rank:>5 (unlisted too), rank:none"),
    "kind": Field(partial(_facet, "kind"), ", ".join(KINDS), lambda scope: KINDS),
    "claim": Field(_claim, "unsupported: recent, frequent, cited, any", _claim_names),
    "tag": Field(_tag, "a tag, any or none", lambda scope: scope.review.tag_counts()),
    "note": Field(_note, "text in the note, or any"),
    "is": Field(_is, "reviewed, or a finding such as repeats", lambda scope: [*FLAGS, "reviewed"]),
    "hour": Field(partial(_facet, "hour"), "the target's hour: hour:8 or hour:6..9"),
    "weekday": Field(
        partial(_facet, "weekday"), "weekday:sat,sun", lambda scope: map(str.lower, WEEKDAYS)
    ),
    "position": Field(
        lambda scope, value: values.match_number(scope.study.run.position, value),
        "among the user's samples, from 0",
    ),
    "file": Field(partial(_facet, "file"), "the file's name"),
    "reason": Field(partial(_text, "reason"), "text in the reason, like a bare word"),
    "prompt": Field(partial(_text, "prompt"), "text in a prompt that the file holds"),
    "change": Field(_change, f"in a comparison: {', '.join(CHANGES)}", lambda scope: CHANGES),
}


def _field_names(scope: Scope) -> list[str]:
    extras = [re.sub(r"\W+", "_", name) for name in scope.study.run.details.extras]
    return list(dict.fromkeys([*FIELDS, *extras]))


def _match_term(scope: Scope, term: Term) -> Mask:
    name = (term.field or "reason").lower()
    slip = re.match(r"(\w+)[<>=]", term.values[0].text)
    if slip and not term.field and term.values[0].form == "word" and slip[1].lower() in FIELDS:
        raise LlmmobError(
            f"a colon is missing: write {slip[1]}:{term.values[0].text[slip.end(1) :]}"
        )
    if name in FIELDS:
        match = FIELDS[name].match
    elif extra_column(scope.study, name):
        match = partial(_facet, name)
    else:
        advice = suggestion(name, _field_names(scope))
        raise LlmmobError(f"no field {name!r}; {advice} (quote text that holds a colon)")
    matched: Mask = np.logical_or.reduce([match(scope, value) for value in term.values])
    return ~matched if term.negated else matched


def select(scope: Scope, text: str) -> Mask:
    selected = np.ones(len(scope.study.run), np.bool_)
    for term in parse(text):
        try:
            selected &= _match_term(scope, term)
        except LlmmobError as error:
            raise FilterError(str(error), term.start, term.end) from None
    return selected


def complete(scope: Scope, text: str) -> str | None:
    """`text` with its last field name or fixed value finished."""
    last = re.search(r"(?:^|\s)[-!]?(?:(\w+):(?:\S*,)?)?([\w-]*)$", text)
    if last is None or not (last[1] or last[2]):
        return None
    options: Sequence[str] = [f"{name}:" for name in _field_names(scope)]
    if last[1]:
        field = FIELDS.get(last[1].lower())
        options = [quoted(choice) for choice in field.choices(scope)] if field else []
    fitting = (option for option in options if option.startswith(last[2].lower()))
    return next((text + option[len(last[2]) :] for option in fitting), None)
