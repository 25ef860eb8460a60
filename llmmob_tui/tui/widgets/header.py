"""Two lines above the panes: the tabs and the run's name, then the filter or the progress."""

from pathlib import Path
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from llmmob_tui.output.safe import safe_line
from llmmob_tui.tui.widgets.canvas import Lines, styled
from llmmob_tui.workspace.sources import Source

if TYPE_CHECKING:
    from llmmob_tui.tui.stage import Stage

TABS = ("Overview", "Misses", "Users", "Places", "Compare")


class Header(Lines):
    DEFAULT_CSS = "Header { height: 2; background: $surface; }"

    def __init__(self) -> None:
        super().__init__()
        self._tabs, self._title, self._state = Text(), "", Text()
        self._filter = Text()
        self._progress: dict[object, str] = {}

    def describe(
        self, source: Source | None, path: Path, tab: str, where: str, stage: "Stage | None"
    ) -> None:
        self._title, self._state = safe_line(source.name if source else str(path)), Text()
        self._tabs = Text() if source else styled(" Leaderboard ", "heading")
        for number, name in enumerate(TABS if source else (), 1):
            self._tabs.append(
                *(
                    (f"[{number} {name}]", "heading")
                    if name == tab
                    else (f" {number} {name} ", "muted")
                )
            )
        view = stage.view if stage and source else None
        self._filter = (
            Text.assemble((" / ", "heading"), safe_line(where), "  ")
            if where and source
            else Text(" ")
        )
        if stage and source and stage.filter_error:
            self._filter.append(safe_line(str(stage.filter_error)), "fault")
        elif view and where:
            self._filter.append(view.caption if view.where == where else "…", "muted")
        elif view:
            run, expected = view.opened.run, view.opened.expected_samples
            self._filter.append(
                f"{len(run):,}{f' of {expected:,}' if expected else ''} samples", "muted"
            )
        if view and not view.opened.run.complete:
            self._state.append(" incomplete", "fault")
        if stage and stage.is_growing:
            self._state.append(" being written", "guess")
        self._update()

    def set_progress(self, job: object, text: str) -> None:
        if self._progress.get(job, "") != text:
            self._progress = {
                other: shown for other, shown in (self._progress | {job: text}).items() if shown
            }
            self._update()

    def _update(self) -> None:
        room, title = max(self.size.width - self._tabs.cell_len - 2, 8), self._title
        while cell_len(title) > room:
            title = "…" + title[2:]
        progress = "".join(f" {text}" for text in list(self._progress.values())[-1:])
        self.show(
            (self._tabs, Text(f" {title} ")),
            (self._filter, styled(progress, "muted") + self._state + Text(" ")),
        )

    def on_resize(self) -> None:
        self._update()
