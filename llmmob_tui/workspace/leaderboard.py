"""Several runs, grouped by the test set that they answer."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from llmmob_tui.metrics import Metric, metrics_at, reachable_metrics
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Interval, Summary
from llmmob_tui.reading.datasets import count_samples, may_differ, require_datasets
from llmmob_tui.reading.discovery import Listing, datasets_beside, list_dataset
from llmmob_tui.support import progress
from llmmob_tui.support.wording import counted
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.factors import path_factors
from llmmob_tui.workspace.snapshot import Snapshot

if TYPE_CHECKING:
    from llmmob_tui.analysis.study import Study
    from llmmob_tui.model.columnar import Ints

LEAST_COVERAGE = 0.99
"""The share of its test set that a run needs to be ranked."""


@dataclass(repr=False)
class Standing:
    """A run's line on the leaderboard."""

    source: Source
    summary: Summary
    intervals: dict[str, Interval] | None = None
    """None if they were not asked for; empty if there are too few users."""
    test_set: int | None = None
    """From 1. None if the runs were not grouped."""
    missing: int = 0
    """The samples of its test set that the whole run lacks."""
    coverage: float = 1.0
    path_factors: dict[str, str] = field(default_factory=dict)
    places: Path | None = None
    """The places file that it was given."""
    surplus: Problem | None = None
    """That the whole run has rows which its dataset has no samples for."""
    misfit: Problem | None = None
    """That the dataset which the user named is not the run's, or cannot be read."""

    @property
    def dataset_problems(self) -> list[Problem]:
        return [problem for problem in (self.surplus, self.misfit) if problem]

    @property
    def is_ranked(self) -> bool:
        return self.coverage >= LEAST_COVERAGE

    @property
    def factors(self) -> dict[str, str]:
        stated = self.summary.metadata.items()
        return self.path_factors | {k: text for k, text in stated if k not in self.path_factors}

    def measure_against(self, size: int) -> None:
        self.missing = max(size - self.summary.tally.samples, 0)
        self.coverage = (size - self.missing) / size

    def add_problem(self, problem: Problem) -> None:
        self.summary = self.summary._replace(problems=(*self.summary.problems, problem))

    def remark_on_repeats(self, further: int) -> None:
        """Unless its dataset has told of them."""
        if further > 0 and not self.surplus:
            cause = (
                f"{counted(further, 'row')} more than its test set has. They seem to repeat "
                "the rows before them, as when a job steps back, and are scored as given"
            )
            self.add_problem(Problem(str(self.source.path), None, cause, left_out=False))


class Leaderboard(NamedTuple):
    standings: list[Standing]
    failures: list[str]
    """One line for each run that could not be scored."""


def all_metrics(cutoffs: Sequence[int], depth: int, measures: Collection[str] = ()) -> list[Metric]:
    """The metrics for programs, and those for people where they differ."""
    shown = reachable_metrics(cutoffs, depth, measures)
    return list(dict.fromkeys([*metrics_at(cutoffs, measures), *shown]))


def slice_standing(study: "Study", rows: "Ints", *, intervals: bool) -> Standing:
    from llmmob_tui.analysis import scores, statistics

    if not len(rows):
        raise LlmmobError(f"no sample of {study.name} matches the filter")
    standing = Standing(study.source, scores.summarise(study.run, rows))
    if intervals:
        metrics = all_metrics(study.options.k, standing.summary.depth, study.run.measures)
        standing.intervals = statistics.intervals(study.run, rows, metrics)
    return standing


class _Scorer:
    """Asks the cache first, and lists each run and dataset once."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace if isinstance(workspace, Snapshot) else Snapshot(workspace)
        self._listing = self._workspace.listing
        self._load = partial(self._workspace.load, details=False)
        self._datasets: dict[Path, dict[Path, Listing]] = {}
        self._sizes: dict[Path, int] = {}

    def _datasets_of(self, source: Source) -> dict[Path, Listing]:
        named = self._workspace.options_at(source.path).data
        key = named or source.path.absolute().parent
        if key not in self._datasets:
            folders = require_datasets(named) if named else datasets_beside(source.path)
            self._datasets[key] = {f: Listing(str(f), list_dataset(f) or ()) for f in folders}
        return self._datasets[key]

    def _hold_against_dataset(self, item: Standing) -> None:
        """Notes what the run lacks of its dataset, what it has beyond it, or that it is another."""
        source, samples = item.source, item.summary.tally.samples
        datasets = {} if source.baseline else self._datasets_of(source)

        def size_of(folder: Path) -> int:
            if folder not in self._sizes:
                count = partial(count_samples, folder)
                self._sizes[folder] = self._workspace.cached("samples", [datasets[folder]], count)
            return self._sizes[folder]

        # Reading a whole dataset takes longer than the run.
        are_given = self._workspace.options_at(source.path).data is not None
        if not may_differ(source.path, samples, [*datasets], size_of, are_given=are_given):
            return

        def compute() -> tuple[int | None, Problem | None, Problem | None]:
            study = self._workspace.open(source, details=False)
            return (
                study.expected_samples,
                study.surplus,
                study.unused_dataset if are_given else None,
            )

        listings = [self._listing(source), *datasets.values()]
        # A misfit has the run's name in it.
        size, *problems = self._workspace.cached(
            f"fit {source.name * are_given}", listings, compute
        )
        item.surplus, item.misfit = (own and Problem._make(own) for own in problems)
        if size:
            item.measure_against(size)
        for problem in item.dataset_problems:
            item.add_problem(problem)

    def standing(self, source: Source, *, intervals: bool) -> Standing:
        workspace = self._workspace
        item = Standing(source, workspace.summary(source, self._listing(source)))
        item.places = workspace.options_at(source.path).places
        self._hold_against_dataset(item)
        if intervals:
            metrics = all_metrics(
                workspace.options.k, item.summary.depth, item.summary.tally.measured
            )
            item.intervals = workspace.intervals(source, metrics)
        return item

    def signature(self, source: Source) -> str:
        def compute() -> str:
            from llmmob_tui.analysis.same_test_set import signature

            return signature(self._load(source))

        return str(self._workspace.cached("signature", [self._listing(source)], compute))

    def group(self, standings: Sequence[Standing], signatures: Sequence[str]) -> None:
        """The largest run of each test set stands for it."""
        distinct = dict(zip(signatures, standings, strict=True))
        keys = sorted(distinct, key=lambda key: (-distinct[key].summary.tally.samples, key))

        def compute() -> list[tuple[int, int]]:
            from llmmob_tui.analysis.same_test_set import leaders

            loaders = [partial(self._load, distinct[key].source) for key in keys]
            return leaders(loaders, by_user=all(item.summary.users for item in standings))

        if keys[1:]:
            found = self._workspace.cached(f"test sets and sizes {keys}", [], compute)
        else:
            found = [(0, item.summary.tally.samples) for item in distinct.values()]
        set_of = dict(zip(keys, found, strict=True))
        numbers: dict[int, int] = {}
        sizes: dict[int, tuple[bool, int]] = {}
        for key, item in zip(signatures, standings, strict=True):
            (leader, most), samples = set_of[key], item.summary.tally.samples
            item.test_set = numbers.setdefault(leader, len(numbers) + 1)
            # Rows beyond the dataset's set the size only if every run has some.
            size = not item.surplus, samples + item.missing if item.missing else min(samples, most)
            sizes[leader] = max(size, sizes.get(leader, size))
        for key, item in zip(signatures, standings, strict=True):
            leader, most = set_of[key]
            item.measure_against(sizes[leader][1])
            item.remark_on_repeats(item.summary.tally.samples - max(sizes[leader][1], most))


def leaderboard(
    workspace: Workspace,
    sources: Sequence[Source],
    *,
    intervals: bool,
    grouped: bool,
    visit: Callable[[Standing], object] = lambda _: None,
) -> Leaderboard:
    """`visit` is called for each run while that is still in memory."""
    board, scorer, signatures = Leaderboard([], []), _Scorer(workspace), []
    for done, source in enumerate(sources):
        factors = path_factors(source, workspace.options_at(source.path).factors)
        with progress.step(done, len(sources)):
            try:
                standing = scorer.standing(source, intervals=intervals)
                signatures.append(scorer.signature(source) if grouped and sources[1:] else "")
            except LlmmobError as error:
                board.failures.append(str(error))
            else:
                board.standings.append(replace(standing, path_factors=factors))
                visit(board.standings[-1])
    if grouped:
        scorer.group(board.standings, signatures)
        board.standings.sort(key=lambda item: item.test_set or 0)
    return board


def by_test_set(standings: Sequence[Standing]) -> dict[int | None, list[Standing]]:
    groups: dict[int | None, list[Standing]] = {}
    for item in standings:
        groups.setdefault(item.test_set, []).append(item)
    return groups


def names_of_test_sets(standings: Sequence[Standing]) -> dict[int | None, str]:
    """A folder or a factor's value that all its runs have and no other does, or else its number."""

    def words(item: Standing) -> list[tuple[str, str]]:
        """Each with its factor: a city may be one run's `train` and another's `test`."""
        folders = [("", folder) for folder in reversed(item.source.name.split("/")[:-1])]
        return [*folders, *item.path_factors.items()]

    groups, owners = by_test_set(standings), dict[tuple[str, str], set[int | None]]()
    for item in standings:
        for word in words(item):
            owners.setdefault(word, set()).add(item.test_set)
    names: dict[int | None, str] = {}
    for number, group in groups.items():
        own = (word for word in words(group[0]) if len(owners[word]) == 1 and group[1:])
        shared = (word[1] for word in own if all(word in words(item) for item in group))
        names[number] = next((n for n in shared if n not in names.values()), f"set {number}")
    return names
