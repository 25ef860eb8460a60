"""Scores and tests the cells of one test set. Runs are opened only where a summary will not do."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from llmmob_tui.analysis.estimators import Side
from llmmob_tui.analysis.replicates import mean_over_users, p_between
from llmmob_tui.analysis.scores import tally
from llmmob_tui.analysis.shared_samples import shared_rows
from llmmob_tui.analysis.statistics import holm
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import caveats, select
from llmmob_tui.metrics import Metric
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.model.source import Source
from llmmob_tui.support import progress
from llmmob_tui.workspace.experiment import Design, Entry
from llmmob_tui.workspace.leaderboard import Standing


class CellScorer:
    def __init__(self, open_run: Callable[[Source], Study], design: Design, where: str) -> None:
        self._open, self._design, self._where = cache(open_run), design, where
        self._shared: dict[Source, Ints] = {}
        self.caveats: list[Problem] = []

    def _selected(self, source: Source) -> Ints:
        study = self._open(source)
        if not len(rows := select(study, self._where)):
            raise LlmmobError(f"no sample of {source.name} matches the filter")
        self.caveats += caveats(study, self._where)
        return rows

    def _in_common(self, runs: Sequence[Standing]) -> dict[Source, Ints]:
        largest_first = sorted(runs, key=lambda item: -item.summary.tally.samples)
        sources = list(dict.fromkeys(item.source for item in largest_first))
        studies = [self._open(source) for source in sources]
        allowed = [s.mask(self._selected(s.source)) for s in studies] if self._where else None
        return dict(zip(sources, shared_rows([s.run for s in studies], allowed), strict=True))

    def _score(self, item: Standing, metrics: Sequence[Metric]) -> tuple[int, dict[str, float]]:
        design, counts = self._design, item.summary.tally
        if design.over_users and not item.summary.users:
            raise LlmmobError(f"{item.source.name} names no users, so it has no mean over users")
        if not (design.over_users or design.shared or self._where):
            return counts.samples, counts.scores(metrics)
        run = self._open(item.source).run
        rows = self._shared[item.source] if design.shared else self._selected(item.source)
        own = [metric for metric in metrics if metric.definition.measure in ("", *run.measures)]
        found = (
            mean_over_users(run, rows, own) if design.over_users else tally(run, rows).scores(own)
        )
        return len(rows), {metric.name: found.get(metric.name, np.nan) for metric in metrics}

    def _test(self, entry: Entry, reference: Entry, family: int) -> None:
        runs = [*reference.runs, *entry.runs]
        rows = self._shared or self._in_common(runs)
        sides: list[Side] = [(self._open(item.source).run, rows[item.source]) for item in runs]
        own = [
            metric for metric in self._design.metrics if entry.has(metric) and reference.has(metric)
        ]
        if len(rows[runs[0].source]):
            count, over_users = len(reference.runs), self._design.over_users
            entry.p_unadjusted = p_between(
                sides[:count], sides[count:], own, family, over_users=over_users
            )

    def fill(self, entries: Sequence[Entry]) -> None:
        metrics = self._design.metrics
        if self._design.shared:
            self._shared = self._in_common([item for entry in entries for item in entry.runs])
            if not all(map(len, self._shared.values())):
                name = entries[0].runs[0].source.name
                raise LlmmobError(f"the runs on the test set of {name} have no sample in common")
        for entry in entries:
            sizes, scores = zip(*(self._score(item, metrics) for item in entry.runs), strict=True)
            entry.samples, entry.scores = min(sizes), list(scores)
        pairs = [(e, e.reference) for e in entries if e.reference and e.reference.is_ranked]
        for done, (entry, reference) in enumerate(pairs):
            with progress.step(done, len(pairs)):
                if entry.is_ranked:
                    self._test(entry, reference, len(pairs))
        for metric in metrics:
            tested = [entry for entry in entries if metric.name in entry.p_unadjusted]
            adjusted = holm([entry.p_unadjusted[metric.name] for entry in tested])
            for entry, p in zip(tested, adjusted, strict=True):
                entry.p[metric.name] = p
