"""The stored marks that belong to one run."""

import hashlib
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import sample_keys
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.run import Run
from llmmob_tui.model.source import Source
from llmmob_tui.model.vocabulary import Vocabulary
from llmmob_tui.review.store import Mark, Store


def tag_name(typed: str) -> str:
    return unicodedata.normalize("NFC", typed).casefold()


def tags_in(text: str) -> tuple[str, ...]:
    """Tags are words in lower case, typed with spaces or commas between them."""
    return tuple(sorted(set(re.findall(r"[^\s,]+", tag_name(text)))))


class Review:
    def __init__(
        self, store: Store, run: Run, source: Source | str, reviewer: str | None = None
    ) -> None:
        self._store, self._run = store, run
        self._run_name = source if isinstance(source, str) else source.name
        self.marks: dict[int, Mark] = {}
        self.error: str | None = None
        """Why the store could not be read, if it could not."""
        self.reload()

    def reload(self) -> None:
        try:
            stored, self.error = {mark.digest: mark for mark in self._store.marks()}, None
        except LlmmobError as error:
            stored, self.error = {}, str(error)
        rows = self._rows_with_keys_of(list(stored.values())).tolist() if stored else []
        digests = ((row, self._blank(row).digest) for row in rows)
        self.marks = {row: stored[digest] for row, digest in digests if digest in stored}

    def _rows_with_keys_of(self, marks: list[Mark]) -> Ints:
        run, names = self._run, [mark.sample for mark in marks]
        _, (_, user) = Vocabulary.merge(
            [run.users.array, columnar.strings([m.user for m in marks])]
        )
        position = np.array(
            [int(name) if re.fullmatch(r"[0-9]{1,9}", name) else -1 for name in names]
        )
        found = np.isin(sample_keys(run.user, run.position), sample_keys(user, position))
        if run.names:
            spellings, index = run.names.distinct()
            _, (ours, theirs) = Vocabulary.merge([spellings, columnar.strings(names)])
            found |= np.isin(sample_keys(run.user, ours[index]), sample_keys(user, theirs))
        return np.flatnonzero(found)

    def _blank(self, row: int) -> Mark:
        """The digest leaves out the path, so a run may move, and takes in the whole answer.

        What goes into it is part of the stored format.
        """
        run = self._run
        user, sample, truth = (
            run.users[run.user[row]],
            run.sample_key(row),
            run.places[run.truth[row]],
        )
        places = [place or "" for place in run.predictions(np.array([row]))[0]]
        ids = [text.casefold() for text in (user, sample, truth, *places)]
        answer = " ".join(run.details.texts["reason"][row].split())
        digest = hashlib.sha256(json.dumps([ids, answer]).encode()).hexdigest()
        return Mark(digest, user, sample, truth, self._run_name)

    def change(
        self, row: int, *, tags: Iterable[str] | None = None, note: str | None = None
    ) -> None:
        """Set a sample's tags or note, and save at once."""
        before = self.marks.get(row) or self._blank(row)
        after = replace(
            before,
            tags=before.tags if tags is None else tuple(tags),
            note=before.note if note is None else note.strip(),
        )
        (saved,) = self._store.change([(before, after)])
        # Workers may be reading the old dict.
        self.marks = {r: mark for r, mark in (self.marks | {row: saved}).items() if mark}

    def tag_counts(self) -> Counter[str]:
        return Counter(tag for mark in self.marks.values() for tag in mark.tags)
