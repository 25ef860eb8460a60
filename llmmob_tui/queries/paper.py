"""From a folder of runs to the table for a paper."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from llmmob_tui.analysis.study import Study
from llmmob_tui.metrics import Metric, reachable_metrics
from llmmob_tui.model.baselines import BASELINES
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.model.source import Source
from llmmob_tui.queries.evaluation import problems_of, scored
from llmmob_tui.queries.outcome import Outcome
from llmmob_tui.queries.slices import needs_details
from llmmob_tui.settings.metric_names import fitted, metrics_named
from llmmob_tui.support import progress
from llmmob_tui.support.wording import listed, suggestion
from llmmob_tui.tables.paper import paper_table
from llmmob_tui.workspace.cell_scores import CellScorer
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.experiment import Design, Entry, Experiment
from llmmob_tui.workspace.factors import DisplayNames
from llmmob_tui.workspace.leaderboard import Leaderboard, Standing, by_test_set
from llmmob_tui.workspace.run_filter import choose_runs
from llmmob_tui.workspace.snapshot import Snapshot

ALL = "all"


def design_of(
    workspace: Workspace,
    *,
    rows: str | None = None,
    across: str | None = None,
    metrics: str | None = None,
    against: str | None = None,
    baselines: str | None = None,
    mean: str = "samples",
    shared: bool = False,
    digits: int | None = None,
    percent: bool = False,
) -> Design:
    """From the words that people type, with commas between them."""
    if mean not in ("samples", "users"):
        raise LlmmobError(f"mean: is over samples or users, not {mean!r}")
    down, over, rules = (
        tuple((text or "").replace(",", " ").split()) for text in (rows, across, baselines)
    )
    chosen, over_users = tuple(metrics_named(metrics, workspace.options.k)), mean == "users"
    return Design(down, over, chosen, against or "", rules, over_users, shared, digits, percent)


def _metrics(design: Design, runs: Sequence[Standing], cutoffs: Sequence[int]) -> list[Metric]:
    measured = {"", *(name for item in runs for name in item.summary.tally.measured)}
    for metric in design.metrics:
        if metric.definition.measure not in measured:
            raise LlmmobError(f"{metric.name} needs the places' coordinates: --places FILE")
    depth = max(item.summary.depth for item in runs)
    accuracies = [m for m in reachable_metrics(cutoffs, depth) if m.definition.at_each_cutoff]
    return fitted(design.metrics, cutoffs, depth) or accuracies


def _baselines(
    workspace: Workspace, experiment: Experiment, design: Design
) -> list[tuple[Standing, Study]]:
    """Those asked for, as rows or as the reference, of each test set's largest run."""
    for name in set(design.baselines) - {ALL, *BASELINES}:
        raise LlmmobError(f"no baseline {name!r}; {suggestion(name, [ALL, *BASELINES])}")
    values = {value for entry in experiment.entries for value in entry.row + entry.column}
    reference = {design.against.rpartition("=")[2].strip()} & BASELINES.keys() - values
    if not (wanted := {*design.baselines, *reference}):
        return []
    found, refusals = [], dict[str, str]()
    for number, runs in by_test_set([s for e in experiment.entries for s in e.runs]).items():
        largest = workspace.open(max(runs, key=lambda item: item.summary.tally.samples).source)
        for name in (name for name in BASELINES if wanted & {ALL, name}):
            try:
                study = largest.baseline(largest.baseline_source(name))
            except LlmmobError as error:
                refusals.setdefault(name if name in wanted else ALL, str(error))
            else:
                found.append((Standing(study.source, study.summary, test_set=number), study))
    made = {study.source.baseline for _, study in found} | ({ALL} if found else set())
    for name in sorted(wanted - made):
        raise LlmmobError(refusals[name])
    return found


def paper(workspace: Workspace, board: Leaderboard, design: Design, where: str = "") -> Outcome:
    """`board` is grouped into test sets. The filter chooses runs by their factors, then samples."""
    options = workspace.options
    runs = [item for item in board.standings if not item.source.baseline] or board.standings
    if not any(item.path_factors or item.source.baseline for item in runs):
        raise LlmmobError(f"factors: the pattern fits no run, such as {runs[0].source.name}")
    runs, on_samples = choose_runs(runs, where)
    design = replace(design, metrics=_metrics(design, runs, options.k))
    experiment = Experiment(runs, design, DisplayNames(options.labels))
    baselines = _baselines(workspace, experiment, design)
    experiment.add_baselines([standing for standing, _ in baselines])
    opened = {study.source: study for _, study in baselines}
    reference = experiment.set_references(design.against) if design.against else ""

    def open_run(source: Source) -> Study:
        return opened.get(source) or workspace.open(source, details=needs_details(on_samples))

    test_sets, caveats = dict[int | None, list[Entry]](), list[Problem]()
    for entry in experiment.entries:
        test_sets.setdefault(entry.test_set, []).append(entry)
    for done, entries in enumerate(test_sets.values()):
        with progress.step(done, len(test_sets)):
            scorer = CellScorer(open_run, design, on_samples)
            scorer.fill(entries)
            caveats += dict.fromkeys(scorer.caveats)
    table = paper_table(experiment, design, reference)
    if board.failures:
        table = table.with_notes(f"Not scored, and not in the table: {listed(board.failures, 3)}")
    shown = [item for entry in experiment.entries for item in entry.runs if not entry.baseline]
    return Outcome(table, [*problems_of(shown), *caveats], board.failures).filtered(where)


def paper_at(workspace: Workspace, paths: Sequence[Path], design: Design, where: str) -> Outcome:
    workspace = Snapshot(workspace)
    sources, unreadable = workspace.find(paths)
    return paper(workspace, scored(workspace, sources), design, where).after(unreadable)
