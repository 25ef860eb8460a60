"""A run against a reference: the metrics, the users, and the samples that changed."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from llmmob_tui.analysis.differences import BROKEN, CHANGES, FEWEST_USERS_TO_TEST, FIXED, Difference
from llmmob_tui.metrics import ACC_1
from llmmob_tui.model.columnar import Floats, Ints
from llmmob_tui.output.table import (
    INCOMPLETE,
    Cell,
    Column,
    Row,
    Table,
    count_column,
    interval_text,
    score_text,
    text_column,
)
from llmmob_tui.tables.runs import TOO_FEW_USERS
from llmmob_tui.tables.samples import (
    find_sample,
    key_columns,
    rank_text,
    ranked_list,
    sample_rows,
    sort_key,
)
from llmmob_tui.workspace.paired_runs import Comparison

_STARS = {0.001: "***", 0.01: "**", 0.05: "*"}
_NO_TEST = f"With fewer than {FEWEST_USERS_TO_TEST} users, no difference can reach p < 0.05."
_ANSWER_FIELDS = ("prediction", "rank", "reason")


def _fields(difference: Difference) -> Row:
    return {
        name: getattr(difference, name)
        for name in ("a", "b", "difference", "interval", "p", "p_unadjusted", "verdict")
    }


def _record(compared: Comparison) -> Row:
    pairing, first = compared.pairing, compared.differences[ACC_1.name]
    return {
        "a": compared.a.name,
        "b": compared.b.name,
        "paired": len(compared.b_rows),
        "truth_differs": pairing.truth_differs,
        "only_in_a": pairing.only_in_a,
        "only_in_b": pairing.only_in_b,
        "fixed": compared.count(FIXED),
        "broken": compared.count(BROKEN),
        "acc@1_difference": first.difference,
        "interval": first.interval,
        "p": first.p,
        "p_unadjusted": first.p_unadjusted,
        "verdict": first.verdict,
        "metrics": {m.name: _fields(compared.differences[m.name]) for m in compared.b.metrics},
        "complete": compared.complete,
    }


def pairing_text(compared: Comparison) -> str:
    """How many samples were paired, and why the others were not."""
    pairing = compared.pairing
    unpaired = {
        "outside the filter": len(pairing.b_rows) - len(compared.b_rows),
        "with another truth": pairing.truth_differs,
        "only in A": pairing.only_in_a,
        "only in B": pairing.only_in_b,
    }
    rest = ", ".join(f"{count:,} {why}" for why, count in unpaired.items() if count)
    changed = f"{compared.count(FIXED):,} fixed and {compared.count(BROKEN):,} broken at rank 1"
    return f"{len(compared.b_rows):,} paired, {changed}" + (f"; left out: {rest}." if rest else ".")


def _side(key: str, row: Row) -> Cell:
    return Cell(
        score_text(row[key]),
        best=row["_metric"].merit(row[key] - row["b" if key == "a" else "a"]) >= 0,
    )


def _difference(row: Row) -> Cell:
    stars = next((stars for level, stars in _STARS.items() if row["p"] < level), "")
    return Cell(f"{row['difference']:+.4f}", mark=stars)


def comparison_table(comparisons: Sequence[Comparison]) -> Table:
    several, rows, groups = len(comparisons) > 1, [], []
    for number, compared in enumerate(comparisons):
        for index, metric in enumerate(compared.shown_metrics):
            name = compared.b.name + " (incomplete)" * (not compared.b.run.complete)
            labels = {"run": "" if index else name, "metric": metric.label, "_metric": metric}
            rows.append(labels | _fields(compared.differences[metric.name]))
            groups.append(number)
    columns = [
        *([text_column("Run B", "run")] if several else []),
        text_column("Metric", "metric"),
        Column("A", partial(_side, "a"), numeric=True),
        Column("B", partial(_side, "b"), numeric=True),
        Column("B - A", _difference, numeric=True),
        Column("95% interval", lambda row: interval_text(row["interval"], signed=True), True),
        Column("p", lambda row: score_text(row["p"]), numeric=True),
        text_column("B is", "verdict"),
    ]
    correction = ", with Holm's correction across the runs" if several else ""
    notes = [
        f"A: {comparisons[0].a.name}.",
        *(f"B: {compared.b.name}. {pairing_text(compared)}" for compared in comparisons),
        f"Paired test over users{correction}: * p < 0.05, ** p < 0.01, *** p < 0.001.",
        *([TOO_FEW_USERS] if any(row["interval"] is None for row in rows) else []),
        *([_NO_TEST] if any(item.users < FEWEST_USERS_TO_TEST for item in comparisons) else []),
        *([] if all(compared.complete for compared in comparisons) else [INCOMPLETE]),
    ]
    records = Table.of_rows("", [], [_record(compared) for compared in comparisons])
    title = f"Against {comparisons[0].a.name}"
    return Table.of_rows(title, columns, rows, notes=notes, groups=groups, records=records)


def _notes(compared: Comparison) -> list[str]:
    return [
        f"A: {compared.a.name}. B: {compared.b.name}.",
        *([] if compared.complete else [INCOMPLETE]),
    ]


def user_changes_table(compared: Comparison) -> Table:
    """Users by their net gain."""
    run = compared.b.run
    user, change = run.user[compared.b_rows], compared.changes[compared.b_rows]
    numbers = {
        name: np.bincount(user[chosen], minlength=len(run.users))
        for name, chosen in [
            ("paired", change >= 0),
            ("fixed", change == FIXED),
            ("broken", change == BROKEN),
        ]
    }
    numbers["net"] = numbers["fixed"] - numbers["broken"]

    def fetch(ids: Ints) -> list[Row]:
        return [
            {"user": run.users[code]}
            | {name: int(values[code]) for name, values in numbers.items()}
            | {"complete": compared.complete}
            for code in ids
        ]

    columns = [
        text_column("User", "user", sort_key=lambda: run.users.sort_rank),
        *(
            count_column(key.capitalize(), key, sort_key=partial(numbers.get, key))
            for key in list(numbers)[:3]
        ),
        Column("Net", lambda row: f"{row['net']:+,}", True, 0, lambda: numbers["net"], True),
    ]
    ids = np.flatnonzero(numbers["paired"])
    table = Table(
        "Gains and losses per user",
        columns,
        ids,
        fetch,
        ["user", *numbers],
        _notes(compared),
        locate=lambda row: run.users.code(row["user"]),
    )
    return table.sorted_by(columns[-1], descending=True)


def changed_samples_table(compared: Comparison, *, changed_only: bool = True) -> Table:
    """The fixed and the broken samples, with both answers. Row ids are rows of run B."""
    b_rows = compared.b_rows
    ids = b_rows[compared.changes[b_rows] <= BROKEN] if changed_only else b_rows

    def fetch(rows: Ints) -> list[Row]:
        before = sample_rows(compared.a, compared.partners(rows))
        return [
            {key: b[key] for key in ("user", "position", "truth")}
            | {"change": CHANGES[compared.changes[row]]}
            | {
                f"{side}_{key}": own[key]
                for side, own in (("a", a), ("b", b))
                for key in _ANSWER_FIELDS
            }
            | {"tags": b["tags"], "note": b["note"], "complete": compared.complete}
            for row, a, b in zip(rows, before, sample_rows(compared.b, rows), strict=True)
        ]

    def a_ranks() -> Floats:
        ranks = np.zeros(len(compared.b.run))
        ranks[b_rows] = sort_key(compared.a, "rank")()[compared.a_rows]
        return ranks

    def answer(side: str, row: Row) -> Cell:
        return ranked_list(row[f"{side}_prediction"], row[f"{side}_rank"])

    columns = [
        *key_columns(compared.b),
        text_column("Change", "change", sort_key=lambda: compared.changes),
        Column("A", lambda row: rank_text(row["a_rank"]), True, sort_key=a_ranks),
        Column(
            "B",
            lambda row: rank_text(row["b_rank"]),
            True,
            sort_key=sort_key(compared.b, "rank"),
        ),
        Column("A answers", partial(answer, "a"), stretch=1),
        Column("B answers", partial(answer, "b"), stretch=1),
    ]
    fields = ["user", "position", "truth", "change"]
    return Table(
        "Changed samples",
        columns,
        ids,
        fetch,
        fields,
        _notes(compared),
        locate=partial(find_sample, compared.b.run),
    )
