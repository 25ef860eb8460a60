"""The one handle on a run: it joins the run with its dataset, reviews and settings."""

import copy
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple

import numpy as np

from llmmob_tui.analysis.attachment import Attachment
from llmmob_tui.analysis.baseline_runs import on_run
from llmmob_tui.analysis.baselines import rank_places
from llmmob_tui.analysis.context import Context, Prompt
from llmmob_tui.analysis.datasets import Datasets
from llmmob_tui.analysis.ingredients import lacking
from llmmob_tui.analysis.scores import summarise
from llmmob_tui.metrics import Metric, metrics_at, reachable_metrics
from llmmob_tui.model.baselines import BASELINES, Ingredient, baseline_depth, baselines_of, is_slow
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.problems import Caveat, LlmmobError, Problem
from llmmob_tui.model.run import Run
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Summary
from llmmob_tui.model.values import Values
from llmmob_tui.review.marks import reviewer_of
from llmmob_tui.review.review import Review
from llmmob_tui.settings.options import Options
from llmmob_tui.support.wording import suggestion

Result = TypeVar("Result")
More = TypeVarTuple("More")


class Study:
    """Whatever is derived from the run is computed on first use, and kept here."""

    def __init__(self, source: Source, run: Run, options: Options) -> None:
        self.source, self.run, self.options = source, run, options
        self.datasets = Datasets(options)
        self.supplied: dict[str, Values] = {}
        """The values of fields that other runs decide, such as `change`."""
        self._known: dict[Hashable, tuple[object, Any]] = {}

    def cached(
        self, key: Hashable, compute: Callable[[], Result], version: object = None
    ) -> Result:
        """`compute`'s result, computed again only once `version` is another object."""
        known = self._known.get(key)
        if known is None or known[0] is not version:
            known = self._known[key] = version, compute()
        result: Result = known[1]
        return result

    def supplying(self, **values: Values) -> "Study":
        """This study, caches and all, with the values of some more fields."""
        other = copy.copy(self)
        other.supplied = self.supplied | values
        return other

    def fork(self) -> "Study":
        """This study with what it knows by now. What either computes later is its own."""
        other = copy.copy(self)
        other._known = dict(self._known)
        return other

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def metrics(self) -> list[Metric]:
        return metrics_at(self.options.k, self.run.measures)

    @property
    def shown_metrics(self) -> list[Metric]:
        return reachable_metrics(self.options.k, self.summary.depth, self.run.measures)

    @property
    def summary(self) -> Summary:
        return self.cached("summary", lambda: summarise(self.run))

    @property
    def review(self) -> Review:
        return self.cached(
            "review", lambda: Review(self.run, self.source, reviewer_of(self.options))
        )

    @property
    def attachment(self) -> Attachment | None:
        def attach() -> Attachment | None:
            try:
                return self.datasets.attach(self.source, self.run)
            except LlmmobError as error:
                self._known["dataset error"] = None, str(error)
                return None

        return self.cached("attachment", attach)

    @property
    def surplus(self) -> Problem | None:
        """That the run has rows which its dataset has no samples for."""
        return self.cached(
            "surplus", lambda: self.datasets.surplus(self.source, self.run, self.attachment)
        )

    @property
    def _is_held_against_dataset(self) -> bool:
        """As by `eval`. Only `check` reports the surplus of the others."""
        return self.cached("may differ", lambda: self.datasets.may_differ(self.source, self.run))

    @property
    def dataset_error(self) -> str | None:
        """Why the dataset could not be used, once it has been looked for."""
        error: str | None = self._known.get("dataset error", (None, None))[1]
        return error

    @property
    def unused_dataset(self) -> Problem | None:
        cause = f"the dataset is not used: {self.dataset_error}"
        unused = Problem(self.name, None, cause, left_out=self.options.data is not None)
        return unused if self.dataset_error else None

    @property
    def problems(self) -> list[Problem]:
        """Those of the files and, once they were looked for, of the dataset and the notes."""
        remarks = self.review.remarks if "review" in self._known else []
        on_notes = [Caveat(self.name, None, remark, left_out=False) for remark in remarks]
        extra = self.surplus if "attachment" in self._known else None
        twice = [extra] if extra and extra.left_out and self._is_held_against_dataset else []
        return [*self.run.problems, *twice, *on_notes, *filter(None, [self.unused_dataset])]

    @property
    def context(self) -> Context | None:
        """Each sample's earlier stays, if any source has them."""
        return self.cached("context", self._find_context)

    def _find_context(self) -> Context | None:
        if attached := self.attachment:
            sample = np.where(attached.agrees, attached.sample, -1)
            return Context(self.run, attached.prompts, sample, "dataset")
        from llmmob_tui.analysis.own_prompts import own_context

        return own_context(self.run, self.options)

    def lacking(self, *needs: Ingredient) -> str | None:
        """What is missing and how to supply it, to follow the word "needs"."""
        history = self.options.columns.get("history")
        return lacking(needs, self.run, self.context, self.dataset_error, history)

    def prompt(self, row: int) -> Prompt | None:
        return self.context.prompt(row) if self.context else None

    @property
    def is_one_users_file(self) -> bool:
        return len(self.run.users) == 1 and self.source.path.is_file()

    @property
    def expected_samples(self) -> int | None:
        """The size of the dataset's test set, if the run has yet to reach it."""
        attached = None if self.is_one_users_file else self.attachment
        return len(attached.prompts) if attached and len(self.run) < len(attached.prompts) else None

    def baselines(self) -> list[Source]:
        """The dataset's or, without one, those that the run's own rows allow."""
        if self.attachment:
            return baselines_of(self.attachment.prompts.dataset.path)
        own = baselines_of(self.source.path.parent if self.source.baseline else self.source.path)
        return [source for source in own if not self.lacking(*BASELINES[source.name].needs)]

    def baseline(self, source: Source) -> "Study":
        """One of `baselines`."""

        def make() -> Study:
            run = self.datasets.baseline(source) if self.attachment else self._own_baseline(source)
            return Study(source, replace(run, gazetteer=self.run.gazetteer), self.options)

        return self.cached(source, make)

    def _own_baseline(self, source: Source) -> Run:
        from llmmob_tui.analysis.own_prompts import empty_context

        options = self.options
        context = self.context or empty_context(self.run, options)
        lengths = options.history, options.context, baseline_depth(options.k)
        return on_run(context, rank_places(source.name, context.prompts, *lengths), source)

    def baseline_source(self, name: str) -> Source:
        if name not in BASELINES:
            raise LlmmobError(f"no baseline {name!r}; {suggestion(name, list(BASELINES))}")
        for source in self.baselines():
            if source.baseline == name:
                return source
        raise LlmmobError(f"{name} needs {self.lacking(*BASELINES[name].needs)}")

    def own_baseline(self, name: str) -> Run:
        """What the path RUN/NAME stands for. It depends on the run's files alone."""
        source = self.baseline_source(name)
        if self.attachment:
            raise LlmmobError(f"{self.name} has a dataset, so name this baseline as {source.path}")
        return self.baseline(source).run

    def baseline_studies(self, *, slow: bool = False) -> list["Study"]:
        """The baselines other than this run itself. Those that take seconds only on request."""
        sources = [s for s in self.baselines() if s.baseline != self.source.baseline]
        return [self.baseline(s) for s in sources if slow or not is_slow(s)]

    def wrong(self, rows: Ints, within: int | None) -> Ints:
        """Those of the rows whose truth is not in the first slots. With no cut-off, all."""
        rank = self.run.rank[rows]
        return rows[(rank == 0) | (rank > within)] if within else rows

    def mask(self, rows: Iterable[int]) -> Mask:
        mask = np.zeros(len(self.run), np.bool_)
        mask[rows if isinstance(rows, np.ndarray) else list(rows)] = True
        return mask


def per_study(compute: Callable[[Study, *More], Result]) -> Callable[[Study, *More], Result]:
    """`functools.cache` for a function of a study, whose results are freed with the study."""

    @wraps(compute)
    def kept(study: Study, *more: *More) -> Result:
        return study.cached((compute, more), lambda: compute(study, *more))

    return kept
