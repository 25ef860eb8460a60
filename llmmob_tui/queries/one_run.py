"""A table about one run, with what the reader has to know of that run and of the filter."""

from collections.abc import Callable

from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import caveats, select
from llmmob_tui.model.columnar import Ints
from llmmob_tui.output.table import Table
from llmmob_tui.queries.outcome import Outcome


def about(study: Study, table: Table, where: str = "") -> Outcome:
    return Outcome(table, [*study.problems, *caveats(study, where)])


def of_slice(study: Study, where: str, build: Callable[[Study, Ints], Table]) -> Outcome:
    """One table of the samples that match a filter."""
    return about(study, build(study, select(study, where)), where)
