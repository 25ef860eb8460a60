"""The scores of runs. Those of whole runs may come from the cache, with no array library loaded."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from llmmob_tui.model.problems import Problem
from llmmob_tui.model.source import Source
from llmmob_tui.queries.outcome import Outcome, require_any
from llmmob_tui.tables.runs import runs_table
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.leaderboard import Leaderboard, Standing, leaderboard, slice_standing


def scored(
    workspace: Workspace, sources: Sequence[Source], *, intervals: bool = False, ranked: bool = True
) -> Leaderboard:
    board = leaderboard(workspace, sources, intervals=intervals, grouped=ranked)
    require_any(board.standings, board.failures)
    return board


def problems_of(standings: Sequence[Standing]) -> list[Problem]:
    return [problem for item in standings for problem in item.summary.problems]


def board_outcome(workspace: Workspace, board: Leaderboard) -> Outcome:
    options = workspace.options
    table = runs_table(board.standings, options.k, options.labels, by_factor=bool(options.factors))
    return Outcome(table, problems_of(board.standings), board.failures)


def evaluate_whole(
    workspace: Workspace, sources: Sequence[Source], *, intervals: bool, ranked: bool
) -> Outcome:
    return board_outcome(workspace, scored(workspace, sources, intervals=intervals, ranked=ranked))


def _sliced(workspace: Workspace, board: Leaderboard, where: str, *, intervals: bool) -> Outcome:
    """Each run's slice keeps the whole run's test set and marks."""
    from llmmob_tui.queries.slices import each_slice, needs_details

    wholes = {item.source: item for item in board.standings}
    openers = [partial(workspace.open, source, details=needs_details(where)) for source in wholes]
    parts, problems, failures = each_slice(
        openers, where, partial(slice_standing, intervals=intervals)
    )
    marked = [replace(wholes[p.source], summary=p.summary, intervals=p.intervals) for p in parts]
    outcome = board_outcome(workspace, Leaderboard(marked, [*board.failures, *failures]))
    return replace(outcome, problems=problems)


def evaluate_runs(
    workspace: Workspace,
    sources: Sequence[Source],
    *,
    where: str = "",
    by: str | None = None,
    intervals: bool,
    ranked: bool,
) -> Outcome:
    """The filter chooses runs by their factors, and then samples."""
    if not (where or by):
        return evaluate_whole(workspace, sources, intervals=intervals, ranked=ranked)
    from llmmob_tui.queries.slices import evaluate_slices, needs_details
    from llmmob_tui.workspace.run_filter import choose_runs

    board, rest = Leaderboard(), ""
    if where:
        board = scored(workspace, sources, ranked=ranked and not by)
        board.standings, rest = choose_runs(board.standings, where)
        sources = [item.source for item in board.standings]
    if by:
        openers = [partial(workspace.open, s, details=needs_details(rest, by)) for s in sources]
        k = workspace.options.k
        outcome = evaluate_slices(openers, k, where=rest, by=by, intervals=intervals)
        return replace(outcome, failures=[*board.failures, *outcome.failures])
    if rest:
        outcome = _sliced(workspace, board, rest, intervals=intervals)
    else:
        if intervals:
            chosen = scored(workspace, sources, intervals=True, ranked=False).standings
            found = {item.source: item.intervals for item in chosen}
            board.standings = [replace(s, intervals=found.get(s.source)) for s in board.standings]
        outcome = board_outcome(workspace, board)
    return replace(outcome, table=outcome.table.with_notes(f"Filter: {where}"))
