"""What `llmmob explain` found."""

from collections.abc import Sequence

from llmmob_tui.analysis.findings.finding import Finding
from llmmob_tui.analysis.findings.registry import findings_of
from llmmob_tui.analysis.study import Study
from llmmob_tui.output.table import Row, Table, count_column, score_column, text_column
from llmmob_tui.tables.samples import notes_on

_FIELDS = ("finding", "message", "count", "figures", "filter")
NO_FINDINGS = "No findings."
NO_CONTEXT = (
    "No dataset or history: --data FOLDER, a history column or stored prompts "
    "add kinds of miss, baselines and findings."
)


def _row(found: Finding) -> Row:
    figures = {**found.figures, "effect": found.effect}
    values = found.name, found.message, found.count, figures, found.filter
    return dict(zip(_FIELDS, values, strict=True))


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
    notes += [NO_FINDINGS] * (not found) + notes_on(study.run) + context_notes(study)
    rows = [_row(item) for item in found]
    return Table.of_rows("Findings", columns, rows, fields=_FIELDS, notes=notes)


def context_notes(study: Study) -> list[str]:
    return [NO_CONTEXT] * (study.context is None and not study.dataset_error)


def sentences_table(title: str, found: Sequence[Finding], first: int = 1) -> Table:
    """Only the messages, numbered from `first`, for a narrow screen."""
    rows = [_row(item) | {"_number": number} for number, item in enumerate(found, first)]
    columns = [count_column("#", "_number"), text_column(title, "message")]
    return Table.of_rows(title, columns, rows, fields=_FIELDS)


def history_lengths_table(found: Sequence[Finding]) -> Table | None:
    """The ceiling and the baseline for each length of history that `stale-history` tried."""
    figures = next((item.figures for item in found if item.name == "stale-history"), None)
    if figures is None:
        return None
    tried = [("as prompted", figures["ceiling"], figures["acc@1_baseline"])]
    tried += [(f"latest {n['stays']}", n["ceiling"], n["acc@1"]) for n in figures["lengths"]]
    rows = [{"history": text, "ceiling": held, "acc@1": score} for text, held, score in tried]
    columns = [
        text_column("History", "history"),
        score_column("Ceiling", "ceiling"),
        score_column(figures["baseline"], "acc@1"),
    ]
    note = "A baseline's Acc@1, not the model's."
    return Table.of_rows("Lengths of the history", columns, rows, notes=[note])
