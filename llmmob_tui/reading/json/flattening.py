"""A nested object as one row. Inner keys are named with dots, as in `response.reason`."""

import re
from functools import lru_cache
from typing import Any

from llmmob_tui.reading.json.responses import unpack_batch_row, unpack_response
from llmmob_tui.reading.names import names_of, simplify

_DEEPEST, _MOST_KEYS = 4, 60
_OF_A_BATCH = frozenset({"key", "request", "response", "error", "status"})
_REASONS = names_of("reason")
_RAW_REPLIES = frozenset(name for name in names_of("reply") if name.startswith("raw"))


@lru_cache(maxsize=1024)
def _are_field_names(parent: str, keys: tuple[str, ...]) -> bool:
    """False for a map, such as from place to text, whose keys are data and differ in each row."""
    is_data = any(re.match(r"[\W\d]|[0-9a-f]{16}", key) for key in map(str, keys))
    return not is_data and len(keys) <= _MOST_KEYS and simplify(parent) not in _REASONS


@lru_cache(maxsize=1024)
def _raw_reply_key(keys: tuple[str, ...]) -> str | None:
    return next((key for key in keys if simplify(str(key)) in _RAW_REPLIES), None)


def _is_generated(value: list[Any]) -> bool:
    """What a Transformers pipeline returns."""
    return len(value) == 1 and type(value[0]) is dict and "generated_text" in value[0]


def _add(flat: dict[str, Any], prefix: str, record: dict[str, Any], depth: int) -> None:
    for key, value in record.items():
        name = f"{prefix}{key}"
        flat[name] = value
        if type(value) is list and _is_generated(value):
            flat[name] = value[0]["generated_text"]
        elif not isinstance(value, dict):
            continue
        elif response := unpack_response(value):
            flat[name], facts = response
            flat.update(facts | {own: flat[own] for own in facts.keys() & flat.keys()})
        elif depth < _DEEPEST and _are_field_names(str(key), tuple(value)):
            if raw := _raw_reply_key(tuple(value)):
                # The object stands for the reply that it keeps.
                flat[name] = value[raw]
                value = {own: inner for own, inner in value.items() if own != raw}
                if simplify(str(key)) not in names_of("reply"):
                    flat[f"{name}.{raw}"] = flat[name]
            _add(flat, f"{name}.", value, depth + 1)


def is_flat(record: dict[str, Any]) -> bool:
    """Whether any record with these keys and no object among its values is a row as it is."""
    may_have_failed = _is_of_a_batch(record) and "error" in record
    return not may_have_failed and flatten(record) is record


def _is_of_a_batch(record: dict[str, Any]) -> bool:
    return "custom_id" in record or ("key" in record and record.keys() <= _OF_A_BATCH)


def flatten(record: dict[str, Any]) -> dict[str, Any]:
    """Objects stay beside their keys, since one may be a whole reply or prediction."""
    if _is_of_a_batch(record):
        record = unpack_batch_row(record)
    for value in record.values():
        if isinstance(value, dict) or (type(value) is list and _is_generated(value)):
            flat: dict[str, Any] = {}
            _add(flat, "", record, 0)
            return flat
    return record
