"""Two lines above the panes: the tabs and the run's name, then the filter or the progress."""

from typing import TYPE_CHECKING

from rich.text import Text

from llmmob_tui.output.names import shortened
from llmmob_tui.output.safe import safe_line
from llmmob_tui.tui.tabs import Tab
from llmmob_tui.tui.widgets.canvas import Lines, styled
from llmmob_tui.tui.widgets.run_tree import RunTree

if TYPE_CHECKING:
    from llmmob_tui.tui.stage import Stage

_ROOM_FOR_NAMES = 72
_MOST_NEIGHBOURS = 50


class Header(Lines):
    DEFAULT_CSS = "Header { height: 2; background: $surface; }"

    def __init__(self) -> None:
        super().__init__()
        self._title, self._state = "", Text()
        self._tab: Tab | None = None
        self._neighbours: list[str] = []
        self._filter, self._is_grouped = Text(), False
        self._progress: dict[object, str] = {}

    def describe(self, tree: RunTree, tab: Tab, where: str, by: str, stage: "Stage | None") -> None:
        source, path = tree.current.source, tree.current.path
        self._neighbours = [own.name for own in tree.sources[:_MOST_NEIGHBOURS]] if source else []
        self._title, self._state = safe_line(source.name if source else str(path.resolve())), Text()
        self._tab, self._is_grouped = tab if source else None, bool(by)
        selection = stage.selection if stage and source else None
        self._filter = (
            Text.assemble((" / ", "heading"), safe_line(where), "  ") if where else Text(" ")
        )
        if where and not source:
            self._filter.append("applies to the run that you open", "muted")
        elif stage and stage.filter_error:
            self._filter.append(safe_line(str(stage.filter_error)), "fault")
        elif selection and where:
            self._filter.append(selection.caption if selection.where == where else "…", "muted")
        elif selection:
            run, expected = selection.study.run, selection.study.expected_samples
            self._filter.append(
                f"{len(run):,}{f' of {expected:,}' if expected else ''} samples", "muted"
            )
        if selection and not selection.study.run.complete:
            self._state.append(" incomplete", "fault")
        if selection and any(problem.is_aliasing for problem in selection.study.run.problems):
            self._state.append(" with aliases", "guess")
        if stage and stage.live and stage.live.is_rewritten:
            self._state.append(" being rewritten", "guess")
        elif stage and stage.live and stage.live.is_growing:
            self._state.append(" being written", "guess")
        self._update()

    def set_progress(self, job: object, text: str) -> None:
        if self._progress.get(job, "") != text:
            self._progress[job] = text
            if not text:
                del self._progress[job]
            self._update()

    def _tabs(self) -> Text:
        tabs = Text() if self._tab else styled(" Leaderboard ", "heading")
        for number, tab in enumerate(Tab if self._tab else (), 1):
            name = "Groups" if tab is Tab.USERS and self._is_grouped else tab.value
            if tab == self._tab:
                tabs.append(f"[{number} {name}]", "heading")
            else:
                tabs.append(
                    f" {number} {name} " if self.size.width >= _ROOM_FOR_NAMES else f" {number}",
                    "muted",
                )
        return tabs

    def _update(self) -> None:
        tabs = self._tabs()
        room = max(self.size.width - tabs.cell_len - 2, 8)
        title = shortened(self._title, self._neighbours, room)
        progress = "".join(f" {text}" for text in list(self._progress.values())[-1:])
        self.show(
            (tabs, Text(f" {title} ")),
            (self._filter, styled(progress, "muted") + self._state + Text(" ")),
        )

    def on_resize(self) -> None:
        self._update()
