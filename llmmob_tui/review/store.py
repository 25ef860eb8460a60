"""The SQLite file that keeps marks. Every change, and the migration, is one transaction."""

import json
import sqlite3
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from llmmob_tui.model.problems import LlmmobError, describe
from llmmob_tui.review import format1
from llmmob_tui.review.marks import Answer, Change, Mark, from_json, to_json
from llmmob_tui.review.waiting import Waiting
from llmmob_tui.settings.folders import user_folder

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"LMob")
_SCHEMA = (
    "CREATE TABLE marks (key TEXT PRIMARY KEY, mark TEXT NOT NULL)",
    "CREATE TABLE store (id TEXT NOT NULL)",
    # A waiting file that a kill left behind must not be applied twice.
    "CREATE TABLE applied (file TEXT PRIMARY KEY)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
# Long enough for another instance's write. Where locks do not work, waiting never helps.
_WAIT_SECONDS = 0.4
_LOCK_ERRORS = (
    *(sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL, sqlite3.SQLITE_IOERR_LOCK),
    *(sqlite3.SQLITE_IOERR_RDLOCK, sqlite3.SQLITE_IOERR_CHECKRESERVEDLOCK),
)

Marks: TypeAlias = dict[tuple[Answer, str], Mark]


class Contents(NamedTuple):
    id: str
    marks: Marks


class _NotLockedError(Exception):
    pass


def default_path() -> Path:
    return user_folder("data") / "notes.sqlite3"


@lru_cache(maxsize=1 << 15)
def _parsed(text: str) -> Mark:
    return from_json(json.loads(text))


def _write(database: sqlite3.Connection, marks: Iterable[Mark]) -> None:
    database.executemany(
        "INSERT INTO marks VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET mark = excluded.mark",
        (
            (json.dumps([*vars(mark.answer).values(), mark.reviewer]), json.dumps(to_json(mark)))
            for mark in marks
        ),
    )


def _apply(changes: Iterable[Change], contents: Contents) -> list[Mark]:
    changed = []
    for change in changes:
        mark = change.applied_to(contents.marks.get(change.after.key))
        changed.append(mark if mark.home else replace(mark, home=contents.id))
        contents.marks[mark.key] = changed[-1]
    return changed


def _catch_up(
    database: sqlite3.Connection, waiting: Mapping[str, list[Change]], contents: Contents
) -> list[Mark]:
    rows = database.execute("SELECT file FROM applied") if contents.id else []
    applied = {name for (name,) in rows}
    return _apply((c for name in waiting if name not in applied for c in waiting[name]), contents)


class Store:
    def __init__(self, reviewer: str) -> None:
        """The marks of a format 1 store are those of `reviewer`."""
        self.path, self.reviewer = default_path(), reviewer
        self._waiting = Waiting(self.path.with_name("notes-waiting"))
        self.warning: str | None = None
        """Set while the file cannot be locked."""

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            raise LlmmobError(f"{self.path}: cannot use the notes: {describe(error)}") from error
        except (sqlite3.DatabaseError, ValueError) as error:
            raise LlmmobError(
                f"{self.path}: the notes are damaged ({error}) and were left untouched; "
                "restore the file, or move it away to start anew"
            ) from error

    @contextmanager
    def _transaction(self, begin: str, options: str = "") -> Iterator[sqlite3.Connection]:
        # The rollback journal stays: WAL does not work on the network file systems of clusters.
        wait, address = 0 if self.warning else _WAIT_SECONDS, self.path.absolute().as_uri()
        try:
            with closing(
                sqlite3.connect(address + options, timeout=wait, isolation_level=None, uri=True)
            ) as database:
                database.execute(begin)
                yield database
        except sqlite3.OperationalError as error:
            if getattr(error, "sqlite_errorcode", None) not in _LOCK_ERRORS:
                raise
            self.warning = (
                f"{self.path} cannot be locked: another program holds it, or its file system has "
                f"no locks. Changes are kept in {self._waiting.folder.name}/ beside it until it can"
            )
            raise _NotLockedError from error

    def _contents(self, database: sqlite3.Connection) -> Contents:
        """Without an id if the file is empty or of format 1."""

        def pragma(name: str) -> object:
            return database.execute(f"PRAGMA {name}").fetchone()[0]

        if pragma("quick_check") != "ok":
            raise sqlite3.DatabaseError("the integrity check failed")
        if pragma("schema_version") == 0 and self.path.stat().st_size == 0:
            return Contents("", {})
        if pragma("application_id") != _APPLICATION_ID:
            raise sqlite3.DatabaseError("not a store of notes")
        if (version := pragma("user_version")) == 1:
            return Contents("", {m.key: m for m in format1.read_store(database, self.reviewer)})
        if version != FORMAT_VERSION:
            raise LlmmobError(
                f"{self.path}: the notes have format {version}, which needs a newer llmmob-tui"
            )
        ((own_id,),) = database.execute("SELECT id FROM store")
        rows = database.execute("SELECT mark FROM marks ORDER BY rowid")
        return Contents(own_id, {mark.key: mark for mark in (_parsed(text) for (text,) in rows)})

    def _read(self, options: str = "") -> Contents:
        waiting = self._waiting.read()
        with self._transaction("BEGIN", options) as database:
            contents = self._contents(database)
            _catch_up(database, waiting, contents)
            return contents

    def _read_unlocked(self) -> Contents:
        if self.path.with_name(f"{self.path.name}-journal").exists():
            raise LlmmobError(f"{self.path}: cannot be locked while a change to it is unfinished")
        return self._read("?immutable=1")

    def read(self) -> Contents:
        """Reading never migrates, so it works in a folder that cannot be written."""
        with self._reporting():
            try:
                self.path.stat()
            except FileNotFoundError:
                # A link that leads nowhere is a folder that is not mounted, not an empty store.
                if any(p.is_symlink() and not p.exists() for p in (self.path, *self.path.parents)):
                    raise
                return Contents("", {})
            try:
                return self._read()
            except _NotLockedError:
                return self._read_unlocked()

    def _migrate(self, database: sqlite3.Connection, old: Marks) -> Contents:
        own_id = uuid.uuid4().hex
        for statement in (*_SCHEMA, *(f"DROP TABLE IF EXISTS {t}" for t in format1.TABLES)):
            database.execute(statement)
        database.execute("INSERT INTO store VALUES (?)", [own_id])
        marks = {key: replace(mark, home=own_id) for key, mark in old.items()}
        _write(database, marks.values())
        return Contents(own_id, marks)

    def change(self, plan: Callable[[Contents], Iterable[Change]]) -> list[Mark]:
        """Apply the changes that `plan` gives, all or none. Returns the marks as they now stand."""
        with self._reporting():
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            if not self.path.exists():
                self.path.touch(0o600)
            try:
                with self._transaction("BEGIN EXCLUSIVE") as database:
                    contents, waiting = self._contents(database), self._waiting.read()
                    contents = contents if contents.id else self._migrate(database, contents.marks)
                    _write(database, _catch_up(database, waiting, contents))
                    _write(database, changed := _apply(list(plan(contents)), contents))
                    database.executemany("REPLACE INTO applied VALUES (?)", zip(waiting))
                    database.execute("COMMIT")
            except _NotLockedError:
                contents = self.read()
                self._waiting.add(changes := list(plan(contents)))
                return _apply(changes, contents)
            self.warning = None
            self._waiting.remove(waiting)
            return changed
