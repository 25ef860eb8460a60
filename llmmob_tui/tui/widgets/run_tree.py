"""The folders and runs under the root. It follows the disk."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from rich.cells import set_cell_size
from rich.style import Style
from rich.text import Text
from textual.binding import BindingType
from textual.message import Message
from textual.widgets import Tree
from textual.widgets.tree import TreeNode

from llmmob_tui.metrics import ACC_1
from llmmob_tui.model.baselines import is_slow
from llmmob_tui.model.problems import LlmmobError, SeveralRunsError
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Summary
from llmmob_tui.output.names import shortened
from llmmob_tui.output.safe import safe_line
from llmmob_tui.tui.background import Job, warn
from llmmob_tui.tui.keys import key
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.sources import in_order
from llmmob_tui.workspace.survey import Scored, Survey, Walked

_FOLLOW_SECONDS = 2.0
_REST_PER_SECOND_OF_WORK = 5


@dataclass
class Entry:
    path: Path
    source: Source | None = None
    result: Summary | LlmmobError | None = None


def _short_count(count: int) -> str:
    size, unit = (count / 1e6, "M") if count >= 999_500 else (count / 1e3, "k")
    return str(count) if count < 1000 else f"{size:.{int(size < 9.95)}f}{unit}"


def _figures(entry: Entry) -> str:
    if isinstance(result := entry.result, Summary):
        is_aliased = any(problem.is_aliasing for problem in result.problems)
        mark = "!" if not result.complete else "≈" if is_aliased else " "
        return f"{result.tally.score(ACC_1):.3f}{mark}{_short_count(result.tally.samples):>4}"
    return "unreadable" if result else "…" * bool(entry.source)


class RunTree(Tree[Entry]):
    DEFAULT_CSS = """
    RunTree { width: 35; background: $surface; overflow-x: hidden; scrollbar-size-vertical: 1; }
    RunTree:focus { background-tint: transparent; }
    RunTree:ansi { border-right: solid ansi_bright_black; }
    RunTree:ansi > .tree--cursor, RunTree:ansi:focus > .tree--cursor {
        color: ansi_default; background: ansi_default; text-style: bold underline;
    }
    RunTree:ansi:focus > .tree--cursor, RunTree:nocolor:focus > .tree--cursor {
        text-style: reverse;
    }
    """
    ICON_NODE, ICON_NODE_EXPANDED = "▸ ", "▾ "
    BINDINGS: ClassVar[list[BindingType]] = [
        key("down,j", "cursor_down", "Next run"),
        key("up,k", "cursor_up", "Previous run"),
        key("home,g", "edge(0)", "First row"),
        key("end,G", "edge(-1)", "Last row"),
        key("left,h", "fold", "Fold, or go to the parent"),
        key("right,l", "unfold", "Unfold"),
        key("enter", "screen.leave_tree", "Go to the run or the leaderboard", display="⏎"),
        key("m", "screen.mark", "Mark the run as the reference"),
    ]

    class Changed(Message):
        """Runs came, went or were written to."""

    def __init__(self, workspace: Workspace, root: Path) -> None:
        super().__init__(Text(safe_line(root.resolve().name or str(root))), Entry(root))
        self.guide_depth, self.show_guides, self.auto_expand = 2, False, False
        self.sources: list[Source] = []
        self.walked = False
        self.reference: Source | None = None
        self.root_path, self._survey = root, Survey(workspace, root)
        self.whole_scores = self._survey.whole_scores
        self._by_path = {root: self.root}
        self._walking, self._scoring = Job(self, quiet=True), Job(self, quiet=True)
        self._selected: Source | None = None
        self._due: dict[Job, float] = {}

    def offered_keys(self) -> dict[str, str]:
        if not self.sources:
            return {"c": "columns", "slash": "", "t": ""}
        if self.current.source:
            return {"enter": "open", "2": "misses", "m": "mark for comparing", "t": ""}
        return {"down": "next run", "enter": "leaderboard", "p": "table", "t": ""}

    def start(self) -> None:
        self.root.expand()
        self.cursor_line = 0
        self._follow()
        self.set_interval(_FOLLOW_SECONDS / 4, self._follow)

    def _run_when_due(self, job: Job, work: Callable[[], Iterable[Walked | Scored]]) -> None:
        def timed() -> Iterable[Walked | Scored]:
            started = time.monotonic()
            yield from work()
            # On a large or slow disk, following it must stay a small part of the work.
            rest = (
                (time.monotonic() - started) * _REST_PER_SECOND_OF_WORK if job in self._due else 0
            )
            self._due[job] = time.monotonic() + max(rest, _FOLLOW_SECONDS)

        if not job.is_running and time.monotonic() >= self._due.get(job, 0):
            job.start(timed, self._receive)

    def _follow(self) -> None:
        self._run_when_due(self._walking, self._survey.walk)
        # A dataset's baselines are scored only while its folder is open, the slow one last.
        wanted = [
            s for s in self.sources if not s.baseline or self._by_path[s.path.parent].is_expanded
        ]
        wanted.sort(key=is_slow)
        # The selected run is being read for the panes, which report its score.
        unselected = (source for source in wanted if source != self._selected)
        if any(self.entry(s.path).result is None and s != self._selected for s in wanted):
            self._due.pop(self._scoring, None)
        if wanted:
            self._run_when_due(self._scoring, lambda: self._survey.score(unselected))

    def _receive(self, update: Walked | Scored) -> None:
        if isinstance(update, Walked):
            self._rebuild(in_order(update.sources))
            if update.finished and not self.walked and len(self.sources) == 1:
                # A leaderboard of one run would only be in the way.
                self.go_to(self.sources[0].path)
            self.walked |= update.finished
            self._selected = self.current.source
            self._follow()
            self.refresh_bindings()
        else:
            self.show_result(update.source, update.result)
        if isinstance(update, Walked) or update.changed:
            self.post_message(self.Changed())

    def show_result(self, source: Source, result: Summary | LlmmobError) -> None:
        if isinstance(result, SeveralRunsError):
            self._survey.note_several(source)
            self._due.pop(self._walking, None)
            self._run_when_due(self._walking, self._survey.walk)
        elif source.path in self._by_path and self.entry(source.path).result != result:
            self.entry(source.path).result = result
            self._by_path[source.path].refresh()

    def on_tree_node_highlighted(self) -> None:
        self._selected = self.current.source
        self.refresh_bindings()

    def entry(self, path: Path) -> Entry:
        return self._by_path[path].data or Entry(path)

    def _rebuild(self, sources: list[Source]) -> None:
        here, self.sources = self.cursor_node, sources
        by_path = {source.path: source for source in sources}
        wanted = {self.root_path: None}
        for source in sources:
            steps = source.path.relative_to(self.root_path).parts
            wanted |= dict.fromkeys(
                self.root_path.joinpath(*steps[: n + 1]) for n in range(len(steps))
            )
        for path in sorted(self._by_path.keys() - wanted.keys(), reverse=True):
            self._by_path.pop(path).remove()
        placed: dict[Path, int] = {}
        for path in list(wanted)[1:]:
            parent, index = self._by_path[path.parent], placed.get(path.parent, 0)
            placed[path.parent] = index + 1
            if path not in self._by_path:
                before = index if index < len(parent.children) else None
                self._by_path[path] = parent.add_leaf(
                    Text(safe_line(path.name)), Entry(path), before=before
                )
                if not parent.allow_expand:
                    parent.allow_expand = True
                    if not (path in by_path and by_path[path].baseline):
                        parent.expand()
        for path in wanted:
            entry = self.entry(path)
            entry.source = by_path.get(path)
            entry.result = entry.result if entry.source else None
        self.root.allow_expand = bool(self.root.children)
        if here and here.data and self._by_path.get(here.data.path) is here:
            self.go_to(here.data.path, reveal=False)
        elif here and here.data:
            warn(self, f"{here.data.path} is no longer there.")

    def go_to(self, path: Path, *, reveal: bool = True) -> None:
        if path not in self._by_path:
            warn(self, f"{path} is no longer there.")
            return
        node = parent = self._by_path[path]
        while reveal and parent.parent:
            parent = parent.parent.expand()
        # Asking for the last line numbers the lines anew.
        if self.last_line >= 0 and self.cursor_line != node.line:
            self.move_cursor(node)

    @property
    def current(self) -> Entry:
        node = self.cursor_node
        return (node.data if node else None) or self.entry(self.root_path)

    def sources_under(self, folder: Path) -> list[Source]:
        return [source for source in self.sources if source.path.is_relative_to(folder)]

    def mark(self, source: Source | None) -> None:
        for marked in filter(None, (self.reference, source)):
            if marked.path in self._by_path:
                self._by_path[marked.path].refresh()
        self.reference = source

    def render_label(self, node: TreeNode[Entry], base_style: Style, style: Style) -> Text:
        entry = node.data or Entry(self.root_path)
        icon = (self.ICON_NODE_EXPANDED if node.is_expanded else self.ICON_NODE) * node.allow_expand
        icon = "◆ " if entry.source and entry.source == self.reference else icon or "  "
        depth, figures = len(entry.path.parts) - len(self.root_path.parts), _figures(entry)
        room = max(self.size.width - 1 - self.guide_depth * depth - len(figures) - bool(figures), 4)
        siblings = [str(own.label) for own in node.parent.children[:50]] if node.parent else []
        name = set_cell_size(icon + shortened(str(node.label), siblings, room - len(icon)), room)
        toggle = Style.from_meta({"toggle": True})
        return Text.assemble(
            (name[: len(icon)], style + toggle), (f"{name[len(icon) :]} {figures}", style)
        )

    def action_edge(self, line: int) -> None:
        self.cursor_line = self.last_line if line else 0

    def action_fold(self) -> None:
        if (node := self.cursor_node) and node.allow_expand and node.is_expanded:
            node.collapse()
        else:
            self.action_cursor_parent()

    def action_unfold(self) -> None:
        if node := self.cursor_node:
            node.expand()
