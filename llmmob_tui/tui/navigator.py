"""What is in view: the run, the tab and the filter, and the way back from a drill-down."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from textual.reactive import var

from llmmob_tui.model.source import Source
from llmmob_tui.tui.background import Delay, Job
from llmmob_tui.tui.messages import DrillDown, RunChosen, RunRead, WrongAtChosen
from llmmob_tui.tui.tabs import Tab
from llmmob_tui.tui.tree_screen import TreeScreen
from llmmob_tui.tui.widgets.run_tree import RunTree
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.sources import WHAT_IS_A_RUN

if TYPE_CHECKING:
    from llmmob_tui.tui.stage import Stage

_SETTLE_SECONDS = 0.05


class _Step(NamedTuple):
    """Where Esc returns to."""

    tab: Tab
    where: str
    wrong_at: int
    restore: Callable[[], object]


class Navigator(TreeScreen):
    """Its reactives are the app's state. The stage is bound to them, and the header watches."""

    tab = var(Tab.OVERVIEW, init=False)
    where = var("", init=False)
    by = var("", init=False)
    """The fields that the Users and Compare tabs group by; empty for users."""
    wrong_at = var(1, init=False)
    """The cut-off of the Misses tab; 0 for all samples."""
    reference: var[Source | None] = var(None, init=False)

    def __init__(self, workspace: Workspace, root: Path) -> None:
        super().__init__(RunTree(workspace, root))
        self.workspace = workspace
        self.stage: Stage | None = None
        self._steps: list[_Step] = []
        self._selected: tuple[Path, Source | None] | None = None
        self._loading = Delay(self, _SETTLE_SECONDS)
        self._leave_tree_when_ready = False

    def on_mount(self) -> None:
        for name in ("tab", "where", "by"):
            self.watch(self, name, self._update_header)
        self.call_after_refresh(self._start)

    def watch_reference(self, reference: Source | None) -> None:
        self.run_tree.mark(reference)

    def _start(self) -> None:
        """The panes need NumPy and Arrow, which load behind the first frame."""

        def import_stage() -> Iterator[type["Stage"]]:
            from llmmob_tui.tui.stage import Stage

            yield Stage

        self.run_tree.start()
        Job(self).start(import_stage, partial(self.call_later, self._mount_stage))

    async def _mount_stage(self, kind: type["Stage"]) -> None:
        stage = kind(self.workspace, self.run_tree.whole_scores)
        await self.main.mount(stage)
        self.stage, self.has_panes = stage, True
        state = Navigator.where, Navigator.by, Navigator.wrong_at, Navigator.reference
        stage.data_bind(*state, Navigator.tab)
        self._follow_tree()

    def _follow_tree(self) -> None:
        tree, stage, entry = self.run_tree, self.stage, self.run_tree.current
        if stage is None:
            return
        if (entry.path, entry.source) != self._selected:
            is_root_run = (
                self._selected in (None, (tree.root_path, None)) and entry.path == tree.root_path
            )
            self._leave_tree_when_ready |= is_root_run and entry.source is not None
            if self._selected and self._selected[0] == entry.path and not entry.source:
                # What was opened as one run holds several.
                self.wants_tree = True
                self.fold_tree()
            self._selected, self._steps = (entry.path, entry.source), []
            stage.select(entry.source, "Reading…")
        if not tree.sources:
            nothing = (
                f"No runs under {tree.root_path.resolve()}: {WHAT_IS_A_RUN}. New ones appear here. "
                "If your columns have other names, press c to choose them."
            )
            stage.select(None, nothing if tree.walked else "Looking for runs…")
        elif not entry.source:
            self._loading.start(lambda: stage.show_runs(tree.sources_under(entry.path)))
        elif stage.selection is None:
            self._loading.start(stage.load)
        else:
            self._loading.cancel()
        if self._leave_tree_when_ready and tree.sources and not self.prompt.question:
            self._leave_tree_when_ready = False
            self.wants_tree &= len(tree.sources) > 1 or not entry.source
            self.action_leave_tree()
        self._update_header()

    def on_tree_node_highlighted(self) -> None:
        if self._selected != (self.run_tree.current.path, self.run_tree.current.source):
            self._follow_tree()

    def on_run_tree_changed(self) -> None:
        self._follow_tree()

    def on_run_chosen(self, event: RunChosen) -> None:
        self.run_tree.go_to(event.source.path)

    def on_run_read(self, event: RunRead) -> None:
        self.run_tree.show_result(event.source, event.result)

    def on_wrong_at_chosen(self, event: WrongAtChosen) -> None:
        self.wrong_at = event.wrong_at

    def on_stage_changed(self) -> None:
        self._update_header()

    def _update_header(self) -> None:
        self.header.describe(self.run_tree, self.tab, self.where, self.by, self.stage)

    def action_leave_tree(self) -> None:
        self.on_tree_node_highlighted()
        if self.stage and self.run_tree.sources:
            self.set_focus(self.stage.pane.main)
        else:
            self._leave_tree_when_ready = True

    def action_tree(self) -> None:
        if self.focused is self.run_tree:
            self.wants_tree = False
            self.action_leave_tree()
        else:
            self.enter_tree()

    def action_tab(self, number: int) -> None:
        self.open_tab(list(Tab)[number - 1])

    def open_tab(self, tab: Tab) -> None:
        self.tab = tab
        # On a leaderboard, a tab opens the run under the cursor.
        if (
            self.stage
            and not self.run_tree.current.source
            and (source := self.stage.leaderboard.current)
        ):
            self.run_tree.go_to(source.path)
        self.action_leave_tree()

    def on_drill_down(self, event: DrillDown) -> None:
        if stage := self.stage:
            self._steps.append(_Step(self.tab, self.where, self.wrong_at, stage.pane.bookmark()))
            known = f" {event.where} " in f" {self.where} "
            self.where = self.where if known else f"{self.where} {event.where}".strip()
            if event.tab is Tab.MISSES:
                self.wrong_at = event.wrong_at
            self.tab = event.tab
            self.set_focus(stage.pane.main)

    def action_back(self) -> None:
        stage = self.stage
        if stage and stage.pane.step_back():
            return
        if stage and self._steps:
            step = self._steps.pop()
            step.restore()
            self.where, self.wrong_at, self.tab = step.where, step.wrong_at, step.tab
            self.set_focus(stage.pane.main)
        elif self.where:
            self.where = ""
        else:
            self.enter_tree()

    def action_reload(self) -> None:
        self._selected = None
        if self.stage:
            self.stage.select(None, "")
            self.stage.watch_reference(self.reference)
        self._follow_tree()
