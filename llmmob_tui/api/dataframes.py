"""pandas DataFrames for the Python API."""

import numpy as np
import pandas as pd
import pyarrow as pa

from llmmob_tui.analysis.study import KINDS
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Strings, TextColumn
from llmmob_tui.output.data import extra_name, flat_rows
from llmmob_tui.output.safe import safe_line
from llmmob_tui.output.table import Table
from llmmob_tui.workspace.open_run import OpenRun


def table_frame(table: Table) -> pd.DataFrame:
    rows = [row for page in flat_rows(table) for row in page]
    return pd.DataFrame(rows, columns=None if rows else list(table.fields))


def samples_frame(opened: OpenRun, rows: Ints) -> pd.DataFrame:
    """The columns of `sample_rows`, built by column since there may be millions of rows."""
    run, marks = opened.run, opened.review.marks

    def coded(labels: Strings, codes: Ints) -> pa.Array:
        return labels.take(pa.array(codes, mask=codes < 0))

    def text(column: TextColumn) -> pa.ChunkedArray:
        return pa.chunked_array((column if len(rows) == len(run) else column.take(rows)).chunks)

    lists = run.details.lists.take(rows)
    reviewed = np.zeros(len(run), np.int32)
    reviewed[list(marks)] = np.arange(1, len(marks) + 1)
    tags = pa.array([(), *(mark.tags for mark in marks.values())], pa.list_(pa.string()))
    notes = columnar.strings(["", *(mark.note for mark in marks.values())])
    columns = {
        "run": pa.repeat(safe_line(opened.name), len(rows)),
        "user": coded(run.users.array, run.user[rows]),
        "position": run.position[rows].astype(np.int64),
        "truth": coded(run.places.array, run.truth[rows]),
        "prediction": pa.LargeListArray.from_arrays(
            lists.offsets, coded(run.places.array, lists.items)
        ),
        "rank": pa.array(run.rank[rows], pa.int64(), mask=run.rank[rows] == 0),
        "kind": coded(columnar.strings(KINDS), opened.study.kind[rows]),
        "reason": text(run.details.texts["reason"]),
        "file": coded(columnar.strings(run.files), run.file_of(rows)),
        "line": run.line[rows].astype(np.int64),
        **({"sample": text(run.names)} if run.names else {}),
        **{
            role: text(run.details.texts[role])
            for role in ("prompt", "reply")
            if role in run.details.texts
        },
        "tags": tags.take(reviewed[rows]),
        "note": notes.take(reviewed[rows]),
        "complete": np.full(len(rows), run.complete),
    }
    columns |= {
        extra_name(name, columns): text(column) for name, column in run.details.extras.items()
    }
    frame: pd.DataFrame = pa.table(columns).to_pandas(
        types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_nested(kind) else None
    )
    frame["rank"] = frame["rank"].astype("Int64")
    return frame
