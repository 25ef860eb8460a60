"""JSON text as values, and values as the text of a cell."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

from llmmob_tui.reading.content import decode, read_blocks, read_into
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


def cell_texts(values: Sequence[Any]) -> Sequence[str]:
    """`cell_text` of each. Most columns hold one plain type, which spares a look at each value."""
    types = set(map(type, values))
    if types == {str}:
        return values
    if types == {list}:
        types = set(map(type, chain.from_iterable(values))) | {int}
    return list(map(str if types == {int} else cell_text, values))


def _refusal(error: Exception, first_line: int) -> UnreadableError:
    if isinstance(error, json.JSONDecodeError):
        cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        return UnreadableError(f"is not valid JSON: {cause}", first_line + error.lineno - 1)
    if isinstance(error, RecursionError):
        cause = f"is nested deeper than the limit of {MAX_NESTING} levels"
        return UnreadableError(cause, first_line)
    return UnreadableError("holds a number of thousands of digits", first_line)


def parse_json(text: str, first_line: int = 1) -> Any:
    try:
        return _decoder.decode(text)
    except (ValueError, RecursionError) as error:
        raise _refusal(error, first_line) from None


def value_at(text: str, start: int) -> tuple[Any, int]:
    """The value that starts there, and where it ends."""
    try:
        return _decoder.raw_decode(text, start)
    except (ValueError, RecursionError) as error:
        raise _refusal(error, 1) from None


def unfenced(text: str) -> str:
    """Without a code fence around it or comments above it. Lines keep their numbers."""
    if above := _ABOVE_THE_VALUE.match(text):
        return "\n" * above[0].count("\n") + text[above.end() :].rstrip().removesuffix("```")
    return text


def whole_text(file: File, encoding: str | None) -> str:
    if file.size > MAX_JSON_FILE:
        raise UnreadableError(f"is larger than the limit of {MAX_JSON_FILE // MIB:,} MiB for JSON")
    if not file.is_packed and read_into(file, data := bytearray(file.size + 1)):
        del data[-1]
        return unfenced(decode(data, encoding))
    return unfenced(decode(b"".join(read_blocks(file)), encoding))
