"""Several runs, grouped by the test set that they answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from llmmob_tui.metrics import Metric, metrics_at, reachable_metrics
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Interval, Summary
from llmmob_tui.support import progress
from llmmob_tui.workspace.core import Workspace

# A few truths may differ within one test set: the paper's own geolife/top1 has 23 of 3,459.
_SHARE_OF_ONE_TEST_SET = 0.9


@dataclass
class Standing:
    source: Source
    summary: Summary
    intervals: dict[str, Interval] | None = None
    """None if they were not asked for; empty if there are too few users."""
    test_set: int | None = None
    """From 1. None if the runs were not grouped."""
    test_set_size: int = 0

    @property
    def unfinished(self) -> bool:
        return self.summary.tally.samples < self.test_set_size


@dataclass
class Leaderboard:
    standings: list[Standing] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    """One line for each run that could not be scored."""


def all_metrics(cutoffs: Sequence[int], depth: int) -> list[Metric]:
    """The metrics for programs, and those for people where they differ."""
    return list(dict.fromkeys([*metrics_at(cutoffs), *reachable_metrics(cutoffs, depth)]))


def _group(workspace: Workspace, standings: Sequence[Standing]) -> None:
    """The largest run of each test set stands for it."""
    from llmmob_tui.analysis.pairing import pair
    from llmmob_tui.analysis.study import Study

    load = lru_cache(maxsize=3)(lambda source: workspace.load(source, details=False))
    listings = {item.source: workspace.listing(item.source) for item in standings}

    def paired(a: Source, b: Source) -> int:
        def compute() -> int:
            return len(pair(load(a), load(b)).b_rows)

        return int(workspace.cached("paired", [listings[a], listings[b]], compute))

    largest: list[Standing] = []
    leader: dict[Source, Standing] = {}
    for item in sorted(standings, key=lambda item: -item.summary.tally.samples):
        progress.report("Matching test sets", len(leader) / len(standings))
        enough = _SHARE_OF_ONE_TEST_SET * item.summary.tally.samples
        same = (other for other in largest if paired(other.source, item.source) >= enough)
        leader[item.source] = next(same, item)
        if leader[item.source] is item:
            largest.append(item)
    # When every run of a test set is unfinished, only the dataset shows it.
    sizes = {
        head.source: Study(
            head.source, load(head.source), workspace.options_at(head.source.path)
        ).expected_samples
        or head.summary.tally.samples
        for head in largest
    }
    numbers: dict[Source, int] = {}
    for item in standings:
        head = leader[item.source]
        item.test_set = numbers.setdefault(head.source, len(numbers) + 1)
        item.test_set_size = sizes[head.source]


def leaderboard(
    workspace: Workspace, sources: Sequence[Source], *, intervals: bool, grouped: bool
) -> Leaderboard:
    board = Leaderboard()
    for done, source in enumerate(sources):
        with progress.step(done, len(sources)):
            try:
                standing = Standing(source, workspace.summary(source))
                if intervals:
                    metrics = all_metrics(workspace.options.k, standing.summary.depth)
                    standing.intervals = workspace.intervals(source, metrics)
            except LlmmobError as error:
                board.failures.append(str(error))
            else:
                board.standings.append(standing)
    if grouped:
        _group(workspace, board.standings)
        board.standings.sort(key=lambda item: item.test_set or 0)
    return board
