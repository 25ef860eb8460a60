"""The main screen: the tree, the tabs and the filter, and the way back from a drill-down."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.reactive import var
from textual.screen import Screen
from textual.timer import Timer
from textual.widget import Widget

from llmmob_tui.model.source import Source
from llmmob_tui.output.marks import marking_aliases
from llmmob_tui.tui.background import Busy, Job, tell
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.messages import DrillDown, RunChosen, RunRead
from llmmob_tui.tui.widgets.footer import Footer
from llmmob_tui.tui.widgets.header import TABS, Header
from llmmob_tui.tui.widgets.prompt_bar import PromptBar, Question
from llmmob_tui.tui.widgets.run_tree import RunTree
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.sources import WHAT_IS_A_RUN

if TYPE_CHECKING:
    from llmmob_tui.tui.stage import Stage

_ROOM_FOR_THE_TREE = 112
_SETTLE_SECONDS = 0.05
_TYPING_SECONDS = 0.25
_FILTER_HINT = 'words  "a phrase"  /regex/  user:3  truth:17  rank:>5  kind:overlooked  -tag:any'


class _Step(NamedTuple):
    """Where Esc returns to."""

    tab: str
    where: str
    wrong_at: int
    restore: Callable[[], object]


class Browser(Screen[None]):
    AUTO_FOCUS = "RunTree"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("question_mark", "help", "This help", "help"),
        key("slash", "filter", "Filter the samples", "filter"),
        *(key(str(n), f"tab('{tab}')", f"Show the {tab} tab") for n, tab in enumerate(TABS, 1)),
        key("escape", "back", "Go back: to the row you left, to no filter, to the tree"),
        key("tab", "cycle(1)", "Next part of the screen"),
        key("shift+tab", "cycle(-1)", "Previous part of the screen"),
        key("b", "group", "Group the samples by one or two fields"),
        key("m", "mark", "Mark the run as the reference, or unmark it"),
        key("B", "baseline", "Compare the run with one of its baselines"),
        key("x", "pick", "Pick the run for an overlap, or drop it"),
        key("o", "overlap", "Which of the picked runs are right on the same samples"),
        key("p", "paper", "The leaderboard as the table for a paper"),
        key("c", "columns", "Choose the columns of the truth and the prediction"),
        key("R", "review", "Review random misses, one key each", "review"),
        key("y", "copy", "Copy the sample, row or table"),
        key("e", "export", "Export the table in view", "export"),
        key("t", "tree", "Go to the tree, or fold it away", "tree"),
        key("r", "reload", "Read the run and its notes again"),
        key("ctrl+p", "app.command_palette", "Command palette, with the themes"),
        key("q", "app.quit", "Quit", "quit"),
    ]

    tab = var(TABS[0], init=False)
    where = var("", init=False)
    by = var("", init=False)
    """The fields that the Users and Compare tabs group by; empty for users."""

    def __init__(self, workspace: Workspace, root: Path) -> None:
        super().__init__()
        self._workspace, self._root = workspace, root
        self.run_tree, self.prompt = RunTree(workspace, root), PromptBar()
        self._header, self._main = Header(), Vertical()
        self.stage: Stage | None = None
        self._steps: list[_Step] = []
        self._selected: tuple[Path, Source | None] | None = None
        self._delays: dict[str, Timer] = {}
        self._tree_wanted, self._leave_tree_when_ready = True, False

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield self.run_tree
            with self._main:
                yield self._header
        yield self.prompt
        yield Footer()

    def on_mount(self) -> None:
        for name in ("tab", "where", "by"):
            self.watch(self, name, self._update_header)
        self.call_after_refresh(self._start)

    def _start(self) -> None:
        """The panes need NumPy and Arrow, which load behind the first frame."""

        def import_stage() -> Iterator[type["Stage"]]:
            from llmmob_tui.tui.stage import Stage

            yield Stage

        self.run_tree.start()
        Job(self).start(
            import_stage, lambda stage: self.call_later(self._mount_stage, stage(self._workspace))
        )

    async def _mount_stage(self, stage: "Stage") -> None:
        await self._main.mount(stage)
        self.stage = stage
        stage.data_bind(Browser.where, Browser.by, Browser.tab)
        stage.set_reference(self.run_tree.reference)
        self._follow_tree()

    def _after(self, name: str, seconds: float, action: Callable[[], object]) -> None:
        if name in self._delays:
            self._delays[name].stop()
        self._delays[name] = self.set_timer(seconds, action)

    def _follow_tree(self) -> None:
        tree, stage, entry = self.run_tree, self.stage, self.run_tree.current
        if stage is None:
            return
        if (entry.path, entry.source) != self._selected:
            is_root_run = self._selected in (None, (self._root, None)) and entry.path == self._root
            self._leave_tree_when_ready |= is_root_run and entry.source is not None
            self._selected, self._steps = (entry.path, entry.source), []
            stage.select(entry.source, "Reading…")
        if not tree.sources:
            nothing = (
                f"No runs under {self._root.resolve()}: {WHAT_IS_A_RUN}. New ones appear here. "
                "If your columns have other names, press c to choose them."
            )
            stage.select(None, nothing if tree.walked else "Looking for runs…")
        elif entry.source:
            self._after(
                "load", _SETTLE_SECONDS, stage.load if stage.selection is None else lambda: None
            )
        else:
            self._after(
                "load", _SETTLE_SECONDS, lambda: stage.show_runs(tree.sources_under(entry.path))
            )
        if self._leave_tree_when_ready and tree.sources and not self.prompt.question:
            self._leave_tree_when_ready = False
            self._tree_wanted &= len(tree.sources) > 1 or not entry.source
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

    def on_busy(self, event: Busy) -> None:
        self._header.set_progress(event.job, event.text)

    def on_stage_changed(self) -> None:
        error = self.stage.filter_error if self.stage else None
        if self.prompt.question and self.prompt.question.label == "/":
            if error:
                self.prompt.show_error(error)
            else:
                self.prompt.show_hint()
        elif self.stage:
            self.stage.drop_refused_rows()
        self._update_header()

    def _update_header(self) -> None:
        entry, stage = self.run_tree.current, self.stage
        self._header.describe(entry.source, entry.path, self.tab, self.where, self.by, stage)

    def _fold_tree(self) -> None:
        fits = self._tree_wanted and self.size.width >= _ROOM_FOR_THE_TREE
        self.run_tree.display = fits or self.focused is self.run_tree or self.stage is None

    def on_resize(self) -> None:
        self._fold_tree()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if not self.prompt.question:
            self._fold_tree()

    def set_focus(
        self, widget: Widget | None, scroll_visible: bool = True, from_app_focus: bool = False
    ) -> None:
        """An open prompt keeps the focus, or the rest of a note would be taken for commands."""
        if self.prompt.question and widget and self.prompt not in widget.ancestors:
            self.prompt.return_to = widget
        else:
            super().set_focus(widget, scroll_visible, from_app_focus)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While the prompt is open, Tab and Esc are its own."""
        return self.prompt.question is None

    def action_leave_tree(self) -> None:
        self.on_tree_node_highlighted()
        if self.stage and self.run_tree.sources:
            self.set_focus(self.stage.pane.main)
        else:
            self._leave_tree_when_ready = True

    def _enter_tree(self) -> None:
        self.run_tree.display = self._tree_wanted = True
        self.set_focus(self.run_tree)

    def action_tree(self) -> None:
        if self.focused is self.run_tree:
            self._tree_wanted = False
            self.action_leave_tree()
        else:
            self._enter_tree()

    def action_cycle(self, direction: int) -> None:
        (self.focus_next if direction > 0 else self.focus_previous)()

    def action_tab(self, tab: str) -> None:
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
            self._steps.append(
                _Step(self.tab, self.where, stage.misses.wrong_at, stage.pane.bookmark())
            )
            if event.tab == "Misses":
                stage.misses.set_wrong_at(event.wrong_at)
            known = f" {event.where} " in f" {self.where} "
            self.where = self.where if known else f"{self.where} {event.where}".strip()
            self.tab = event.tab
            self.set_focus(stage.pane.main)

    def action_back(self) -> None:
        stage = self.stage
        if stage and stage.pane.step_back():
            return
        if stage and self._steps:
            step = self._steps.pop()
            step.restore()
            stage.misses.set_wrong_at(step.wrong_at)
            self.where, self.tab = step.where, step.tab
            self.set_focus(stage.pane.main)
        elif self.where:
            self.where = ""
        else:
            self._enter_tree()

    def action_filter(self) -> None:
        if self.stage and self.stage.pane is self.stage.leaderboard:
            self.stage.leaderboard.ask_filter()
            return
        before = self.where

        def apply(text: str) -> None:
            self._after("filter", _TYPING_SECONDS, lambda: None)
            self.where = text.strip()

        def accept(text: str) -> None:
            apply(text)
            self.on_stage_changed()
            self.action_leave_tree()

        self.prompt.ask(
            Question(
                "/",
                accept,
                f"{before} " if before else "",
                _FILTER_HINT,
                complete=lambda text: self.stage.complete(text) if self.stage else None,
                edited=lambda text: self._after("filter", _TYPING_SECONDS, lambda: apply(text)),
                cancel=lambda: apply(before),
            )
        )

    def action_group(self) -> None:
        def accept(text: str) -> None:
            text = text.strip(" ,")
            self.by = "" if text.lower() == "user" else text
            self.action_tab(self.tab if self.tab == "Compare" else "Users")

        stage = self.stage
        if stage is None or stage.study is None:
            return tell(self, "Open a run first.")
        from llmmob_tui.analysis.grouping import complete_fields, group_fields

        study = stage.study
        hint = ", ".join(group_fields(study))
        return self.prompt.ask(
            Question(
                "Group by",
                accept,
                self.by,
                hint,
                selected=True,
                complete=partial(complete_fields, study),
            )
        )

    def _run_at_cursor(self) -> Source | None:
        if self.stage and self.stage.leaderboard.has_focus_within:
            return self.stage.leaderboard.current
        return self.run_tree.current.source

    def action_pick(self) -> None:
        if self.stage and (source := self._run_at_cursor()):
            self.stage.leaderboard.pick(source)
        else:
            tell(self, "Select a run or a baseline to pick.")

    def action_overlap(self) -> None:
        if self.stage:
            self.stage.leaderboard.open_overlap(self.action_help)

    def action_paper(self) -> None:
        if self.stage:
            self.stage.leaderboard.open_paper(self.action_help)

    def action_mark(self) -> None:
        tree, stage, source = self.run_tree, self.stage, self._run_at_cursor()
        if source is None:
            return tell(self, "Select a run or a baseline to mark.")
        tree.mark(None if source == tree.reference else source)
        if stage:
            stage.set_reference(tree.reference)
        marked = f"{source.name} is the reference. Select another run and press 5."
        return tell(self, marked if tree.reference else "No run is the reference.")

    def action_baseline(self) -> None:
        def compare_with(source: Source) -> None:
            # The tree names a dataset's baselines by their folder.
            named = (s for s in self.run_tree.sources if s.baseline == source.baseline)
            listed = (s for s in named if s.path.resolve() == source.path.resolve())
            self.run_tree.mark(next(listed, source))
            if self.stage:
                self.stage.set_reference(self.run_tree.reference)
            self.action_tab("Compare")

        if self.stage is None or self.stage.study is None:
            return tell(self, "Open a run first.")
        from llmmob_tui.tui.baseline_picker import pick_baseline

        return pick_baseline(self, self.prompt, self.stage.study, compare_with)

    def action_columns(self) -> None:
        from llmmob_tui.tui.column_picker import pick_columns

        pick_columns(self, self._workspace, self.run_tree.current.path, self.action_reload)

    async def action_review(self) -> None:
        from llmmob_tui.tui.review.opening import open_review

        if self.stage:
            await open_review(self.stage, {source.path for source in self.run_tree.sources})

    def action_copy(self) -> None:
        if self.stage and (text := self.stage.pane.copyable()):
            self.app.copy_to_clipboard(text)
            tell(self, "Sent to the terminal's clipboard. In tmux this needs set-clipboard on.")

    async def action_export(self) -> None:
        from llmmob_tui.tui.exporting import export

        pane = self.stage.pane if self.stage else None
        table = pane.exportable() if pane and await pane.is_up_to_date() else None
        if table is None:
            return tell(self, "There is nothing to export here yet.")
        if self.where and self.run_tree.current.source:
            table = table.with_notes(f"Filter: {self.where}")
        selection = self.stage.selection if self.stage else None
        table = marking_aliases(table, selection.study.problems if selection else ())
        return export(self.prompt, table, {source.path for source in self.run_tree.sources})

    def action_reload(self) -> None:
        self._selected = None
        if self.stage:
            self.stage.select(None, "")
            self.stage.set_reference(self.run_tree.reference)
        self._follow_tree()

    def action_help(self) -> None:
        from llmmob_tui.tui.help import help_text
        from llmmob_tui.tui.text_screen import TextScreen

        self.app.push_screen(TextScreen(help_text(self.app, self.BINDINGS)))
