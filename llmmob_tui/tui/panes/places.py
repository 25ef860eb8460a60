"""`4`: scores for each place, and the most common confusions."""

from collections.abc import Iterator

from textual.app import ComposeResult

from llmmob_tui.support.wording import quoted
from llmmob_tui.tables.places import confusions_table, places_table
from llmmob_tui.tui.messages import DrillDown
from llmmob_tui.tui.panes.pane import NO_MATCH, Pane, Update
from llmmob_tui.tui.selection import Selection
from llmmob_tui.tui.widgets.canvas import Lines, rule
from llmmob_tui.tui.widgets.row_table import RowTable


class PlacesPane(Pane):
    def __init__(self) -> None:
        super().__init__()
        self._places, self._confusions, self._between = RowTable(), RowTable(), Lines()
        self._came_from_confusions = False

    def compose(self) -> ComposeResult:
        yield self._places
        yield self._between
        yield self._confusions

    @property
    def tables(self) -> list[RowTable]:
        return [self._places, self._confusions]

    @property
    def main(self) -> RowTable:
        return self._confusions if self._came_from_confusions else self._places

    def compute(self, selection: Selection) -> Iterator[Update]:
        places = self._places.prepare(places_table(selection.study, selection.rows))
        confusions = self._confusions.prepare(confusions_table(selection.study, selection.rows))

        def update() -> None:
            self._places.show(places, NO_MATCH)
            self._confusions.show(confusions, "No confusions.")

        yield update

    def on_row_table_moved(self) -> None:
        self._between.show(rule("Confusions (Tab goes there)", self._focused_table().position_text))

    def on_row_table_chosen(self, event: RowTable.Chosen) -> None:
        row, self._came_from_confusions = event.row, event.table is self._confusions
        if self._came_from_confusions:
            self.post_message(
                DrillDown(f"truth:{quoted(row['truth'])} guess:{quoted(row['guess'])}")
            )
        else:
            self.post_message(
                DrillDown(f"{'truth' if row['support'] else 'guess'}:{quoted(row['place'])}")
            )
