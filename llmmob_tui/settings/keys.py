"""Every setting, once. The command line, the API's keywords and the project file derive from it."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from llmmob_tui.support.wording import reserved_tag

MAPPABLE_COLUMNS = (
    *("user", "truth", "prediction", "reason", "sample", "prompt", "reply"),
    *("history", "current", "run", "rank", "score", "distance"),
)


def whole_number(value: Any, least: int = 0) -> int:
    text = str(value).strip()
    if not (text.isascii() and text.isdecimal() and len(text) < 10):
        raise ValueError(f"{text!r} is not a whole number below a billion")
    if int(text) < least:
        raise ValueError(f"is {least} or more")
    return int(text)


def _cutoffs(value: Any) -> tuple[int, ...]:
    given = value.replace(",", " ").split() if isinstance(value, str) else value
    cutoffs = sorted(set(map(whole_number, given if isinstance(given, Iterable) else [given])))
    if not cutoffs or cutoffs[0] < 1:
        raise ValueError("cut-offs are whole numbers from 1, such as 1,5,10")
    return tuple(cutoffs)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise ValueError(f"has to be a text in quotes, not a value of type {type(value).__name__}")
    if not value:
        raise ValueError("cannot be empty")
    return value


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, list) else [value]))


def _table(value: Any) -> dict[str, str]:
    if not isinstance(value, Mapping) or any(isinstance(v, dict | list) for v in value.values()):
        raise ValueError('is a table of name = "text"; a name with a dot needs quotes')
    return {str(name): str(text) for name, text in value.items()}


def _codebook(value: Any) -> dict[str, str]:
    codebook = _table(value)
    for tag in codebook:
        if "," in tag or tag.split() != [tag]:
            raise ValueError(f"{tag!r} is no tag: a tag is one word, such as wrong-time")
        if why := reserved_tag(tag):
            raise ValueError(why)
    return codebook


def _columns(value: Any) -> dict[str, str]:
    if isinstance(value, str):
        pairs = [pair.partition("=")[::2] for pair in value.split(",")]
        if len(value := dict(pairs)) < len(pairs):
            raise ValueError("names a role twice; each has one column")
    columns = {role.strip().lower(): name.strip() for role, name in _table(value).items()}
    if not all(columns.values()):
        raise ValueError("write it as truth=NAME,prediction=NAME")
    if unknown := sorted(set(columns) - set(MAPPABLE_COLUMNS)):
        known = ", ".join(MAPPABLE_COLUMNS)
        raise ValueError(f"cannot map a column to {unknown[0]!r}: choose from {known}")
    return columns


def _path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        hint = "; save it with to_csv first" * hasattr(value, "to_csv")
        raise ValueError(f"has to be a path, not a value of type {type(value).__name__}{hint}")
    return Path(os.path.expanduser(value if isinstance(value, os.PathLike) else _text(value)))


def _encoding(value: Any) -> str:
    try:
        b"a".decode(_text(value), "replace")
    except (LookupError, UnicodeError):
        raise ValueError(f"{value!r} is no encoding; try gb18030, cp1252 or utf-16") from None
    return str(value)


def _runs_or_parts(value: Any) -> str:
    if value not in ("runs", "parts"):
        raise ValueError('is "runs" or "parts"')
    return str(value)


class Key(NamedTuple):
    convert: Callable[[Any], Any]
    """Takes the value as a shell, TOML or Python gives it. Raises ValueError with the cause."""
    help: str
    metavar: str = ""
    """Empty for a key that only the project file has."""

    def refuses(self, value: Any) -> str:
        """The cause, if it does."""
        try:
            self.convert(value)
        except ValueError as error:
            return str(error)
        return ""


KEYS = {
    "k": Key(_cutoffs, "cut-offs (default: 1,5,10)", "K,..."),
    "columns": Key(
        _columns,
        f"columns with unusual names, by name or number; roles: {', '.join(MAPPABLE_COLUMNS)}",
        "ROLE=NAME,...",
    ),
    "truth": Key(_path, "a table of true places, joined by sample name", "FILE"),
    "extract": Key(_text, "finds the places in a raw reply", "REGEX"),
    "data": Key(_path, "the dataset (default: found beside the results)", "FOLDER"),
    "history": Key(whole_number, "history stays in a rebuilt prompt (default: 40)", "N"),
    "context": Key(
        lambda value: whole_number(value, 1), "context stays in a rebuilt prompt (default: 5)", "N"
    ),
    "places": Key(_path, "a table of the places' names, categories and coordinates", "FILE"),
    "factors": Key(_text, "what a run's path says, as in '{dataset}/{model}'", "PATTERN"),
    "reviewer": Key(_text, "whose tags and notes these are (default: your login)", "NAME"),
    "ignore": Key(_texts, "patterns of files and folders that are not read"),
    "alike_files": Key(_runs_or_parts, "whether files of the same users are runs or parts of one"),
    "encoding": Key(_encoding, "of text files that are not UTF-8"),
    "aliases": Key(_table, "other spellings of places"),
    "labels": Key(_table, "display names of factor values, in order"),
    "codebook": Key(_codebook, "the tags of a review, each with its meaning"),
}
