"""A widget that draws only its visible lines, and sends the terminal only those that changed."""

from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar

from rich.console import OverflowMethod
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

ROLES = ("heading", "muted", "truth", "guess", "place", "claim", "fault", "bar", "best", "cursor")


def styled(text: str, role: str) -> Text:
    """Texts name roles, not colours. The style sheet says what each looks like."""
    return Text.assemble((text, role))


class Canvas(Widget):
    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"canvas--{role}" for role in ROLES}
    DEFAULT_CSS = """
    Canvas {
        background: $background;
        & > .canvas--heading { color: $text-primary; text-style: bold; }
        & > .canvas--muted { color: $foreground 65%; }
        & > .canvas--truth { color: $text-success; text-style: bold; }
        & > .canvas--guess { color: $text-warning; text-style: bold; }
        & > .canvas--place { color: $text-primary; }
        & > .canvas--claim { color: $text-error; text-style: underline; }
        & > .canvas--fault { color: $text-error; text-style: bold; }
        & > .canvas--bar { color: $primary; }
        & > .canvas--best { color: $text-success; text-style: bold underline; }
        & > .canvas--cursor { background: $block-cursor-blurred-background; }
        &:focus > .canvas--cursor { background: $primary 40%; text-style: bold; }
        &:ansi:focus > .canvas--cursor, &:nocolor:focus > .canvas--cursor {
            background: $background; text-style: reverse;
        }
        &:ansi > .canvas--cursor { background: $background; text-style: bold; }
    }
    """

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._strips: list[Strip] | None = None
        self._palette: dict[str, Style] = {}

    def draw(self, width: int, height: int) -> Sequence[Text]:
        raise NotImplementedError

    @property
    def text(self) -> str:
        """What is on the screen."""
        return "\n".join(strip.text.rstrip() for strip in self._painted())

    def _style(self, role: str) -> Style:
        if role not in self._palette:
            found = self.get_component_rich_style(f"canvas--{role}")
            self._palette[role] = (
                found
                if role == "cursor"
                else Style(
                    color=found.color, bold=found.bold or None, underline=found.underline or None
                )
            )
        return self._palette[role]

    def _strip(self, line: Text, width: int, base: Style) -> Strip:
        plain = line.plain + " " * max(width - line.cell_len, 0)
        edges = sorted({0, len(plain), *(edge for span in line.spans for edge in span[:2])})
        segments = []
        for start, end in pairwise(edges):
            roles = [span.style for span in line.spans if span.start <= start < span.end]
            roles.sort(key=lambda role: role != "cursor")
            segments.append(
                Segment(plain[start:end], Style.chain(base, *(self._style(str(r)) for r in roles)))
            )
        return Strip(segments).adjust_cell_length(width, base).simplify()

    def _painted(self) -> list[Strip]:
        if self._strips is None:
            (width, height), base = self.size, self.rich_style
            lines = list(self.draw(width, height))[:height] if width and height else []
            self._strips = [self._strip(line, width, base) for line in lines]
            self._strips += [Strip.blank(width, base)] * (height - len(lines))
        return self._strips

    def repaint(self) -> None:
        before, self._strips = self._strips, None
        if before is None or len(after := self._painted()) != len(before):
            self.refresh()
        elif changed := [y for y, line in enumerate(after) if line != before[y]]:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def render_line(self, y: int) -> Strip:
        strips = self._painted()
        if len(strips) != self.size.height or (strips and strips[0].cell_length != self.size.width):
            self._strips = None
            strips = self._painted()
        return strips[y] if y < len(strips) else Strip.blank(self.size.width, self.rich_style)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips, self._palette = None, {}
        self.refresh()


class Lines(Canvas):
    """A few fixed lines. Changing them costs no layout."""

    DEFAULT_CSS = "Lines { height: 1; }"

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._content: Sequence[tuple[Text, Text]] = ()

    def show(self, *lines: Text | tuple[Text, Text]) -> None:
        """A pair is a line's left and right end. The left gives way when they do not both fit."""
        self._content = [line if isinstance(line, tuple) else (line, Text()) for line in lines]
        if self.styles.height and self.styles.height.value != max(len(lines), 1):
            self.styles.height = max(len(lines), 1)
        self.repaint()

    def draw(self, width: int, height: int) -> list[Text]:
        lines = []
        for left, right in self._content:
            line = left.copy()
            overflow: OverflowMethod = "crop" if left.plain.endswith("─") else "ellipsis"
            line.truncate(max(width - right.cell_len, 1), overflow=overflow, pad=True)
            lines.append(line + right)
        return lines


def rule(label: str, end: str = "") -> tuple[Text, Text]:
    """A line across the pane, for `Lines.show`."""
    return Text.assemble(("─ ", "muted"), (label, "heading"), (" " + "─" * 400, "muted")), Text(end)
