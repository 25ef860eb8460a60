"""`1`: why the run misses, how good it is, and what is wrong with its files."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.widget import Widget

from llmmob_tui.analysis import statistics
from llmmob_tui.analysis.checks import check_results
from llmmob_tui.analysis.findings.finding import Finding
from llmmob_tui.analysis.findings.registry import findings_of
from llmmob_tui.analysis.scores import summarise
from llmmob_tui.analysis.study import Study
from llmmob_tui.metrics import Tally
from llmmob_tui.model.baselines import is_slow
from llmmob_tui.model.check_result import CheckResult
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.summary import Interval
from llmmob_tui.output.safe import safe_line
from llmmob_tui.output.table import Alert, Row, Table
from llmmob_tui.support.wording import counted
from llmmob_tui.tables import charts
from llmmob_tui.tables.checks import checks_table
from llmmob_tui.tables.findings import NO_FINDINGS, history_lengths_table, sentences_table
from llmmob_tui.tables.overview import baseline_tally, metrics_table
from llmmob_tui.tables.review import review_summary
from llmmob_tui.tui.background import Job
from llmmob_tui.tui.messages import DrillDown
from llmmob_tui.tui.panes.pane import NO_MATCH, Pane, Update
from llmmob_tui.tui.selection import Selection
from llmmob_tui.tui.tabs import Tab
from llmmob_tui.tui.text_screen import TextScreen
from llmmob_tui.tui.widgets.canvas import styled
from llmmob_tui.tui.widgets.dashboard import Block, Dashboard
from llmmob_tui.workspace.core import Workspace

_MOST_CHECKS = 30
_FINDINGS_ON_TOP = 3


def _checks_block(study: Study, found: list[CheckResult]) -> list[Block]:
    table = checks_table([(study.name, result) for result in found[:_MOST_CHECKS]])
    *columns, message, _ = table.columns
    more = [f"{len(found):,} in all; `llmmob check` lists them."] * (len(found) > _MOST_CHECKS)
    columns.append(message._replace(label="Check"))
    table = replace(table, title="Checks", columns=columns, notes=more)
    return [Block("checks", table, wraps=True)] * bool(found)


def _findings_blocks(found: list[Finding] | None) -> tuple[list[Block], list[Block]]:
    """Those above the scores, and those below. `found` is None while they are being looked for."""
    first, rest = (found or [])[:_FINDINGS_ON_TOP], (found or [])[_FINDINGS_ON_TOP:]
    title = "Findings" + f" ({len(rest)} more below)" * bool(rest)
    notes = [] if found else ["Looking…" if found is None else NO_FINDINGS]
    more = sentences_table("More findings", rest, len(first) + 1)
    below = [Block("more findings", more, wraps=True)] * bool(rest)
    if (lengths := history_lengths_table(found or [])) is not None:
        below.append(Block("history lengths", lengths))
    return [Block("findings", sentences_table(title, first).with_notes(*notes), wraps=True)], below


def _fault_notes(found: list[CheckResult]) -> list[Alert]:
    """The checks themselves may be below the edge of a small screen."""
    faults = sum(result.is_fault for result in found)
    return [Alert(f"{counted(faults, 'fault')} in the files: see the checks below.")] * bool(faults)


def _can_open(row: Row) -> bool:
    return bool(row.get("filter") or row.get("line") or "users" in row)


class OverviewPane(Pane):
    def __init__(self) -> None:
        super().__init__()
        self._dashboard, self._excerpt = Dashboard(_can_open), Job(self)
        self._is_filled = False

    def compose(self) -> ComposeResult:
        yield self._dashboard

    @property
    def main(self) -> Widget:
        return self._dashboard

    def offered_keys(self) -> dict[str, str]:
        if self._dashboard.current is None:
            return {}
        return {"enter": "open", "2": "misses", "B": "baseline", "e": "export"}

    def clear(self, placeholder: str = "") -> None:
        super().clear()
        self._is_filled = False
        self._dashboard.show([], placeholder)

    def _present(self, blocks: list[Block], finished: bool) -> None:
        # While a growing run is refreshed, the last whole page is better than half of a new one.
        if finished or not self._is_filled:
            self._dashboard.show(blocks, NO_MATCH)
            self._is_filled = finished

    def show(self, selection: Selection, *, again: bool = False) -> None:
        self._is_filled &= self.selection is not None and self.selection.where == selection.where
        super().show(selection, again=again)

    def compute(self, selection: Selection) -> Iterator[Update]:
        """The quick parts first; the others fill in as they are ready."""
        study, rows = selection.study, selection.rows
        if not len(rows):
            yield partial(self._present, [], True)
            return
        sources = [
            source for source in study.baselines() if source.baseline != study.source.baseline
        ]
        baselines: dict[str, Tally | None] = {source.name: None for source in sources}
        intervals: dict[str, Interval] | None = None
        checks: list[CheckResult] = []
        findings: list[Finding] | None = None
        review = [] if (tags := review_summary(study)) is None else [Block("review", tags)]
        halves: list[Block] = []
        summary = summarise(study.run, rows)

        def page(finished: bool = False) -> Update:
            scores = metrics_table(study, summary, intervals, baselines)
            metrics = Block("scores", scores.with_notes(*_fault_notes(checks)))
            # Findings are about the whole run, so they would mislead above a slice's scores.
            above, below = ([], []) if selection.where else _findings_blocks(findings)
            blocks = [*above, metrics, *_checks_block(study, checks), *below, *review, *halves]
            return partial(self._present, blocks, finished)

        yield page()
        tables = [charts.kind_chart(study, rows), charts.rank_chart(study, rows)]
        tables += [charts.user_spread_chart(study, rows)] if study.run.has_users else []
        tables += charts.time_charts(study, rows)
        halves = [Block(f"chart {n}", table, half=True) for n, table in enumerate(tables)]
        checks = check_results(study)
        yield page()
        baselines |= {s.name: baseline_tally(study, rows, s) for s in sources if not is_slow(s)}
        yield page()
        if not selection.where:
            findings = findings_of(study)
            yield page()
        intervals = statistics.intervals(study.run, rows, study.shown_metrics)
        for source in filter(is_slow, sources):
            yield page()
            try:
                baselines[source.name] = baseline_tally(study, rows, source)
            except LlmmobError:
                del baselines[source.name]
        yield page(finished=True)

    def on_dashboard_chosen(self, event: Dashboard.Chosen) -> None:
        row = event.row
        if row.get("filter"):
            self.post_message(DrillDown(row["filter"]))
        elif row.get("line"):
            reading = partial(Workspace.lines_around, row["file"], row["line"])
            self._excerpt.start(
                lambda: [reading()],
                partial(self._show_lines, row["file"], row["line"], row["message"]),
            )
        else:
            self.post_message(DrillDown("", tab=Tab.USERS))

    def _show_lines(self, file: str, line: int, cause: str, lines: dict[int, str]) -> None:
        paragraphs = [styled(safe_line(f"{file}:{line}: {cause}"), "fault"), Text()]
        for number, text in lines.items():
            label = styled(
                f"{'▸' if number == line else ' '}{number:>6} ",
                "fault" if number == line else "muted",
            )
            paragraphs.append(label + Text(safe_line(text[:2000])))
        self.app.push_screen(TextScreen(paragraphs))

    def exportable(self) -> Table | None:
        return current[0] if (current := self._dashboard.current) else None

    def copyable(self) -> str | None:
        table = self.exportable()
        return None if table is None else self.as_markdown(table)
