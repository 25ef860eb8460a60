"""The scores of runs. Those of whole runs may come from the cache, with no array library loaded."""

from collections.abc import Sequence
from dataclasses import replace

from llmmob_tui.model.problems import Problem
from llmmob_tui.model.source import Source
from llmmob_tui.queries.outcome import Outcome, require_any
from llmmob_tui.tables.runs import runs_table
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.leaderboard import Leaderboard, Standing, leaderboard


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
    from llmmob_tui.queries.sliced_runs import SlicedRuns
    from llmmob_tui.queries.slices import joined

    runs = SlicedRuns(workspace, sources, where, by, intervals=intervals)
    wholes, slices = runs.score(ranked=ranked and not by)
    outcome = joined(slices, lambda parts: board_outcome(workspace, Leaderboard(parts, [])).table)
    # What the dataset says of a run holds for any slice of it too.
    of_wholes = [own for item in wholes.standings for own in item.dataset_problems]
    outcome = outcome.after([own for own in of_wholes if own not in outcome.problems])
    return replace(outcome, failures=[*wholes.failures, *outcome.failures]).filtered(where)
