"""All runs under a folder, grouped by test set."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult

from llmmob_tui.model.baselines import SLOW_BASELINE
from llmmob_tui.model.source import Source
from llmmob_tui.output.table import Table
from llmmob_tui.queries.evaluation import evaluate_whole
from llmmob_tui.tables.runs import first_score
from llmmob_tui.tui.messages import RunChosen
from llmmob_tui.tui.panes.pane import Pane, Update
from llmmob_tui.tui.widgets.canvas import Lines
from llmmob_tui.tui.widgets.row_table import Order, RowTable
from llmmob_tui.workspace.core import Workspace


class LeaderboardPane(Pane):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        first = f"Acc@{workspace.options.k[0]}"
        self._runs, self._notes = RowTable(order=Order(first, descending=True)), Lines()
        self._waiting: Sequence[Source] | None = None

    def compose(self) -> ComposeResult:
        yield self._runs
        yield self._notes

    @property
    def tables(self) -> list[RowTable]:
        return [self._runs]

    @property
    def current(self) -> Source | None:
        row = self._runs.current
        return row["_standing"].source if row else None

    def clear(self, placeholder: str = "") -> None:
        self._waiting = None
        super().clear(placeholder)

    def show_runs(self, sources: Sequence[Source]) -> None:
        """Runs that keep growing must not keep restarting the work, so newer lists wait for it."""
        if self._job.is_running:
            self._waiting = sources
        else:
            work = partial(self._stages, sources, first_time=self._runs.table is None)
            self._job.start(work, self._apply, self._fail, self._show_waiting)

    def _show_waiting(self) -> None:
        sources, self._waiting = self._waiting, None
        if sources:
            self.show_runs(sources)

    def _stages(self, sources: Sequence[Source], *, first_time: bool) -> Iterator[Update]:
        quick = [source for source in sources if source.baseline != SLOW_BASELINE]
        stages = [(quick, False), (quick, True)] if first_time else []
        for shown, intervals in [*stages[: 1 + (len(quick) < len(sources))], (sources, True)]:
            outcome = evaluate_whole(self._workspace, shown, intervals=intervals, ranked=True)
            table = outcome.table.with_notes(
                *(f"Not scored: {why}" for why in outcome.failures[:3])
            )
            # Beside the tree there may be room for only one figure, and it should be a score.
            first = first_score(table)
            name, *others = (column for column in table.columns if column is not first)
            table = replace(table, title="Leaderboard", columns=[name, first, *others])
            yield partial(self._present, self._runs.prepare(table))

    def _present(self, prepared: tuple[Table, Table]) -> None:
        """A cursor on the first row stays there when a better run comes in."""
        at_top = self._runs.cursor == 0
        self._runs.show(prepared)
        if at_top:
            self._runs.move_to(0)

    def on_row_table_moved(self) -> None:
        self._notes.show(*self._runs.footer("Runs"))

    def on_row_table_chosen(self) -> None:
        if source := self.current:
            self.post_message(RunChosen(source))
