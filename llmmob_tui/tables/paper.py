"""The table for a paper: factors down and across, and a mean of replicates in each cell."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from llmmob_tui.analysis.shared_samples import NEARLY_ALL
from llmmob_tui.metrics import Metric
from llmmob_tui.output.table import STARS, Alert, Cell, Column, Row, Table, stars
from llmmob_tui.support.wording import listed
from llmmob_tui.tables.runs import distance_notes, units
from llmmob_tui.workspace.experiment import Design, Entry, Experiment, Key
from llmmob_tui.workspace.factors import names_in, varying
from llmmob_tui.workspace.leaderboard import LEAST_COVERAGE

_UNFINISHED, _SHORT_LISTS, _NOTHING = "†", "‡", "–"
_DIGITS = 4


class _Figures:
    """Cells as they are printed. Figures that print alike share a place."""

    def __init__(self, entries: Sequence[Entry], design: Design) -> None:
        self._design = design
        merits: dict[tuple[int | None, Metric], dict[object, float]] = {}
        for entry in entries:
            for metric in filter(entry.has, design.metrics if entry.is_ranked else ()):
                # A baseline that stands in several columns is one rival.
                rivals = merits.setdefault((entry.test_set, metric), {})
                rivals[entry.baseline or entry] = self._merit(entry, metric)
        self.podiums = {
            key: sorted(set(rivals.values()), reverse=True)[:2]
            for key, rivals in merits.items()
            if len(rivals) > 1
        }

    def _text(self, number: float, metric: Metric, sign: str = "") -> str:
        is_percent = self._design.percent and not metric.definition.measure
        digits = _DIGITS - 2 * is_percent if self._design.digits is None else self._design.digits
        return f"{number * (100 if is_percent else 1):{sign}z.{digits}f}"

    def _merit(self, entry: Entry, metric: Metric) -> float:
        return float(metric.merit(float(self._text(entry.mean(metric), metric))))

    def score(self, column: Key, metric: Metric, row: Row) -> Cell:
        entry: Entry | None = row["_entries"].get(column)
        if entry is None or not entry.has(metric):
            return Cell(_NOTHING)
        podium = self.podiums.get((entry.test_set, metric), []) if entry.is_ranked else []
        merit, sd = self._merit(entry, metric), entry.sd(metric)
        return Cell(
            self._text(entry.mean(metric), metric),
            best=merit in podium[:1],
            second=merit in podium[1:],
            mark=_UNFINISHED * (not entry.is_ranked) + _SHORT_LISTS * _is_short(entry, metric),
            suffix="" if math.isnan(sd) else f"± {self._text(sd, metric)}",
        )

    def difference(self, column: Key, metric: Metric, row: Row) -> Cell:
        entry: Entry | None = row["_entries"].get(column)
        if not (found := entry and entry.differences.get(metric.name)):
            return Cell("")
        return Cell(self._text(found.difference, metric, "+"), mark=stars(found.p))


def _is_short(entry: Entry, metric: Metric) -> bool:
    return entry.has(metric) and any(item.summary.depth < metric.k for item in entry.runs)


def _replicates(column: Key, row: Row) -> str:
    return str(len(row["_entries"][column].runs)) if column in row["_entries"] else ""


def _record(experiment: Experiment, metrics: Sequence[Metric], entry: Entry) -> Row:
    record: Row = {
        "factors": dict(zip(experiment.axes, entry.row + entry.column, strict=True)),
        "runs": len(entry.runs),
        "metrics": {metric.name: entry.mean(metric) for metric in metrics},
        "sd": {metric.name: entry.sd(metric) for metric in metrics},
        "run_names": [item.source.name for item in entry.runs],
        "samples": entry.samples,
        "test_set": entry.test_set,
        "ranked": entry.is_ranked,
        "complete": all(item.summary.complete for item in entry.runs),
    }
    if entry.reference:
        record["paired"] = entry.paired
    if entry.differences:
        record["against"] = {
            m.name: {"difference": own.difference, "p": own.p, "p_unadjusted": own.p_unadjusted}
            for m in metrics
            if (own := entry.differences.get(m.name))
        }
    return record


def _replicate_notes(experiment: Experiment) -> Iterator[str]:
    entries = [entry for entry in experiment.entries if not entry.baseline]
    counts = {len(entry.runs) for entry in entries}
    if counts == {1}:
        return
    parts = [[item.factors for item in entry.runs] for entry in entries]
    names = list(dict.fromkeys(name for own in parts for name in varying(own)))
    values = {name: {frozenset(run.get(name) for run in own) for own in parts} for name in names}
    # A seed that the files state says more than the file names that repeat it.
    in_paths = names_in(item.path_factors for entry in entries for item in entry.runs)
    even = [name for name in names if len(values[name]) == 1]
    if all(len({tuple(map(run.get, even)) for run in own}) == len(own) for own in parts):
        names = [name for name in even if name in in_paths] or even
    else:
        names = [name for name in names if name in in_paths]
    number = f"{max(counts)} runs" if len(counts) == 1 else "n runs"
    yield f"Mean ± sample standard deviation of {number}" + (
        f" that differ in {listed(names)}." if names else "."
    )
    for name in names:
        if name not in even:
            yield f"Not every cell has every {name}."


def _pairing_notes(experiment: Experiment) -> Iterator[str]:
    """Where a difference is not simply that of the two printed scores, or is missing."""
    cases, is_exact = dict[str, list[str]](), True
    for entry in experiment.entries:
        if not (entry.reference and entry.is_ranked):
            continue
        name = " ".join(map(experiment.labels.of_value, filter(None, entry.row + entry.column)))
        samples = max(entry.samples, entry.reference.samples)
        if not entry.reference.is_ranked:
            cases.setdefault("No Δ for {}: the reference is unfinished.", []).append(name)
        elif entry.objection:
            cases.setdefault(f"No Δ for {{}}: {entry.objection}.", []).append(name)
        elif not entry.paired:
            note = "No Δ for {}: no sample is paired with the reference."
            cases.setdefault(note, []).append(name)
        elif entry.differences and entry.paired < NEARLY_ALL * samples:
            note = "Δ and its test cover only the samples that both cells have: {}."
            cases.setdefault(note, []).append(f"{entry.paired:,} of {samples:,} for {name}")
        elif entry.differences and entry.paired < samples:
            is_exact = False
    if not is_exact:
        yield "Δ is on the samples that both cells have, so it may differ from that of the scores."
    yield from (Alert(note.format(listed(names))) for note, names in cases.items())


def _notes(experiment: Experiment, design: Design, figures: _Figures, reference: str) -> list[str]:
    entries, metrics = experiment.entries, design.metrics
    sizes = {experiment.test_sets[entry.test_set]: entry.samples for entry in entries}
    shared = listed(f"{n:,} of {experiment.labels.of_value(name)}" for name, n in sizes.items())
    runs = [item for entry in entries for item in entry.runs]
    tested = [entry for entry in entries if entry.differences]
    over = dict.fromkeys(units(any(item.summary.users for item in e.runs)) for e in tested)
    notes = {
        "Scores are in percent.": design.percent,
        "Scores are means over users.": design.over_users,
        f"On the samples that all runs of a test set have: {shared}.": design.shared,
        **dict.fromkeys(_replicate_notes(experiment), True),
        "Best and second best are marked within each test set.": figures.podiums,
        f"Δ: the difference from {reference}. Paired test over {', or over '.join(over)}, "
        f"with Holm's correction within each test set: {STARS}.": tested,
        **dict.fromkeys(_pairing_notes(experiment), True),
        "The test takes the replicates as given; ± shows how they vary.": any(
            len(entry.runs) > 1 for entry in tested
        ),
        f"{_UNFINISHED} Under {LEAST_COVERAGE:.0%} of the test set, and not ranked.": not all(
            entry.is_ranked for entry in entries
        ),
        f"{_SHORT_LISTS} The lists are shorter than this cut-off.": any(
            _is_short(entry, metric) for entry in entries for metric in metrics
        ),
        **dict.fromkeys(distance_notes(runs), any(m.definition.measure for m in metrics)),
        Alert("Incomplete: a file or row was left out."): not all(
            item.summary.complete for item in runs
        ),
    }
    return [*(note for note, applies in notes.items() if applies), *experiment.notes]


def _headers(experiment: Experiment, column: Key) -> tuple[str, ...]:
    """A value says which factor it is of where it could be taken for another's."""
    labels, down = experiment.labels, {value for entry in experiment.entries for value in entry.row}
    headers = []
    for index, (name, value) in enumerate(zip(experiment.across, column, strict=True)):
        values = {entry.column[index] for entry in experiment.entries}
        is_clear = not values & down and any(map(str.isalpha, labels.of_value(value)))
        headers.append(f"{labels.of_factor(name)}: " * (not is_clear) + labels.of_value(value))
    return tuple(headers)


def _rows(experiment: Experiment) -> list[Row]:
    """A label is not repeated below itself, and baselines follow the runs of their test sets."""
    labels, lines = experiment.labels, dict[Key, dict[Key, Entry]]()
    for entry in experiment.entries:
        lines.setdefault(entry.row, {})[entry.column] = entry
    values = {value for entry in experiment.entries if not entry.baseline for value in entry.row}
    position = {key: index for index, key in enumerate(lines)}

    def order(key: Key) -> list[tuple[int, tuple[int, list[str]]]]:
        return [(0, labels.order(v)) if v in values else (1, (position[key], [])) for v in key]

    rows: list[Row] = []
    above: Key = ()
    for key in sorted(lines, key=order):
        names = [
            "" if key[: n + 1] == above[: n + 1] else labels.of_value(value)
            for n, value in enumerate(key)
        ]
        section = key[:1] * (len(key) > 1) if key[0] in values else None
        rows.append({"_names": names, "_entries": lines[key], "_section": section})
        above = key
    return rows


def paper_table(experiment: Experiment, design: Design, reference: str = "") -> Table:
    entries, labels, rows = experiment.entries, experiment.labels, _rows(experiment)
    figures = _Figures(entries, design)
    columns = [
        Column(
            labels.of_factor(name), partial(lambda n, row: row["_names"][n], n), holds_names=True
        )
        for n, name in enumerate(experiment.rows)
    ]
    counts_differ = len({len(entry.runs) for entry in entries if not entry.baseline}) > 1
    for key in sorted({e.column for e in entries}, key=lambda key: list(map(labels.order, key))):
        own = [entry for entry in entries if entry.column == key]
        column = partial(Column, numeric=True, groups=_headers(experiment, key))
        filled = [m for m in design.metrics if any(entry.has(m) for entry in own)]
        for metric in filled or design.metrics:
            columns.append(column(metric.label, partial(figures.score, key, metric), metric=metric))
            if any(metric.name in entry.differences for entry in own):
                columns.append(column("Δ", partial(figures.difference, key, metric)))
        if counts_differ:
            columns.append(column("n", partial(_replicates, key)))
    numbers = dict[object, int]()
    cells = (entry for row in rows for entry in row["_entries"].values())
    return Table.of_rows(
        f"{' and '.join(experiment.rows)} by {' and '.join(experiment.across) or 'metric'}",
        columns,
        rows,
        notes=_notes(experiment, design, figures, reference),
        groups=[numbers.setdefault(row["_section"], len(numbers)) for row in rows],
        records=Table.of_rows("", [], [_record(experiment, design.metrics, e) for e in cells]),
    )
