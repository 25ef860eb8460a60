"""The page for a colleague without a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from llmmob_tui.analysis.checks import check_results
from llmmob_tui.analysis.statistics import SEED
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import select
from llmmob_tui.metrics import ACC_1
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output import html
from llmmob_tui.output.table import Table
from llmmob_tui.queries.evaluation import board_outcome, scored
from llmmob_tui.queries.outcome import Outcome
from llmmob_tui.queries.paper import paper
from llmmob_tui.support import progress
from llmmob_tui.support.wording import listed
from llmmob_tui.tables import charts, plots
from llmmob_tui.tables.checks import checks_table
from llmmob_tui.tables.differences import comparison_table
from llmmob_tui.tables.findings import findings_table
from llmmob_tui.tables.review import review_summary
from llmmob_tui.tables.samples import samples_table
from llmmob_tui.version import __version__
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.experiment import Design
from llmmob_tui.workspace.leaderboard import Leaderboard, Standing, by_test_set
from llmmob_tui.workspace.paired_runs import compare
from llmmob_tui.workspace.snapshot import Snapshot

_MISSES_SHOWN = 8
_CHECKS_SHOWN = 30


def _fitness_as_reference(item: Standing) -> tuple[bool, bool, float]:
    return item.is_ranked, not item.source.baseline, item.summary.tally.score(ACC_1)


def _comparisons(workspace: Workspace, standings: Sequence[Standing]) -> Iterator[str]:
    for rivals in by_test_set(standings).values():
        if len(rivals) > 1:
            best = max(rivals, key=_fitness_as_reference)
            others = [
                workspace.open(item.source, details=False) for item in rivals if item is not best
            ]
            reference, refused = workspace.open(best.source, details=False), list[str]()
            if compared := compare(reference, others, refused=refused):
                yield html.table_html(comparison_table(compared))
            yield from (html.element("p", f"{line}.") for line in refused)


def _paper_table(workspace: Workspace, board: Leaderboard, design: Design) -> list[str]:
    """Only a table that was asked for may stop the report."""
    if design == Design() and sum(not item.source.baseline for item in board.standings) < 2:
        return []
    try:
        body = html.table_html(paper(workspace, board, design).table, caption=False)
    except LlmmobError as error:
        if design != Design():
            raise
        body = html.element("p", f"No table: {error}.")
    return [html.element("h2", "Table"), body]


def _review(study: Study) -> Iterator[Table]:
    if (summary := review_summary(study)) is not None:
        yield summary


def _checks(study: Study) -> Iterator[Table]:
    if found := [(study.name, result) for result in check_results(study)]:
        table = replace(checks_table(found[:_CHECKS_SHOWN]), title="Checks of the files")
        yield table.with_notes(*[f"{len(found):,} in all."] * (len(found) > _CHECKS_SHOWN))


def _some_misses(study: Study) -> Iterator[Table]:
    if len(misses := select(study, wrong_at=1)):
        count = min(_MISSES_SHOWN, len(misses))
        drawn = np.random.default_rng(SEED).choice(misses, count, replace=False)
        table = replace(samples_table(study, np.sort(drawn), review=False), title="Misses")
        yield table.with_notes(f"{count} of {len(misses):,} misses, at random.")


def _run_section(study: Study, *, is_open: bool) -> str:
    rows = select(study)
    drawn = filter(None, [*plots.slice_plots(study), plots.confusion_map(study)])
    bars = [charts.rank_chart(study, rows), charts.kind_chart(study, rows)]
    bars += [charts.user_spread_chart(study, rows)] if study.run.has_users else []
    parts = [
        html.table_html(findings_table(study)),
        html.side_by_side(html.chart_html(chart, study.name) for chart in drawn),
        html.side_by_side(html.table_html(table, caption=False) for table in bars),
        *map(html.table_html, [*_review(study), *_checks(study), *_some_misses(study)]),
    ]
    return html.folded(study.name, "".join(parts), is_open=is_open)


def _settings(workspace: Workspace) -> str:
    options = workspace.options
    mapped = "".join(f" Column {name} is the {role}." for role, name in options.columns.items())
    return (
        f"llmmob-tui {__version__}. Cut-offs {', '.join(map(str, options.k))}. "
        "A sample without an answer counts as wrong. "
        "F1 is of the first guess, weighted by support. "
        f"Intervals and tests resample users with seed {SEED}. Prompts are rebuilt with "
        f"{options.history} history stays and {options.context} context stays.{mapped}"
    )


def report(workspace: Workspace, paths: Sequence[Path], design: Design) -> tuple[str, Outcome]:
    """The page, and the leaderboard on it. `design` is that of the paper's table."""
    workspace = Snapshot(workspace)
    sources, unreadable = workspace.find(paths, baselines=True)
    board = scored(workspace, sources, intervals=True)
    outcome, standings = board_outcome(workspace, board), board.standings
    table = outcome.table.with_notes(*(f"Not scored: {failure}" for failure in outcome.failures))
    title = "Next-place predictions: " + listed(path.resolve().name for path in paths)
    parts = [
        html.element("h2", "Leaderboard"),
        html.table_html(table, caption=False),
        html.side_by_side(
            map(html.chart_html, plots.run_plots(standings, workspace.options.labels))
        ),
        *_paper_table(workspace, board, design),
    ]
    if comparisons := list(_comparisons(workspace, standings)):
        lead = (
            "Each run and baseline against the model's run with the highest Acc@1 on its test set."
        )
        parts += [html.element("h2", "Comparisons"), html.element("p", lead), *comparisons]
    parts.append(html.element("h2", "Runs"))
    runs = [item for item in standings if not item.source.baseline]
    for done, standing in enumerate(runs):
        with progress.step(done, len(runs)):
            parts.append(_run_section(workspace.open(standing.source), is_open=done == 0))
    parts += [html.element("h2", "Settings"), html.element("p", _settings(workspace))]
    return html.page(title, parts), outcome.after(unreadable)
