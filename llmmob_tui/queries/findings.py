"""Why a run misses."""

from llmmob_tui.analysis.study import Study
from llmmob_tui.queries.outcome import Outcome
from llmmob_tui.tables.findings import findings_table


def explain(study: Study) -> Outcome:
    # The problems come second, since looking for the dataset may add one.
    table = findings_table(study)
    return Outcome(table, study.problems)
