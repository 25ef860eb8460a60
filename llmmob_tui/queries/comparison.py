"""Runs against a reference."""

from collections.abc import Sequence

from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import caveats
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.queries.outcome import Outcome
from llmmob_tui.tables.changes import changed_samples_table, comparison_table, user_changes_table
from llmmob_tui.workspace.paired_runs import compare


def comparison(runs: Sequence[Study], where: str, show: str = "metrics") -> Outcome:
    if len(runs) < 2:
        raise LlmmobError("there is no run to compare with the reference")
    if show != "metrics" and len(runs) > 2:
        raise LlmmobError(f"{show} can be shown for two runs only")
    compared = compare(runs[0], runs[1:], where)
    if show == "metrics":
        table = comparison_table(compared)
    else:
        table = (user_changes_table if show == "users" else changed_samples_table)(compared[0])
    problems = [problem for study in runs for problem in study.problems]
    problems += [remark for study in runs[1:] for remark in caveats(study, where)]
    return Outcome(table.with_notes(f"Filter: {where}") if where else table, problems)
