"""The scores of the baselines."""

from pathlib import Path

from llmmob_tui.model.baselines import baselines_of
from llmmob_tui.queries.evaluation import evaluate_whole
from llmmob_tui.queries.outcome import Outcome
from llmmob_tui.reading.datasets import require_datasets
from llmmob_tui.workspace.core import Workspace


def baselines(workspace: Workspace, folder: Path, *, intervals: bool) -> Outcome:
    datasets = require_datasets(folder)
    prefixes = {path: f"{path.name}/" if len(datasets) > 1 else "" for path in datasets}
    sources = [source for path, prefix in prefixes.items() for source in baselines_of(path, prefix)]
    return evaluate_whole(workspace, sources, intervals=intervals, ranked=True)
