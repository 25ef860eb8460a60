"""The SQLite file that keeps tags and notes. Every change is its own transaction."""

import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from llmmob_tui.model.problems import LlmmobError, describe
from llmmob_tui.settings.folders import user_folder

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"LMob")
_SCHEMA = (
    """CREATE TABLE samples (
        digest TEXT PRIMARY KEY, user TEXT NOT NULL, sample TEXT NOT NULL,
        truth TEXT NOT NULL, run TEXT NOT NULL, note TEXT NOT NULL)""",
    """CREATE TABLE tags (
        digest TEXT NOT NULL REFERENCES samples, tag TEXT NOT NULL, PRIMARY KEY (digest, tag))""",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_WAIT_SECONDS = 10


@dataclass(frozen=True)
class Mark:
    """The review of one answer."""

    digest: str
    """Of the sample and its answer. It alone decides what the mark belongs to."""
    user: str
    sample: str
    truth: str
    run: str
    """Where the sample was first reviewed; only for people who read an export."""
    note: str = ""
    tags: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.note or self.tags)


def default_path() -> Path:
    return user_folder("data") / "notes.sqlite3"


def _read(database: sqlite3.Connection, digest: str | None = None) -> list[Mark]:
    where, values = ("WHERE digest = ?", [digest]) if digest else ("", [])
    tags: dict[str, list[str]] = {}
    for owner, tag in database.execute(
        f"SELECT digest, tag FROM tags {where} ORDER BY tag", values
    ):
        tags.setdefault(owner, []).append(tag)
    query = f"SELECT digest, user, sample, truth, run, note FROM samples {where} ORDER BY rowid"
    return [
        replace(Mark(*row), tags=tuple(tags.get(row[0], ())))
        for row in database.execute(query, values)
    ]


def _write(database: sqlite3.Connection, mark: Mark) -> None:
    database.execute("DELETE FROM tags WHERE digest = ?", [mark.digest])
    if not mark:
        database.execute("DELETE FROM samples WHERE digest = ?", [mark.digest])
        return
    database.execute(
        "INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?) "
        "ON CONFLICT (digest) DO UPDATE SET note = excluded.note",
        [mark.digest, mark.user, mark.sample, mark.truth, mark.run, mark.note],
    )
    database.executemany("INSERT INTO tags VALUES (?, ?)", [(mark.digest, t) for t in mark.tags])


def _merged(stored: Mark, before: Mark, after: Mark) -> Mark:
    """The change from `before` to `after`, applied so that no other writer's work is lost."""
    tags = (set(stored.tags) - set(before.tags)) | (set(after.tags) - set(before.tags))
    tags |= set(stored.tags) & set(after.tags)
    if stored.note in (before.note, "") and after.note != before.note:
        note = after.note
    elif after.note == before.note or f"\n{after.note}\n" in f"\n{stored.note}\n":
        note = stored.note
    elif f"\n{stored.note}\n" in f"\n{after.note}\n":
        note = after.note
    else:
        note = f"{stored.note}\n{after.note}".strip()
    return replace(stored, note=note, tags=tuple(sorted(tags)))


class Store:
    def __init__(self) -> None:
        self.path = default_path()

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[sqlite3.Connection]:
        # The rollback journal stays: WAL does not work on the network file systems of clusters.
        try:
            if write and not self.path.exists():
                self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
                self.path.touch(0o600)
            connection = sqlite3.connect(self.path, timeout=_WAIT_SECONDS, isolation_level=None)
            with closing(connection) as database:
                database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                self._prepare(database)
                yield database
                database.execute("COMMIT" if write else "ROLLBACK")
        except (sqlite3.OperationalError, OSError) as error:
            raise LlmmobError(f"{self.path}: cannot use the notes: {describe(error)}") from error
        except sqlite3.DatabaseError as error:
            raise LlmmobError(
                f"{self.path}: the notes are damaged ({error}) and were left untouched; "
                "restore the file, or move it away to start anew"
            ) from error

    def _prepare(self, database: sqlite3.Connection) -> None:
        def pragma(name: str) -> object:
            return database.execute(f"PRAGMA {name}").fetchone()[0]

        if pragma("quick_check") != "ok":
            raise sqlite3.DatabaseError("the integrity check failed")
        if pragma("schema_version") == 0 and self.path.stat().st_size == 0:
            for statement in _SCHEMA:
                database.execute(statement)
        elif pragma("application_id") != _APPLICATION_ID:
            raise sqlite3.DatabaseError("not a store of notes")
        elif (version := pragma("user_version")) != FORMAT_VERSION:
            raise LlmmobError(
                f"{self.path}: the notes have format {version}, which needs a newer llmmob-tui"
            )

    def marks(self) -> list[Mark]:
        if not os.path.exists(self.path) or not os.path.getsize(self.path):
            return []
        with self._transaction(write=False) as database:
            return _read(database)

    def change(self, changes: Iterable[tuple[Mark, Mark]]) -> list[Mark]:
        """Apply each (before, after), all or none, and return the marks as they now stand."""
        results = []
        with self._transaction(write=True) as database:
            for before, after in changes:
                stored = _read(database, after.digest) or [replace(after, note="", tags=())]
                results.append(_merged(stored[0], before, after))
                _write(database, results[-1])
        return results
