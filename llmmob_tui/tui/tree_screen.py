"""The layout of the main screen, and where its focus is. The tree folds away if room is short."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widget import Widget

from llmmob_tui.tui.background import Busy
from llmmob_tui.tui.widgets.footer import Footer
from llmmob_tui.tui.widgets.header import Header
from llmmob_tui.tui.widgets.prompt_bar import PromptBar
from llmmob_tui.tui.widgets.run_tree import RunTree

_ROOM_FOR_THE_TREE = 112


class TreeScreen(Screen[None]):
    AUTO_FOCUS = "RunTree"

    def __init__(self, run_tree: RunTree) -> None:
        super().__init__()
        self.run_tree, self.prompt = run_tree, PromptBar()
        self.header, self.main = Header(), Vertical()
        self.has_panes, self.wants_tree = False, True
        """Whether the tree stays in sight without the focus, where there is room."""

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield self.run_tree
            with self.main:
                yield self.header
        yield self.prompt
        yield Footer()

    def on_busy(self, event: Busy) -> None:
        self.header.set_progress(event.job, event.text)

    def fold_tree(self) -> None:
        fits = self.wants_tree and self.size.width >= _ROOM_FOR_THE_TREE
        self.run_tree.display = fits or self.focused is self.run_tree or not self.has_panes

    def enter_tree(self) -> None:
        self.run_tree.display = self.wants_tree = True
        self.set_focus(self.run_tree)

    def on_resize(self) -> None:
        self.fold_tree()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if not self.prompt.question:
            self.fold_tree()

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

    def action_cycle(self, direction: int) -> None:
        (self.focus_next if direction > 0 else self.focus_previous)()
