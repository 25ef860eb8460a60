"""Marks as JSON, to keep or to pass to a colleague."""

import json
import re
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from llmmob_tui.model.problems import LlmmobError, Problem, describe
from llmmob_tui.reading.content import decode
from llmmob_tui.reading.json.records import parse_json
from llmmob_tui.reading.limits import UnreadableError
from llmmob_tui.review.review import tags_in
from llmmob_tui.review.store import FORMAT_VERSION, Mark, Store

_FORMAT = "llmmob-notes"
_TEXT_FIELDS = [field.name for field in fields(Mark) if field.name != "tags"]


def export_marks(store: Store) -> str:
    marks = [vars(mark) for mark in store.marks()]
    return (
        json.dumps({"format": _FORMAT, "version": FORMAT_VERSION, "notes": marks}, indent=1) + "\n"
    )


def _mark_of(entry: Any) -> Mark | None:
    if not isinstance(entry, dict) or not isinstance(tags := entry.get("tags"), list):
        return None
    texts = [entry.get(name) for name in _TEXT_FIELDS]
    if not all(
        isinstance(text, str) and not re.search("[\ud800-\udfff]", text) for text in texts + tags
    ):
        return None
    mark = Mark(**{name: entry[name] for name in _TEXT_FIELDS}, tags=tags_in(" ".join(tags)))
    return mark if re.fullmatch("[0-9a-f]{64}", mark.digest) else None


def import_marks(store: Store, path: Path) -> int:
    """Merge an export into the store. Tags are joined, and where notes differ both are kept."""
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
    if content.get("version") != FORMAT_VERSION:
        raise LlmmobError(
            f"{path}: has format {content.get('version')!r}; this version reads {FORMAT_VERSION}"
        )
    changes = []
    for number, entry in enumerate(content["notes"], 1):
        if (mark := _mark_of(entry)) is None:
            raise LlmmobError(f"{path}: note {number} is damaged, so nothing was imported")
        changes.append((replace(mark, note="", tags=()), mark))
    return len(store.change(changes))
