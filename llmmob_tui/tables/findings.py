"""What `llmmob explain` found."""

from llmmob_tui.analysis.findings.finding import Finding
from llmmob_tui.analysis.findings.registry import findings_of
from llmmob_tui.analysis.study import Study
from llmmob_tui.output.table import Row, Table, count_column, text_column
from llmmob_tui.tables.samples import notes_on

FIELDS = ("finding", "message", "count", "figures", "filter")
NO_FINDINGS = "No findings."


def _row(found: Finding) -> Row:
    figures = {**found.figures, "effect": found.effect}
    values = found.name, found.message, found.count, figures, found.filter
    return dict(zip(FIELDS, values, strict=True))


def findings_table(study: Study) -> Table:
    """The largest effect on the score first. A healthy run has no rows."""
    found = findings_of(study)
    columns = [
        text_column("Finding", "finding"),
        text_column("What was found", "message", stretch=3),
        count_column("Samples", "count"),
        text_column("Filter", "filter", stretch=1),
    ]
    notes = [f"{item.name}: {item.detail}" for item in found if item.detail]
    notes += [NO_FINDINGS] * (not found) + notes_on(study.run)
    rows = [_row(item) for item in found]
    return Table.of_rows("Findings", columns, rows, fields=FIELDS, notes=notes)
