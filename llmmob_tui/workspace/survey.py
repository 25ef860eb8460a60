"""Keeps track of the runs under a folder, and of their scores."""

import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from llmmob_tui.model.problems import LlmmobError, SeveralRunsError
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Summary
from llmmob_tui.workspace.core import Workspace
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
        self._several = frozenset[Source]()
        self._walked = False

    def walk(self) -> Iterator[Walked]:
        """Looks for runs, and reports whenever the list has changed."""
        seen: dict[Source, None] = {}
        due = 0.0
        for found in sources_under(self._root, self._workspace.schema_at, baselines=True):
            if isinstance(found, Source):
                seen |= dict.fromkeys(self._runs_in(found))
                if (
                    found not in self._sources
                    and found not in self._several
                    and time.monotonic() > due
                ):
                    self._sources = self._sources | seen
                    due = time.monotonic() + _BATCH_SECONDS
                    yield Walked(list(self._sources), finished=False)
        self._sources, before = seen, self._sources
        if before != seen or due or not self._walked:
            self._walked = True
            yield Walked(list(seen), finished=True)

    def note_several(self, source: Source) -> None:
        """From the next walk on, the runs that it holds stand in its place."""
        self._several |= {source}

    def _runs_in(self, source: Source) -> list[Source]:
        if source not in self._several:
            return [source]
        try:
            self._workspace.summary(source)
        except SeveralRunsError as error:
            return parts_of(source, error.parts)
        except LlmmobError:
            pass
        self._several -= {source}
        self._states.pop(source, None)
        return [source]

    def score(self, sources: Iterable[Source]) -> Iterator[Scored]:
        """Scores those of the runs whose files or settings changed since they were last scored."""
        for source in sources:
            result: Summary | LlmmobError
            state = 0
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
            changed, self._states[source] = source in self._states, state
            yield Scored(source, result, changed)
