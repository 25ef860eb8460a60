"""What `llmmob fields` lists."""

from llmmob_tui.analysis.fields.field import Field
from llmmob_tui.analysis.fields.registry import fields_of
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.values import Values
from llmmob_tui.output.table import Column, Row, Table, text_column


def _row(study: Study, field: Field) -> Row:
    # The type of a file's own column follows from its cells.
    kind = field.of(study) if field.type is Values else field.type
    needs = field.lacking(study)
    return {
        "field": field.name,
        "type": kind.TYPE,
        "help": field.help,
        "available": not needs,
        "needs": needs,
    }


def fields_table(study: Study) -> Table:
    """Those that the run has come first."""
    rows = sorted(
        (_row(study, f) for f in fields_of(study).values()), key=lambda row: not row["available"]
    )
    columns = [
        text_column("Field", "field"),
        text_column("Type", "type"),
        Column(
            "Holds",
            lambda row: row["help"] + f". Needs {row['needs']}" * bool(row["needs"]),
            stretch=1,
        ),
    ]
    groups = [int(not row["available"]) for row in rows]
    return Table.of_rows(f"Fields of {study.name}", columns, rows, groups=groups)
