"""JSON text as values, and values as the text of a cell."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llmmob_tui.reading.content import decode, in_one_read, read_blocks
from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import MAX_JSON_FILE, MAX_NESTING, MIB, UnreadableError

_ABOVE_THE_VALUE = re.compile(r"(?:\s*+(?:```|//|#).*+\n)++")
_decoder = json.JSONDecoder(strict=False)
_encode = json.JSONEncoder(ensure_ascii=False, skipkeys=True, default=str).encode


def cell_text(value: Any) -> str:
    """A value as the text that a CSV cell would hold."""
    if isinstance(value, str):
        return value
    if type(value) is int or (type(value) is list and all(type(item) is int for item in value)):
        return str(value)
    return "" if value is None else _encode(value)


@contextmanager
def _json_errors(first_line: int = 1) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        cause = (
            f"is not valid JSON: {error.msg.removesuffix(' at').removesuffix(' starting').lower()}"
        )
        raise UnreadableError(cause, first_line + error.lineno - 1) from None
    except RecursionError:
        cause = f"is nested deeper than the limit of {MAX_NESTING} levels"
        raise UnreadableError(cause, first_line) from None
    except ValueError:
        raise UnreadableError("holds a number of thousands of digits", first_line) from None


def parse_json(text: str, first_line: int = 1) -> Any:
    with _json_errors(first_line):
        return _decoder.decode(text)


def value_at(text: str, start: int) -> tuple[Any, int]:
    """The value that starts there, and where it ends."""
    with _json_errors():
        return _decoder.raw_decode(text, start)


def unfenced(text: str) -> str:
    """Without a code fence around it or comments above it. Lines keep their numbers."""
    if above := _ABOVE_THE_VALUE.match(text):
        return "\n" * above[0].count("\n") + text[above.end() :].rstrip().removesuffix("```")
    return text


def whole_text(file: File, encoding: str | None) -> str:
    if file.size > MAX_JSON_FILE:
        raise UnreadableError(f"is larger than the limit of {MAX_JSON_FILE // MIB:,} MiB for JSON")
    data = None if file.is_packed else in_one_read(file)
    return unfenced(decode(data or b"".join(read_blocks(file)), encoding))
