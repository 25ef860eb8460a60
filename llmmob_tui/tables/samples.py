"""Samples with their answers and reasons."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from llmmob_tui.analysis.study import KINDS
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.run import Run
from llmmob_tui.output.table import INCOMPLETE, Cell, Column, Row, Table, text_column
from llmmob_tui.workspace.open_run import OpenRun

FIELDS = (
    "user",
    "position",
    "truth",
    "prediction",
    "rank",
    "kind",
    "reason",
    "file",
    "line",
    "tags",
    "note",
    "complete",
)
_MOST_SLOTS_SHOWN = 50


def notes_on(run: Run) -> list[str]:
    return [] if run.complete else [INCOMPLETE]


def ranked_list(places: Sequence[str | None], rank: int | None) -> Cell:
    """The list with its truth in brackets, so that the mark survives without colour."""
    if not places:
        return Cell("(no answer)")
    words = [place or "·" for place in places[:_MOST_SLOTS_SHOWN]]
    gap = " " if all(word.isalnum() or word == "·" for word in words) else "; "
    emphasis = None
    if rank and rank <= len(words):
        words[rank - 1] = f"[{words[rank - 1]}]"
        start = len(gap.join([*words[: rank - 1], ""]))
        emphasis = start, start + len(words[rank - 1])
    more = f" … {len(places):,} in all" if len(places) > len(words) else ""
    return Cell(gap.join(words) + more, emphasis=emphasis)


def sample_rows(opened: OpenRun, rows: Ints) -> list[Row]:
    run, marks = opened.run, opened.review.marks
    columns = {
        "user": run.users.labels(run.user[rows]),
        "position": run.position[rows].tolist(),
        "truth": run.places.labels(run.truth[rows]),
        "prediction": run.predictions(rows),
        "rank": [rank or None for rank in run.rank[rows].tolist()],
        "kind": [KINDS[kind] for kind in opened.study.kind[rows].tolist()],
        "reason": run.details.texts["reason"].texts(rows),
        "file": [run.files[index] for index in run.file_of(rows).tolist()],
        "line": run.line[rows].tolist(),
        **({"sample": run.names.texts(rows)} if run.names else {}),
        "tags": [list(marks[row].tags) if row in marks else [] for row in rows.tolist()],
        "note": [marks[row].note if row in marks else "" for row in rows.tolist()],
        "complete": [run.complete] * len(rows),
    }
    if extras := {name: column.texts(rows) for name, column in run.details.extras.items()}:
        columns["extra"] = [
            dict(zip(extras, row, strict=True)) for row in zip(*extras.values(), strict=True)
        ]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def rank_text(rank: int | None) -> str:
    return str(rank or "–")


def rank_order(run: Run) -> Ints:
    return np.where(run.rank == 0, run.depth + 1, run.rank)


def key_columns(run: Run) -> list[Column]:
    return [
        text_column("User", "user", sort_key=lambda: run.users.sort_rank[run.user]),
        text_column("#", "position", numeric=True, sort_key=lambda: run.position),
        text_column("Truth", "truth", sort_key=lambda: run.places.sort_rank[run.truth]),
    ]


def find_sample(run: Run, row: Row) -> int | None:
    for user in run.users.find([row["user"]]):
        rows = np.flatnonzero(run.user == user)
        for found in rows[run.position[rows] == row["position"]]:
            return int(found)
    return None


def review_text(row: Row) -> str:
    return " ".join([*(f"#{tag}" for tag in row["tags"]), row["note"]]).strip()


def samples_table(opened: OpenRun, rows: Ints, *, review: bool = True) -> Table:
    """With `review`, tags and notes get a column if the run has any."""
    run = opened.study.run
    columns = [
        *key_columns(run),
        Column("Rank", lambda row: rank_text(row["rank"]), True, sort_key=partial(rank_order, run)),
        Column("Predicted", lambda row: ranked_list(row["prediction"], row["rank"]), stretch=1),
        text_column("Reason", "reason", stretch=2),
    ]
    if review and opened.review.marks:
        columns.insert(-1, Column("Review", review_text, stretch=1))
    fetch = partial(sample_rows, opened)
    return Table(
        f"Samples of {opened.name}",
        columns,
        rows,
        fetch,
        FIELDS,
        notes_on(run),
        locate=partial(find_sample, run),
    )
