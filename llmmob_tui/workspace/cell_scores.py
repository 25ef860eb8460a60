"""Scores and tests the cells of one test set. Runs are opened only where a summary will not do."""

from collections.abc import Callable, Sequence
from functools import cache
from statistics import fmean

import numpy as np

from llmmob_tui.analysis.differences import Difference, by_measure, corrected, verdicts
from llmmob_tui.analysis.remnant import WAY_OUT, Remnant
from llmmob_tui.analysis.replicates import mean_over_users, p_between
from llmmob_tui.analysis.scores import tally
from llmmob_tui.analysis.shared_samples import shared_rows
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.draws import drawn, split_draw
from llmmob_tui.filters.matching import caveats, fields_used
from llmmob_tui.metrics import Metric
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.model.run import Run
from llmmob_tui.model.source import Source
from llmmob_tui.support import progress
from llmmob_tui.workspace.experiment import Design, Entry
from llmmob_tui.workspace.leaderboard import Standing
from llmmob_tui.workspace.paired_runs import BY_USER_ONLY, asks_only_for_users
from llmmob_tui.workspace.shared_draw import leads_first, select_together


class CellScorer:
    def __init__(self, open_run: Callable[[Source], Study], design: Design, where: str) -> None:
        self._open, self._design, self._where = cache(open_run), design, where
        self._rows: dict[Source, Ints] = {}
        """What each run is scored on, unless that is all of it."""
        self._shared: Remnant | None = None
        self.caveats: list[Problem] = []

    def _studies(self, runs: Sequence[Standing]) -> dict[Source, Study]:
        found = {item.source: self._open(item.source) for item in runs}
        return dict(sorted(found.items(), key=lambda item: leads_first(item[1])))

    def _select(self, runs: Sequence[Standing], where: str) -> None:
        studies = self._studies(runs)
        selected = select_together(list(studies.values()), where)
        self._rows = dict(zip(studies, selected.rows, strict=True))
        self.caveats += selected.caveats
        for source, study in studies.items():
            if not len(self._rows[source]):
                raise LlmmobError(f"no sample of {source.name} matches the filter")
            self.caveats += caveats(study, self._where)

    def _in_common(self, runs: Sequence[Standing]) -> tuple[dict[Source, Ints], Remnant]:
        """The rows that all are scored on. A printed score leaves out no shared sample."""
        studies = self._studies(runs)
        allowed = [s.mask(self._rows[key]) for key, s in studies.items()] if self._rows else None
        shared = shared_rows(list(studies.values()), allowed, certain_only=self._needs_pairs)
        shared = shared.settled(0 if self._design.shared else 1)
        return dict(zip(studies, shared.rows, strict=True)), shared

    @property
    def _needs_pairs(self) -> bool:
        return not asks_only_for_users(fields_used(self._where))

    def _objection(self, shared: Remnant, found: dict[str, Difference]) -> str:
        objection = shared.objection(verdicts(found))
        return objection and objection + f"; {BY_USER_ONLY}" * self._needs_pairs

    def _share(self, runs: Sequence[Standing]) -> None:
        """The draw comes last, from what all the runs have."""
        rest, draw = split_draw(self._where)
        if self._where:
            self._select(runs, rest)
        rows, shared = self._in_common(runs)
        leader, first = next(iter(rows.items()))
        if not len(first):
            raise LlmmobError(f"the runs on the test set of {leader.name} have no sample in common")
        if draw:
            shared = shared.among(np.isin(first, drawn(self._open(leader), first, draw)))
        if objection := self._objection(shared, {}):
            raise LlmmobError(
                f"the runs on the test set of {leader.name} cannot share their samples: "
                f"{objection}. {WAY_OUT}"
            )
        self._rows, self._shared = dict(zip(rows, shared.rows, strict=True)), shared
        self.caveats += shared.caveats(leader.name)

    def _scores(self, run: Run, rows: Ints, metrics: Sequence[Metric]) -> dict[str, float]:
        own = [metric for metric in metrics if metric.definition.measure in ("", *run.measures)]
        over_users = self._design.over_users
        found = mean_over_users(run, rows, own) if over_users else tally(run, rows).scores(own)
        return {metric.name: found.get(metric.name, np.nan) for metric in metrics}

    def _score(self, item: Standing, metrics: Sequence[Metric]) -> tuple[int, dict[str, float]]:
        if self._design.over_users and not item.summary.users:
            raise LlmmobError(f"{item.source.name} names no users, so it has no mean over users")
        if not (self._design.over_users or self._rows):
            return item.summary.tally.samples, item.summary.tally.scores(metrics)
        run = self._open(item.source).run
        rows = self._rows[item.source] if self._rows else np.arange(len(run))
        return len(rows), self._scores(run, rows, metrics)

    def _test(self, entry: Entry, reference: Entry, family: int) -> None:
        runs, design, count = [*reference.runs, *entry.runs], self._design, len(reference.runs)
        rows, shared = (self._rows, self._shared) if self._shared else self._in_common(runs)
        paired = [(self._open(item.source).run, rows[item.source]) for item in runs]
        entry.paired = len(rows[runs[0].source])
        metrics = [m for m in design.metrics if entry.has(m) and reference.has(m)]
        for sides, own in by_measure(paired, metrics):
            p = p_between(sides[:count], sides[count:], own, family, over_users=design.over_users)
            scores, size = [self._scores(*side, own) for side in sides], len(sides[0][1])
            for metric in own:
                name, figures = metric.name, [side[metric.name] for side in scores]
                a, b = fmean(figures[:count]), fmean(figures[count:])
                entry.differences[name] = Difference(metric, a, b, None, p[name], p[name], size)
        if objection := self._objection(shared, entry.differences):
            entry.objection, entry.differences, entry.paired = objection, {}, 0
        elif not self._shared:
            self.caveats += shared.caveats(entry.runs[0].source.name)

    def fill(self, entries: Sequence[Entry]) -> None:
        metrics, runs = self._design.metrics, [item for entry in entries for item in entry.runs]
        if self._design.shared:
            self._share(runs)
        elif self._where:
            self._select(runs, self._where)
        for entry in entries:
            sizes, scores = zip(*(self._score(item, metrics) for item in entry.runs), strict=True)
            entry.samples, entry.scores = min(sizes), list(scores)
        pairs = [(e, e.reference) for e in entries if e.reference and e.reference.is_ranked]
        for done, (entry, reference) in enumerate(pairs):
            with progress.step(done, len(pairs)):
                if entry.is_ranked:
                    self._test(entry, reference, len(pairs))
        for entry, own in zip(entries, corrected([e.differences for e in entries]), strict=True):
            entry.differences = own
