"""`llmmob.toml` states what the content of result files cannot."""

import codecs
import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from llmmob_tui.model.problems import LlmmobError, Problem, describe
from llmmob_tui.settings.keys import KEYS, MAPPABLE_COLUMNS
from llmmob_tui.settings.options import MAX_PROMPT_STAYS, Options
from llmmob_tui.support.paths import absolute_text
from llmmob_tui.support.wording import suggestion

NAME = "llmmob.toml"


def nearest(path: Path) -> Path | None:
    """The project file at or above a path."""
    folder = absolute_text(path).rstrip(os.sep)
    # Asked several times for each run. Unlike `isfile`, `access` builds no exception for a miss.
    while not (os.access(found := folder + os.sep + NAME, os.F_OK) and os.path.isfile(found)):
        if os.sep not in folder:
            return None
        folder = folder.rpartition(os.sep)[0]
    return Path(found)


def _text_of(path: Path) -> str:
    try:
        return path.read_bytes().decode("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise LlmmobError(f"{path}: cannot be read: {describe(error)}") from error


def _line_of(keys: Sequence[str], text: str) -> int | None:
    """Of the last key that is found, each after the one before: a table, and an entry of it."""
    line, start = None, 0
    for key in keys:
        before = r"^[^#\n]*?[{,.]|^" if line else r"^[ \t]*\[*"
        name = rf"""(?:{before})[ \t]*["']?{re.escape(key)}["']?[ \t]*[=.\]]"""
        if found := re.compile(name, re.M).search(text, start):
            start = found.start()
            line = text.count("\n", 0, start) + 1
    return line


def _mistake(key: str, given: Any, error: ValueError) -> tuple[list[str], str]:
    """The keys that lead to it, and its cause. In a table, that is the first entry to fail."""
    if key in KEYS and isinstance(given, dict) and not KEYS[key].refuses({}):
        for name, value in given.items():
            if cause := KEYS[key].refuses({name: value}):
                misplaced = f"{name} is a setting; move it above the first [table]"
                is_misplaced = name in KEYS and name not in MAPPABLE_COLUMNS
                return [key, name], misplaced if is_misplaced else cause
    return [key], str(error)


@lru_cache(maxsize=64)
def _parse(path: Path, text: str) -> dict[str, Any]:
    import tomllib

    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise LlmmobError(f"{path}: is not valid TOML: {error}") from None
    values = {}
    for key, given in content.items():
        try:
            if key not in KEYS:
                raise ValueError(f"no such key; {suggestion(key, list(KEYS))}")
            value = KEYS[key].convert(given)
        except ValueError as error:
            keys, cause = _mistake(key, given, error)
            problem = Problem(str(path), _line_of(keys, text), f"{key}: {cause}")
            raise LlmmobError(str(problem)) from None
        values[key] = path.parent / value if isinstance(value, Path) else value
    return values


def options_at(path: Path | None, given: Mapping[str, Any]) -> Options:
    """The project file's settings for a path, overridden by the converted values in `given`."""
    project = None if path is None else nearest(path)
    stated = _parse(project, _text_of(project)) if project else {}
    columns = {**stated.get("columns", {}), **given.get("columns", {})}
    options = Options(**{**stated, **given, "columns": columns}, project=project)
    if options.history + options.context > MAX_PROMPT_STAYS:
        raise LlmmobError(f"history and context are {MAX_PROMPT_STAYS:,} stays at most")
    return options


def with_entries(path: Path, table: str, entries: Mapping[str, str]) -> str:
    """The text of a project file with entries set in one table, and all else as it was."""
    import tomlkit

    text = _text_of(path) if path.exists() else ""
    _parse(path, text)
    document = tomlkit.parse(text)
    document.setdefault(table, tomlkit.table()).update(entries)
    changed = tomlkit.dumps(document)
    if text.count("\r\n") == text.count("\n") > 0:
        changed = re.sub(r"\r?\n", "\r\n", changed)
    has_mark = path.exists() and path.read_bytes().startswith(codecs.BOM_UTF8)
    return "\ufeff" * has_mark + changed
