"""A page of text over the app: the help, or some lines of a file."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import ModalScreen

from llmmob_tui.tui.keys import key
from llmmob_tui.tui.widgets.footer import Footer
from llmmob_tui.tui.widgets.reader import Reader


class TextScreen(ModalScreen[None]):
    DEFAULT_CSS = "TextScreen { background: $background; Reader { max-width: 96; } }"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape,q,question_mark,enter", "close", "Close", "close"),
    ]

    def __init__(self, paragraphs: Sequence[Text]) -> None:
        super().__init__()
        self._reader = Reader()
        self._reader.show(paragraphs)

    def action_close(self) -> None:
        if self.app.screen is self:
            self.app.pop_screen()

    def compose(self) -> ComposeResult:
        yield self._reader
        yield Footer()
