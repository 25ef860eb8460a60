"""All runs under a folder, grouped by test set."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual.binding import BindingType

from llmmob_tui.metrics import ACC_1, Metric
from llmmob_tui.model.baselines import is_slow
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.source import Source
from llmmob_tui.output.table import Cell, Column, Row, Table
from llmmob_tui.queries.evaluation import evaluate_runs
from llmmob_tui.support.wording import listed, quoted
from llmmob_tui.tables.runs import first_score, other_factor_columns
from llmmob_tui.tui.background import tell
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.messages import RunChosen
from llmmob_tui.tui.pane_screen import PaneScreen
from llmmob_tui.tui.panes.overlap import OverlapPane
from llmmob_tui.tui.panes.pane import Pane, Update
from llmmob_tui.tui.panes.paper import PaperPane
from llmmob_tui.tui.panes.table_pane import TablePane
from llmmob_tui.tui.widgets.prompt_bar import PromptBar, Question, completed
from llmmob_tui.tui.widgets.row_table import Order
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.rewrites import WholeScores
from llmmob_tui.workspace.run_filter import RUN, naming_runs
from llmmob_tui.workspace.whole_runs import WholeRuns


class LeaderboardPane(TablePane):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("p", "screen.paper", "", "table"),
        key("x", "screen.pick", "", "pick"),
        key("o", "screen.overlap", "", "overlap"),
    ]

    def __init__(self, workspace: Workspace, whole_scores: WholeScores) -> None:
        first = Metric(ACC_1.family, workspace.options.k[0])
        super().__init__("Runs", Order(first.name, descending=True))
        self._workspace, self._whole_scores = workspace, whole_scores
        self._sources: Sequence[Source] = ()
        self._is_outdated, self._where = False, ""
        self._plain_columns: Sequence[Column] = ()
        self._terms: list[str] = []
        """Each factor's values, as a filter names them."""
        self.picked: list[Source] = []
        """The runs for an overlap, in the order in which they were picked."""

    @property
    def current(self) -> Source | None:
        row = self._table.current
        return row["_standing"].source if row else None

    def clear(self, placeholder: str = "") -> None:
        self._is_outdated = False
        super().clear(placeholder)

    def show_runs(self, sources: Sequence[Source]) -> None:
        """Runs that keep growing must not keep restarting the work, so newer lists wait for it."""
        self._sources, self._is_outdated = sources, self._job.is_running
        if not self._is_outdated:
            work = partial(self._stages, sources, self._where, first_time=self._table.table is None)
            self._job.start(work, self._apply, self._refuse, self._catch_up)

    def _catch_up(self) -> None:
        if self._is_outdated:
            self.show_runs(self._sources)

    def _refuse(self, error: LlmmobError) -> None:
        self.clear(
            f"{error}. / edits the filter, and Esc clears it." if self._where else str(error)
        )

    def _stages(
        self, sources: Sequence[Source], where: str, *, first_time: bool
    ) -> Iterator[Update]:
        workspace = WholeRuns(self._workspace, self._whole_scores)
        quick = [source for source in sources if not is_slow(source)]
        stages = [(quick, False), (quick, True)] if first_time else []
        for shown, intervals in [*stages[: 1 + (len(quick) < len(sources))], (sources, True)]:
            outcome = evaluate_runs(workspace, shown, where=where, intervals=intervals, ranked=True)
            table = outcome.table.with_notes(
                *(f"Not scored: {why}" for why in outcome.failures[:3])
            )
            factors = (pair for row in table.rows() for pair in row["factors"].items())
            terms = [f"{name}:{quoted(value)}" for name, value in dict.fromkeys(factors)]
            yield partial(
                self._present, self._table.prepare(self._arranged(table)), table.columns, terms
            )

    def _arranged(self, table: Table) -> Table:
        """Beside the tree there may be room for only one figure, and it should be a score."""
        name, *names = (column for column in table.columns if column.holds_names)
        first = first_score(table)
        others = [c for c in table.columns if c is not first and not c.holds_names]
        others += other_factor_columns(table, self._workspace.options)
        columns = [name._replace(render=partial(self._numbered, name)), *names, first, *others]
        return replace(table, title="Leaderboard", columns=columns)

    def _numbered(self, column: Column, row: Row) -> Cell:
        cell, source = column.cell(row), row["_standing"].source
        picked = f"[{self.picked.index(source) + 1}] " if source in self.picked else ""
        return cell._replace(suffix=(picked + cell.suffix).strip())

    def exportable(self) -> Table | None:
        """Without the numbers of picked runs."""
        table = self._table.table
        return table and replace(table, columns=self._plain_columns)

    def _present(
        self, prepared: tuple[Table, Table], columns: Sequence[Column], terms: list[str]
    ) -> None:
        """A cursor on the first row stays there when a better run comes in."""
        at_top = self._table.cursor == 0
        self._plain_columns = columns
        self._terms = list(dict.fromkeys([*terms, *self._terms]))
        self._table.show(prepared)
        if at_top:
            self._table.move_to(0)

    def _filter(self, where: str) -> None:
        self._where, self._is_stale = where, True
        self.clear("Scoring…")
        self.show_runs(self._sources)

    def ask_filter(self) -> None:
        def complete(text: str) -> str | None:
            return completed(text, text.rpartition(" ")[2].lstrip("-"), self._terms)

        examples = {term.partition(":")[0]: term for term in reversed(self._terms)}
        hint = "  ".join([f"{RUN}:word", *reversed(examples.values()), "or samples: user:3"])
        question = Question(
            "Runs /",
            lambda text: self._filter(naming_runs(text.strip())),
            self._where and f"{self._where} ",
            hint,
            complete=complete,
        )
        self.screen.query_one(PromptBar).ask(question)

    def step_back(self) -> bool:
        if was_filtered := bool(self._where):
            self._filter("")
        return was_filtered

    def pick(self, source: Source) -> None:
        """Adds a run to those for an overlap, or takes it out."""
        if source in self.picked:
            self.picked.remove(source)
        else:
            self.picked.append(source)
        self._table.reload_rows()
        if not self.has_focus_within:
            tell(
                self, f"Picked for o, the overlap: {listed(s.name for s in self.picked) or 'none'}."
            )

    def open_overlap(self, show_help: Callable[[], object]) -> None:
        if len(self.picked) < 2:
            return tell(self, "Pick two runs or more with x first.")
        pane = OverlapPane(self._workspace, list(self.picked))
        return self._open(f"Overlap of {len(self.picked)} runs", pane, show_help)

    def open_paper(self, show_help: Callable[[], object]) -> None:
        if not (self.display and self._sources):
            return tell(self, "Select a folder of runs first.")
        pane = PaperPane(self._workspace, self._sources, self._where)
        return self._open("Table for a paper", pane, show_help)

    def _open(self, title: str, pane: Pane, show_help: Callable[[], object]) -> None:
        paths = {source.path for source in (*self._sources, *self.picked)}
        self.app.push_screen(PaneScreen(title, pane, paths, show_help))

    def on_row_table_chosen(self) -> None:
        if source := self.current:
            self.post_message(RunChosen(source))
