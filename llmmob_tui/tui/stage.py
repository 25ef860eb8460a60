"""The panes, and the run that they show. It loads that run and follows it on disk."""

import time
from collections.abc import Iterator, Sequence
from functools import partial

from textual.app import ComposeResult
from textual.message import Message
from textual.reactive import var
from textual.widgets import ContentSwitcher

from llmmob_tui.analysis.kinds import kinds
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.matching import complete
from llmmob_tui.metrics import reachable_metrics
from llmmob_tui.model.column_listing import UnknownColumnsError
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Summary
from llmmob_tui.support.wording import counted
from llmmob_tui.tui import memory
from llmmob_tui.tui.background import Job, warn
from llmmob_tui.tui.messages import RunRead
from llmmob_tui.tui.panes.compare import ComparePane
from llmmob_tui.tui.panes.leaderboard import LeaderboardPane
from llmmob_tui.tui.panes.misses import MissesPane
from llmmob_tui.tui.panes.overview import OverviewPane
from llmmob_tui.tui.panes.pane import Pane
from llmmob_tui.tui.panes.places import PlacesPane
from llmmob_tui.tui.panes.users import UsersPane
from llmmob_tui.tui.selection import Selection, scores_text
from llmmob_tui.tui.tabs import Tab
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.live import LiveRun
from llmmob_tui.workspace.rewrites import WholeScores

_LARGE = 200_000
_POLL_SECONDS = 1.0
_REST_PER_SECOND_OF_WORK = 3


class _Followed:
    """A run that is read in a worker, and read again when its files change."""

    def __init__(self, stage: "Stage", workspace: Workspace, source: Source) -> None:
        self.live = LiveRun(workspace, source)
        self.study: Study | None = None
        self.error: LlmmobError | None = None
        self.early_scores = ""
        self._as_read: Study | None = None
        self._stage, self.job, self._due = stage, Job(stage), 0.0
        self._is_rewritten, self._cutoffs = False, workspace.options.k

    def poll(self, *, at_once: bool = False) -> None:
        if not self.job.is_running and (at_once or time.monotonic() >= self._due):
            self.job.start(self._read, self._receive, then=self._report_waiting)

    def leave(self) -> None:
        """A reference stays open, but the findings and baselines of a large one need not stay."""
        if self._as_read and len(self._as_read.run) > _LARGE:
            self.study = self._as_read.fork()

    def _report_waiting(self) -> None:
        if self._is_rewritten != self.live.is_rewritten:
            self._is_rewritten = self.live.is_rewritten
            self._stage.post_message(Stage.Changed())

    def _read(self) -> Iterator[Summary | Study | LlmmobError]:
        if summary := self.live.scores_ahead():
            yield summary
        started = time.monotonic()
        try:
            if study := self.live.poll():
                # Computed here, the first row on screen does not wait for these.
                _ = kinds(study), study.review, study.run.position, study.summary
                yield study
                if len(study.run) > _LARGE:
                    memory.collect()
        except LlmmobError as error:
            yield error
        rest = (time.monotonic() - started) * _REST_PER_SECOND_OF_WORK
        self._due = time.monotonic() + (rest if self.study else 0)

    def _scores_text(self, summary: Summary) -> str:
        tally = summary.tally
        metrics = reachable_metrics(self._cutoffs, summary.depth, tally.measured)
        size = counted(tally.samples, "sample") + " (incomplete)" * (not summary.complete)
        return f"{size}: {scores_text(tally, metrics)}. Reading their answers and reasons…"

    def _receive(self, result: Summary | Study | LlmmobError) -> None:
        self.study = result if isinstance(result, Study) else None
        self._as_read = self.study and self.study.fork()
        self.error = result if isinstance(result, LlmmobError) else None
        self.early_scores = self._scores_text(result) if isinstance(result, Summary) else ""
        self._stage.post_message(
            RunRead(self.live.source, result.summary if isinstance(result, Study) else result)
        )
        self._stage.refilter()


class Stage(ContentSwitcher):
    tab = var(Tab.OVERVIEW, init=False)
    where = var("", init=False)
    by = var("", init=False)
    wrong_at = var(1, init=False)
    reference: var[Source | None] = var(None, init=False)
    selection: var[Selection | None] = var(None, init=False)

    class Changed(Message):
        """The selection is another, the filter was refused, or the run is waited for."""

    def __init__(self, workspace: Workspace, whole_scores: WholeScores) -> None:
        super().__init__(initial=LeaderboardPane.__name__)
        self.misses, self.leaderboard = MissesPane(), LeaderboardPane(workspace, whole_scores)
        self.panes: dict[Tab, Pane] = {
            Tab.OVERVIEW: OverviewPane(),
            Tab.MISSES: self.misses,
            Tab.USERS: UsersPane(),
            Tab.PLACES: PlacesPane(),
            Tab.COMPARE: ComparePane(),
        }
        self._all = {type(pane).__name__: pane for pane in (*self.panes.values(), self.leaderboard)}
        self.filter_error: LlmmobError | None = None
        self._workspace = workspace
        self._run: _Followed | None = None
        self._reference: _Followed | None = None
        self._filtering = Job(self)

    def compose(self) -> ComposeResult:
        for name, pane in self._all.items():
            pane.id, pane.is_waiting = name, self._is_waiting
            yield pane

    def on_mount(self) -> None:
        self.set_interval(_POLL_SECONDS, self._poll)

    @property
    def pane(self) -> Pane:
        return self.panes[self.tab] if self._run else self.leaderboard

    @property
    def study(self) -> Study | None:
        return self._run.study if self._run else None

    @property
    def live(self) -> LiveRun | None:
        return self._run.live if self._run else None

    def complete(self, text: str) -> str | None:
        return complete(self.study, text) if self.study else None

    def _poll(self, *, at_once: bool = False) -> None:
        for followed in filter(None, (self._run, self._reference)):
            followed.poll(at_once=at_once)

    def on_settings_changed(self) -> None:
        self._poll(at_once=True)

    def _switch_pane(self) -> None:
        before = self._all.get(self.current or "", self.leaderboard)
        if before is not self.pane:
            if before.has_focus_within:
                self.pane.display = True
                self.screen.set_focus(self.pane.main)
            self.current = self.pane.id
            before.remove_class("-zoomed")

    def _blank(self, placeholder: str) -> None:
        self._filtering.cancel()
        self.selection = None
        for pane in self._all.values():
            pane.clear(placeholder)
        self.post_message(self.Changed())

    def select(self, source: Source | None, placeholder: str) -> None:
        """Drop the last run at once. `load` or `show_runs` follows when the cursor has settled."""
        if self._run and self._run is not self._reference:
            self._run.job.cancel()
        elif self._run:
            self._run.leave()
        self._run = _Followed(self, self._workspace, source) if source else None
        if self._reference and source == self._reference.live.source:
            self._run = self._reference
        self.filter_error = None
        self._blank(placeholder)
        self._switch_pane()

    def load(self) -> None:
        self._poll()
        self.refilter()

    def show_runs(self, sources: Sequence[Source]) -> None:
        self.leaderboard.show_runs(sources)

    def watch_reference(self, source: Source | None) -> None:
        if self._run and source == self._run.live.source:
            self._reference = self._run
        else:
            self._reference = _Followed(self, self._workspace, source) if source else None
        self.panes[Tab.COMPARE].clear()
        self.load()

    def _is_current(self, selection: Selection | None) -> bool:
        return selection is not None and (selection.where, selection.by) == (self.where, self.by)

    def watch_where(self) -> None:
        self.filter_error = None
        self.refilter()

    def watch_by(self) -> None:
        self.refilter()

    def watch_wrong_at(self, wrong_at: int) -> None:
        self.misses.wrong_at, self.misses.selection = wrong_at, None
        if self.selection and self.pane is self.misses and not self._filtering.is_running:
            self.misses.show(self.selection)

    def watch_tab(self) -> None:
        # A pane must not flash the rows of another filter when it is opened.
        if self.pane.selection and not self._is_current(self.pane.selection):
            self.pane.clear()
        if self.selection and not self._filtering.is_running:
            self.pane.show(self.selection)
        self._switch_pane()

    def watch_selection(self, before: Selection | None, selection: Selection | None) -> None:
        if selection:
            self.filter_error = None
            self.pane.show(selection)
        if selection and before is None:
            # Filled ahead, the other tabs open at once. In a large run they would delay this one.
            is_small = len(selection.study.run) <= _LARGE
            for tab in (Tab.MISSES, Tab.USERS, Tab.PLACES) if is_small else ():
                self.panes[tab].show(selection)
            review = selection.study.review
            for message in filter(None, [review.error, *review.remarks]):
                warn(self, message)
        self.post_message(self.Changed())

    def refilter(self) -> None:
        run, reference = self._run, self._reference
        if run and run.error:
            can_choose = isinstance(run.error, UnknownColumnsError)
            self._blank(str(run.error) + ". Press c to choose the columns." * can_choose)
        elif run and run.early_scores:
            self._blank(run.early_scores)
        elif run and run.study:
            work = partial(
                Selection.of, run.study, reference.study if reference else None, self.where, self.by
            )
            self._filtering.start(
                lambda: [work()], partial(setattr, self, "selection"), self._refuse
            )
        if reference and reference.error and reference is not run:
            warn(self, f"The reference cannot be read: {reference.error}")

    def _refuse(self, error: LlmmobError) -> None:
        self.filter_error = error
        if self.selection is None or self.pane.selection is None:
            self._blank_for_the_filter()
        self.post_message(self.Changed())

    def drop_refused_rows(self) -> None:
        """While a filter is being typed, the rows of the last good one stay. Afterwards not."""
        if self.filter_error and self.selection:
            self._blank_for_the_filter()

    def _blank_for_the_filter(self) -> None:
        self._blank(f"The filter does not fit: {self.filter_error}. / edits it, and Esc clears it.")

    def _is_waiting(self) -> bool:
        return self._run is not None and not self._is_current(self.selection)

    def catch_up_with(self, reviewed: Study) -> None:
        # A run that grew meanwhile was read again, with the notes of that moment.
        if self.study and self.study is not reviewed:
            self.study.review.reload()
        self.selection = None
        self.refilter()

    def on_review_changed(self) -> None:
        """Counts and columns follow. The rows stay, even if they no longer match the filter."""
        self.panes[Tab.OVERVIEW].selection = None
        if self.selection and self.pane is self.misses:
            self.misses.show(self.selection, again=True)
        elif self.selection:
            self.misses.selection = None
