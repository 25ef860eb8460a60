"""Faults and remarks about runs."""

from collections.abc import Sequence
from pathlib import Path

from llmmob_tui.analysis.checks import check_results, of_problems
from llmmob_tui.model.check_result import CheckResult
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.queries.outcome import Outcome
from llmmob_tui.support import progress
from llmmob_tui.support.wording import counted
from llmmob_tui.tables.checks import checks_table
from llmmob_tui.workspace.core import Workspace


def check(workspace: Workspace, paths: Sequence[Path]) -> tuple[Outcome, bool]:
    """What the checks found, and whether one is a fault."""
    sources, unreadable = workspace.find(paths, details=True)
    found = [(result.file or "", result) for result in of_problems(unreadable)]
    without_dataset, checked = 0, 0
    for done, source in enumerate(sources):
        with progress.step(done, len(sources)):
            try:
                study = workspace.open(source)
            except LlmmobError as error:
                found.append((source.name, CheckResult("unreadable", True, 1, str(error))))
                continue
            found += [(source.name, result) for result in check_results(study)]
            without_dataset += study.attachment is None
            checked += 1
    if not checked:
        raise LlmmobError(found[-1][1].message)
    faults = sum(result.is_fault for _, result in found)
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
