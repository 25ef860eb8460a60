"""Lays runs out by their factors: which cell of a table each one belongs to."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from llmmob_tui.analysis.differences import Difference
from llmmob_tui.metrics import Metric
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.support.wording import listed
from llmmob_tui.workspace.factors import DisplayNames, find_factor, names_in, varying
from llmmob_tui.workspace.leaderboard import Standing, by_test_set, names_of_test_sets
from llmmob_tui.workspace.run_filter import RUN

Key = tuple[str, ...]
TEST_SET = "test_set"
_USUALLY_REPLICATES = ("seed", "fold", "replicate", "repeat", "trial")
_MOST_TEST_SETS_ACROSS = 8


@dataclass(frozen=True)
class Design:
    """What a table is asked to show. Without `rows`, the factors choose."""

    rows: Sequence[str] = ()
    across: Sequence[str] = ()
    metrics: Sequence[Metric] = ()
    against: str = ""
    """FACTOR=VALUE, or a baseline's name."""
    baselines: Sequence[str] = ()
    """Their names, or "all"."""
    over_users: bool = False
    shared: bool = False
    digits: int | None = None
    percent: bool = False


@dataclass(eq=False)
class Entry:
    """One cell: replicates on one test set."""

    row: Key
    column: Key
    runs: list[Standing]
    scores: list[dict[str, float]] = field(default_factory=list)
    """Of each run."""
    samples: int = 0
    """The fewest that a run was scored on."""
    is_ranked: bool = True
    reference: "Entry | None" = None
    paired: int = 0
    """The samples that the test against the reference covers."""
    objection: str = ""
    """Why the samples that pair with the reference's do not speak for all that they share."""
    differences: dict[str, Difference] = field(default_factory=dict)
    """From the reference, on the paired samples."""

    @property
    def test_set(self) -> int | None:
        return self.runs[0].test_set

    @property
    def baseline(self) -> str | None:
        return self.runs[0].source.baseline

    def mean(self, metric: Metric) -> float:
        return math.fsum(scores[metric.name] for scores in self.scores) / len(self.scores)

    def sd(self, metric: Metric) -> float:
        """The sample standard deviation over the replicates. NaN for a single run."""
        if len(self.scores) < 2 or math.isnan(self.mean(metric)):
            return math.nan
        return statistics.stdev(scores[metric.name] for scores in self.scores)

    def has(self, metric: Metric) -> bool:
        """A run that names one place has no figure at a larger cut-off, and nor has its cell."""
        has_lists = all(item.summary.depth > 1 for item in self.runs)
        return (metric.k == 1 or has_lists) and not math.isnan(self.mean(metric))


def _stated_design(runs: Sequence[Standing]) -> list[str]:
    """The factors that the files state, where those include a seed and tell all the runs apart."""
    stated = [item.summary.metadata for item in runs]
    names = [n for n in varying(stated) if len({own.get(n) for own in stated}) < len(runs)]
    cells = {(item.test_set, *map(item.summary.metadata.get, names)) for item in runs}
    in_paths = names_in(item.path_factors for item in runs)
    has_seed = any(n.lower() in _USUALLY_REPLICATES and n not in in_paths for n in names)
    return names if has_seed and len(cells) == len(runs) else []


class Experiment:
    def __init__(self, standings: Sequence[Standing], design: Design, labels: DisplayNames) -> None:
        self.labels, self.test_sets = labels, names_of_test_sets(standings)
        self.notes: list[str] = []
        self.names = names_in(map(self.factors, standings))
        self.rows = [find_factor(name, self.names) for name in design.rows]
        self.across = [find_factor(name, self.names) for name in design.across]
        if len(set(self.axes)) < len(self.axes):
            raise LlmmobError("a factor can be used once, for the rows or across")
        if not self.rows:
            self._choose_axes([item for item in standings if item.path_factors])
        cells, unplaced = dict[tuple[Key, Key], list[Standing]](), []
        for item in standings:
            factors = self.factors(item)
            if all(name in factors for name in self.axes):
                keys = (tuple(factors[name] for name in axis) for axis in (self.rows, self.across))
                cells.setdefault((next(keys), next(keys)), []).append(item)
            else:
                unplaced.append(item.source.name)
        if not cells:
            raise LlmmobError(f"no run has all of {listed(self.axes)}")
        if unplaced:
            self.notes.append(
                f"Not shown, for lack of {' or '.join(self.axes)}: {listed(unplaced, 4)}."
            )
        self.entries = [self._entry(*keys, runs, design) for keys, runs in cells.items()]
        used = {item.source for entry in self.entries for item in entry.runs}
        if rest := [s.source.name for runs in cells.values() for s in runs if s.source not in used]:
            self.notes.append(f"Unfinished, and left out of the means: {listed(rest, 4)}.")

    @property
    def axes(self) -> list[str]:
        return [*self.rows, *self.across]

    def factors(self, item: Standing) -> dict[str, str]:
        ours = {RUN: item.source.name, TEST_SET: self.test_sets[item.test_set]}
        return item.factors | {
            name: text for name, text in ours.items() if name not in item.factors
        }

    def _naming_test_sets(self, names: Iterable[str], runs: Sequence[Standing]) -> list[str]:
        """Those of the factors that have one value in each test set, and another in the next."""
        sets = len({item.test_set for item in runs})

        def is_naming(name: str) -> bool:
            pairs = {(item.test_set, self.factors(item).get(name)) for item in runs}
            return len(pairs) == sets and len({value for _, value in pairs}) > 1

        return list(filter(is_naming, names))

    def _choose_axes(self, runs: Sequence[Standing]) -> None:
        """Test sets go across, and what else tells the runs apart makes the rows."""
        own = _stated_design(runs) or varying([item.path_factors for item in runs])
        naming = self._naming_test_sets([*own, TEST_SET], runs)
        if not self.across and len(self.test_sets) <= _MOST_TEST_SETS_ACROSS:
            values = {n: {self.factors(item).get(n) for item in runs} - {None} for n in naming}
            self.across = [n for n in naming if len(values[n]) == len(self.test_sets)][:1]
        known = {*self.across, *(naming if set(naming) & set(self.across) else ())}
        self.rows = [n for n in own if n not in known and n.lower() not in _USUALLY_REPLICATES]
        if not set(naming) & set(self.axes):
            self.rows = [*naming[-1:], *self.rows]
        if not all(name in self.factors(item) for item in runs for name in self.rows):
            self.rows = [RUN]
        if not self.rows:
            constant = names_in(item.path_factors for item in runs)
            self.rows = [n for n in constant if n not in own and n not in self.across][-1:] or [RUN]

    def _entry(self, row: Key, column: Key, runs: list[Standing], design: Design) -> Entry:
        if len(sets := by_test_set(runs)) > 1:
            one, other, *_ = (group[0].source.name for group in sets.values())
            factor = [*self._naming_test_sets(self.names, runs), TEST_SET][0]
            raise LlmmobError(
                f"{one} and {other} answer different test sets, and cannot be averaged; "
                f"add {factor} to the rows or across, or choose runs with a filter"
            )
        finished = [item for item in runs if item.is_ranked or design.shared]
        return Entry(row, column, finished or runs, is_ranked=bool(finished))

    def add_baselines(self, baselines: Sequence[Standing]) -> None:
        """A baseline gets a row, with its score in every column of its test set."""
        entries = [entry for entry in self.entries if not entry.baseline]
        naming = self._naming_test_sets(self.rows, [entry.runs[0] for entry in entries])
        is_mixed = len({(e.column, e.test_set) for e in entries}) > len({e.column for e in entries})
        free = [index for index, name in enumerate(self.rows) if not (is_mixed and name in naming)]
        for item in baselines:
            own, name = [e for e in entries if e.test_set == item.test_set], item.source.baseline
            row = ["" if index in free else value for index, value in enumerate(own[0].row)]
            is_clear = free and (naming or not is_mixed)
            row[free[0] if free else -1] = (
                f"{name}" if is_clear else f"{name} on {self.test_sets[item.test_set]}"
            )
            for column in dict.fromkeys(entry.column for entry in own):
                self.entries.append(Entry(tuple(row), column, [item]))

    def set_references(self, against: str) -> str:
        """Gives each cell the one that it is compared with. Returns that one's name for people."""
        factor, is_factor, value = (part.strip() for part in against.partition("="))
        value = value if is_factor else factor
        baselines = {(e.column, e.test_set): e for e in self.entries if e.baseline == value}
        if baselines:
            for entry in self.entries:
                if not entry.baseline:
                    entry.reference = baselines.get((entry.column, entry.test_set))
            return value
        if not is_factor:
            raise LlmmobError(f"against: write FACTOR=VALUE, as in {self.rows[-1]}={value}")
        if (factor := find_factor(factor, self.names)) not in self.axes:
            raise LlmmobError(f"against: {factor} has to be among the rows, or across")
        cells = {entry.row + entry.column: entry for entry in self.entries if not entry.baseline}
        index = self.axes.index(factor)
        values = list(dict.fromkeys(key[index] for key in cells))
        same = [v for v in values if value.lower() in (v.lower(), self.labels.of_value(v).lower())]
        if not same:
            raise LlmmobError(f"against: no run has {factor}={value}; choose from {listed(values)}")
        value = value if value in same else same[0]
        for entry in self.entries:
            key = entry.row + entry.column
            other = cells.get((*key[:index], value, *key[index + 1 :]))
            if other and other is not entry and other.test_set == entry.test_set:
                entry.reference = other
        if not any(entry.reference for entry in self.entries):
            raise LlmmobError(f"against: no other run is on a test set of {factor}={value}")
        without = {e.test_set for e in self.entries} - {
            e.test_set for key, e in cells.items() if key[index] == value
        }
        if names := [self.labels.of_value(n) for s, n in self.test_sets.items() if s in without]:
            self.notes.append(f"No differences on {listed(names)}: no run has this {factor} there.")
        return f"{factor} {self.labels.of_value(value)}"
