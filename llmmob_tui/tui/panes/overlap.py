"""`o`: the marked runs on the same samples. A pattern opens its samples, with every answer."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.widget import Widget

from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import complete
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.source import Source
from llmmob_tui.output.marks import marking_aliases
from llmmob_tui.output.safe import safe_line
from llmmob_tui.tables.overlap import overlap_samples_table, patterns_table
from llmmob_tui.tui.detail import Detail
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.panes.pane import NO_MATCH, Update
from llmmob_tui.tui.panes.sample_pane import SamplePane
from llmmob_tui.tui.widgets.canvas import rule, styled
from llmmob_tui.tui.widgets.prompt_bar import PromptBar, Question
from llmmob_tui.tui.widgets.row_table import RowTable
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.overlap import Overlap, overlap

_FILTER_HINT = "right:none (all miss)  right:2 (only run 2)  right:1+3  others read run 1: user:3"


class OverlapPane(SamplePane):
    DEFAULT_CSS = """
    OverlapPane {
        #left { width: 2fr; }
        #right { width: 1fr; }
        #above, #detail { display: none; }
        &.-samples #above, &.-samples #detail { display: block; }
        &.-samples #patterns, &.-samples.-zoomed #above { display: none; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        key("slash", "filter", "Filter the samples of an overlap", "filter"),
    ]

    def __init__(self, workspace: Workspace, sources: Sequence[Source]) -> None:
        super().__init__()
        self._workspace, self._sources = workspace, sources
        self._patterns = RowTable(id="patterns")
        self._found: Overlap | None = None
        self._where = self._pattern = ""
        """The typed filter, and that of the pattern that was opened."""

    def compose(self) -> ComposeResult:
        yield self._patterns
        yield from super().compose()

    @property
    def tables(self) -> list[RowTable]:
        return [self._patterns, self._samples]

    @property
    def main(self) -> Widget:
        return self._focused_table()

    def _focused_table(self) -> RowTable:
        return self._samples if self.has_class("-samples") else self._patterns

    def on_mount(self) -> None:
        self._patterns.clear("Reading…")
        self._narrow("", "")

    def _narrow(self, where: str, pattern: str, *, to_samples: bool = False) -> None:
        self._where, self._pattern, self._is_stale = where, pattern, True
        self._samples.clear()
        self.set_class(to_samples, "-samples")
        self.screen.set_focus(self.main)
        self._job.start(partial(self._build, where, pattern), self._apply, self._refuse)

    def _refuse(self, error: LlmmobError) -> None:
        self.clear(f"{error}." + " / edits the filter, and Esc clears it." * bool(self._where))

    def _build(self, where: str, pattern: str) -> Iterator[Update]:
        if not ((found := self._found) and found.where == where):
            found = overlap([self._workspace.open(s) for s in self._sources], where=where)
        yield partial(setattr, self, "_found", found)
        if not len(selected := found.selected(where)):
            raise LlmmobError(NO_MATCH.rstrip("."))
        narrowed = f"{where} {pattern}".strip()
        built = (
            patterns_table(found, selected).with_notes(*[f"Filter: {where}"] * bool(where)),
            overlap_samples_table(
                found, found.selected(narrowed) if pattern else selected
            ).with_notes(*[f"Filter: {narrowed}"] * bool(narrowed)),
        )
        problems = [problem for study in found.studies for problem in study.problems]
        prepared = [
            table.prepare(marking_aliases(rows, problems))
            for table, rows in zip(self.tables, built, strict=True)
        ]

        def update() -> None:
            self._study = found.studies[0]
            for table, rows in zip(self.tables, prepared, strict=True):
                table.show(rows, NO_MATCH)

        yield update

    def _current(self) -> tuple[Study, int] | None:
        return super()._current() if self.has_class("-samples") else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """The table of patterns has no sample to review."""
        return action == "filter" or self.has_class("-samples")

    def show_status(self) -> None:
        if self.has_class("-samples"):
            label = safe_line(f"{self._where} {self._pattern}".strip() or "Every shared sample")
            self._status.show(rule(label, self._samples.position_text))
        else:
            self._status.show(*self._patterns.footer("Who is right at rank 1"))

    def _details(self, row: int) -> list[Detail]:
        assert self._found is not None
        number = self._found.rows[0].searchsorted(row)
        sides = zip(self._found.studies, self._found.rows, strict=True)
        return [Detail(study, int(rows[number])) for study, rows in sides]

    def _answers(self, details: Sequence[Detail]) -> list[Text]:
        lines = []
        for number, (source, detail) in enumerate(zip(self._sources, details, strict=True), 1):
            lines += [styled(safe_line(f"{number}: {source.name}"), "heading")]
            lines += [*(line for line in detail.answer() if line), Text()]
        return lines

    def show_detail(self, study: Study, row: int) -> None:
        details = self._details(row)
        self._left.show(self._answers(details))
        self._right.show(evidence := next(filter(None, (d.evidence() for d in details)), []))
        self._right.display = bool(evidence)

    def on_row_table_chosen(self, event: RowTable.Chosen) -> None:
        if event.table is self._patterns:
            self._narrow(self._where, f"right:{event.row['_pattern']}", to_samples=True)

    def step_back(self) -> bool:
        if super().step_back():
            return True
        if not (self.has_class("-samples") or self._where):
            return False
        self._narrow(self._where if self._pattern else "", "")
        return True

    def action_filter(self) -> None:
        def accept(text: str) -> None:
            self._narrow(text.strip(), "", to_samples=bool(text.strip()))

        typed = f"{self._where} {self._pattern}".strip()
        finish = partial(complete, self._found.studies[0]) if self._found else None
        question = Question("/", accept, typed and f"{typed} ", _FILTER_HINT, complete=finish)
        self.screen.query_one(PromptBar).ask(question)

    def copyable(self) -> str | None:
        if current := self._current():
            return "\n".join(line.plain for line in self._answers(self._details(current[1])))
        return self.as_markdown(self._patterns.table) if self._patterns.table else None
