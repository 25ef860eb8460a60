"""Fields that come from tags and notes."""

import numpy as np

from llmmob_tui.analysis.fields.field import Field, Need
from llmmob_tui.analysis.study import Study
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask, TextColumn
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.run import Lists
from llmmob_tui.model.values import LabelLists, Texts
from llmmob_tui.model.vocabulary import Vocabulary

NOTES = Need(lambda study: study.review.error and f"the notes: {study.review.error}")


def reviewed(study: Study) -> Mask:
    if study.review.error:
        raise LlmmobError(study.review.error)
    return study.mask(study.review.marks)


def _spread(study: Study, rows: list[int], lengths: list[int] | Ints) -> Ints:
    every = np.zeros(len(study.run), np.int64)
    every[rows] = lengths
    return every


def _tags(study: Study) -> LabelLists:
    marks = dict(sorted(study.review.marks.items()))
    tags, items = columnar.distinct(columnar.strings([t for m in marks.values() for t in m.tags]))
    lengths = _spread(study, list(marks), [len(mark.tags) for mark in marks.values()])
    return LabelLists(Vocabulary(tags), Lists(items, columnar.offsets_of(lengths)), completes=True)


def _notes(study: Study) -> Texts:
    marks = study.review.marks
    notes = columnar.strings(["", *(mark.note for mark in marks.values())])
    index = _spread(study, list(marks), np.arange(1, len(marks) + 1))
    return Texts(TextColumn([columnar.take(notes, index)]), is_optional=True)


FIELDS = (
    Field(
        "tag", LabelLists, "a tag, any or none", _tags, (NOTES,), "tags", lambda s: s.review.marks
    ),
    Field(
        "note",
        Texts,
        "text in the note, or any",
        _notes,
        (NOTES,),
        "note",
        lambda s: s.review.marks,
    ),
)
