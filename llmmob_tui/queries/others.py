"""The questions that the commands and the API both ask, each as one table."""

from collections.abc import Sequence
from pathlib import Path

from llmmob_tui.analysis.checks import of_problems
from llmmob_tui.model.problems import CheckResult, LlmmobError
from llmmob_tui.queries.evaluation import Outcome, evaluate_whole
from llmmob_tui.support import progress
from llmmob_tui.support.wording import counted
from llmmob_tui.tables.changes import changed_samples_table, comparison_table, user_changes_table
from llmmob_tui.tables.checks import checks_table
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.open_run import OpenRun
from llmmob_tui.workspace.paired_runs import compare
from llmmob_tui.workspace.sources import baselines_of, require_datasets


def check(workspace: Workspace, paths: Sequence[Path]) -> tuple[Outcome, bool]:
    """The findings, and whether one is a fault."""
    sources, unreadable = workspace.find(paths)
    found = [(finding.file or "", finding) for finding in of_problems(unreadable)]
    without_dataset, checked = 0, 0
    for done, source in enumerate(sources):
        with progress.step(done, len(sources)):
            try:
                opened = workspace.open(source)
            except LlmmobError as error:
                found.append((source.name, CheckResult("unreadable", True, 1, str(error))))
                continue
            found += [(source.name, finding) for finding in opened.findings()]
            without_dataset += opened.study.attachment is None
            checked += 1
    if not checked:
        raise LlmmobError(found[-1][1].message)
    faults = sum(finding.is_fault for _, finding in found)
    notes = [
        f"{counted(checked, 'run')}: {counted(faults, 'fault')}, "
        f"{counted(len(found) - faults, 'remark')}."
    ]
    if without_dataset:
        notes.append(
            f"No dataset for {counted(without_dataset, 'run')}; --data would add checks for "
            "missing samples, wrong truths and guesses outside the prompt."
        )
    return Outcome(checks_table(found).with_notes(*notes)), faults > 0


def baselines(workspace: Workspace, folder: Path, *, intervals: bool) -> Outcome:
    datasets = require_datasets(folder)
    prefixes = {path: f"{path.name}/" if len(datasets) > 1 else "" for path in datasets}
    sources = [source for path, prefix in prefixes.items() for source in baselines_of(path, prefix)]
    return evaluate_whole(workspace, sources, intervals=intervals, ranked=True)


def comparison(runs: Sequence[OpenRun], where: str, show: str = "metrics") -> Outcome:
    if len(runs) < 2:
        raise LlmmobError("there is no run to compare with the reference")
    if show != "metrics" and len(runs) > 2:
        raise LlmmobError(f"{show} can be shown for two runs only")
    compared = compare(runs[0], runs[1:], where)
    if show == "metrics":
        table = comparison_table(compared)
    else:
        table = (user_changes_table if show == "users" else changed_samples_table)(compared[0])
    problems = [problem for opened in runs for problem in opened.problems]
    return Outcome(table.with_notes(f"Filter: {where}") if where else table, problems)
