"""The tested differences between runs and their reference: overall, or within groups."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from llmmob_tui.analysis.differences import BROKEN, FEWEST_USERS_TO_TEST, FIXED, Difference
from llmmob_tui.metrics import ACC_1
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.data import keys_in_use
from llmmob_tui.output.table import (
    INCOMPLETE,
    STARS,
    Cell,
    Column,
    Row,
    Table,
    count_column,
    interval_text,
    score_text,
    stars,
    text_column,
)
from llmmob_tui.tables.groups import group_columns, group_keys, group_rows, locate_group
from llmmob_tui.tables.runs import too_few_note, units
from llmmob_tui.workspace.paired_runs import Comparison, groups_of, with_holm


def _fields(difference: Difference) -> Row:
    return {
        name: getattr(difference, name)
        for name in ("a", "b", "difference", "interval", "p", "p_unadjusted", "verdict")
    } | ({"samples": difference.samples} if difference.metric.definition.measure else {})


def _results(compared: Comparison) -> Row:
    found, first = compared.differences, compared.differences[ACC_1.name]
    metrics = [*compared.b.metrics, *compared.shown_metrics]
    return {
        "unordered": compared.unordered,
        "fixed": compared.count(FIXED),
        "broken": compared.count(BROKEN),
        "acc@1_difference": first.difference,
        "interval": first.interval,
        "p": first.p,
        "p_unadjusted": first.p_unadjusted,
        "verdict": first.verdict,
        "metrics": {m.name: _fields(found[m.name]) for m in metrics if m.name in found},
        "resampled": "users" if compared.has_users else "samples",
        "complete": compared.complete,
    }


def _record(compared: Comparison) -> Row:
    pairing = compared.pairing
    return {
        "a": compared.a.name,
        "b": compared.b.name,
        "paired": len(compared.b_rows),
        "truth_differs": pairing.truth_differs,
        "only_in_a": pairing.only_in_a,
        "only_in_b": pairing.only_in_b,
        "doubtful": 0 if compared.remnant.is_widened else pairing.doubtful,
        "coverage": compared.coverage,
    } | _results(compared)


def pairing_text(compared: Comparison) -> str:
    """How many samples were paired, and why the others were not."""
    pairing, leaves_out = compared.pairing, not compared.remnant.is_widened
    unjudged, doubtful = compared.unjudged * leaves_out, pairing.doubtful * leaves_out
    usable = len(pairing.b_rows) + pairing.doubtful - unjudged - doubtful
    unpaired = {
        "outside the filter": usable - len(compared.b_rows),
        "maybe out of step, which filters by user only": unjudged,
        "with another truth": pairing.truth_differs,
        "with no certain partner": doubtful,
        "only in A": pairing.only_in_a,
        "only in B": pairing.only_in_b,
    }
    rest = ", ".join(f"{count:,} {why}" for why, count in unpaired.items() if count)
    changed = f", {compared.count(FIXED):,} fixed and {compared.count(BROKEN):,} broken at rank 1"
    changed += f" of {len(compared.certain_rows):,} in step" * bool(compared.unordered)
    paired = f"{len(compared.b_rows):,} paired" + changed * bool(len(compared.certain_rows))
    return paired + (f"; left out: {rest}." if rest else ".")


def order_notes(compared: Comparison) -> list[str]:
    note = (
        f"{compared.unordered:,} pairs may be out of step, since rows are in another order or "
        "missing from both runs. They count in scores and tests, but are not listed side by side, "
        "nor counted as fixed or broken."
    )
    return [*[note] * bool(compared.unordered), *(f"{own}." for own in compared.unlike_the_whole)]


def _side(key: str, row: Row) -> Cell:
    own, other = getattr(row["_found"], key), getattr(row["_found"], "b" if key == "a" else "a")
    return Cell(score_text(own), best=row["_found"].metric.merit(own - other) >= 0)


def _difference(row: Row) -> Cell:
    return Cell(f"{row['_found'].difference:+.4f}", mark=stars(row["_found"].p))


def _figure_columns() -> list[Column]:
    """Of each row's `_found`."""
    return [
        Column("A", partial(_side, "a"), numeric=True),
        Column("B", partial(_side, "b"), numeric=True),
        Column("B - A", _difference, numeric=True),
        Column(
            "95% interval", lambda row: interval_text(row["_found"].interval, signed=True), True
        ),
        Column("p", lambda row: score_text(row["_found"].p), numeric=True),
        Column("B is", lambda row: row["_found"].verdict),
    ]


def _run_notes(compared: Comparison) -> list[str]:
    found = (compared.differences[metric.name] for metric in compared.shown_metrics)
    measured = {d.metric.definition.measure: d.samples for d in found}
    covered = (
        f"{name} is on the {n:,} pairs that have it." for name, n in measured.items() if name
    )
    return [f"B: {compared.b.name}. {pairing_text(compared)}", *order_notes(compared), *covered]


def _notes(runs: Sequence[Comparison], tested: Sequence[Comparison], family: str) -> list[str]:
    correction = f", with Holm's correction across the {family}" if len(tested) > 1 else ""
    notes = [f"A: {runs[0].a.name}.", *(note for item in runs for note in _run_notes(item))]
    notes += [f"Paired test over {units(item.has_users)}{correction}: {STARS}." for item in runs]
    for item in tested:
        if item.differences[ACC_1.name].interval is None:
            unit = "users" if item.has_users else "samples"
            no_test = f"With fewer than {FEWEST_USERS_TO_TEST} {unit}, no difference can reach"
            notes += [
                too_few_note(item.has_users),
                *[f"{no_test} p < 0.05."] * (not item.is_testable),
            ]
    return [*dict.fromkeys(notes), *[INCOMPLETE] * (not all(item.complete for item in runs))]


def _run_name(row: Row) -> Cell:
    run = row["_run"]
    return Cell(run.name, suffix="(incomplete)" * (not run.run.complete)) if run else Cell("")


def comparison_table(comparisons: Sequence[Comparison]) -> Table:
    rows, groups = [], []
    for number, compared in enumerate(comparisons):
        for index, metric in enumerate(compared.shown_metrics):
            found = compared.differences[metric.name]
            rows.append({"_run": None if index else compared.b, "_found": found})
            groups.append(number)
    columns = [
        *[Column("Run B", _run_name, holds_names=True)] * (len(comparisons) > 1),
        Column("Metric", lambda row: row["_found"].metric.label),
        *_figure_columns(),
    ]
    return Table.of_rows(
        f"Against {comparisons[0].a.name}",
        columns,
        rows,
        notes=_notes(comparisons, comparisons, "runs"),
        groups=groups,
        records=Table.of_rows("", [], [_record(compared) for compared in comparisons]),
    )


def group_differences_table(comparisons: Sequence[Comparison], by: str) -> Table:
    """One row for each run and group. People see the first metric, and programs get them all."""
    metric = next((own for compared in comparisons for own in compared.shown_metrics), None)
    if metric is None:
        raise LlmmobError("no paired sample has the chosen metrics in both runs")
    grouped = [groups_of(compared, by, len(comparisons)) for compared in comparisons]
    tested = with_holm([item for _, found in grouped for item in found])
    figures = [
        {"a": item.a.name, "b": item.b.name, "paired": len(item.b_rows)} | _results(item)
        for item in tested
    ]
    in_use = keys_in_use(figures)
    rows, numbers, results = list[Row](), [], zip(figures, tested, strict=True)
    for number, (groups, _) in enumerate(grouped):
        for start in group_rows(groups, np.arange(len(groups.sizes)), group_keys(groups, in_use)):
            own, item = next(results)
            if found := item.differences.get(metric.name):
                rows.append(start | own | {"_found": found})
                numbers.append(number)
    is_one = len(comparisons) == 1
    names = [column._replace(sort_key=None) for column in group_columns(grouped[0][0])]
    a, b, difference, *rest = _figure_columns()
    columns = [
        *[text_column("Run B", "b", holds_names=True)] * (not is_one),
        *names,
        count_column("Paired", "paired", sort_key=lambda: [row["paired"] for row in rows]),
        a,
        b,
        difference._replace(
            sort_key=lambda: [row["_found"].difference for row in rows], key="difference"
        ),
        *rest,
    ]
    notes = [
        f"The figures are {metric.label}.",
        *(n for groups, _ in grouped for n in groups.notes),
    ]
    family = "groups" if is_one else "runs and groups"
    return Table.of_rows(
        f"Against {comparisons[0].a.name}, by {by}",
        columns,
        rows,
        notes=[*dict.fromkeys(notes), *_notes(comparisons, tested, family)],
        groups=numbers,
        locate=partial(locate_group, grouped[0][0]),
    )
