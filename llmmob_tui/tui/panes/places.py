"""`4`: scores for each place, the most common confusions, and the unknown guesses."""

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical

from llmmob_tui.analysis.spellings import guesses_names
from llmmob_tui.analysis.study import Study
from llmmob_tui.metrics import ACC_1
from llmmob_tui.output.table import Row, score_text
from llmmob_tui.support.wording import quoted
from llmmob_tui.tables.places import confusions_table, places_table, unknown_table
from llmmob_tui.tui.accepting import Accepting
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.messages import DrillDown
from llmmob_tui.tui.panes.pane import NO_MATCH, Pane, Update
from llmmob_tui.tui.selection import Selection
from llmmob_tui.tui.widgets.canvas import Lines, rule, styled
from llmmob_tui.tui.widgets.row_table import RowTable
from llmmob_tui.tui.widgets.run_tree import RunTree


class _Section(Vertical):
    """A table below a rule, which holds its name and its own cursor's position."""

    DEFAULT_CSS = "_Section { height: 1fr; } _Section.-main { height: 2fr; }"

    def __init__(self, label: str) -> None:
        super().__init__()
        self.table, self._rule, self._label, self.remark = RowTable(), Lines(), label, ""

    def compose(self) -> ComposeResult:
        yield self._rule
        yield self.table

    def on_row_table_moved(self) -> None:
        left, position = rule(self._label, self.table.position_text)
        self._rule.show((left, styled(self.remark, "muted") + position))


def _scores_text(study: Study) -> str:
    """What an accepted spelling changes, in sight of the key that accepts it."""
    shown = [metric for metric in study.shown_metrics if metric.family == ACC_1.family]
    return "".join(f" {m.label} {score_text(study.summary.tally.score(m))} " for m in shown)


class PlacesPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("a", "accept", "Accept the suggested place as an alias"),
        key("A", "choose", "Choose another place for the guess"),
        key("u", "undo", "Take back the last alias", "undo"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._places, self._unknown, self._confusions = self._sections = [
            _Section(label) for label in ("Places", "Unknown guesses", "Confusions")
        ]
        self._unknown.display = False
        self._main, self._accepting = self._places, Accepting(self)
        self._study: Study | None = None
        """The run of the rows in the tables, which lags behind `selection` while a worker runs."""

    def compose(self) -> ComposeResult:
        yield from self._sections

    @property
    def tables(self) -> list[RowTable]:
        return [section.table for section in self._sections]

    @property
    def main(self) -> RowTable:
        return self._main.table

    def compute(self, selection: Selection) -> Iterator[Update]:
        study, rows = selection.study, selection.rows
        places = self._places.table.prepare(places_table(study, rows))
        confusions = self._confusions.table.prepare(confusions_table(study, rows))
        # Ids have no spellings, and the first table already shows those that are never true.
        unknown = None
        if guesses_names(study):
            unknown = self._unknown.table.prepare(unknown_table(study, rows))
            # The first page builds the matcher, which must not happen on the event loop.
            unknown[1].rows(0, 1)
        scores = "" if selection.where else _scores_text(study)

        def update() -> None:
            self._study, self._unknown.remark = study, scores
            self._places.table.show(places, NO_MATCH)
            self._confusions.table.show(confusions, "No confusions.")
            if unknown:
                self._unknown.table.show(unknown, "Every guess is a true place.")
            elif self._main is self._unknown:
                self._make_main(self._places)
                if self.has_focus_within:
                    self.screen.set_focus(self.main)
            self._unknown.display = bool(unknown)

        yield update

    def offered_keys(self) -> dict[str, str]:
        if self._guess:
            return {"enter": "open", "a": "accept", "A": "other place", "u": "undo", "tab": "next"}
        return (
            super().offered_keys() | {"tab": "next table", "e": "export"} if self.selection else {}
        )

    def _make_main(self, main: _Section) -> None:
        """It gets the most room, and the focus when the pane is opened again."""
        self._main = main
        for section in self._sections:
            section.set_class(section is main, "-main")

    def on_descendant_focus(self) -> None:
        self._make_main(next((s for s in self._sections if s.table.has_focus), self._main))

    def on_row_table_moved(self) -> None:
        if self._unknown.table.has_focus:
            self.refresh_bindings()

    def on_row_table_chosen(self, event: RowTable.Chosen) -> None:
        row = event.row
        if event.table is self._confusions.table:
            where = f"truth:{quoted(row['truth'])} guess:{quoted(row['guess'])}"
        elif event.table is self._unknown.table:
            where = f"listed:{quoted(row['guess'])}"
        else:
            where = f"{'truth' if row['support'] else 'guess'}:{quoted(row['place'])}"
        self.post_message(DrillDown(where))

    @property
    def _guess(self) -> Row | None:
        return self._unknown.table.current if self.screen.focused is self._unknown.table else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "undo":
            return self._accepting.can_undo
        return self._guess is not None and (action != "accept" or bool(self._guess["suggestion"]))

    @property
    def _root(self) -> Path:
        return self.screen.query_one(RunTree).root_path

    def action_accept(self) -> None:
        if self._study and (row := self._guess):
            self._accepting.accept(self._study, self._root, row["guess"], row["suggestion"])

    def action_choose(self) -> None:
        if self._study and (row := self._guess):
            self._accepting.choose(self._study, self._root, row["guess"])

    def action_undo(self) -> None:
        self._accepting.undo()
