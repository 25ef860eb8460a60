"""The scores of the baselines of a dataset, or of a run."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from llmmob_tui.model.baselines import BASELINES, baselines_of
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.queries.evaluation import board_outcome, evaluate_whole
from llmmob_tui.queries.outcome import Outcome
from llmmob_tui.reading.discovery import datasets_in
from llmmob_tui.support.wording import counted
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.leaderboard import Leaderboard, slice_standing

if TYPE_CHECKING:
    from llmmob_tui.analysis.study import Study


def _left_out(study: "Study") -> list[str]:
    """One line for each thing that is lacking, with the baselines that need it."""
    names: dict[str, list[str]] = {}
    for name, baseline in BASELINES.items():
        if not study.attachment and (lacking := study.lacking(*baseline.needs)):
            names.setdefault(lacking, []).append(name)
    return [f"{', '.join(own)} need{'s' * (not own[1:])} {what}." for what, own in names.items()]


def of_run(workspace: Workspace, study: "Study", *, intervals: bool) -> Outcome:
    """The run and its baselines, all on those of its samples that have a prompt."""
    import numpy as np

    context, notes = study.context, _left_out(study)
    rows = np.flatnonzero(context.known) if context else np.arange(len(study.run))
    if not len(rows):
        lacking = study.lacking("times") or "a sample whose prompt is known"
        raise LlmmobError(f"{study.name}: the baselines need {lacking}")
    theirs = context.sample[rows] if context and study.attachment else np.arange(len(rows))
    standings = [slice_standing(study, rows, intervals=intervals)]
    for baseline in study.baseline_studies(slow=True):
        standings.append(slice_standing(baseline, theirs, intervals=intervals))
    if unknown := len(study.run) - len(rows):
        notes.insert(0, f"Left out: {counted(unknown, 'sample')} without a prompt.")
    outcome = board_outcome(workspace, Leaderboard([replace(s, test_set=1) for s in standings], []))
    return replace(outcome, table=outcome.table.with_notes(*notes), problems=study.problems)


def baselines(workspace: Workspace, path: Path, *, intervals: bool) -> Outcome:
    datasets = datasets_in(path) or datasets_in(path / "data")
    if not datasets:
        return of_run(workspace, workspace.open(workspace.find_one(path)), intervals=intervals)
    prefixes = {path: f"{path.name}/" if len(datasets) > 1 else "" for path in datasets}
    sources = [source for path, prefix in prefixes.items() for source in baselines_of(path, prefix)]
    return evaluate_whole(workspace, sources, intervals=intervals, ranked=True)
