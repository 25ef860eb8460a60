"""Many runs on the same samples."""

from collections.abc import Sequence
from pathlib import Path

from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import caveats
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.queries.outcome import Outcome
from llmmob_tui.queries.slices import needs_details
from llmmob_tui.tables.overlap import overlap_samples_table, patterns_table
from llmmob_tui.workspace.contenders import open_contenders
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.overlap import overlap


def overlap_of(
    workspace: Workspace,
    given: Sequence[Path | Study],
    where: str,
    *,
    within: int,
    list_samples: bool = False,
) -> Outcome:
    details = needs_details(where) or list_samples
    runs, problems = open_contenders(workspace, given, details=details, has_reference=False)
    if within < 1:
        raise LlmmobError("a run is right within 1 guess or more")
    found = overlap(runs, within, where, listing=list_samples)
    if not len(samples := found.selected(where)) and not list_samples:
        raise LlmmobError("no shared sample matches the filter")
    table = (overlap_samples_table if list_samples else patterns_table)(found, samples)
    problems += [problem for study in runs for problem in study.problems]
    problems += caveats(found.studies[0], where)
    problems += found.unlike_the_whole
    return Outcome(table, problems).filtered(where)
