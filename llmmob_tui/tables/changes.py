"""What changed between a run and its reference: for each user, and sample by sample."""

from functools import partial

import numpy as np

from llmmob_tui.analysis.differences import BROKEN, CHANGES, FIXED
from llmmob_tui.model.columnar import Floats, Ints
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.table import INCOMPLETE, Cell, Column, Row, Table, count_column, text_column
from llmmob_tui.support.wording import quoted
from llmmob_tui.tables.differences import order_notes
from llmmob_tui.tables.samples import (
    find_sample,
    key_columns,
    rank_text,
    ranked_list,
    sample_rows,
    sort_key,
)
from llmmob_tui.workspace.paired_runs import Comparison

ANSWER_FIELDS = ("prediction", "rank", "reason")


def _notes(compared: Comparison) -> list[str]:
    return [
        f"A: {compared.a.name}. B: {compared.b.name}.",
        *order_notes(compared),
        *([] if compared.complete else [INCOMPLETE]),
    ]


def user_changes_table(compared: Comparison) -> Table:
    """Users by their net gain."""
    if not compared.has_users:
        raise LlmmobError("the runs name no users; name their column with --columns user=NAME")
    a, b = (compared.a.run, compared.a_rows), (compared.b.run, compared.b_rows)
    run, rows = b if b[0].has_users else a
    user, change = run.user[rows], compared.changes[compared.b_rows]
    gain = (b[0].rank[b[1]] == 1) * 1 - (a[0].rank[a[1]] == 1)
    weights = {"paired": None, "fixed": change == FIXED, "broken": change == BROKEN, "net": gain}
    numbers = {
        name: np.bincount(user, own, len(run.users)).astype(np.int64)
        for name, own in weights.items()
    }

    def user_filter(code: int) -> str:
        return f"user:{quoted(run.users[code])}"

    def fetch(ids: Ints) -> list[Row]:
        return [
            {"user": run.users[code]}
            | {name: int(values[code]) for name, values in numbers.items()}
            | {"complete": compared.complete, "_filter": partial(user_filter, code)}
            for code in ids
        ]

    columns = [
        text_column("User", "user", sort_key=lambda: run.users.sort_rank),
        *(
            count_column(key.capitalize(), key, sort_key=partial(numbers.get, key))
            for key in ("paired", "fixed", "broken")
        ),
        Column(
            "Net", lambda row: f"{row['net']:+,}", True, 0, lambda: numbers["net"], True, key="net"
        ),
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
    b_rows = compared.certain_rows
    ids = b_rows[compared.changes[b_rows] <= BROKEN] if changed_only else b_rows

    def fetch(rows: Ints) -> list[Row]:
        before = sample_rows(compared.a, compared.partners(rows))
        return [
            {key: b[key] for key in ("user", "position", "truth")}
            | {"change": CHANGES[compared.changes[row]]}
            | {
                f"{side}_{key}": own[key]
                for side, own in (("a", a), ("b", b))
                for key in ANSWER_FIELDS
            }
            | {"tags": b["tags"], "note": b["note"], "complete": compared.complete}
            for row, a, b in zip(rows, before, sample_rows(compared.b, rows), strict=True)
        ]

    def a_ranks() -> Floats:
        ranks = np.zeros(len(compared.b.run))
        ranks[compared.b_rows] = sort_key(compared.a, "rank")()[compared.a_rows]
        return ranks

    def answer(side: str, row: Row) -> Cell:
        return ranked_list(row[f"{side}_prediction"], row[f"{side}_rank"])

    columns = [
        *key_columns(compared.b),
        text_column("Change", "change", sort_key=lambda: compared.changes),
        Column("A", lambda row: rank_text(row["a_rank"]), True, sort_key=a_ranks, key="a_rank"),
        Column(
            "B",
            lambda row: rank_text(row["b_rank"]),
            True,
            sort_key=sort_key(compared.b, "rank"),
            key="b_rank",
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
