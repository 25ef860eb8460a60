"""The scores of a slice of each run, or of groups within each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from llmmob_tui.analysis.fields.registry import need_details
from llmmob_tui.analysis.grouping import fields_in
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import caveats, fields_used, select
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.output.table import Row, Table, text_column
from llmmob_tui.queries.outcome import Outcome, require_any
from llmmob_tui.support import progress
from llmmob_tui.tables.groups import grouped_table
from llmmob_tui.tables.runs import runs_table
from llmmob_tui.workspace.leaderboard import slice_standing

Result = TypeVar("Result")


def needs_details(where: str, by: str | None = None) -> bool:
    return need_details([*fields_used(where), *(fields_in(by) if by else ())])


def of_slice(study: Study, where: str, build: Callable[[Study, Ints], Table]) -> Outcome:
    """One table of the samples that match a filter."""
    table = build(study, select(study, where))
    return Outcome(table, [*study.problems, *caveats(study, where)])


def _named(name: str, table: Table, *, detached: bool) -> Table:
    """With the run's name in each row. Detached, it no longer keeps the run in memory."""

    def fetch(ids: Ints) -> list[Row]:
        return [{"run": name} | row for row in table.fetch(ids)]

    if not detached:
        return replace(table, fetch=fetch)
    columns = [replace(column, sort_key=None) for column in table.columns]
    return Table.of_rows(
        table.title, columns, fetch(table.ids), fields=table.fields, notes=table.notes
    )


def _stacked(tables: Sequence[Table]) -> Table:
    """The groups of several runs, under the columns of the run with the longest lists."""
    if len(tables) == 1:
        return tables[0]
    widest = max(tables, key=lambda table: len(table.columns))
    rows = [row for table in tables for row in table.rows()]
    groups = [number for number, table in enumerate(tables) for _ in range(len(table))]
    columns = [text_column("Run", "run", holds_names=True), *widest.columns]
    notes = list(dict.fromkeys(note for table in tables for note in table.notes))
    return Table.of_rows(
        widest.title, columns, rows, fields=widest.fields, notes=notes, groups=groups
    )


def each_slice(
    openers: Sequence[Callable[[], Study]], where: str, build: Callable[[Study, Ints], Result]
) -> tuple[list[Result], list[Problem], list[str]]:
    """The results, problems and failures. Runs open one at a time, so only one is in memory."""
    results, problems, failures = [], list[Problem](), []
    for done, opener in enumerate(openers):
        with progress.step(done, len(openers)):
            try:
                study = opener()
                results.append(build(study, select(study, where)))
                problems += [*study.problems, *caveats(study, where)]
            except LlmmobError as error:
                failures.append(str(error))
    require_any(results, failures)
    return results, problems, failures


def evaluate_slices(
    openers: Sequence[Callable[[], Study]],
    cutoffs: Sequence[int],
    *,
    where: str,
    by: str | None,
    intervals: bool,
) -> Outcome:
    def groups(study: Study, rows: Ints) -> Table:
        table = grouped_table(study, rows, by or "", with_intervals=intervals)
        return _named(study.name, table, detached=len(openers) > 1)

    if by:
        tables, problems, failures = each_slice(openers, where, groups)
        table = _stacked(tables)
    else:
        score = partial(slice_standing, intervals=intervals)
        standings, problems, failures = each_slice(openers, where, score)
        table = runs_table(standings, cutoffs)
    return Outcome(table.with_notes(f"Filter: {where}") if where else table, problems, failures)
