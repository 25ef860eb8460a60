"""A widget that draws only its visible lines, and sends the terminal only those that changed."""

from collections.abc import Sequence
from itertools import groupby
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.binding import BindingType
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from llmmob_tui.tui.keys import key

ROLES = (
    "heading",
    "muted",
    "truth",
    "guess",
    "place",
    "claim",
    "fault",
    "bar",
    "best",
    "second",
    "cursor",
)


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
        & > .canvas--second { text-style: underline; }
        & > .canvas--cursor { background: $block-cursor-blurred-background; }
        &:focus > .canvas--cursor { background: $primary 40%; text-style: bold; }
        &:nocolor:focus > .canvas--cursor { background: $background; text-style: reverse; }
    }
    Canvas:ansi {
        & > .canvas--heading, & > .canvas--place, & > .canvas--bar { color: ansi_cyan; }
        & > .canvas--muted { color: ansi_default; text-style: dim; }
        & > .canvas--truth, & > .canvas--best { color: ansi_green; }
        & > .canvas--guess { color: ansi_magenta; }
        & > .canvas--claim, & > .canvas--fault { color: ansi_red; }
        & > .canvas--cursor { background: ansi_default; text-style: bold; }
        &:focus > .canvas--cursor { background: ansi_default; text-style: reverse; }
    }
    """

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._strips: list[Strip] | None = None
        self._by_content: dict[object, Strip] = {}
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
            bold, dim, underline = (
                mark or None for mark in (found.bold, found.dim, found.underline)
            )
            ink = Style(color=found.color, bold=bold, dim=dim, underline=underline)
            self._palette[role] = found if role == "cursor" else ink
        return self._palette[role]

    def _strip(self, line: Text, width: int, base: Style) -> Strip:
        plain = line.plain + " " * max(width - line.cell_len, 0)
        roles: list[tuple[str, ...]] = [()] * len(plain)
        for start, end, role in sorted(line.spans, key=lambda span: span.style != "cursor"):
            roles[start:end] = [(*own, str(role)) for own in roles[start:end]]
        segments, at = [], 0
        for own, alike in groupby(roles):
            text = plain[at : at + len(list(alike))]
            at += len(text)
            style = Style.chain(base, *map(self._style, own))
            if own[:1] == ("cursor",) and style.reverse:
                # Reversed, a colour would become a block of background.
                style = base + self._style("cursor")
            segments.append(Segment(text, style))
        strip = Strip(segments).adjust_cell_length(width, base).simplify()
        for line_filter in self.get_line_filters():
            strip = strip.apply_filter(line_filter, self.background_colors[1])
        return strip

    def _painted(self) -> list[Strip]:
        if self._strips is None:
            (width, height), base, known = self.size, self.rich_style, self._by_content
            lines = list(self.draw(width, height))[:height] if width and height else []
            lines += [Text()] * (height - len(lines))
            keys = [(width, line.plain, *line.spans) for line in lines]
            self._by_content = {
                key: known.get(key) or self._strip(line, width, base)
                for key, line in zip(keys, lines, strict=True)
            }
            self._strips = [self._by_content[key] for key in keys]
        return self._strips

    def repaint(self) -> None:
        before, self._strips = self._strips, None
        if before is None or len(after := self._painted()) != len(before):
            self.refresh()
        elif changed := [y for y, line in enumerate(after) if line is not before[y]]:
            width = self.size.width
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        """A canvas has no border or padding, so it can skip Textual's pass that adds them."""
        (width, height), strips = self.size, self._painted()
        if len(strips) != height or (strips and strips[0].cell_length != width):
            self._strips = None
            strips = self._painted()
        return [strip.crop(crop.x, crop.right) for strip in strips[crop.y : crop.bottom]]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips, self._by_content, self._palette = None, {}, {}
        self.refresh()


class Scrolling(Canvas, can_focus=True):
    """Keys and the wheel move through its rows."""

    DEFAULT_CSS = "Scrolling { height: 1fr; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("down,j", "move(1)", "Next row"),
        key("up,k", "move(-1)", "Previous row"),
        key("pagedown,ctrl+d", "page(1)", "Next page"),
        key("pageup,ctrl+u", "page(-1)", "Previous page"),
        key("home,g", "edge(-1)", "First row"),
        key("end,G", "edge(1)", "Last row"),
    ]
    WHEEL_ROWS = 2

    def action_move(self, rows: int) -> None:
        raise NotImplementedError

    def on_mouse_scroll_down(self) -> None:
        self.action_move(self.WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-self.WHEEL_ROWS)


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
            overflow = left.overflow or "ellipsis"
            line.truncate(max(width - right.cell_len, 1), overflow=overflow, pad=True)
            lines.append(line + right)
        return lines


def rule(label: str, end: str = "") -> tuple[Text, Text]:
    """A line across the pane, for `Lines.show`."""
    parts = ("─ ", "muted"), (label, "heading"), (" " + "─" * 400, "muted")
    return Text.assemble(*parts, overflow="crop"), Text(end)
