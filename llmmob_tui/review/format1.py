"""Notes as the first release stored them. Their digests cannot be converted, only compared."""

import hashlib
import json
import sqlite3
from typing import Any

import numpy as np

from llmmob_tui.model.ids import NO_USER
from llmmob_tui.model.run import Run
from llmmob_tui.review.marks import Answer, Mark, from_json, to_json

TABLES = ("tags", "samples")


def mark_of(entry: Any, reviewer: str) -> Mark:
    """From a note of an export. Raises ValueError if that is damaged."""
    try:
        answer = Answer(entry["digest"], entry["user"], entry["truth"], entry["sample"])
        mark = Mark(answer, reviewer, entry["run"], note=entry["note"], tags=entry["tags"])
    except (KeyError, TypeError) as error:
        raise ValueError(str(error)) from None
    return from_json(to_json(mark))


def read_store(database: sqlite3.Connection, reviewer: str) -> list[Mark]:
    tags: dict[str, list[str]] = {}
    for digest, tag in database.execute("SELECT digest, tag FROM tags"):
        tags.setdefault(digest, []).append(tag)
    names = ("digest", "user", "sample", "truth", "run", "note")
    rows = database.execute(f"SELECT {', '.join(names)} FROM samples ORDER BY rowid")
    return [
        mark_of(dict(zip(names, row, strict=True), tags=tags.get(row[0], [])), reviewer)
        for row in rows
    ]


class OldDigests:
    """The digest covered the sample's position. Trying each row at that position finds it."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._endings: dict[tuple[str, str], dict[bytes, list[int]]] = {}

    def _endings_of(self, user: str, truth: str) -> dict[bytes, list[int]]:
        """The rows with this user and truth, by the hashed text that follows the position."""
        run, endings = self._run, dict[bytes, list[int]]()
        rows = np.flatnonzero(np.isin(run.truth, run.places.find([truth])))
        # Later releases know more names for the column of users.
        if user != NO_USER:
            rows = rows[np.isin(run.user[rows], run.users.find([user]))]
        if not len(rows):
            return endings
        reasons = run.details.texts["reason"].texts(rows)
        for row, places, reason in zip(rows.tolist(), run.predictions(rows), reasons, strict=True):
            ids = [(place or "").casefold() for place in (truth, *places)]
            ending = json.dumps([ids, " ".join(reason.split())]).removeprefix("[[")
            endings.setdefault(ending.encode(), []).append(row)
        return endings

    def _alike(self, answer: Answer) -> dict[bytes, list[int]]:
        if (key := (answer.user, answer.truth)) not in self._endings:
            self._endings[key] = self._endings_of(*key)
        return self._endings[key]

    def has_sample(self, answer: Answer) -> bool:
        """Whether the user has this truth at all."""
        return bool(self._alike(answer))

    def rows_of(self, answer: Answer) -> list[int]:
        start = f"[{json.dumps([answer.user.casefold(), answer.sample.casefold()])[:-1]}, ".encode()
        for ending, rows in self._alike(answer).items():
            if hashlib.sha256(start + ending).hexdigest() == answer.digest:
                return rows
        return []
