"""The main screen's keys, and what they do with the run in view."""

from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.binding import BindingType

from llmmob_tui.model.source import Source
from llmmob_tui.output.marks import marking_aliases
from llmmob_tui.tui.background import Delay, tell
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.navigator import Navigator
from llmmob_tui.tui.tabs import Tab
from llmmob_tui.tui.widgets.prompt_bar import Question
from llmmob_tui.workspace.core import Workspace

_TYPING_SECONDS = 0.25
_FILTER_HINT = 'words  "a phrase"  /regex/  user:3  truth:17  rank:>5  kind:overlooked  -tag:any'
_NO_RUN = "Open a run first."


class Browser(Navigator):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("question_mark", "help", "This help", "help"),
        key("slash", "filter", "Filter the samples", "filter"),
        *(key(str(n), f"tab({n})", f"Show the {tab.value} tab") for n, tab in enumerate(Tab, 1)),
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
        key("R", "review", "Review random misses, one key each"),
        key("y", "copy", "Copy the sample, row or table"),
        key("e", "export", "Export the table in view"),
        key("t", "tree", "Go to the tree, or fold it away", "tree"),
        key("r", "reload", "Read the run and its notes again"),
        key("ctrl+p", "app.command_palette", "Command palette, with the themes"),
        key("q", "app.quit", "Quit", "quit"),
    ]

    def __init__(self, workspace: Workspace, root: Path) -> None:
        super().__init__(workspace, root)
        self._typing = Delay(self, _TYPING_SECONDS)
        self._filter_question: Question | None = None

    @property
    def _run_paths(self) -> set[Path]:
        return {source.path for source in self.run_tree.sources}

    def on_stage_changed(self) -> None:
        self._show_filter_error()

    def _show_filter_error(self) -> None:
        if self.stage is None:
            return
        if self.prompt.question is None or self.prompt.question is not self._filter_question:
            self.stage.drop_refused_rows()
        elif self.stage.filter_error:
            self.prompt.show_error(self.stage.filter_error)
        else:
            self.prompt.show_hint()

    def action_filter(self) -> None:
        if self.stage and self.stage.pane is self.stage.leaderboard:
            self.stage.leaderboard.ask_filter()
            return
        before = self.where

        def apply(text: str) -> None:
            self._typing.cancel()
            self.where = text.strip()

        def accept(text: str) -> None:
            apply(text)
            self._show_filter_error()
            self.action_leave_tree()

        self._filter_question = Question(
            "/",
            accept,
            f"{before} " if before else "",
            _FILTER_HINT,
            complete=lambda text: self.stage.complete(text) if self.stage else None,
            edited=lambda text: self._typing.start(partial(apply, text)),
            cancel=lambda: apply(before),
        )
        self.prompt.ask(self._filter_question)

    def action_group(self) -> None:
        def accept(text: str) -> None:
            text = text.strip(" ,")
            self.by = "" if text.lower() == "user" else text
            self.open_tab(Tab.COMPARE if self.tab is Tab.COMPARE else Tab.USERS)

        if self.stage is None or (study := self.stage.study) is None:
            return tell(self, _NO_RUN)
        from llmmob_tui.analysis.grouping import complete_fields, group_fields

        hint, complete = ", ".join(group_fields(study)), partial(complete_fields, study)
        return self.prompt.ask(Question("Group by", accept, self.by, hint, True, complete))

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
        if (source := self._run_at_cursor()) is None:
            return tell(self, "Select a run or a baseline to mark.")
        self.reference = None if source == self.reference else source
        marked = f"{source.name} is the reference. Select another run and press 5."
        return tell(self, marked if self.reference else "No run is the reference.")

    def action_baseline(self) -> None:
        def compare_with(source: Source) -> None:
            # The tree names a dataset's baselines by their folder.
            named = (s for s in self.run_tree.sources if s.baseline == source.baseline)
            listed = (s for s in named if s.path.resolve() == source.path.resolve())
            self.reference = next(listed, source)
            self.open_tab(Tab.COMPARE)

        if self.stage is None or self.stage.study is None:
            return tell(self, _NO_RUN)
        from llmmob_tui.tui.baseline_picker import pick_baseline

        return pick_baseline(self, self.prompt, self.stage.study, compare_with)

    def action_columns(self) -> None:
        from llmmob_tui.tui.column_picker import pick_columns

        pick_columns(self, self.workspace, self.run_tree.current.path, self.action_reload)

    async def action_review(self) -> None:
        from llmmob_tui.tui.review.screen import ReviewScreen

        if (stage := self.stage) is None:
            return
        if await stage.pane.is_up_to_date() and (selection := stage.selection):
            screen = ReviewScreen(selection, stage.wrong_at, self._run_paths)
            await self.app.push_screen(screen, lambda _: stage.catch_up_with(selection.study))
        else:
            tell(self, _NO_RUN)

    def action_copy(self) -> None:
        from llmmob_tui.tui.exporting import copy

        if self.stage:
            copy(self.stage.pane)

    async def action_export(self) -> None:
        from llmmob_tui.tui.exporting import export, table_to_export

        if self.stage is None or (table := await table_to_export(self.stage.pane)) is None:
            return
        if selection := self.stage.selection:
            table = table.with_notes(*[f"Filter: {self.where}"] * bool(self.where))
            table = marking_aliases(table, selection.study.problems)
        export(self.prompt, table, self._run_paths)

    def action_help(self) -> None:
        from llmmob_tui.tui.help import open_help

        open_help(self.app)
