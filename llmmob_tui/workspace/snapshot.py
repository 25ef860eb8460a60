"""A workspace for one query, which asks several things of each run and reads it once."""

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from llmmob_tui.model.source import Source
from llmmob_tui.reading.discovery import Listing
from llmmob_tui.settings.options import Options
from llmmob_tui.workspace.core import Workspace

if TYPE_CHECKING:
    from llmmob_tui.analysis.study import Study
    from llmmob_tui.model.run import Run

_MOST_ROWS_KEPT = 4_000_000


class Snapshot(Workspace):
    """Does not notice files that change, and serves one thread."""

    def __init__(self, workspace: Workspace, detailed: Collection[Source] = ()) -> None:
        """The `detailed` runs will be wanted with their texts, so their first reading has them."""
        vars(self).update(vars(workspace))
        self._reader, self._detailed = workspace, detailed
        self._options: dict[Path | None, Options] = {}
        self._listings: dict[Source, Listing] = {}
        self._runs: dict[Source, Run] = {}
        self._study: Study | None = None

    def options_at(self, path: Path | None) -> Options:
        if path not in self._options:
            self._options[path] = self._reader.options_at(path)
        return self._options[path]

    def listing(self, source: Source) -> Listing:
        if source not in self._listings:
            found = self._scored_ahead.get(source.path)
            self._listings[source] = found[0] if found else self._reader.listing(source)
        return self._listings[source]

    def load(self, source: Source, *, details: bool, listing: Listing | None = None) -> "Run":
        run = self._runs.pop(source, None)
        if run is None or (details and run.loaded_details is None):
            self._make_room()
            details = details or source in self._detailed
            run = self._reader.load(source, details=details, listing=self.listing(source))
        self._runs[source] = run
        return run

    def _make_room(self) -> None:
        """Texts take most of the memory, so only the latest run keeps them."""
        self._study = None
        self._runs = {key: run for key, run in self._runs.items() if run.loaded_details is None}
        while sum(map(len, self._runs.values())) > _MOST_ROWS_KEPT:
            del self._runs[next(iter(self._runs))]

    def open(self, source: Source, *, details: bool = True) -> "Study":
        run = self.load(source, details=details)
        if self._study is None or self._study.run is not run:
            self._study = super().open(source, details=details)
        return self._study
