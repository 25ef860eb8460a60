"""Small pieces of English that many messages need."""

import re
from collections.abc import Iterable, Sequence

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
ANY_OR_NONE = ("any", "none")
"""In a filter, these ask whether a field has a value at all."""


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(words: Iterable[str], most: int = 8) -> str:
    every = list(words)
    more = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + more


def excerpt(text: str, most: int = 40) -> str:
    """A cell's text, quoted and short enough for a one-line message."""
    return repr(text if len(text) <= most else text[: most - 1] + "…")


def clock(minute_of_day: int) -> str:
    return f"{minute_of_day // 60:02d}:{minute_of_day % 60:02d}"


def quoted(value: str) -> str:
    """A value as the filter language takes it."""
    if re.fullmatch(r"\w[\w-]*", value) and value.lower() not in ANY_OR_NONE:
        return value
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def reserved_tag(tag: str) -> str:
    """Why no tag can be given this name, or else nothing."""
    why = f"{tag!r} cannot be a tag, since the filters tag:any and tag:none use these words"
    return why * (tag.casefold() in ANY_OR_NONE)


def suggestion(text: str, choices: Sequence[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(text, choices, 1)
    return f"did you mean {close[0]}?" if close else f"choose from {listed(choices, 30)}"
