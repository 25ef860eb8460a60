"""The scores of whole runs, which may come from the cache without loading an array library."""

from collections.abc import Sequence

from llmmob_tui.model.source import Source
from llmmob_tui.queries.outcome import Outcome, require_any
from llmmob_tui.tables.runs import runs_table
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.leaderboard import leaderboard


def evaluate_whole(
    workspace: Workspace, sources: Sequence[Source], *, intervals: bool, ranked: bool
) -> Outcome:
    board = leaderboard(workspace, sources, intervals=intervals, grouped=ranked)
    require_any(board.standings, board.failures)
    problems = [problem for item in board.standings for problem in item.summary.problems]
    return Outcome(runs_table(board.standings, workspace.options.k), problems, board.failures)
