"""The stored marks that belong to one run."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from pathlib import Path

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.run import Run
from llmmob_tui.model.source import Source
from llmmob_tui.review import hashing
from llmmob_tui.review.answers import Answers
from llmmob_tui.review.marks import Change, Mark, joined, now, refuse_reserved, storable
from llmmob_tui.review.store import Store
from llmmob_tui.support.wording import counted


class Review:
    """Its dictionaries are replaced and never changed, since workers may be reading them."""

    def __init__(self, run: Run, source: Source, reviewer: str) -> None:
        self.store, self.reviewer = Store(reviewer), reviewer
        self._name = storable(source.name)
        self._folder = hashing.of_text(os.path.realpath(source.path))
        self._answers = Answers(run, Path(os.path.abspath(source.path)).as_posix())
        self._own: dict[int, list[Mark]] = {}
        self.marks: dict[int, Mark] = {}
        """The reviewer's own, by row."""
        self.others: dict[str, dict[int, Mark]] = {}
        self.lost: list[Mark] = []
        """Made in this run, on answers that it no longer has."""
        self.error: str | None = None
        """Why the store could not be read, if it could not."""
        self.reload()

    @property
    def by_reviewer(self) -> dict[str, dict[int, Mark]]:
        """Of those who have any, the reviewer's own first."""
        return ({self.reviewer: self.marks} if self.marks else {}) | self.others

    @property
    def remarks(self) -> list[str]:
        # Format 1 does not say which run of a name it means.
        unsure = ", or are of another run of this name" * any(not m.folder for m in self.lost)
        lost = (
            f"tags or notes exist for {counted(len({m.answer for m in self.lost}), 'answer')} "
            f"that changed or went{unsure}; `llmmob notes lost RUN` lists them"
        )
        return [*filter(None, [self.store.warning]), *[lost] * bool(self.lost)]

    def reload(self) -> None:
        try:
            stored, self.error = [m for m in self.store.read().marks.values() if m], None
        except LlmmobError as error:
            stored, self.error = [], str(error)
        rows = self._answers.rows_of(stored)
        found: dict[str, dict[int, list[Mark]]] = defaultdict(lambda: defaultdict(list))
        for mark, row in zip(stored, rows, strict=True):
            if row is not None:
                found[mark.reviewer][row].append(mark)
        everyone = {
            name: {row: reduce(joined, marks) for row, marks in found[name].items()}
            for name in sorted(found)
        }
        self._own, self.marks = dict(found[self.reviewer]), everyone.pop(self.reviewer, {})
        self.others, self.lost = everyone, self._lost(stored, rows)

    def _lost(self, stored: list[Mark], rows: list[int | None]) -> list[Mark]:
        """Marks are this run's if they were made at its path, or beside ones that are here."""
        by_origin: dict[tuple[str, str], list[tuple[Mark, bool]]] = defaultdict(list)
        for mark, row in zip(stored, rows, strict=True):
            # One user's file is a run too, and has not lost the other users.
            if mark.folder == self._folder or self._answers.user_code(mark.answer.user) is not None:
                by_origin[mark.folder, mark.run].append((mark, row is not None))
        lost = []
        for (folder, _), marks in by_origin.items():
            missing = [mark for mark, is_here in marks if not is_here]
            is_ours = folder == self._folder or (
                not folder and all(map(self._answers.may_be_from_here, missing))
            )
            lost += missing if is_ours or 2 * len(missing) <= len(marks) else []
        return lost

    def mark_at(self, row: int) -> Mark:
        """The reviewer's own, which may be empty."""
        if row in self.marks:
            return self.marks[row]
        return Mark(self._answers.at(row), self.reviewer, self._name, self._folder)

    def save(self, row: int, mark: Mark) -> None:
        """Make `mark`, which comes from `mark_at`, the row's."""
        first, *rest = self._own.get(row) or [mark.emptied()]
        changes = [
            Change(first, replace(mark, answer=first.answer, changed=now())),
            *(Change(other, replace(other.emptied(), changed=now())) for other in rest),
        ]
        saved = self.store.change(lambda _: changes)[0]
        self._own = self._own | {row: [saved]}
        self.marks = {r: own for r, own in (self.marks | {row: saved}).items() if own}

    def change(
        self, row: int, *, tags: Iterable[str] | None = None, note: str | None = None
    ) -> None:
        """Set a sample's tags or note, and save at once."""
        before = self.mark_at(row)
        mark = before if tags is None else replace(before, tags=tuple(tags), none_fits=False)
        refuse_reserved(mark.tags, before.tags)
        self.save(row, mark if note is None else replace(mark, note=note.strip()))

    def text_at(self, row: int) -> str:
        """Everyone's review of a row. The others' would sway the reviewer, so they come second."""
        own = self.marks.get(row)
        theirs = (
            f"{name}: {marks[row].text if own and own.is_judged else 'hidden until you tag it'}"
            for name, marks in self.others.items()
            if row in marks
        )
        return " · ".join([own.text, *theirs] if own else theirs)

    def tag_counts(self) -> Counter[str]:
        return Counter(tag for mark in self.marks.values() for tag in mark.tags)
