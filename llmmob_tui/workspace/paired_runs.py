"""Open runs against a reference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from llmmob_tui.analysis.differences import CHANGES, Difference, changes, corrected, differences
from llmmob_tui.analysis.fields.context import DATASET
from llmmob_tui.analysis.pairing import Pairing, pair
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import fields_used, select
from llmmob_tui.metrics import ACC_1, Metric, reachable_metrics
from llmmob_tui.model.baselines import BASELINES
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.source import Source
from llmmob_tui.model.values import Choice
from llmmob_tui.support.wording import counted
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.sources import named_apart


@dataclass(frozen=True, eq=False)
class Comparison:
    a: Study
    b: Study
    pairing: Pairing
    changes: Ints
    """For each row of B."""
    a_rows: Ints
    b_rows: Ints
    """The pairs that the filter kept."""
    differences: dict[str, Difference]

    @property
    def shown_metrics(self) -> list[Metric]:
        return _shown(self.a, self.b)

    @property
    def complete(self) -> bool:
        return self.a.run.complete and self.b.run.complete

    @property
    def users(self) -> int:
        return self.b.run.count_users(self.b_rows)

    def count(self, change: int) -> int:
        return int(np.count_nonzero(self.changes[self.b_rows] == change))

    def partners(self, b_rows: Ints) -> Ints:
        return self.a_rows[self.b_rows.searchsorted(b_rows)]


def _shown(a: Study, b: Study) -> list[Metric]:
    return reachable_metrics(b.options.k, min(a.summary.depth, b.summary.depth))


def _compare(a: Study, b: Study, where: str, metrics: Sequence[Metric]) -> Comparison:
    pairing = pair(a.run, b.run)
    if pairing.is_chance:
        shared = len(pairing.b_rows) + pairing.truth_differs
        keys = counted(shared, "shared key")
        why = f"the true place differs on {pairing.truth_differs:,} of their {keys}"
        why = why if shared else "they share no user and position"
        raise LlmmobError(f"{a.name} and {b.name} have no test set in common: {why}")
    change = changes(a.run, b.run, pairing)
    kept = b.mask(select(b.supplying(change=Choice.of(CHANGES, change)), where))[pairing.b_rows]
    a_rows, b_rows = pairing.a_rows[kept], pairing.b_rows[kept]
    if not len(b_rows):
        raise LlmmobError(f"no paired sample of {b.name} matches the filter")
    found = differences(a.run, b.run, a_rows, b_rows, metrics)
    return Comparison(a, b, pairing, change, a_rows, b_rows, found)


def compare(a: Study, others: Sequence[Study], where: str = "") -> list[Comparison]:
    """Each of the others against `a`, with Holm's correction. The filter reads the others' rows."""
    metrics = list(dict.fromkeys([ACC_1, *a.metrics, *(m for b in others for m in _shown(a, b))]))
    found = [_compare(a, b, where, metrics) for b in others]
    adjusted = corrected([item.differences for item in found])
    return [replace(item, differences=new) for item, new in zip(found, adjusted, strict=True)]


def select_beside(a: Study | None, b: Study, where: str) -> Ints:
    """The rows of `b` that match a filter, in which `change:` looks at the reference `a`."""
    if a and "change" in fields_used(where):
        b = b.supplying(change=Choice.of(CHANGES, changes(a.run, b.run, pair(a.run, b.run))))
    return select(b, where)


def _sources(workspace: Workspace, given: Sequence[Path | Study]) -> list[Source | Study | str]:
    """What each path stands for: runs, or the bare name of a baseline."""
    found: list[Source | Study | str] = []
    for item in given:
        if isinstance(item, Study):
            found.append(item)
        elif str(item) in BASELINES and not item.exists():
            found.append(str(item))
        elif not found:
            found.append(workspace.find_one(item))
        else:
            sources, _ = workspace.find([item])
            # A folder of runs may hold the reference too.
            reference = found[0].path.resolve() if isinstance(found[0], Source) else None
            found += [s for s in sources if len(sources) == 1 or s.path.resolve() != reference]
    return found


def open_for_comparison(
    workspace: Workspace, given: Sequence[Path | Study], *, details: bool
) -> list[Study]:
    """The reference, then the others. A baseline's bare name means that of the runs' dataset."""
    found = _sources(workspace, given)
    sources = [item for item in found if isinstance(item, Source)]
    renamed = iter(named_apart(sources, [source.path for source in sources]) if sources else ())
    runs = [
        workspace.open(next(renamed), details=details) if isinstance(i, Source) else i
        for i in found
    ]
    model = next((run for run in runs if isinstance(run, Study)), None)
    if model is None:
        raise LlmmobError("name the baselines' dataset, as in data/geolife/markov")

    def baseline(name: str) -> Study:
        if lacking := DATASET.lacking(model):
            raise LlmmobError(f"{name} needs {lacking}")
        return model.baseline(next(source for source in model.baselines() if source.name == name))

    return [baseline(run) if isinstance(run, str) else run for run in runs]
