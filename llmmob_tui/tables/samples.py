"""Samples with their answers and reasons."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from llmmob_tui.analysis.fields.registry import FIELDS, values_of
from llmmob_tui.analysis.fields.review import NOTES
from llmmob_tui.analysis.place_names import named, named_list
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Floats, Ints
from llmmob_tui.model.run import Run
from llmmob_tui.model.values import Labels, Numbers, Texts, Values
from llmmob_tui.output.field_cells import FieldCells
from llmmob_tui.output.table import INCOMPLETE, Cell, Column, ColumnFetch, Row, Table, text_column

_MOST_SLOTS_SHOWN = 50


def notes_on(run: Run) -> list[str]:
    return [] if run.complete else [INCOMPLETE]


def ranked_list(places: Sequence[str | None], rank: int | None) -> Cell:
    """The list with its truth in brackets, so that the mark survives without colour."""
    if not places:
        return Cell("(no answer)")
    words = [place or "·" for place in places[:_MOST_SLOTS_SHOWN]]
    gap = " " if all(word.isalnum() or word == "·" for word in words) else "; "
    emphasis = None
    if rank and rank <= len(words):
        words[rank - 1] = f"[{words[rank - 1]}]"
        start = len(gap.join([*words[: rank - 1], ""]))
        emphasis = start, start + len(words[rank - 1])
    more = f" … {len(places):,} in all" if len(places) > len(words) else ""
    return Cell(gap.join(words) + more, emphasis=emphasis)


def _exported(study: Study) -> dict[str, Values]:
    fields = (field for field in FIELDS.values() if field.column)
    # Where the notes cannot be read, that is reported and the rest is still exported.
    fields = (field for field in fields if NOTES in field.needs or not field.lacking(study))
    return {str(field.column): field.of(study) for field in fields}


def sample_columns(study: Study, rows: Ints) -> dict[str, Any]:
    """The exported fields of some rows, as Arrow arrays or lists."""
    columns = {name: values.export(rows) for name, values in _exported(study).items()}
    return columns | {"complete": [study.run.complete] * len(rows)}


def _sample_cells(study: Study, rows: Ints) -> Row:
    """What programs get of `sample_rows`, column by column."""
    cells = {name: FieldCells(values, rows) for name, values in _exported(study).items()}
    extra = {name: FieldCells(Texts(own), rows) for name, own in study.run.details.extras.items()}
    return cells | {"complete": study.run.complete} | ({"extra": extra} if extra else {})


def sample_rows(study: Study, rows: Ints) -> list[Row]:
    columns = {
        name: column if isinstance(column, list) else column.to_pylist()
        for name, column in sample_columns(study, rows).items()
    }
    if extras := {name: column.texts(rows) for name, column in study.run.details.extras.items()}:
        columns["extra"] = [
            dict(zip(extras, row, strict=True)) for row in zip(*extras.values(), strict=True)
        ]
    columns["_review"] = list(map(study.review.text_at, rows.tolist()))
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def sort_key(study: Study, field: str) -> Callable[[], Ints | Floats]:
    def key() -> Ints | Floats:
        values = values_of(study, field)
        assert isinstance(values, Labels | Numbers)
        return values.sort_key()

    return key


def rank_text(rank: int | None) -> str:
    return str(rank or "–")


def key_columns(study: Study) -> list[Column]:
    user = text_column("User", "user", sort_key=sort_key(study, "user"))
    return [
        *[user] * study.run.has_users,
        text_column("#", "position", numeric=True, sort_key=sort_key(study, "position")),
        Column(
            "Truth",
            lambda row: named(study, row["truth"]),
            sort_key=sort_key(study, "truth"),
            key="truth",
        ),
    ]


def find_sample(run: Run, row: Row) -> int | None:
    for user in run.users.find([row["user"]]):
        rows = np.flatnonzero(run.user == user)
        for found in rows[run.position[rows] == row["position"]]:
            return int(found)
    return None


def review_text(row: Row) -> str:
    return str(row["_review"])


def samples_table(study: Study, rows: Ints, *, review: bool = True) -> Table:
    """With `review`, tags and notes get a column if the run has any."""
    run = study.run

    def predicted(row: Row) -> Cell:
        return ranked_list(named_list(study, row["prediction"], 1), row["rank"])

    columns = [
        *key_columns(study),
        Column(
            "Rank",
            lambda row: rank_text(row["rank"]),
            True,
            sort_key=sort_key(study, "rank"),
            key="rank",
        ),
        Column("Predicted", predicted, stretch=1),
        text_column("Reason", "reason", stretch=2),
    ]
    if review and study.review.by_reviewer:
        columns.insert(-1, Column("Review", review_text, stretch=1))
    fetch = ColumnFetch(partial(sample_rows, study), partial(_sample_cells, study))
    return Table(
        f"Samples of {study.name}",
        columns,
        rows,
        fetch,
        list(sample_columns(study, rows[:0])),
        notes_on(run),
        locate=partial(find_sample, run),
    )
