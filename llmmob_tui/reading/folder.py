"""What in one folder may be results. It reads only the first lines of a few files."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from llmmob_tui.model.ids import natural_key
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.files import File, split_name
from llmmob_tui.reading.formats import FORMAT_OF_SUFFIX, NEVER_TABLES
from llmmob_tui.reading.names import names_of, simplify
from llmmob_tui.reading.sniffing import holds_results, runs_by_themselves
from llmmob_tui.support.cached import cached_property

_NEVER_RESULTS = frozenset({"__pycache__", "__macosx", "node_modules", "site-packages"})
_MOST_FILES_SNIFFED, _PARTITIONS_SNIFFED = 24, 3
Entry = os.DirEntry[str]


def _may_be_read(entry: Entry, suffix: str) -> bool:
    """A pipe would block for ever. A broken link counts, so that it is reported."""
    if suffix in NEVER_TABLES or entry.name.startswith("~$"):
        return False
    if not entry.is_symlink():
        return entry.is_file()
    return os.path.isfile(entry) or (bool(suffix) and not os.path.exists(entry))


def _is_folder(entry: Entry) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def _is_users_partition(name: str) -> bool:
    key, is_pair, _ = name.partition("=")
    return bool(is_pair) and simplify(key) in names_of("user")


def _is_parquet(folders: Sequence[Entry]) -> bool:
    """Whether there are tables below these folders, and all of them are Parquet."""
    names = (name for folder in folders for *_, own in os.walk(folder) for name in own)
    formats = (FORMAT_OF_SUFFIX.get(split_name(name)[1], "json") for name in names)
    tables = (own for own in formats if own != "json")
    return next(tables, None) == "parquet" and all(own == "parquet" for own in tables)


def _spread(names: Sequence[str]) -> Sequence[str]:
    return names[:: -(-len(names) // _MOST_FILES_SNIFFED) or 1]


class Folder:
    """A folder as it was scanned. Each of its files is looked at once, when it is first needed."""

    def __init__(self, path: str, schema: Schema) -> None:
        self.path, self._schema, options = path, schema, schema.options
        self._prefix = os.path.join(path, "") * (path != ".")
        self._suffixes: dict[str, str] = {}
        self._others: dict[str, set[str]] = {}
        """By suffix, the files whose suffix does not tell what they hold."""
        self.below: list[Entry] = []
        with os.scandir(path) as entries:
            for entry in entries:
                name = entry.name
                if name.startswith(".") or (options.ignore and options.ignores(entry.path)):
                    continue
                if _is_folder(entry):
                    self.below += [entry] * (name.lower() not in _NEVER_RESULTS)
                elif _may_be_read(entry, suffix := split_name(name)[1]):
                    if suffix in FORMAT_OF_SUFFIX:
                        self._suffixes[name] = suffix
                    if not suffix or suffix not in FORMAT_OF_SUFFIX:
                        # A scheduler numbers the suffix of each log, as in `job.o4711`.
                        self._others.setdefault(suffix.rstrip("0123456789"), set()).add(name)
        self.below.sort(key=lambda entry: natural_key(entry.name))
        for side in options.side_files:
            if os.path.realpath(side) == os.path.realpath(self._prefix + side.name):
                self._suffixes.pop(side.name, None)
                for names in self._others.values():
                    names.discard(side.name)

    def _file(self, name: str) -> File:
        return File.at(self._prefix + name, self._suffixes.get(name, ""))

    @cached_property
    def _strays(self) -> dict[str, str]:
        """The other files that hold results. Each has what to do with it, unless it is read."""
        if not self._others:
            return {}
        from llmmob_tui.reading.strays import strays_among

        others, is_part = self._others.values(), isinstance(self, _Partition)
        found = strays_among(self._prefix, others, self._suffixes, self._schema, is_part)
        return {name: kind.value for name, kind in found.items()}

    @cached_property
    def tables(self) -> list[str]:
        known = [name for name, own in self._suffixes.items() if FORMAT_OF_SUFFIX[own] != "json"]
        return known + [name for name, advice in self._strays.items() if not advice]

    @cached_property
    def _documents(self) -> dict[str, File]:
        """Files without an extension count as JSON until they are looked into."""
        names = (name for name, own in self._suffixes.items() if FORMAT_OF_SUFFIX[own] == "json")
        # Made in the order of reading, tens of thousands lie in memory in that order too.
        return {name: self._file(name) for name in sorted(names, key=natural_key)}

    @cached_property
    def whole_runs(self) -> list[str]:
        """The documents that are runs by themselves, and so no part of the folder's run."""
        files = [file for file in self._documents.values() if file.suffix]
        return [file.name for file in runs_by_themselves(files, self._schema)] if files else []

    @cached_property
    def _user_folders(self) -> list["Folder"]:
        """Those that are named after the one user whom each holds, and otherwise alike."""
        if len(self.below) < 2:
            return []
        from llmmob_tui.reading.user_folders import of_one_table

        names = (entry.name for entry in self.below if not entry.is_symlink())
        scan = cache(lambda name: _Partition(self._prefix + name, self._schema))
        # A folder that cannot be read is reported when the walk comes to it.
        with suppress(OSError):
            return list(map(scan, of_one_table(names, lambda own: scan(own).files(), self._schema)))
        return []

    @cached_property
    def _partitions(self) -> list["Folder"]:
        """The folders such as `fold=3` or `user_7` that hold parts of one table.

        Around other formats than Parquet they are as often runs, unless they name users.
        """
        pairs = [own for own in self.below if re.match(r"\w+=", own.name) and not own.is_symlink()]
        users = [entry for entry in pairs if _is_users_partition(entry.name)]
        are_parts = users != pairs and (
            any(map(_is_users_partition, Path(self.path).parts[-3:])) or _is_parquet(pairs)
        )
        parts = pairs if are_parts else users
        return [_Partition(entry.path, self._schema) for entry in parts] or self._user_folders

    def files(self) -> list[File]:
        whole = set(self.whole_runs)
        names = [name for name in self._documents if name not in whole]
        names = sorted([*self.tables, *names], key=natural_key) if self.tables else names
        own = [self._documents.get(name) or self._file(name) for name in names]
        return own + [file for partition in self._partitions for file in partition.files()]

    def skipped(self) -> Iterator[tuple[str, str]]:
        """The files that look like results and are not read, each with what to do with it."""
        names = sorted((name for name, advice in self._strays.items() if advice), key=natural_key)
        yield from ((self._prefix + name, self._strays[name]) for name in names)
        for partition in self._partitions:
            yield from partition.skipped()

    def _any_results(self, names: Collection[str]) -> bool:
        files = map(self._file, _spread(sorted(names)))
        return any(holds_results(file, self._schema.for_folder) for file in files)

    def is_run(self) -> bool:
        return (
            self._any_results(self.tables)
            or self._any_results(self._documents.keys() - self.whole_runs)
            or any(
                own.is_run() for own in self._user_folders or self._partitions[:_PARTITIONS_SNIFFED]
            )
        )

    def others_below(self) -> Iterator[Entry]:
        """The folders in it, or in its partitions, that are no partitions themselves."""
        own = {partition.path for partition in self._partitions}
        yield from (entry for entry in self.below if entry.path not in own)
        for partition in self._partitions:
            yield from partition.others_below()


class _Partition(Folder):
    """Scores beside its table are those of a part."""

    @cached_property
    def whole_runs(self) -> list[str]:
        return []
