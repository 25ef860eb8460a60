"""Renames or merges a tag, or a reviewer, in every run."""

from collections.abc import Iterator
from dataclasses import replace

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.review.marks import Change, storable, tags_in
from llmmob_tui.review.store import Contents, Store
from llmmob_tui.support.wording import suggestion


def one_tag(typed: str) -> str:
    if len(tags := tags_in(storable(typed))) != 1:
        raise LlmmobError(f"{typed!r} is no tag: a tag is one word, such as wrong-time")
    return tags[0]


def replace_tag(store: Store, old: str, new: str) -> int:
    """For every reviewer. Returns the number of marks that had it."""

    def plan(contents: Contents) -> Iterator[Change]:
        for mark in contents.marks.values():
            if old in mark.tags:
                yield Change(mark, replace(mark, tags=tuple(sorted({*mark.tags} - {old} | {new}))))

    return len(store.change(plan))


def rename_reviewer(store: Store, old: str, new: str) -> int:
    def plan(contents: Contents) -> Iterator[Change]:
        marks = [mark for mark in contents.marks.values() if mark]
        if old not in (names := sorted({mark.reviewer for mark in marks})):
            hint = suggestion(old, names) if names else "there are no notes"
            raise LlmmobError(f"no reviewer {old!r}; {hint}")
        for mark in marks:
            if mark.reviewer == old:
                moved = replace(mark, reviewer=storable(new))
                yield from (Change(mark, mark.emptied()), Change(moved.emptied(), moved))

    return len(store.change(plan)) // 2
