"""Keeps track of the runs under a folder, and of their scores."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from llmmob_tui.model.problems import LlmmobError, SeveralRunsError
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Summary
from llmmob_tui.reading.discovery import is_run
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.rewrites import Rest, Wait, WholeScores
from llmmob_tui.workspace.settings_state import SettingsState
from llmmob_tui.workspace.sources import parts_of, sources_under

_BATCH_SECONDS = 0.2


class Walked(NamedTuple):
    sources: list[Source]
    """All that are known."""
    finished: bool


class Scored(NamedTuple):
    source: Source
    result: Summary | LlmmobError
    changed: bool
    """It had another score before."""


class Survey:
    def __init__(self, workspace: Workspace, root: Path) -> None:
        self._workspace, self._root = workspace, root
        self._sources: dict[Source, None] = {}
        self._states: dict[Source, int] = {}
        self._several: dict[Source, list[Source]] = {}
        """What holds several runs, and those runs."""
        self._walked = False
        # While a job rewrites its file, the run keeps its place in the list and its last score.
        self._for_runs, self._for_parts = (defaultdict[Source, Wait](Wait) for _ in range(2))
        self.whole_scores = WholeScores()

    def walk(self) -> Iterator[Walked]:
        """Looks for runs, and reports whenever the list has changed."""
        seen: dict[Source, None] = {}
        due, origins = 0.0, set[Source]()
        for found in sources_under(self._root, self._workspace.schema_at, baselines=True):
            if isinstance(found, Source):
                origins.add(found)
                seen |= dict.fromkeys(self._runs_in(found))
                if (
                    found not in self._sources
                    and found not in self._several
                    and time.monotonic() > due
                ):
                    self._sources = self._sources | seen
                    due = time.monotonic() + _BATCH_SECONDS
                    yield Walked(list(self._sources), finished=False)
        for source in self._awaited(origins):
            seen |= dict.fromkeys(self._several.get(source) or [source])
        self._sources, before = seen, self._sources
        if before != seen or due or not self._walked:
            self._walked = True
            yield Walked(list(seen), finished=True)

    def _awaited(self, found: set[Source]) -> list[Source]:
        """The files and folders that no longer look like runs, but may again in a moment."""
        for source in found:
            self._for_runs[source].end()
        paths = {path for source in found for path in source.path.parents}
        for source in self._for_runs.keys() - found:
            # A folder that now has runs below it, or is a part of one, was not emptied.
            exists = os.path.exists(source.path) and source.path not in paths
            exists = exists and not is_run(source.path, self._workspace.schema_at(self._root))
            if not self._for_runs[source].goes_on(
                None, Rest.NOTHING if exists else Rest.WHOLE_ROWS
            ):
                del self._for_runs[source]
        return [source for source in self._for_runs if source not in found]

    def note_several(self, source: Source) -> None:
        """From the next walk on, the runs that it holds stand in its place."""
        self._several.setdefault(source, [])

    def _runs_in(self, source: Source) -> list[Source]:
        if (before := self._several.get(source)) is None:
            return [source]
        parts, rest, listing = [], Rest.WHOLE_ROWS, None
        try:
            listing = self._workspace.listing(source)
            rest = Rest.BROKEN_OFF if self._workspace.summary(source, listing).problems else rest
        except SeveralRunsError as error:
            parts = parts_of(source, error.parts)
        except LlmmobError:
            rest = Rest.NOTHING
        if len(parts) < len(before) and self._for_parts[source].goes_on(listing, rest):
            return before
        self._for_parts.pop(source, None)
        if parts:
            self._several[source] = parts
            return parts
        del self._several[source]
        self._states.pop(source, None)
        return [source]

    def score(self, sources: Iterable[Source]) -> Iterator[Scored]:
        """Scores those of the runs whose files or settings changed since they were last scored."""
        for source in sources:
            result: Summary | LlmmobError
            state, settings = 0, None
            try:
                listing = self._workspace.listing(source)
                settings = SettingsState.of(self._workspace.options_at(source.path))
                if self._states.get(source) == (state := hash((listing, settings))):
                    continue
                result = self._workspace.summary(source, listing)
            except LlmmobError as error:
                if self._states.get(source) == state:
                    continue
                result = error
            if not self.whole_scores.accepts(source, state, settings, result):
                continue
            changed, self._states[source] = source in self._states, state
            yield Scored(source, result, changed)
