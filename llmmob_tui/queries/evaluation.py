"""What `llmmob eval` and `evaluate` return: whole runs, a slice of each, or groups within each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.model.source import Source
from llmmob_tui.output.table import Table, text_column
from llmmob_tui.support import progress
from llmmob_tui.tables.runs import runs_table
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.leaderboard import Standing, all_metrics, leaderboard

if TYPE_CHECKING:
    from llmmob_tui.workspace.open_run import OpenRun


@dataclass(frozen=True)
class Outcome:
    table: Table
    problems: Sequence[Problem] = ()
    failures: Sequence[str] = ()
    """One line for each run that could not be scored at all."""

    @property
    def complete(self) -> bool:
        return not self.failures and not any(problem.left_out for problem in self.problems)


def _require_any(found: Sequence[object], failures: Sequence[str]) -> None:
    if not found:
        raise LlmmobError(
            failures[0] + (f" (and {len(failures) - 1} more)" if failures[1:] else "")
        )


def evaluate_whole(
    workspace: Workspace, sources: Sequence[Source], *, intervals: bool, ranked: bool
) -> Outcome:
    board = leaderboard(workspace, sources, intervals=intervals, grouped=ranked)
    _require_any(board.standings, board.failures)
    problems = [problem for item in board.standings for problem in item.summary.problems]
    return Outcome(runs_table(board.standings, workspace.options.k), problems, board.failures)


def slice_standing(opened: "OpenRun", where: str, *, intervals: bool) -> Standing:
    from llmmob_tui.analysis import scores, statistics

    rows = opened.select(where)
    if not len(rows):
        raise LlmmobError(f"no sample of {opened.name} matches the filter")
    standing = Standing(opened.source, scores.summarise(opened.run, rows))
    if intervals:
        metrics = all_metrics(opened.workspace.options.k, opened.run.depth)
        standing.intervals = statistics.intervals(opened.run, rows, metrics)
    return standing


def _stacked(tables: dict[str, Table]) -> Table:
    """The groups of several runs, under the columns of the run with the longest lists."""
    widest = max(tables.values(), key=lambda table: len(table.columns))
    rows = [{"run": name} | row for name, table in tables.items() for row in table.rows()]
    groups = [number for number, table in enumerate(tables.values()) for _ in range(len(table))]
    columns = [*([text_column("Run", "run")] if len(tables) > 1 else []), *widest.columns]
    notes = list(dict.fromkeys(note for table in tables.values() for note in table.notes))
    return Table.of_rows(
        widest.title, columns, rows, fields=widest.fields, notes=notes, groups=groups
    )


def evaluate_slices(
    workspace: Workspace,
    openers: Sequence[Callable[[], "OpenRun"]],
    *,
    where: str,
    by: str | None,
    intervals: bool,
) -> Outcome:
    """Opens one run at a time, so that only one is in memory."""
    from llmmob_tui.tables.groups import grouped_table

    if by and intervals:
        raise LlmmobError(
            "intervals are for whole runs or one slice; leave out --by, or use --where"
        )
    standings, tables, problems, failures = [], {}, list[Problem](), []
    for done, opener in enumerate(openers):
        with progress.step(done, len(openers)):
            try:
                opened = opener()
                if by:
                    table = grouped_table(opened, opened.select(where), by)
                    tables[opened.name] = Table.of_rows(
                        table.title,
                        table.columns,
                        table.rows(),
                        fields=table.fields,
                        notes=table.notes,
                    )
                else:
                    standings.append(slice_standing(opened, where, intervals=intervals))
                problems += opened.problems
            except LlmmobError as error:
                failures.append(str(error))
    _require_any([*standings, *tables], failures)
    table = _stacked(tables) if by else runs_table(standings, workspace.options.k)
    return Outcome(table.with_notes(f"Filter: {where}") if where else table, problems, failures)
