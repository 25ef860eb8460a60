"""Fields that come from tags and notes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from llmmob_tui.analysis.fields.field import Field, Need
from llmmob_tui.analysis.study import Study
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask, TextColumn
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.run import Lists
from llmmob_tui.model.values import LabelLists, Texts
from llmmob_tui.model.vocabulary import Vocabulary
from llmmob_tui.reading.names import simplify
from llmmob_tui.review.agreement import disputed
from llmmob_tui.review.review import Review
from llmmob_tui.support.wording import ANY_OR_NONE

NOTES = Need(lambda study: study.review.error and f"the notes: {study.review.error}")


_PROPERTIES: dict[str, Callable[[Review], Iterable[int]]] = {
    "reviewed": lambda review: review.marks,
    "none-fits": lambda review: (row for row, mark in review.marks.items() if mark.none_fits),
    "disputed": lambda review: disputed(review.by_reviewer),
}


def _having(study: Study, name: str) -> Mask:
    if study.review.error:
        raise LlmmobError(study.review.error)
    return study.mask(_PROPERTIES[name](study.review))


def properties(study: Study) -> dict[str, Callable[[], Mask]]:
    """What `is:` can ask about reviews."""
    return {name: partial(_having, study, name) for name in _PROPERTIES}


def is_about_reviews(field: str, value: str) -> bool:
    """Whether a filter's term may select samples by what reviewers did."""
    if field.lower() == "is":
        return any(name.startswith(value.lower()) for name in (*_PROPERTIES, *ANY_OR_NONE))
    return any(own.name == simplify(field) for own in FIELDS)


def _spread(study: Study, rows: list[int], lengths: list[int] | Ints) -> Ints:
    every = np.zeros(len(study.run), np.int64)
    every[rows] = lengths
    return every


def _label_lists(study: Study, by_row: Mapping[int, Sequence[str]]) -> LabelLists:
    rows = sorted(by_row)
    labels, items = columnar.distinct(columnar.strings([x for row in rows for x in by_row[row]]))
    offsets = columnar.offsets_of(_spread(study, rows, [len(by_row[row]) for row in rows]))
    return LabelLists(Vocabulary(labels), Lists(items, offsets), completes=True)


def _tags(study: Study) -> LabelLists:
    return _label_lists(study, {row: mark.tags for row, mark in study.review.marks.items()})


def _reviewers(study: Study) -> LabelLists:
    by_row: dict[int, list[str]] = {}
    for name, marks in study.review.by_reviewer.items():
        for row in marks:
            by_row.setdefault(row, []).append(name)
    return _label_lists(study, by_row)


def _notes(study: Study) -> Texts:
    marks = study.review.marks
    notes = columnar.strings(["", *(mark.note for mark in marks.values())])
    index = _spread(study, list(marks), np.arange(1, len(marks) + 1))
    return Texts(TextColumn([columnar.take(notes, index)]), is_optional=True)


def _version(study: Study) -> object:
    return study.review.marks


FIELDS = (
    Field("tag", LabelLists, "a tag of yours, any or none", _tags, (NOTES,), "tags", _version),
    Field("note", Texts, "text in your note, or any", _notes, (NOTES,), "note", _version),
    Field("reviewer", LabelLists, "who has reviewed it", _reviewers, (NOTES,), None, _version),
)
