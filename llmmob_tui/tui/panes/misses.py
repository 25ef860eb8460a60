"""`2`: the wrong samples, each with its reason and its prompt."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual.binding import BindingType

from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.draws import drawn, split_draw
from llmmob_tui.model.columnar import Ints
from llmmob_tui.tables.samples import samples_table
from llmmob_tui.tui.detail import Detail
from llmmob_tui.tui.keys import key
from llmmob_tui.tui.messages import WrongAtChosen
from llmmob_tui.tui.panes.pane import NO_MATCH, Update
from llmmob_tui.tui.panes.sample_pane import SamplePane
from llmmob_tui.tui.selection import Selection
from llmmob_tui.tui.widgets.canvas import rule
from llmmob_tui.tui.widgets.row_table import RowTable
from llmmob_tui.workspace.paired_runs import select_beside


def _listed(selection: Selection, where: str, wrong_at: int) -> Ints:
    """A draw is made from the misses here, and not from all samples."""
    study, (rest, draw) = selection.study, split_draw(where)
    if draw is None:
        return study.wrong(selection.rows, wrong_at)
    return drawn(
        study, study.wrong(select_beside(selection.reference, study, rest), wrong_at), draw
    )


class MissesPane(SamplePane):
    DEFAULT_CSS = """
    MissesPane #left { width: 1fr; }
    MissesPane #right { width: 36%; min-width: 35; max-width: 60; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        key("w", "wrong_at", "Wrong at 1, at 5, at 10, or all samples"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.wrong_at = 1

    @property
    def tables(self) -> list[RowTable]:
        return [self._samples]

    def compute(self, selection: Selection) -> Iterator[Update]:
        study, wrong_at = selection.study, self.wrong_at
        table = samples_table(study, _listed(selection, selection.where, wrong_at))
        title = f"{'Misses' if wrong_at else 'Samples'} of {study.name}"
        prepared = self._samples.prepare(replace(table, title=title))
        only_hits = len(selection.rows) > 0

        def update() -> None:
            self._study = study
            empty = "No miss here; w shows all samples." if only_hits else NO_MATCH
            self._samples.show(prepared, empty)

        yield update

    def show_status(self) -> None:
        which = f"Wrong at {self.wrong_at}" if self.wrong_at else "All samples"
        self._status.show(rule(which, self._samples.position_text))

    def show_detail(self, study: Study, row: int) -> None:
        detail = Detail(study, row)
        answer, evidence = detail.answer(), detail.evidence()
        beside = bool(evidence) and self.size.width >= self.WIDE
        if self._right.display != beside:
            self._right.display = beside
        self._left.show(answer if beside else [*answer, Text(), *evidence])
        self._right.show(evidence if beside else [])

    def offered_keys(self) -> dict[str, str]:
        if not self._samples.row_count:
            return {"w": "wrong@k" * bool(self._study)}
        return super().offered_keys() | {"w": "wrong@k", "R": "review"}

    def action_wrong_at(self) -> None:
        if study := self._study:
            metrics = study.shown_metrics
            cutoffs = [m.k for m in metrics if m.definition.at_each_cutoff and m.k > 1]
            cycle = [1, *cutoffs, 0, 1]
            after = cycle[cycle.index(self.wrong_at) + 1] if self.wrong_at in cycle else 1
            # Set here too, a second key in the same burst goes on from it.
            self.wrong_at = after
            self.post_message(WrongAtChosen(after))
