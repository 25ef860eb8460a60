"""Scrollable text, wrapped only as far as it has been read."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from rich.console import Console
from rich.text import Text

from llmmob_tui.output.safe import safe_line
from llmmob_tui.tui.widgets.canvas import Scrolling, styled

_LONGEST_PARAGRAPH = 4000
_NARROWEST_BODY = 12
_MOST_LINES = 50_000
_CONSOLE = Console()


class Hanging(Text):
    """A paragraph whose further lines start under its body, and not under its lead."""

    indent = 0

    @classmethod
    def of(cls, lead: Text, body: Text) -> "Hanging":
        paragraph = cls()
        paragraph.append(lead).append(body)
        paragraph.indent = len(lead)
        return paragraph


def wrapped(paragraphs: Iterable[Text], width: int) -> Iterator[Text]:
    for paragraph in paragraphs:
        indent = paragraph.indent if isinstance(paragraph, Hanging) else 0
        if indent and width - indent >= _NARROWEST_BODY and paragraph.cell_len > width:
            for number, line in enumerate(wrapped([paragraph[indent:]], width - indent)):
                yield (Text(" " * indent) if number else paragraph[:indent]) + line
            continue
        plain, start = paragraph.plain, 0
        if len(plain) <= width // 2 and "\n" not in plain:
            yield paragraph
            continue
        while start < len(plain):
            end = start + _LONGEST_PARAGRAPH
            if end < len(plain):
                end = plain.rfind("\n", start, end) + 1 or plain.rfind(" ", start, end) + 1 or end
            piece = paragraph[start:end] if end - start < len(plain) else paragraph.copy()
            piece.remove_suffix("\n")
            yield from piece.wrap(_CONSOLE, max(width, 2), overflow="fold")
            start = end


def placeholder_lines(message: str, width: int) -> list[Text]:
    return [Text(), *(Text("  ") + line for line in wrapped([Text(safe_line(message))], width - 4))]


class Reader(Scrolling):
    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._paragraphs: Sequence[Text] = ()
        self._top, self._width = 0, 0
        self._lines: list[Text] = []
        self._rest: Iterator[Text] = iter(())

    def show(self, paragraphs: Sequence[Text]) -> None:
        if paragraphs != self._paragraphs:
            self._paragraphs, self._top, self._width = paragraphs, 0, 0
            self.repaint()

    def draw(self, width: int, height: int) -> list[Text]:
        if width != self._width:
            self._width, self._lines, self._rest = width, [], wrapped(self._paragraphs, width - 2)
        self._lines += islice(self._rest, max(self._top + height + 1 - len(self._lines), 0))
        self._top = max(min(self._top, len(self._lines) - height), 0)
        shown = self._lines[self._top : self._top + height]
        lines = [(styled("▎", "bar") if self.has_focus else Text(" ")) + line for line in shown]
        for index, arrow, more in (
            (0, "▲", self._top),
            (-1, "▼", self._top + height < len(self._lines)),
        ):
            if more:
                lines[index].truncate(width - 1, pad=True)
                lines[index].append(arrow, "heading")
        return lines

    def watch_has_focus(self, has_focus: bool) -> None:
        super().watch_has_focus(has_focus)
        self.repaint()

    def action_move(self, rows: int) -> None:
        self._top = max(self._top + rows, 0)
        self.repaint()

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(self.size.height - 1, 1))

    def action_edge(self, direction: int) -> None:
        self.action_move(direction * _MOST_LINES)
