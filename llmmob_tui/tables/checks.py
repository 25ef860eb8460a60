"""What `llmmob check` found."""

from collections.abc import Sequence

from llmmob_tui.model.check_result import CheckResult
from llmmob_tui.output.table import Cell, Column, Row, Table, text_column
from llmmob_tui.reading.user_folders import short_name

_FIELDS = ("run", "severity", "check", "count", "message", "file", "line", "filter")


def short_location(file: str | None, line: int | None) -> str:
    return short_name(file or "") + (f":{line}" if line else "")


def _row(run: str, result: CheckResult) -> Row:
    values = vars(result) | {"run": run, "severity": "fault" if result.is_fault else "remark"}
    return {field: values[field] for field in _FIELDS} | {"_is_fault": result.is_fault}


def checks_table(found: Sequence[tuple[str, CheckResult]]) -> Table:
    """`found` holds each result with its run's name."""
    runs = list(dict.fromkeys(run for run, _ in found))
    columns = [
        *([text_column("Run", "run", holds_names=True)] if len(runs) > 1 else []),
        Column("Level", lambda row: Cell(row["severity"], is_fault=row["_is_fault"])),
        Column("First at", lambda row: short_location(row["file"], row["line"])),
        text_column("Finding", "message", stretch=2),
        text_column("Filter", "filter", stretch=1),
    ]
    rows, groups = [_row(*item) for item in found], [runs.index(run) for run, _ in found]
    return Table.of_rows("Findings", columns, rows, fields=_FIELDS, groups=groups)
