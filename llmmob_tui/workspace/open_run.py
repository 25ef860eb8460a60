"""A loaded run, with its dataset and its review fetched when first needed."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from llmmob_tui.analysis.checks import findings
from llmmob_tui.analysis.scores import summarise
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import Scope, select
from llmmob_tui.metrics import Metric, metrics_at, reachable_metrics
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import CheckResult, LlmmobError, Problem
from llmmob_tui.model.run import Run
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Summary
from llmmob_tui.review.review import Review
from llmmob_tui.review.store import Store
from llmmob_tui.workspace.sources import baselines_of

if TYPE_CHECKING:
    from llmmob_tui.workspace.core import Workspace


class OpenRun:
    def __init__(self, workspace: "Workspace", source: Source, run: Run) -> None:
        self.workspace, self.source, self.run = workspace, source, run

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def metrics(self) -> list[Metric]:
        return metrics_at(self.workspace.options.k)

    @property
    def shown_metrics(self) -> list[Metric]:
        return reachable_metrics(self.workspace.options.k, self.run.depth)

    @cached_property
    def study(self) -> Study:
        try:
            return Study(
                self.run, self.workspace.datasets_at(self.source.path).attach(self.source, self.run)
            )
        except LlmmobError as error:
            return Study(self.run, dataset_error=str(error))

    @property
    def dataset_error(self) -> str | None:
        """Known once the dataset has been looked for."""
        return self.study.dataset_error if "study" in vars(self) else None

    @property
    def problems(self) -> list[Problem]:
        """Those of the files and, once it was looked for, of the dataset."""
        named = self.workspace.options_at(self.source.path).data is not None
        cause = f"the dataset is not used: {self.dataset_error}"
        return [
            *self.run.problems,
            *([Problem(self.name, None, cause, named)] if self.dataset_error else []),
        ]

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.run)

    def prepare(self) -> "OpenRun":
        """Compute now what the first row on a screen would otherwise wait for."""
        _ = self.study.kind, self.review, self.run.position, self.summary
        return self

    @cached_property
    def review(self) -> Review:
        return Review(Store(), self.run, self.name)

    def scope(self, changes: Ints | None = None) -> Scope:
        return Scope(self.study, self.review, changes)

    def select(self, where: str = "", wrong_at: int | None = None) -> Ints:
        """The rows that match a filter and, with `wrong_at`, miss within that many slots."""
        rows = np.flatnonzero(select(self.scope(), where)) if where else np.arange(len(self.run))
        return self.wrong(rows, wrong_at)

    def wrong(self, rows: Ints, within: int | None) -> Ints:
        rank = self.run.rank[rows]
        return rows[(rank == 0) | (rank > within)] if within else rows

    def findings(self) -> list[CheckResult]:
        found = findings(self.study, self.problems)
        return [
            item
            for item in found
            if not (self._is_one_users_file and item.check == "missing-users")
        ]

    @cached_property
    def _is_one_users_file(self) -> bool:
        return len(self.run.users) == 1 and self.source.path.is_file()

    @property
    def expected_samples(self) -> int | None:
        """The size of the dataset's test set, if the run has yet to reach it."""
        attached = None if self._is_one_users_file else self.study.attachment
        return len(attached.prompts) if attached and len(self.run) < len(attached.prompts) else None

    def baselines(self) -> list[Source]:
        attached = self.study.attachment
        return baselines_of(attached.prompts.dataset.path) if attached else []
