"""The scores of runs. Those of whole runs may come from the cache, with no array library loaded."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from llmmob_tui.model.problems import Problem
from llmmob_tui.model.source import Source
from llmmob_tui.output.table import Table
from llmmob_tui.queries.outcome import Outcome, require_any
from llmmob_tui.tables.runs import runs_table
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.factors import path_factors
from llmmob_tui.workspace.leaderboard import Leaderboard, Standing, leaderboard
from llmmob_tui.workspace.snapshot import Snapshot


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


def _with_surplus(outcome: Outcome, wholes: Sequence[Standing]) -> Outcome:
    """Samples that count twice do so in any slice of their run too."""
    found = (item.surplus for item in wholes)
    return outcome.after([own for own in found if own and own not in outcome.problems])


def _filtered(
    workspace: Workspace,
    sources: Sequence[Source],
    where: str,
    by: str | None,
    *,
    intervals: bool,
    ranked: bool,
) -> Outcome:
    """Each run's slice keeps the whole run's test set and marks, and both come from one reading."""
    from llmmob_tui.filters.draws import split_draw
    from llmmob_tui.queries.slices import Slice, joined, needs_details, score_slices
    from llmmob_tui.workspace.run_filter import choose, choose_runs, match_runs

    paths = [(s.name, path_factors(s, workspace.options_at(s.path).factors)) for s in sources]
    chosen, undecided = choose(sources, paths, where)
    details = needs_details(undecided, by)
    workspace = Snapshot(workspace, chosen if details else ())

    @cache
    def slices_of(runs: tuple[Source, ...], terms: str) -> list[Slice]:
        openers = [partial(workspace.open, s, details=needs_details(terms, by)) for s in runs]
        return score_slices(openers, terms, by, intervals=intervals, is_alone=len(chosen) == 1)

    def visit(item: Standing) -> None:
        (is_kept,), terms = match_runs([(item.source.name, item.factors)], undecided)
        if is_kept and (terms or by) and item.source in chosen and not split_draw(terms)[1]:
            slices_of((item.source,), terms)

    board = leaderboard(
        workspace, sources if ranked else chosen, intervals=False, grouped=ranked, visit=visit
    )
    require_any(readable := [s for s in board.standings if s.source in chosen], board.failures)
    kept, terms = choose_runs(readable, undecided)
    wholes = {item.source: item for item in kept}

    def marked(parts: Sequence[Standing]) -> Table:
        own = [replace(wholes[p.source], summary=p.summary, intervals=p.intervals) for p in parts]
        return board_outcome(workspace, Leaderboard(own, [])).table

    if terms or by:
        batches = [tuple(wholes)] if split_draw(terms)[1] else [(source,) for source in wholes]
        outcome = joined([own for runs in batches for own in slices_of(runs, terms)], marked)
        outcome = _with_surplus(outcome, kept)
    else:
        parts = scored(workspace, list(wholes), intervals=intervals, ranked=False).standings
        outcome = Outcome(marked(parts), problems_of(parts))
    return replace(outcome, failures=[*board.failures, *outcome.failures]).filtered(where)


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
    if where:
        ranked = ranked and not by
        return _filtered(workspace, sources, where, by, intervals=intervals, ranked=ranked)
    if not by:
        return evaluate_whole(workspace, sources, intervals=intervals, ranked=ranked)
    from llmmob_tui.queries.slices import evaluate_slices, needs_details

    openers = [partial(workspace.open, s, details=needs_details("", by)) for s in sources]
    outcome = evaluate_slices(openers, workspace.options.k, where="", by=by, intervals=intervals)
    wholes = leaderboard(workspace, sources, intervals=False, grouped=False).standings
    return _with_surplus(outcome, wholes)
