"""One line at the bottom that asks for a filter, a tag, a note or a file name."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.suggester import Suggester
from textual.widget import Widget
from textual.widgets import Input, Label

from llmmob_tui.filters.syntax import FilterError
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.safe import safe_line
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.widgets.canvas import Lines, styled


@dataclass(frozen=True)
class Question:
    label: str
    accept: Callable[[str], object]
    value: str = ""
    hint: str = ""
    selected: bool = False
    """Typing replaces the value."""
    complete: Callable[[str], str | None] | None = None
    edited: Callable[[str], object] = lambda text: None
    cancel: Callable[[], object] = lambda: None


def completed(text: str, word: str, words: Iterable[str]) -> str | None:
    """`text`, which ends in `word`, with the rest of the first of `words` that starts so."""
    return next((text + own[len(word) :] for own in words if word and own.startswith(word)), None)


def completing_words(words: Sequence[str]) -> Callable[[str], str | None]:
    return lambda text: completed(text, text.rpartition(" ")[2], words)


class _Completer(Suggester):
    def __init__(self, complete: Callable[[str], str | None]) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._complete = complete

    async def get_suggestion(self, value: str) -> str | None:
        return self._complete(value)


class PromptBar(Vertical):
    DEFAULT_CSS = """
    PromptBar {
        height: 2; display: none;
        Horizontal { height: 1; background: $surface; }
        Label { color: $text-primary; text-style: bold; padding: 0 1; }
        Input { width: 1fr; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        # Typed before the terminal is set up, Enter arrives as Ctrl+J.
        key("enter,ctrl+j", "accept", "Accept", "accept", "⏎"),
        key("tab", "complete", "Complete", "complete"),
        key("escape", "cancel", "Cancel", "cancel"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.question: Question | None = None
        self._label, self._hint = Label(markup=False), Lines()
        self._input = Input(compact=True, select_on_focus=False)
        self._input.cursor_blink = False
        self.return_to: Widget | None = None

    def compose(self) -> ComposeResult:
        yield Horizontal(self._label, self._input)
        yield self._hint

    def ask(self, question: Question) -> None:
        self.return_to = self.return_to if self.question else self.screen.focused
        self.question, self.display = question, True
        self._label.update(safe_line(question.label))
        self._input.suggester = _Completer(question.complete) if question.complete else None
        with self._input.prevent(Input.Changed):
            self._input.value = safe_line(question.value)
        self._input.action_end()
        if question.selected:
            self._input.select_all()
        self.show_hint()
        self.screen.set_focus(self._input)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "complete" or bool(self.question and self.question.complete)

    def show_hint(self) -> None:
        self._hint.show(
            styled(f" {safe_line(self.question.hint)}" if self.question else "", "muted")
        )

    def show_error(self, error: LlmmobError) -> None:
        """Points at the mistake where there is room for that."""
        message, (start, end) = (
            str(error),
            (error.start, error.end) if isinstance(error, FilterError) else (0, 0),
        )
        pointer = (
            " " * (len(self.question.label) + 2 + start) + "^" * (end - start)
            if self.question
            else ""
        )
        fits = end > start and len(pointer) + len(message) < self.size.width
        culprit = f" {self._input.value[start:end]}:" if end > start else ""
        self._hint.show(
            Text.assemble((safe_line(f"{pointer if fits else culprit} {message}"), "fault"))
        )

    def close(self) -> None:
        self.question, self.display = None, False
        self.screen.set_focus(self.return_to)

    async def _typed(self) -> str:
        """The value, once the keys that came before this one have reached the input."""
        reached = asyncio.Event()
        if self._input.call_later(reached.set):
            await reached.wait()
        return self._input.value

    def on_input_changed(self, event: Input.Changed) -> None:
        if self.question and event.value == self._input.value:
            self.question.edited(event.value)

    async def action_accept(self) -> None:
        value, question = await self._typed(), self.question
        self.close()
        if question:
            question.accept(value)

    async def action_complete(self) -> None:
        value = await self._typed()
        complete = self.question.complete if self.question else None
        if complete and (completed := complete(value)):
            self._input.value = completed
            self._input.action_end()

    def action_cancel(self) -> None:
        question = self.question
        self.close()
        if question:
            question.cancel()
