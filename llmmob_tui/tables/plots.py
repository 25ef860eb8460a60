"""The report's charts: accuracy by run and by slice, and the confusions of the main places."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from llmmob_tui.analysis.fields.registry import fields_of
from llmmob_tui.analysis.findings.slices import slicings
from llmmob_tui.analysis.grouping import group_by
from llmmob_tui.analysis.place_names import named
from llmmob_tui.analysis.slice_accuracy import slice_accuracy
from llmmob_tui.analysis.study import Study
from llmmob_tui.metrics import ACC_1
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.values import Labels, Numbers
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.output.svg import Estimate, HeatMap, IntervalChart
from llmmob_tui.tables.runs import run_states
from llmmob_tui.workspace.factors import DisplayNames, varying
from llmmob_tui.workspace.leaderboard import Standing, by_test_set, names_of_test_sets

_MOST_GROUPS, _MOST_FIELDS, _BINS = 12, 8, 8
_MAIN_PLACES = 10
_TIMES_TRUE = {1: "once", 2: "2 to 4 times", 5: "5 to 19", 20: "20 to 99", 100: "100 or more"}


def _whiskers(has_users: bool, estimates: Sequence[Estimate]) -> str:
    units = "users" if has_users else "samples"
    known = [item.interval is not None for item in estimates]
    return f"95% intervals over {units}. " * any(known) + f"Hollow: too few {units}." * (
        not all(known)
    )


def _about(study: Study) -> str:
    marks = ["incomplete"] * (not study.run.complete) + ["aliases"] * bool(study.run.unaliased)
    return study.name + f" ({', '.join(marks)})" * bool(marks)


def _short_names(rivals: Sequence[Standing], display: DisplayNames) -> list[str]:
    """The parts of their paths that tell them apart."""
    names = varying([item.path_factors for item in rivals if item.path_factors])

    def short(item: Standing) -> str:
        parts = (display.of_value(item.path_factors[n]) for n in names if n in item.path_factors)
        return item.source.baseline or " / ".join(parts) or item.source.name

    found = list(map(short, rivals))
    return found if len(set(found)) == len(found) else [item.source.name for item in rivals]


def run_plots(standings: Sequence[Standing], labels: Mapping[str, str]) -> Iterator[IntervalChart]:
    """One for each test set that has several runs. Baselines and unranked runs are grey."""
    names, display = names_of_test_sets(standings), DisplayNames(labels)
    for number, rivals in by_test_set(standings).items():
        estimates = [
            Estimate(
                f"{name} {run_states(item)}".strip(),
                item.summary.tally.score(ACC_1),
                (item.intervals or {}).get(ACC_1.name),
                item.summary.tally.samples,
                is_muted=bool(item.source.baseline) or not item.is_ranked,
            )
            for item, name in zip(rivals, _short_names(rivals, display), strict=True)
        ]
        if len(rivals) > 1:
            yield IntervalChart(
                f"Acc@1 on {display.of_value(names[number])}" if len(names) > 1 else "Acc@1 by run",
                _whiskers(any(item.summary.users for item in rivals), estimates),
                sorted(estimates, key=lambda item: -item.value),
            )


def _slices(study: Study, by: str, rows: Ints, group: Ints, names: Sequence[str]) -> IntervalChart:
    found = zip(names, slice_accuracy(study.run, rows, group), strict=True)
    estimates = [Estimate(name, own.accuracy, own.interval, own.samples) for name, own in found]
    subtitle = f"{_about(study)}. {_whiskers(study.run.has_users, estimates)}"
    return IntervalChart(f"Acc@1 by {by}", subtitle, estimates, study.summary.tally.score(ACC_1))


def _by_circumstance(study: Study, rows: Ints) -> Iterator[IntervalChart]:
    """The fields in which findings look for weak slices: none of them restates the score."""
    wanted = {"visit", *(slicing.name for slicing in slicings(study, rows))}
    for field in fields_of(study).values():
        if field.name not in wanted or field.lacking(study):
            continue
        values = field.of(study)
        if isinstance(values, Numbers):
            groups = group_by(study, rows, f"{field.name}:{_BINS}")
        elif isinstance(values, Labels) and len(values.names) <= _MOST_GROUPS:
            groups = group_by(study, rows, field.name)
        else:
            continue
        if len(groups.sizes) > 1:
            (labels,) = groups.labels.values()
            names = labels.export(np.arange(len(groups.sizes))).to_pylist()
            names = [name or "(none)" for name in names]
            yield _slices(study, field.name.replace("_", " "), groups.rows, groups.group, names)


def slice_plots(study: Study) -> list[IntervalChart]:
    run, rows = study.run, np.arange(len(study.run))
    plots = list(islice(_by_circumstance(study, rows), _MOST_FIELDS))
    band = np.searchsorted(list(_TIMES_TRUE), np.bincount(run.truth)[run.truth], "right") - 1
    used, group = np.unique(band, return_inverse=True)
    if len(used) > 1:
        names = [list(_TIMES_TRUE.values())[number] for number in used]
        plots.append(_slices(study, "how often the place is a truth", rows, group, names))
    return plots


def confusion_map(study: Study) -> HeatMap | None:
    """The most frequent truths, against the first guess."""
    run, support = study.run, np.bincount(study.run.truth, minlength=len(study.run.places))
    main = np.lexsort((run.places.sort_rank, -support))[: min(_MAIN_PLACES, (support > 0).sum())]
    if (count := len(main)) < 2:
        return None
    number = np.full(len(run.places), count)
    number[main] = np.arange(count)
    column = np.where(run.first == NOTHING, count + 1, number[run.first])
    cells = np.bincount(number[run.truth] * (count + 2) + column, minlength=(count + 2) ** 2)
    counts = cells.reshape(-1, count + 2)[:count]
    places = [named(study, place or "") for place in run.places.labels(main)]
    shown = [i for i in range(count + 2) if i < count or counts[:, i].any()]
    return HeatMap(
        f"First guesses for the {count} most frequent true places",
        f"{_about(study)}. Percent of each row; these are {counts.sum() / len(run):.0%} of all.",
        places,
        [[*places, "another", "no guess"][i] for i in shown],
        counts[:, shown].tolist(),
        "Truth",
        "First guess",
    )
