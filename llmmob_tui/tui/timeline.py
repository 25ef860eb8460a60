"""`d`: one person's days in order, the reason for each guess, and a picture of their week."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widget import Widget

from llmmob_tui.analysis.place_names import named
from llmmob_tui.analysis.study import Study
from llmmob_tui.analysis.timeline import Timeline, Week
from llmmob_tui.output.safe import safe_line
from llmmob_tui.output.table import Table, score_text
from llmmob_tui.support.wording import clock, counted
from llmmob_tui.tables.timeline import day_text, timeline_table
from llmmob_tui.tui.background import Delay, Job, tell
from llmmob_tui.tui.detail import Detail
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.widgets.canvas import Lines, rule, styled
from llmmob_tui.tui.widgets.footer import Footer
from llmmob_tui.tui.widgets.reader import Reader
from llmmob_tui.tui.widgets.row_table import RowTable
from llmmob_tui.tui.widgets.week import WeekPicture

_ROOM_FOR_THE_WEEK, _ROOM_FOR_A_WIDE_WEEK = 70, 130
_SETTLE_SECONDS = 0.07


def _heading(study: Study, timeline: Timeline) -> tuple[Text, Text]:
    run, rows = study.run, timeline.rows
    who = f"User {run.users[run.user[rows[0]]]}" if run.has_users else "No users are named"
    size = counted(timeline.samples, "sample")
    size = size if len(rows) == timeline.samples else f"{len(rows):,} of {size}"
    facts = f"  {size}  Acc@1 {score_text(float(np.mean(run.rank[rows] == 1)))}"
    facts += " with aliases" * (run.unaliased is not None) + " incomplete" * (not run.complete)
    left = Text.assemble((f" {safe_line(who)[:30]}", "heading"), facts)
    return left.append(f"  {safe_line(study.name)}", "muted"), Text()


class TimelineScreen(ModalScreen[None]):
    DEFAULT_CSS = """
    TimelineScreen { background: $background; }
    TimelineScreen #heading { background: $surface; }
    TimelineScreen WeekPicture { height: 1fr; display: none; }
    """
    AUTO_FOCUS = "RowTable"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape,d,q", "close", "Close the timeline", "close"),
        key("n", "miss(1)", "Next miss", "next miss"),
        key("N", "miss(-1)", "Previous miss"),
        key("w", "week", "Hide or show the week", "week"),
        key("J,shift+down", "scroll_reason(2)", "Scroll the reason down", "scroll", "J K"),
        key("K,shift+up", "scroll_reason(-2)", "Scroll the reason up"),
    ]

    def __init__(self, study: Study, row: int) -> None:
        super().__init__()
        self._study, self._row = study, row
        self._timeline: Timeline | None = None
        self._heading, self._rule = Lines(id="heading"), Lines()
        self._stays, self._reason, self._week = RowTable(), Reader(), WeekPicture()
        self._has_week, self._wants_week = False, True
        self._settling = Delay(self, _SETTLE_SECONDS)

    def compose(self) -> ComposeResult:
        yield self._heading
        with Horizontal():
            yield Vertical(self._stays, self._rule, self._reason)
            yield self._week
        yield Footer()

    def on_mount(self) -> None:
        self._stays.clear("Reading…")
        Job(self, quiet=True).start(self._compute, lambda found: self._show(*found))

    def _compute(self) -> Iterator[tuple[Timeline, Table, Week]]:
        timeline = Timeline.around(self._study, self._row)
        week = Week.of(timeline.moments, self._study.run.rank)
        yield timeline, timeline_table(self._study, timeline), week

    def _show(self, timeline: Timeline, table: Table, week: Week) -> None:
        self._timeline, self._has_week = timeline, bool(week.usual_place)
        self._heading.show(_heading(self._study, timeline))
        self._week.show(week, lambda place: named(self._study, place))
        self._stays.show(self._stays.prepare(table))
        self._stays.move_to(timeline.index_of(self._row))
        self.on_resize()
        self.refresh_bindings()

    def on_resize(self) -> None:
        width = self.size.width
        self._week.display = self._has_week and self._wants_week and width >= _ROOM_FOR_THE_WEEK
        is_wide = width >= _ROOM_FOR_A_WIDE_WEEK
        self._week.styles.width = WeekPicture.WIDE if is_wide else WeekPicture.NARROW

    def on_row_table_moved(self) -> None:
        self._settling.pace(self._follow_cursor)

    def _follow_cursor(self) -> None:
        if self._timeline is None:
            return
        moment = self._timeline.moments[self._stays.cursor]
        when = f"{day_text(moment)} {'' if moment.minute is None else clock(moment.minute)}".strip()
        self._week.point_at(moment.slot)
        if moment.row is None:
            what, lines = "No sample", [styled("The model was not asked about this stay.", "muted")]
        else:
            what = f"Sample #{self._study.run.position[moment.row]}"
            lines = [line for line in Detail(self._study, moment.row).answer() if line.plain]
        self._rule.show(rule(", ".join(filter(None, [what, when])), self._stays.position_text))
        self._reason.show(lines)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "week" or self._has_week

    def action_close(self) -> None:
        if self.app.screen is self:
            self.app.pop_screen()

    def action_week(self) -> None:
        self._wants_week = not self._wants_week
        self.on_resize()

    def action_scroll_reason(self, lines: int) -> None:
        self._reason.action_move(lines)

    def action_miss(self, direction: int) -> None:
        moments, rank = self._timeline.moments if self._timeline else [], self._study.run.rank
        end = len(moments) if direction > 0 else -1
        for index in range(self._stays.cursor + direction, end, direction):
            if (row := moments[index].row) is not None and rank[row] != 1:
                return self._stays.move_to(index)
        return tell(self, f"No {'later' if direction > 0 else 'earlier'} miss.")


def open_timeline(widget: Widget, study: Study, row: int) -> None:
    """Shows the days of the user of the sample in `row`, with the cursor on that sample."""
    widget.app.push_screen(TimelineScreen(study, row))
