"""A table about the review of one run."""

from collections.abc import Callable

from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import caveats
from llmmob_tui.output.table import Table
from llmmob_tui.queries.outcome import Outcome


def of_review(
    study: Study,
    build: Callable[[Study, str, int | None], Table],
    where: str,
    wrong_at: int | None,
) -> Outcome:
    table = build(study, where, wrong_at)
    return Outcome(table, [*study.problems, *caveats(study, where)])
