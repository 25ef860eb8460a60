"""A screen of its own for one pane about several runs, over the leaderboard."""

from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen

from llmmob_tui.output.safe import safe_line
from llmmob_tui.tui.background import Busy
from llmmob_tui.tui.exporting import copy, export, table_to_export
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.panes.pane import Pane
from llmmob_tui.tui.widgets.canvas import Lines, styled
from llmmob_tui.tui.widgets.footer import Footer
from llmmob_tui.tui.widgets.prompt_bar import PromptBar


class PaneScreen(Screen[None]):
    DEFAULT_CSS = "PaneScreen { overflow: hidden; #title { background: $surface; } }"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("question_mark", "help", "This help", "help"),
        key("escape", "back", "Go back", "back"),
        key("e", "export", "Export the table in view", "export"),
        key("y", "copy", "Copy"),
        key("tab", "app.focus_next", "Next part of the screen"),
        key("q", "app.quit", "Quit", "quit"),
    ]

    def __init__(
        self, title: str, pane: Pane, run_paths: set[Path], show_help: Callable[[], object]
    ) -> None:
        super().__init__()
        self._heading, self.pane, self._run_paths = title, pane, run_paths
        self._title, self._prompt, self._show_help = Lines(id="title"), PromptBar(), show_help

    def compose(self) -> ComposeResult:
        yield self._title
        yield self.pane
        yield self._prompt
        yield Footer()

    def on_mount(self) -> None:
        self.set_focus(self.pane.main)
        self._show_title("")

    def _show_title(self, progress: str) -> None:
        title = styled(f" {safe_line(self._heading)}", "heading")
        self._title.show((title, Text.assemble((progress, "muted"), " ")))

    def on_busy(self, event: Busy) -> None:
        self._show_title(event.text)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While the prompt is open, Tab and Esc are its own."""
        return self._prompt.question is None

    def action_help(self) -> None:
        self._show_help()

    def action_back(self) -> None:
        if not self.pane.step_back() and self.app.screen is self:
            self.app.pop_screen()

    def action_copy(self) -> None:
        copy(self.pane)

    async def action_export(self) -> None:
        if (table := await table_to_export(self.pane)) is not None:
            export(self._prompt, table, self._run_paths)
