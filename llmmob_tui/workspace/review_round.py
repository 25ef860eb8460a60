"""A pass through some misses, one at a time: where the reviewer is, and which key gives what."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.draws import drawn, split_draw
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.review.marks import Mark, codebook_of, refuse_reserved
from llmmob_tui.workspace.paired_runs import select_beside
from llmmob_tui.workspace.review_draw import Scope


def _offered_tags(study: Study) -> dict[str, str]:
    """In the order of first use, so that a tag keeps its key from one launch to the next."""
    review, codebook = study.review, codebook_of(study.options)
    # With a codebook, a tag that only a co-author has used would give their review away.
    reviews = [review.marks] if codebook else review.by_reviewer.values()
    here = {tag for marks in reviews for mark in marks.values() for tag in mark.tags}
    stored = sorted(review.store.read().marks.values(), key=lambda m: m.reviewer != review.reviewer)
    used = dict.fromkeys(tag for mark in stored for tag in mark.tags)
    offered = [tag for tag in used if tag in here or not (codebook or here)]
    return dict.fromkeys([*codebook, *offered], "") | codebook


class Round:
    def __init__(self, study: Study, reference: Study | None, scope: Scope) -> None:
        """The slow step, for a worker. It starts at the first sample without a judgement."""
        study.review.reload()
        if study.review.error:
            raise LlmmobError(study.review.error)
        rest, draw = split_draw(scope.where)
        rows = study.wrong(select_beside(reference, study, rest), scope.wrong_at)
        if not len(rows):
            raise LlmmobError(f"no {scope.noun} {'match' if rest.strip() else 'to review'}")
        self.study, self.scope, self.is_draw = study, scope, draw is not None
        self.rows = drawn(study, rows, draw) if draw else rows
        self.tags = _offered_tags(study)
        """With their meanings, in the order of their keys."""
        self._undo: list[tuple[int, Mark]] = []
        self.index = -1
        """Past the last sample, the round shows its end."""
        self.advance()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def row(self) -> int | None:
        return int(self.rows[self.index]) if self.index < len(self) else None

    @property
    def mark(self) -> Mark | None:
        return None if self.row is None else self.study.review.marks.get(self.row)

    def _open(self) -> list[int]:
        judged = (row for row, mark in self.study.review.marks.items() if mark.is_judged)
        return np.flatnonzero(~self.study.mask(judged)[self.rows]).tolist()

    @property
    def judged(self) -> int:
        return len(self) - len(self._open())

    def advance(self) -> None:
        """To the next sample without a judgement. Skipped ones come again at the end."""
        left = self._open()
        self.index = next((n for n in left if n > self.index), left[0] if left else len(self))

    def move(self, step: int) -> None:
        last = len(self) - bool(self._open())
        self.index = min(max(self.index + step, 0), last)

    def _save(self, before: Mark, after: Mark) -> None:
        assert self.row is not None
        self.study.review.save(self.row, after)
        self._undo.append((self.index, before))

    def _current(self) -> Mark:
        assert self.row is not None
        return self.study.review.mark_at(self.row)

    def judge(self, tags: Iterable[str], *, none_fits: bool = False) -> None:
        before = self._current()
        after = replace(before, tags=tuple(sorted(tags)), none_fits=none_fits)
        refuse_reserved(after.tags, before.tags)
        if self.is_draw:
            after = replace(after, draw=self.scope.where, wrong_at=self.scope.wrong_at)
        self._save(before, after)
        self.tags = self.tags | {tag: "" for tag in after.tags if tag not in self.tags}

    def write_note(self, note: str) -> None:
        self._save(before := self._current(), replace(before, note=note.strip()))

    def undo(self) -> None:
        """Take back the last change, and go to its sample."""
        if not self._undo:
            raise LlmmobError("There is nothing to undo.")
        index, before = self._undo[-1]
        self.study.review.save(int(self.rows[index]), before)
        self.index = index
        self._undo.pop()

    def renamed(self, old: str, new: str) -> None:
        """Follow a tag that was renamed in the store."""

        def swap(tags: Iterable[str]) -> tuple[str, ...]:
            return tuple(sorted({new if tag == old else tag for tag in tags}))

        self.study.review.reload()
        if new in self.tags:
            self.tags = {tag: meaning for tag, meaning in self.tags.items() if tag != old}
        else:
            self.tags = {new if tag == old else tag: meaning for tag, meaning in self.tags.items()}
        self._undo = [(index, replace(mark, tags=swap(mark.tags))) for index, mark in self._undo]
