"""The scores of a slice of each run, or of groups within each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from llmmob_tui.analysis.fields.registry import FIELDS, fields_of
from llmmob_tui.analysis.grouping import fields_in
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.draws import split_draw
from llmmob_tui.filters.matching import caveats, fields_used, select
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.output.table import Row, Table, text_column
from llmmob_tui.queries.outcome import Outcome, require_any
from llmmob_tui.reading.names import simplify
from llmmob_tui.support import progress
from llmmob_tui.tables.groups import grouped_table
from llmmob_tui.tables.runs import runs_table
from llmmob_tui.workspace.factors import path_factors
from llmmob_tui.workspace.leaderboard import Standing, slice_standing
from llmmob_tui.workspace.run_filter import RUN
from llmmob_tui.workspace.shared_draw import draw_together


def needs_details(where: str, by: str | None = None) -> bool:
    """Whether a run has to be read with its lists, texts and other columns for their fields."""
    names = [*fields_used(where), *(fields_in(by) if by else ())]
    fields = (FIELDS.get(name.lower()) for name in names)
    return any(field is None or any(need.details for need in field.needs) for field in fields)


def _named(name: str, table: Table, *, detached: bool) -> Table:
    """With the run's name in each row. Detached, it no longer keeps the run in memory."""

    def fetch(ids: Ints) -> list[Row]:
        return [{"run": name} | row for row in table.fetch(ids)]

    if not detached:
        return replace(table, fetch=fetch)
    columns = [column._replace(sort_key=None) for column in table.columns]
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


class Slice(NamedTuple):
    """What one run gave: its scores, or those of its groups, or else why not."""

    standing: Standing | None = None
    groups: Table | None = None
    problems: Sequence[Problem] = ()
    failure: str = ""


def refuse_factors(study: Study, by: str | None) -> None:
    """Groups are made within a run, where a factor has one value."""
    if not by:
        return
    factors = {RUN, *path_factors(study.source, study.options.factors), *study.summary.metadata}
    for name in fields_in(by):
        if simplify(name) in set(map(simplify, factors)) - fields_of(study).keys():
            raise LlmmobError(
                f"{name} is a factor of whole runs, and --by groups the samples of each; "
                f"`llmmob table` with --rows {name} averages runs by it"
            )


def _slice(
    study: Study, rows: Ints, where: str, by: str | None, *, intervals: bool, is_alone: bool
) -> Slice:
    """Unless the run is alone, the result does not keep it in memory."""
    try:
        refuse_factors(study, by)
        if by:
            table = grouped_table(study, rows, by, with_intervals=intervals)
            found = Slice(groups=_named(study.name, table, detached=not is_alone))
        else:
            found = Slice(slice_standing(study, rows, intervals=intervals))
        return found._replace(problems=[*study.problems, *caveats(study, where)])
    except LlmmobError as error:
        doubts = [] if len(rows) else [own.cause for own in caveats(study, where)]
        return Slice(failure="; ".join([str(error), *doubts]))


def score_slices(
    openers: Sequence[Callable[[], Study]],
    where: str,
    by: str | None,
    *,
    intervals: bool,
    is_alone: bool,
) -> list[Slice]:
    """Runs are read one at a time, unless they have to share a draw."""
    score = partial(_slice, where=where, by=by, intervals=intervals, is_alone=is_alone)
    (rest, draw), slices, studies, matching = split_draw(where), [], [], []
    for done, opener in enumerate(openers):
        with progress.step(done, len(openers)):
            try:
                rows = select(study := opener(), rest)
            except LlmmobError as error:
                slices.append(Slice(failure=str(error)))
                continue
            if draw:
                studies.append(study)
                matching.append(rows)
            else:
                slices.append(score(study, rows))
    selected = draw_together(studies, matching, draw)
    slices += map(score, studies, selected.rows)
    if selected.caveats:
        slices[-1] = slices[-1]._replace(problems=[*slices[-1].problems, *selected.caveats])
    return slices


def joined(slices: Sequence[Slice], table_of: Callable[[list[Standing]], Table]) -> Outcome:
    failures = [item.failure for item in slices if item.failure]
    require_any([item for item in slices if not item.failure], failures)
    standings = [item.standing for item in slices if item.standing]
    groups = [item.groups for item in slices if item.groups is not None]
    problems = [problem for item in slices for problem in item.problems]
    return Outcome(_stacked(groups) if groups else table_of(standings), problems, failures)


def evaluate_slices(
    openers: Sequence[Callable[[], Study]],
    cutoffs: Sequence[int],
    *,
    where: str,
    by: str | None,
    intervals: bool,
) -> Outcome:
    slices = score_slices(openers, where, by, intervals=intervals, is_alone=len(openers) == 1)
    return joined(slices, partial(runs_table, cutoffs=cutoffs)).filtered(where)
