"""The Textual application."""

import asyncio
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.command import CommandPalette
from textual.screen import Screen

from llmmob_tui.tui import settings
from llmmob_tui.tui.browser import Browser
from llmmob_tui.workspace.core import Workspace

# The terminal's own colours suit light and dark ones alike, and take half the bytes to send.
_TERMINAL_COLOURS = "ansi-dark"
_RUNS_REMEMBERED = 3
_WORKER_THREADS = 32
_HANGUP_CHECK_SECONDS = 1


class LlmmobApp(App[None]):
    TITLE = "llmmob"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", show=False),
        Binding("pagedown,pageup", "ignore", show=False, priority=True),
    ]

    def __init__(self, workspace: Workspace, root: Path) -> None:
        # Textual turns the terminal's own colours into black unless it is told of them here.
        no_colour = "NO_COLOR" in os.environ
        super().__init__(ansi_color=True if no_colour else None)
        workspace.runs_remembered = _RUNS_REMEMBERED
        self.animation_level = "none"
        self._open_browser = partial(Browser, workspace, root)
        saved = None if no_colour else settings.saved_theme()
        self.theme = saved if saved and saved in self.available_themes else _TERMINAL_COLOURS

    def get_default_screen(self) -> Browser:
        return self._open_browser()

    def on_mount(self) -> None:
        self.watch(self, "theme", settings.save_theme, init=False)
        if not self.is_headless:
            self.set_interval(_HANGUP_CHECK_SECONDS, self._leave_if_hung_up)

    def _leave_if_hung_up(self) -> None:
        """Where SIGHUP is ignored or not passed on, only the terminal shows a dropped link."""
        if not os.isatty(0):
            os._exit(1)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "ignore" or isinstance(self.screen, CommandPalette)

    def action_ignore(self) -> None:
        """Textual's palette crashes when it is paged while its list is empty."""

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield SystemCommand("Theme", "Change the colours", self.action_change_theme)
        by_action = {
            active.binding.action: active for active in reversed(screen.active_bindings.values())
        }
        for node, binding, enabled, _ in by_action.values():
            if (
                enabled
                and binding.tooltip
                and binding.action not in ("app.command_palette", "close")
            ):
                run = partial(self.run_action, binding.action, node)
                yield SystemCommand(binding.tooltip, f"Key: {self.get_key_display(binding)}", run)


@contextmanager
def _drawing_on_the_terminal() -> Iterator[None]:
    """Textual draws on standard error, which the user may have sent to a file."""
    errors = os.dup(2)
    os.dup2(1, 2)
    try:
        yield
    finally:
        os.dup2(errors, 2)
        os.close(errors)


def run_app(workspace: Workspace, root: Path) -> int:
    # With a loop of our own, quitting does not wait for a worker that is fitting a model.
    loop = asyncio.new_event_loop()
    loop.set_default_executor(ThreadPoolExecutor(_WORKER_THREADS))
    asyncio.set_event_loop(loop)
    app = LlmmobApp(workspace, root)
    with _drawing_on_the_terminal():
        app.run(loop=loop)
    return app.return_code or 0
