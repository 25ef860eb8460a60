"""The page for a colleague without a terminal."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from llmmob_tui.analysis.checks import check_results
from llmmob_tui.analysis.statistics import SEED
from llmmob_tui.filters.matching import select
from llmmob_tui.metrics import ACC_1
from llmmob_tui.output import html
from llmmob_tui.output.table import Table, bar_column
from llmmob_tui.queries.evaluation import evaluate_whole
from llmmob_tui.queries.outcome import Outcome
from llmmob_tui.support import progress
from llmmob_tui.support.wording import listed
from llmmob_tui.tables import charts
from llmmob_tui.tables.checks import checks_table
from llmmob_tui.tables.differences import comparison_table
from llmmob_tui.tables.runs import first_score
from llmmob_tui.tables.samples import samples_table
from llmmob_tui.version import __version__
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.leaderboard import Standing
from llmmob_tui.workspace.paired_runs import compare

_MISSES_SHOWN = 8
_FINDINGS_SHOWN = 30


def _accuracy_chart(board: Table) -> Table:
    name = board.columns[0]
    first = first_score(board)
    bar = bar_column(lambda row: next(iter(row["_scores"].values())))
    chart = Table(
        f"{first.label} of each run",
        [name, first, bar],
        board.ids,
        board.fetch,
        groups=board.groups,
    )
    return chart.sorted_by(first, descending=True)


def _fitness_as_reference(item: Standing) -> tuple[bool, bool, float]:
    return item.is_ranked, not item.source.baseline, item.summary.tally.score(ACC_1)


def _comparisons(workspace: Workspace, standings: Sequence[Standing]) -> Iterator[str]:
    for number in dict.fromkeys(item.test_set for item in standings):
        rivals = [item for item in standings if item.test_set == number]
        if len(rivals) > 1:
            best = max(rivals, key=_fitness_as_reference)
            others = [
                workspace.open(item.source, details=False) for item in rivals if item is not best
            ]
            compared = compare(workspace.open(best.source, details=False), others)
            yield html.table_html(comparison_table(compared))


def _run_section(workspace: Workspace, standing: Standing, *, is_open: bool) -> str:
    study = workspace.open(standing.source)
    rows, misses = select(study), select(study, wrong_at=1)
    drawn = np.random.default_rng(SEED).choice(
        misses, min(_MISSES_SHOWN, len(misses)), replace=False
    )
    tables = [
        chart(study, rows)
        for chart in (charts.rank_chart, charts.kind_chart, charts.user_spread_chart)
    ]
    tables += charts.time_charts(study, rows)
    body = html.side_by_side(html.table_html(table, caption=False) for table in tables)
    if found := [(study.name, finding) for finding in check_results(study)]:
        more = [f"{len(found):,} findings in all."] if len(found) > _FINDINGS_SHOWN else []
        body += html.table_html(checks_table(found[:_FINDINGS_SHOWN]).with_notes(*more))
    if len(misses):
        sample = samples_table(study, np.sort(drawn), review=False)
        body += html.table_html(
            sample.with_notes(f"{len(drawn)} of {len(misses):,} misses, at random.")
        )
    return html.folded(study.name, body, is_open=is_open)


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


def report(workspace: Workspace, paths: Sequence[Path]) -> tuple[str, Outcome]:
    """The page, and the leaderboard on it."""
    sources, unreadable = workspace.find(paths, baselines=True)
    outcome = evaluate_whole(workspace, sources, intervals=True, ranked=True)
    standings = [row["_standing"] for row in outcome.table.rows()]
    table = outcome.table.with_notes(*(f"Not scored: {failure}" for failure in outcome.failures))
    title = "Next-place predictions: " + listed(path.resolve().name for path in paths)
    parts = [html.element("h2", "Leaderboard"), html.table_html(table, caption=False)]
    parts.append(html.table_html(_accuracy_chart(table)))
    if comparisons := list(_comparisons(workspace, standings)):
        lead = (
            "Each run and baseline against the model's run with the highest Acc@1 on its test set."
        )
        parts += [html.element("h2", "Comparisons"), html.element("p", lead), *comparisons]
    parts.append(html.element("h2", "Runs"))
    runs = [item for item in standings if not item.source.baseline]
    for done, standing in enumerate(runs):
        with progress.step(done, len(runs)):
            parts.append(_run_section(workspace, standing, is_open=done == 0))
    parts += [html.element("h2", "Settings"), html.element("p", _settings(workspace))]
    return html.page(title, parts), outcome.after(unreadable)
