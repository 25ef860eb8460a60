"""Runs against a reference."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from llmmob_tui.analysis.shared_samples import NEARLY_ALL
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import caveats, fields_used
from llmmob_tui.metrics import ACC_1, Metric
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.queries.outcome import Outcome, require_any
from llmmob_tui.queries.slices import needs_details, refuse_factors
from llmmob_tui.settings.metric_names import fitted
from llmmob_tui.tables.changes import changed_samples_table, user_changes_table
from llmmob_tui.tables.differences import comparison_table, group_differences_table
from llmmob_tui.workspace.contenders import open_contenders
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.leaderboard import LEAST_COVERAGE
from llmmob_tui.workspace.paired_runs import BY_USER_ONLY, Comparison, compare, side_by_side


def _regressions(compared: Comparison, metrics: Sequence[Metric]) -> Iterator[str]:
    a, b = compared.a.name, compared.b.name
    if compared.coverage < LEAST_COVERAGE:
        size = len(compared.a.run)
        yield f"{b} has only {round(compared.coverage * size):,} of the {size:,} samples of {a}"
    remnant = compared.remnant
    tested, wanted = len(compared.b_rows), len(remnant.paired)
    if tested < NEARLY_ALL * wanted:
        why = BY_USER_ONLY if compared.unjudged else "the others have no certain partner"
        yield f"only {tested:,} of {wanted:,} samples of {b} could be compared with {a}; {why}"
    # A gate passes only what the doubt cannot turn into a loss.
    doubt = sum(remnant.doubts)
    is_sure = not doubt or compared.differences[ACC_1.name].difference >= doubt
    if not (is_sure if remnant.is_widened else remnant.speaks()):
        yield f"{b} may be worse than {a}: {remnant.cause}"
        return
    for metric in metrics:
        if (found := compared.differences.get(metric.name)) is None:
            yield f"{b} has no sample to compare at {metric.label}"
            continue
        worse = f"{b} is worse than {a} at {metric.label}: {found.b:.4f} against {found.a:.4f}"
        if found.direction < 0:
            yield f"{worse}, p = {found.p:.4f}"
        # A gate that could never close would pass anything.
        elif metric.merit(found.difference) < 0 and not compared.is_testable:
            yield f"{worse}, on too little data to test"


def comparison(
    workspace: Workspace,
    given: Sequence[Path | Study],
    where: str = "",
    *,
    show: str = "metrics",
    by: str | None = None,
    metrics: Sequence[Metric] = (),
) -> tuple[Outcome, list[str]]:
    """The table, and one line for each way in which a run falls short of the reference."""
    details = needs_details(where, by) or show == "samples"
    runs, problems = open_contenders(workspace, given, details=details)
    if len(runs) < 2:
        raise LlmmobError("there is no run to compare with the reference")
    if show != "metrics" and (by or len(runs) > 2):
        raise LlmmobError(f"{show} can be shown {'without --by' if by else 'for two runs'} only")
    refuse_factors(runs[1], by)
    # The longest lists set the cut-off, or a gate would pass a run that has cut its lists short.
    models = [study for study in runs if not study.source.baseline] or runs
    metrics = fitted(metrics, workspace.options.k, max(study.summary.depth for study in models))
    refused: list[str] = []
    if show == "samples":
        compared = side_by_side(runs[0], runs[1:], where, metrics)
    else:
        compared = compare(runs[0], runs[1:], where, metrics, refused=refused)
    require_any(compared, refused)
    if by:
        table = group_differences_table(compared, by)
    elif show == "metrics":
        table = comparison_table(compared)
    elif show == "users":
        table = user_changes_table(compared[0])
    else:
        table = changed_samples_table(compared[0], changed_only="change" not in fields_used(where))
    problems += [problem for study in runs for problem in study.problems]
    problems += [remark for study in runs[1:] for remark in caveats(study, where)]
    problems += dict.fromkeys(remark for item in compared for remark in item.unlike_the_whole)
    regressions = [line for item in compared for line in _regressions(item, metrics or [ACC_1])]
    return Outcome(table, problems, refused).filtered(where), [*regressions, *refused]
