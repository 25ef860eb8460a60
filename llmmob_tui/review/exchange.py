"""Marks as JSON, to keep or to pass to a co-author."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from llmmob_tui.model.problems import LlmmobError, Problem, describe
from llmmob_tui.reading.content import decode
from llmmob_tui.reading.json.parsing import parse_json
from llmmob_tui.reading.limits import UnreadableError
from llmmob_tui.review import format1
from llmmob_tui.review.marks import Change, Mark, from_json, joined, storable, to_json
from llmmob_tui.review.store import FORMAT_VERSION, Contents, Store

_FORMAT = "llmmob-notes"
_UNKNOWN_HOME = "unknown"


def export_marks(store: Store) -> str:
    own_id, marks = store.read()
    notes = [to_json(mark) for mark in marks.values()]
    content = {"format": _FORMAT, "version": FORMAT_VERSION, "store": own_id, "notes": notes}
    return json.dumps(content, indent=1) + "\n"


def _read_export(path: Path, reviewer: str) -> tuple[str, list[Mark]]:
    """The id of the store that wrote it, and its marks. Format 1 names no reviewer."""
    try:
        content = parse_json(decode(path.read_bytes()))
    except (OSError, UnreadableError) as error:
        raise LlmmobError(
            str(Problem(str(path), getattr(error, "line", None), describe(error)))
        ) from error
    if (
        not isinstance(content, dict)
        or content.get("format") != _FORMAT
        or not isinstance(content.get("notes"), list)
    ):
        raise LlmmobError(f"{path}: is not a file written by `llmmob notes export`")
    if (version := content.get("version")) not in (1, FORMAT_VERSION):
        raise LlmmobError(f"{path}: has format {version!r}, which needs a newer llmmob-tui")
    marks = []
    for number, entry in enumerate(content["notes"], 1):
        try:
            mark = format1.mark_of(entry, reviewer) if version == 1 else from_json(entry)
        except ValueError:
            raise LlmmobError(f"{path}: note {number} is damaged; nothing was imported") from None
        marks.append(replace(mark, home=mark.home or _UNKNOWN_HOME))
    return str(content.get("store") or _UNKNOWN_HOME), marks


class Imported(NamedTuple):
    samples: Counter[str]
    """By reviewer."""
    set_apart: dict[str, str]
    """The names that were taken here, and what those reviewers are called instead."""


def _adds_nothing(marks: list[Mark], contents: Contents) -> bool:
    stored = [contents.marks.get(mark.key) for mark in marks]
    return all(old and joined(old, new) == old for old, new in zip(stored, marks, strict=True))


def import_marks(store: Store, path: Path, name: str | None = None) -> Imported:
    """Add an export's marks. With `name`, those of the person who wrote it get that name."""
    writer, marks = _read_export(path, store.reviewer)
    groups: dict[tuple[str, str], list[Mark]] = {}
    for mark in marks:
        groups.setdefault((mark.reviewer, mark.home), []).append(mark)
    has_own = any(home == writer for _, home in groups)
    result = Imported(Counter(), {})

    def owner(reviewer: str, home: str, contents: Contents) -> str:
        if name and (home == writer or not has_own):
            return storable(name)
        homes = {mark.home for mark in contents.marks.values() if mark.reviewer == reviewer}
        if home == _UNKNOWN_HOME:
            is_known = reviewer != store.reviewer or _adds_nothing(groups[reviewer, home], contents)
        else:
            is_known = any((reviewer, known) in groups for known in homes)
        if is_known or not homes:
            return reviewer
        # A merge cannot be undone, and one login is no proof of one person.
        stem = storable(path.stem)
        result.set_apart[reviewer] = stem if stem != reviewer else f"{stem}-2"
        return result.set_apart[reviewer]

    def plan(contents: Contents) -> Iterator[Change]:
        result.samples.clear()
        for (reviewer, home), theirs in groups.items():
            if home == contents.id != writer:
                # Our own marks, which a co-author imported and has now sent back.
                continue
            known_as = owner(reviewer, home, contents)
            result.samples[known_as] += sum(map(bool, theirs))
            for mark in (replace(mark, reviewer=known_as) for mark in theirs):
                stored = contents.marks.get(mark.key)
                if stored is None or stored.home != home or not mark.changed:
                    yield Change(mark.emptied(), mark)
                elif mark.changed > stored.changed:
                    yield Change(stored, mark)

    store.change(plan)
    return result
