"""`5`: the selected run against the marked one, with both answers side by side."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.reactive import var
from textual.widget import Widget

from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import fields_used
from llmmob_tui.metrics import ACC_1
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.safe import safe_line
from llmmob_tui.output.table import Table
from llmmob_tui.tables.changes import (
    changed_samples_table,
    user_changes_table,
)
from llmmob_tui.tables.differences import (
    comparison_table,
    group_differences_table,
    pairing_text,
)
from llmmob_tui.tables.runs import too_few_note
from llmmob_tui.tui.detail import Detail
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.messages import DrillDown
from llmmob_tui.tui.panes.pane import Pane, Update
from llmmob_tui.tui.panes.sample_pane import SamplePane
from llmmob_tui.tui.selection import Selection
from llmmob_tui.tui.tabs import Tab
from llmmob_tui.tui.widgets.canvas import Lines, rule, styled
from llmmob_tui.tui.widgets.reader import wrapped
from llmmob_tui.tui.widgets.row_table import RowTable
from llmmob_tui.workspace.paired_runs import Comparison, compare

_NO_REFERENCE = (
    "Press B to compare this run with a baseline. "
    "Or press m to mark it as the reference, and t to select another run."
)
_IS_REFERENCE = "This is the reference. Press t to select another run, or B for a baseline."
_NO_LIST = "The runs hold their samples in different orders, so none can be shown side by side."


def _headline(compared: Comparison) -> list[Text]:
    first = compared.differences[ACC_1.name]
    role = ("fault", "heading", "truth")[first.direction + 1]
    incomplete = "" if compared.complete else " (incomplete)"
    unit = "users" if compared.has_users else "samples"
    unordered = f"{compared.unordered:,} are scored, not listed."
    notes = [pairing_text(compared), *[unordered] * bool(compared.unordered)]
    notes += [f"{own}." for own in compared.unlike_the_whole]
    notes += [too_few_note(compared.has_users)] * (not first.interval)
    notes += ["No users are known, so the test is over samples."] * (not compared.has_users)
    return [
        Text.assemble(
            "B (this run) at rank 1: ",
            (first.verdict, role),
            f" (too few {unit} to test)" * (not compared.is_testable),
            (incomplete, "fault"),
            safe_line(f" · A: {compared.a.name}"),
        ),
        styled(safe_line(" ".join(notes)), "muted"),
    ]


class ComparePane(SamplePane):
    DEFAULT_CSS = """
    ComparePane {
        #left, #right { width: 1fr; }
        #metrics { height: 7; }
        #above { min-height: 6; }
        #metrics:blur > .canvas--cursor { background: $background; }
        #users { display: none; }
        &.-users #users { display: block; }
        &.-users #changed, &.-users #detail { display: none; }
        &.-zoomed #metrics { display: none; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        key("v", "switch", "Changed samples, or gains and losses per user or group"),
    ]

    _on_groups = var(False, toggle_class="-users")
    """Whether users or groups stand in place of the changed samples."""

    def __init__(self) -> None:
        super().__init__()
        self._headline = Lines()
        self._metrics, self._users = RowTable(id="metrics"), RowTable(id="users")
        self._compared: Comparison | None = None
        self._by = ""

    def compose(self) -> ComposeResult:
        yield self._headline
        yield self._metrics
        yield Vertical(Vertical(self._samples, id="changed"), self._users, id="above")
        yield self._status
        yield Horizontal(self._left, self._right, id="detail")

    @property
    def tables(self) -> list[RowTable]:
        return [self._samples, self._users, self._metrics]

    @property
    def main(self) -> Widget:
        return self._users if self._on_groups else self._samples

    def offered_keys(self) -> dict[str, str]:
        if self._compared is None:
            return {"B": "baseline", "m": "mark", "slash": ""}
        if self._on_groups:
            return {"enter": "open", "s": "sort", "v": "samples", "b": "group"}
        return super().offered_keys() | {
            "d": "",
            "v": "groups" if self._by else "users",
            "b": "group",
        }

    def clear(self, placeholder: str = "") -> None:
        self._compared = None
        super().clear()
        self._metrics.clear(placeholder)
        self._metrics.styles.height = None
        self._headline.show()

    def compute(self, selection: Selection) -> Iterator[Update]:
        if selection.reference is None:
            raise LlmmobError(_NO_REFERENCE)
        if selection.reference.source == selection.study.source:
            raise LlmmobError(_IS_REFERENCE)
        compared = compare(selection.reference, [selection.study], selection.where)[0]
        names_changes = "change" in fields_used(selection.where)
        changed = changed_samples_table(compared, changed_only=not names_changes)
        groups, why_none = None, ""
        try:
            by = selection.by
            groups = group_differences_table([compared], by) if by else user_changes_table(compared)
        except LlmmobError as error:
            why_none = f"No groups: {error}. b groups by another field."
        built = changed, groups or Table.of_rows("No groups", [], []), comparison_table([compared])
        in_order = "No sample changed at rank 1." if len(compared.certain_rows) else _NO_LIST
        prepared = [table.prepare(rows) for table, rows in zip(self.tables, built, strict=True)]

        def update() -> None:
            self._study, self._compared = selection.study, compared
            self._show_headline()
            self._metrics.styles.height = len(built[-1]) + 1
            for table, rows in zip(self.tables, prepared, strict=True):
                table.show(rows, why_none if table is self._users else in_order)
            if selection.by != self._by:
                self._by = selection.by
                self._show_groups(bool(selection.by) or self._on_groups)

        yield update

    def _show_headline(self) -> None:
        """What was left out of the pairing is never cut off."""
        lines = _headline(self._compared) if self._compared else []
        notes = wrapped(lines[1:], max(self.size.width, 40) - 1)
        self._headline.show(*(Text.assemble(" ", line) for line in (*lines[:1], *notes)))

    def on_resize(self) -> None:
        self._show_headline()

    def _current(self) -> tuple[Study, int] | None:
        return None if self._on_groups else super()._current()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """The table of users has no sample to review."""
        return action == "switch" or not self._on_groups

    def show_status(self) -> None:
        groups = (
            f"By {self._by}, with Holm's correction" if self._by else "Gains and losses per user"
        )
        label = groups if self._on_groups else "Changed at rank 1"
        shown = self._users if self._on_groups else self._samples
        self._status.show(rule(label, shown.position_text) if self._compared else Text())

    def show_detail(self, study: Study, row: int) -> None:
        if compared := self._compared:
            before, after = (
                Detail(compared.a, int(compared.partners(np.array([row]))[0])),
                Detail(study, row),
            )
            self._left.show(before.answer("A: "))
            self._right.show(
                [*after.answer("B: "), Text(), *(after.evidence() or before.evidence())]
            )

    def _show_groups(self, shown: bool) -> None:
        had_focus = self.has_focus_within
        self._on_groups = shown
        if had_focus:
            self.screen.set_focus(self.main)
        self._follow_cursor()
        self.refresh_bindings()

    def action_switch(self) -> None:
        self._show_groups(not self._on_groups)

    def on_row_table_chosen(self, event: RowTable.Chosen) -> None:
        if event.table is self._users:
            self.post_message(DrillDown(event.row["_filter"](), tab=Tab.COMPARE))

    def bookmark(self) -> Update:
        restore, on_users = super().bookmark(), self._on_groups
        self._on_groups = False

        def go_back() -> None:
            restore()
            self._show_groups(on_users)

        return go_back

    def copyable(self) -> str | None:
        return super().copyable() if self._samples.has_focus else Pane.copyable(self)
