"""A table that makes its rows on demand, so that a million cost no more than a page."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

from llmmob_tui.metrics import Metric
from llmmob_tui.support import progress

Row = dict[str, Any]
"""The object that JSON gets. Keys that start with `_` serve the columns, and are not exported."""

PAGE = 1000


class Alert(str):
    """A note that must not be overlooked."""


INCOMPLETE = Alert("Incomplete: a file or row was left out, so this covers only part of the run.")
STARS = "* p < 0.05, ** p < 0.01, *** p < 0.001"


class Cell(NamedTuple):
    text: str
    aside: str = ""
    """An interval, which narrow layouts put elsewhere."""
    best: bool = False
    mark: str = ""
    """A sign right after a figure, such as stars of significance."""
    bar: float | None = None
    emphasis: tuple[int, int] | None = None
    is_fault: bool = False
    second: bool = False
    """Second best."""
    suffix: str = ""
    """Stays on the line and is never shortened, such as "± 0.01" or "(unfinished)"."""

    @property
    def tail(self) -> str:
        return f"{self.mark} {self.suffix}".rstrip()


class Column(NamedTuple):
    label: str
    render: Callable[[Row], str | Cell]
    numeric: bool = False
    stretch: int = 0
    """Its share of the spare width. A column without one is as wide as its text."""
    sort_key: Callable[[], Any] | None = None
    """Gives numbers that can be indexed by row id."""
    descending: bool = False
    """The direction in which it is first sorted."""
    holds_names: bool = False
    """Its cells are names that differ somewhere, and keep that part when they are shortened."""
    groups: tuple[str, ...] = ()
    """Headers above its label, outermost first, which neighbours share."""
    metric: Metric | None = None
    """That of its figures, where code has to find it."""
    sorts_across_groups: bool = False
    """Its values compare between the table's groups of rows, so sorting may mix those."""
    key: str = ""
    """Every sortable column has its own, by which an order finds it again in a later table."""

    @property
    def full_label(self) -> str:
        return " ".join([*self.groups, self.label]).strip()

    def cell(self, row: Row) -> Cell:
        rendered = self.render(row)
        return Cell(rendered) if isinstance(rendered, str) else rendered


class ColumnFetch:
    """A table's `fetch` that can also give a page as one row, whose values are whole columns."""

    def __init__(self, rows: Callable[[Any], list[Row]], columns: Callable[[Any], Row]) -> None:
        self.rows, self.columns = rows, columns

    def __call__(self, ids: Any) -> list[Row]:
        return self.rows(ids)


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """What every command, screen and function gives."""

    title: str
    columns: Sequence[Column]
    """For people. JSON and CSV get the rows themselves."""
    ids: Any
    """A sequence or an array of the rows' ids, in order."""
    fetch: Callable[[Any], list[Row]]
    fields: Sequence[str] = ()
    """The CSV header of a table without rows."""
    notes: Sequence[str] = ()
    groups: Sequence[int] | None = None
    """By row id. Sorting keeps each group together, where its first row stands."""
    locate: Callable[[Row], int | None] | None = None
    """The id here of a row from an earlier state of the table, so that a cursor can follow it."""
    records: "Table | None" = None
    """What programs get, where its rows are not those that people see."""

    @classmethod
    def of_rows(
        cls, title: str, columns: Sequence[Column], rows: Sequence[Row], **more: Any
    ) -> "Table":
        return cls(title, columns, range(len(rows)), lambda ids: [rows[i] for i in ids], **more)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def text_columns(self) -> list[Column]:
        """Without the bars, which have no label and which only the app and the report draw."""
        return [column for column in self.columns if column.label]

    def header_spans(self) -> list[list[tuple[str, int]]]:
        """The lines above the labels: each header, with the number of columns under it."""
        paths = [column.groups for column in self.text_columns]
        return [
            [
                (path[level] if level < len(path) else "", len(list(under)))
                for path, under in groupby(path[: level + 1] for path in paths)
            ]
            for level in range(max(map(len, paths), default=0))
        ]

    def rows(self, start: int = 0, stop: int | None = None) -> list[Row]:
        ids = self.ids[start:stop]
        return self.fetch(ids) if len(ids) else []

    def page_ids(self, size: int = PAGE) -> Iterator[Any]:
        for start in range(0, len(self), size):
            progress.report("Writing", start / len(self))
            yield self.ids[start : start + size]

    def pages(self) -> Iterator[list[Row]]:
        return map(self.fetch, self.page_ids())

    def starts_group(self, index: int) -> bool:
        groups, ids = self.groups, self.ids
        return groups is not None and index > 0 and groups[ids[index]] != groups[ids[index - 1]]

    def slice(self, start: int, stop: int) -> "Table":
        return replace(self, ids=self.ids[start:stop])

    def with_notes(self, *notes: str) -> "Table":
        return replace(self, notes=[*self.notes, *notes])

    def sorted_by(self, column: Column, descending: bool) -> "Table":
        import numpy as np

        assert column.sort_key is not None
        ids = np.asarray(self.ids, np.int64)
        keys = np.asarray(column.sort_key())[ids]
        ids = ids[np.argsort(-keys if descending else keys, kind="stable")]
        if self.groups is None or column.sorts_across_groups:
            return replace(self, ids=ids, groups=None)
        _, first, group = np.unique(np.asarray(self.groups)[ids], True, True)
        return replace(self, ids=ids[np.argsort(first[group], kind="stable")])


def score_text(value: float | None) -> str:
    return "" if value is None or math.isnan(value) else f"{value:.4f}"


def interval_text(interval: Sequence[float] | None, *, signed: bool = False) -> str:
    style = "+.4f" if signed else ".4f"
    return f"[{interval[0]:{style}}, {interval[1]:{style}}]" if interval else ""


def stars(p: float) -> str:
    return "*" * sum(p < level for level in (0.05, 0.01, 0.001))


def text_column(label: str, key: str, **more: Any) -> Column:
    return Column(label, lambda row: "" if row[key] is None else str(row[key]), key=key, **more)


def count_column(label: str, key: str, **more: Any) -> Column:
    more = {"numeric": True, "descending": True} | more
    return Column(
        label, lambda row: "" if row.get(key) is None else f"{row[key]:,}", key=key, **more
    )


def score_column(label: str, key: str, **more: Any) -> Column:
    return Column(
        label, lambda row: score_text(row[key]), numeric=True, descending=True, key=key, **more
    )


def bar_column(value: Callable[[Row], float]) -> Column:
    return Column("", lambda row: Cell("", bar=value(row)), stretch=1)
