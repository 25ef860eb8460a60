"""Marks a table whose scores rest on aliases, in whichever format it is then written."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from os.path import abspath, basename
from typing import Any

from llmmob_tui.model.problems import Problem
from llmmob_tui.output.table import Alert, ColumnFetch, Row, Table
from llmmob_tui.support.wording import counted, listed

ALIASES = "aliases"


def alias_notes(problems: Iterable[Problem]) -> list[Alert]:
    """One note if any of the runs with these problems was scored with aliases."""
    runs = {problem.file: problem.cause for problem in problems if problem.is_aliasing}
    names = [basename(abspath(path)) for path in runs]
    if len(runs) > 1:
        return [Alert(f"Aliases were used in {counted(len(runs), 'run')}: {listed(names, 4)}.")]
    return [Alert(f"In {name}, {cause}.") for name, cause in zip(names, runs.values(), strict=True)]


def _marked(row: Row) -> Row:
    return row if ALIASES in row else row | {ALIASES: True}


def _with_key(table: Table) -> Table:
    def rows(ids: Any) -> list[Row]:
        return list(map(_marked, table.fetch(ids)))

    fetch: Callable[[Any], list[Row]] = rows
    if isinstance(own := table.fetch, ColumnFetch):
        fetch = ColumnFetch(rows, lambda ids: _marked(own.columns(ids)))
    records = None if table.records is None else _with_key(table.records)
    return replace(table, fetch=fetch, fields=[*table.fields, ALIASES], records=records)


def marking_aliases(table: Table, problems: Iterable[Problem]) -> Table:
    """With a note for people and, for programs, `aliases` in each row that does not say itself."""
    notes = alias_notes(problems)
    if not notes or ALIASES in table.fields:
        return table
    return _with_key(table).with_notes(*(note for note in notes if note not in table.notes))
