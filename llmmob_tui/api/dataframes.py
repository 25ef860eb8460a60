"""Tables and samples as pandas DataFrames."""

import pandas as pd
import pyarrow as pa

from llmmob_tui.analysis.fields.columns import lists_in, numbers_in
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Ints
from llmmob_tui.output.data import extra_name, flat_rows
from llmmob_tui.output.safe import safe_line
from llmmob_tui.output.table import Table
from llmmob_tui.tables.samples import sample_columns


def table_dataframe(table: Table) -> pd.DataFrame:
    rows = [row for page in flat_rows(table) for row in page]
    return pd.DataFrame(rows, columns=None if rows else list(table.fields))


def samples_dataframe(study: Study, rows: Ints) -> pd.DataFrame:
    columns = {"run": pa.repeat(safe_line(study.name), len(rows)), **sample_columns(study, rows)}
    lists = lists_in(study)
    for name, texts in study.run.details.extras.items():
        values = lists.get(name) or numbers_in(study, name)
        columns[extra_name(name, columns)] = values.export(rows) if values else texts.arrow(rows)
    series = {
        name: pd.Series(column) if isinstance(column, list) else column.to_pandas()
        for name, column in columns.items()
    }
    return pd.DataFrame(series | {"rank": series["rank"].astype("Int64")}, copy=False)
