"""Two weekday-by-hour pictures: where a person is, and where the model fails."""

from collections import Counter
from collections.abc import Callable, Mapping

from rich.cells import cell_len
from rich.text import Text

from llmmob_tui.analysis.timeline import Slot, Week
from llmmob_tui.output.safe import safe_line
from llmmob_tui.support.wording import WEEKDAYS
from llmmob_tui.tui.widgets.canvas import Canvas, styled

_HOURS = 24
_MARGIN = len(" Mon ")
_LETTERS, _OTHER = "ABCDEFGH", "+"
_LINES_BESIDE_THE_LEGEND = 19


def _legend(labels: list[str], width: int, height: int) -> tuple[list[str], int]:
    """The lines, and how many of the labels they have room for."""
    for count in range(min(len(labels), len(_LETTERS)), -1, -1):
        entries = [
            f"{letter} {text}" for letter, text in zip(_LETTERS, labels[:count], strict=False)
        ]
        lines: list[str] = []
        for entry in entries + [f"{_OTHER} other"] * (count < len(labels)):
            if lines and cell_len(f"{lines[-1]}  {entry}") <= width:
                lines[-1] += f"  {entry}"
            else:
                lines.append(f" {entry}")
        if len(lines) <= height:
            break
    return lines, count


class WeekPicture(Canvas):
    DEFAULT_CSS = """
    WeekPicture > .canvas--cursor, WeekPicture:ansi > .canvas--cursor { text-style: reverse; }
    """
    NARROW, WIDE = _MARGIN + _HOURS + 1, _MARGIN + 2 * _HOURS + 1

    def __init__(self) -> None:
        super().__init__()
        self._week = Week({}, Counter(), Counter())
        self._labels: Mapping[str, str] = {}
        self._cursor: Slot | None = None

    def show(self, week: Week, label: Callable[[str], str]) -> None:
        commonest = Counter(week.usual_place.values()).most_common()
        self._week, self._labels = week, {place: safe_line(label(place)) for place, _ in commonest}
        self.repaint()

    def point_at(self, slot: Slot | None) -> None:
        self._cursor = slot
        self.repaint()

    def _grid(self, mark: Callable[[Slot], Text | None], step: int) -> list[Text]:
        lines = []
        for weekday, name in enumerate(WEEKDAYS):
            is_today = self._cursor is not None and self._cursor[0] == weekday
            line = Text(f" {name[:3]}{'▸' if is_today else ' '}")
            for slot in ((weekday, hour) for hour in range(_HOURS)):
                line += mark(slot) or styled("·", "muted")
                if slot == self._cursor:
                    line.stylize("cursor", -1)
                line.append(" " * (step - 1))
            lines.append(line)
        return lines

    def _outcome(self, slot: Slot) -> Text | None:
        samples, misses = self._week.samples[slot], self._week.misses[slot]
        if not misses:
            return styled("o", "truth") if samples else None
        return styled("#", "fault") if misses == samples else styled("x", "guess")

    def draw(self, width: int, height: int) -> list[Text]:
        step, room = 1 + (width >= self.WIDE), max(height - _LINES_BESIDE_THE_LEGEND, 1)
        legend, count = _legend(list(self._labels.values()), width, room)
        letters = dict(zip(self._labels, _LETTERS[:count], strict=False))

        def place(slot: Slot) -> Text | None:
            usual = self._week.usual_place.get(slot)
            return None if usual is None else styled(letters.get(usual, _OTHER), "place")

        ticks = range(0, _HOURS, 6 // step)
        axis = styled(" " * _MARGIN + "".join(f"{hour:<6}" for hour in ticks), "muted")
        lines = [
            *(styled(" Usual place, by arrival hour", "heading"), axis, *self._grid(place, step)),
            *(Text(line) for line in legend),
            *(styled(" First guesses", "heading"), axis, *self._grid(self._outcome, step)),
            Text(" o right  x mixed  # wrong"),
        ]
        for line in lines:
            line.truncate(width, overflow="ellipsis")
        return lines
