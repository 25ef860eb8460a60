"""Finds, scores and opens runs. Array libraries are imported only once the cache has no answer."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from llmmob_tui.metrics import Metric
from llmmob_tui.model.baselines import baseline_depth
from llmmob_tui.model.problems import LlmmobError, Problem, SeveralRunsError
from llmmob_tui.model.source import Source
from llmmob_tui.model.summary import Interval, Summary
from llmmob_tui.reading import cache
from llmmob_tui.reading.columns import Schema, result_schema
from llmmob_tui.reading.content import lines_around
from llmmob_tui.reading.datasets import require_datasets
from llmmob_tui.reading.discovery import Listing, Scan, list_dataset, list_run
from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import UnreadableError
from llmmob_tui.settings.options import Options
from llmmob_tui.settings.project_file import options_at
from llmmob_tui.support import progress
from llmmob_tui.workspace.sources import find_sources, parts_of, users_apart

if TYPE_CHECKING:
    import pandas as pd

    from llmmob_tui.analysis.datasets import Datasets
    from llmmob_tui.analysis.study import Study
    from llmmob_tui.model.run import Run
    from llmmob_tui.reading.loader import Loader

_MOST_ROWS_READ_AHEAD, _MOST_TEXTS_READ_AHEAD = 4_000_000, 1_000_000


class Workspace:
    def __init__(self, root: Path | None = None, **given: Any) -> None:
        """`given` overrides each run's project file. That of `root` decides how tables look."""
        self._given = given
        self._chosen_columns: dict[Path, Mapping[str, str]] = {}
        self.options = self.options_at(root)
        self._loaders: dict[tuple[str, Schema], tuple[Lock, Loader]] = {}
        self._read_ahead: dict[Path, tuple[Listing, Run]] = {}
        self._rows_read_ahead = 0
        self._scored_ahead: dict[Path, tuple[Listing, Summary]] = {}
        self.runs_remembered = 1
        """How many runs' scored rows stay in memory, so that only changed files are read again."""

    def options_at(self, path: Path | None) -> Options:
        options = options_at(path, self._given)
        if options.data:
            require_datasets(options.data)
        for scope, columns in self._chosen_columns.items():
            if path and Path(os.path.abspath(path)).is_relative_to(scope):
                options = options._replace(columns={**options.columns, **columns})
        return options

    def choose_columns(self, path: Path, columns: Mapping[str, str]) -> None:
        """For the runs at and below `path`. The latest choice overrides all else."""
        scope = Path(os.path.abspath(path))
        earlier = {own: c for own, c in self._chosen_columns.items() if own != scope}
        self._chosen_columns = {**earlier, scope: columns}

    def schema_at(self, path: Path) -> Schema:
        return result_schema(self.options_at(path))

    def datasets_at(self, path: Path) -> "Datasets":
        from llmmob_tui.analysis.datasets import Datasets

        return Datasets(self.options_at(path))

    def find(
        self, paths: Sequence[Path], *, baselines: bool = False, details: bool = False
    ) -> tuple[list[Source], list[Problem]]:
        """Only its rows show whether a folder holds several runs, so this reads and scores them.

        What was read is kept for the next question. `details` says that it will be about texts.
        """

        def expand(sources: list[Source], scan: Scan) -> list[Source | Problem]:
            found: list[Source | Problem] = []
            for done, source in enumerate(sources):
                with progress.step(done, len(sources)):
                    found += self._runs_in(source, details, scan)
            scored = list(filter(None, (self._scored_ahead.get(own.path) for own in sources)))
            return [*found, *users_apart(scored, self.schema_at)]

        return find_sources(paths, self.schema_at, expand, baselines=baselines)

    def _runs_in(self, source: Source, details: bool, scan: Scan) -> Sequence[Source | Problem]:
        def read() -> "Run":
            most = _MOST_TEXTS_READ_AHEAD if details else _MOST_ROWS_READ_AHEAD
            has_room = self._rows_read_ahead < most
            run = self.load(source, details=details and has_room, listing=listing)
            if has_room:
                self._rows_read_ahead += len(run)
                self._read_ahead[source.path] = listing, run
            return run

        try:
            if not source.baseline:
                listing = list_run(source.path, self.schema_at(source.path), scan)
                self._scored_ahead[source.path] = listing, self._summary(listing, read)
        except SeveralRunsError as error:
            return [*parts_of(source, error.parts), *error.unread]
        except LlmmobError as error:
            if not os.path.exists(source.path):
                return [Problem(str(source.path), None, str(error).partition(": ")[2])]
        return [source]

    def require(self, path: Path) -> None:
        if not os.path.exists(path):
            self.find([path])

    def find_one(self, path: Path) -> Source:
        """Opening it may still show that it holds several runs."""
        sources, _ = find_sources([path], self.schema_at, lambda sources, _: [*sources])
        if len(sources) > 1 and sources[0].path != path:
            raise SeveralRunsError(str(path), [source.name for source in sources])
        return sources[0]

    def listing(self, source: Source) -> Listing:
        if not source.baseline:
            return list_run(source.path, self.schema_at(source.path))
        owner = source.path.parent
        return Listing(
            str(source.path), list_dataset(owner) or self.listing(Source(owner, "")).files
        )

    def cached(self, what: str, listings: Sequence[Listing], compute: Callable[[], Any]) -> Any:
        """A JSON value that depends on these runs' files and on nothing else but `what`."""
        if not self.options.cache:
            return compute()
        runs = [
            (item.path, os.path.abspath(item.path), item.remarks, item.part) for item in listings
        ]
        options = [self.options_at(Path(item.path)) for item in listings]
        files = [file for item in listings for file in item.files]
        files += [File.at(str(path)) for own in options for path in own.side_files]
        # Cut-offs are applied afterwards, but for the length of a baseline's lists.
        options = [own._replace(k=(baseline_depth(own.k),)) for own in options]
        entry = cache.Entry(ascii((what, runs, options)), files)
        if stored := entry.get():
            return json.loads(stored)
        if (value := compute()) is not None:
            entry.put(json.dumps(value).encode())
        return value

    def load(self, source: Source, *, details: bool, listing: Listing | None = None) -> "Run":
        options = self.options_at(source.path)
        if source.baseline and list_dataset(source.path.parent):
            return self.finish(source, self.datasets_at(source.path).baseline(source), options)
        if source.baseline:
            owner = source.path.parent
            return self.open(Source(owner, owner.name)).own_baseline(source.baseline)
        listing = listing or self.listing(source)
        listed, run = self._read_ahead.pop(source.path, (None, None))
        self._rows_read_ahead -= len(run or ())
        if run and listed == listing and (run.loaded_details or not details):
            return run
        run = self._read(listing, result_schema(options), details or bool(options.aliases))
        return self.finish(source, run, options)

    def finish(self, source: Source, run: "Run", options: Options | None = None) -> "Run":
        """A run as it was read, with the user's places and aliases. A false zero is refused."""
        from llmmob_tui.reading import judging, sniffing

        options = options or self.options_at(source.path)
        if options.aliases or options.places:
            from llmmob_tui.reading.places.applying import with_places

            run = with_places(run, options, str(source.path))

        def has_further_columns() -> bool:
            if run.loaded_details:
                return bool(run.details.extras)
            files = [File.at(path) for path in run.files]
            return sniffing.has_further_columns(files, result_schema(options))

        if judging.may_be_misread(run, has_further_columns):
            detailed = run if run.loaded_details else self.load(source, details=True)
            judging.refuse_misread(detailed, options.columns)
        return run

    def _read(self, listing: Listing, schema: Schema, details: bool) -> "Run":
        from llmmob_tui.reading.loader import Loader

        if details:
            return Loader(schema, details=True).load(listing)
        key = listing.path, schema
        lock, loader = self._loaders.get(key) or (Lock(), Loader(schema, details=False))
        others = [item for item in self._loaders.items() if item[0] != key]
        self._loaders = dict([*others, (key, (lock, loader))][-self.runs_remembered :])
        with lock:
            return loader.load(listing)

    def forget_rows(self) -> None:
        """Makes room. A remembered run that changes after this is read whole again."""
        self._loaders = {}

    def summary(self, source: Source, listing: Listing | None = None) -> Summary:
        if known := self._scored_ahead.pop(source.path, None):
            return known[1]
        listing = listing or self.listing(source)
        return self._summary(listing, partial(self.load, source, details=False, listing=listing))

    def _summary(self, listing: Listing, read: Callable[[], "Run"]) -> Summary:
        fresh: list[Summary] = []

        def compute() -> dict[str, Any] | None:
            from llmmob_tui.analysis.scores import summarise

            try:
                fresh.append(summarise(read()))
            except SeveralRunsError as error:
                if any(problem.is_transient for problem in error.unread):
                    raise
                return {"parts": error.parts, "unread": error.unread}
            transient = any(problem.is_transient for problem in fresh[0].problems)
            return None if transient else fresh[0].to_json()

        stored = self.cached("summary", [listing], compute)
        if not fresh and "parts" in stored:
            unread = list(map(Problem._make, stored["unread"]))
            raise SeveralRunsError(listing.path, stored["parts"], unread)
        return fresh[0] if fresh else Summary.from_json(stored)

    def intervals(self, source: Source, metrics: Sequence[Metric]) -> dict[str, Interval]:
        listing = self.listing(source)

        def compute() -> dict[str, Interval]:
            from llmmob_tui.analysis.statistics import intervals

            return intervals(
                self.load(source, details=False, listing=listing), slice(None), metrics
            )

        stored = self.cached(f"intervals {[metric.name for metric in metrics]}", [listing], compute)
        return {name: (low, high) for name, (low, high) in stored.items()}

    def open(self, source: Source, *, details: bool = True) -> "Study":
        from llmmob_tui.analysis.study import Study

        return Study(source, self.load(source, details=details), self.options_at(source.path))

    def open_dataframe(self, frame: "pd.DataFrame", name: str, part: str = "") -> "Study":
        from llmmob_tui.analysis.study import Study
        from llmmob_tui.reading.arrow.frames import load_dataframe

        source = Source(Path(), name)
        run = self.finish(source, load_dataframe(frame, self.schema_at(source.path), part))
        return Study(source, run, self.options)

    @staticmethod
    def lines_around(path: str, line: int) -> dict[int, str]:
        try:
            return lines_around(File.at(path), line, reach=3)
        except UnreadableError as error:
            raise LlmmobError(f"{path}: {error}") from error

    @staticmethod
    def cache_state(*, clear: bool) -> tuple[Path, int, int]:
        """The cache's folder, entries and bytes."""
        if clear:
            cache.clear()
        return cache.folder(), *cache.usage()
