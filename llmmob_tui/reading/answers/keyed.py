"""The value after a key in a reply's JSON, which may be cut, commented or single-quoted."""

import json
import re
from typing import Any

from llmmob_tui.reading.answers.cell import CLOSERS, QUOTED, Form, parse_prediction, read_item
from llmmob_tui.reading.limits import MAX_NESTING, MAX_REPAIRED
from llmmob_tui.reading.names import RESULT_NAMES, names_of, simplify
from llmmob_tui.support.patterns import lazy_pattern

_KEY = lazy_pattern(r"""["'“‘]([A-Za-z][\w -]{1,40}+)["'”’]\s*+:\s*+""")
_KEY_OF_A_LIST = lazy_pattern(r"""["']([^\W\d][\w -]{0,40}+)["']\s*+:\s*+(?=\[)""")
_USUAL_KEYS, _REASON_KEYS = names_of("prediction"), names_of("reason")
_ANSWER_WORD = lazy_pattern(
    r"predict|recommend|answer|^rank(?:ed|ing)|^top(?:k|\d)|next(?:place|poi|loc|stay|venue)"
)
_OTHER_WORD = lazy_pattern(
    r"reason|expla|rationale|time|day|duration|confid|prob|score|categor|count|type|format|method"
    r"|freq|visited|histor|recent|analy|basis"
)
_OF_THE_QUESTION = lazy_pattern("context|step|thought|note|stays|candidate|input|target|traj")
_COMMENT = r"(?://|#(?!\w))(?:\[[^\n\]]*+\]|[^\n\]])*+|/\*.*?(?:\*/|\Z)"
_PART = lazy_pattern(rf"""(?P<comment>{_COMMENT})|(?<!\w)(?:{QUOTED})|[\w.+-]++|.""", re.DOTALL)
_decoder = json.JSONDecoder(strict=False)


def _any_name(role: str) -> str:
    return f'"(?:{RESULT_NAMES[role].replace(" ", "|")})" ?: ?'


# Python and Arrow both read these patterns, so clean replies need no loop over rows.
_SPACE = r"[ \t\r\n]*"
_OPENING = rf"^{_SPACE}(?:```(?:json)?{_SPACE})?\{{{_SPACE}"
_ANSWER = r'\[(?:[0-9 \t\r\n,.]|"[^"\\]*")*\]|[0-9]+|"[\w .-]*"'.replace(r"\w", "0-9A-Za-z_")
_REASON_KEY = _any_name("reason")
LEADING_ANSWER = (
    rf'{_OPENING}(?:{_REASON_KEY}"(?:[^"\\]|\\[^\n])*",{_SPACE})?'
    rf"{_any_name('prediction')}(?P<answer>{_ANSWER}){_SPACE}[,}}]"
)
"""A reply that starts with an object and its answer. Whatever follows does not count."""
PLAIN_REASON = (
    rf"{_OPENING}{_any_name('prediction')}(?:{_ANSWER}),{_SPACE}"
    rf'{_REASON_KEY}"(?P<reason>[^"\\]*)"{_SPACE}\}}{_SPACE}(?:```)?$'
)


def is_answer_key(name: str) -> bool:
    simple = simplify(name)
    return simple in _USUAL_KEYS or bool(
        _ANSWER_WORD.search(simple) and not _OTHER_WORD.search(simple)
    )


def _only_list(text: str) -> list[re.Match[str]]:
    """In an object with one list, that is the answer, in whatever word or language it is named."""
    keys = list(_KEY_OF_A_LIST.finditer(text)) if re.match(_OPENING, text) else []
    is_answer = len(keys) == 1 and not any(
        words.search(simplify(keys[0][1])) for words in (_OTHER_WORD, _OF_THE_QUESTION)
    )
    return keys if is_answer and '"error"' not in text else []


def answer_keys(text: str) -> list[re.Match[str]]:
    """The keys that name an answer. Usual names shut out the others."""
    keys = [key for key in _KEY.finditer(text) if is_answer_key(key[1])]
    return [key for key in keys if simplify(key[1]) in _USUAL_KEYS] or keys or _only_list(text)


def has_keys(text: str) -> bool:
    return _KEY.search(text) is not None


def _repair(text: str) -> Any:
    from json_repair import loads

    try:
        return loads(text[:MAX_REPAIRED], skip_json_loads=True)
    except (ValueError, RecursionError):
        return None


def _whole_part(text: str, start: int) -> tuple[str, int, bool]:
    """The value at `start` without comments, its end, and whether the text stops inside it.

    json-repair would finish a cut id, so a cut list is first taken back to its last whole item.
    """
    parts, depth, whole = list[str](), 0, 0
    for part in _PART.finditer(text, start):
        token = part[0]
        if part["comment"]:
            continue
        if token in "'\"" and not text[part.start() - 1 : part.start()].isalnum():
            break
        parts.append(token)
        depth += (token in CLOSERS) - (token in CLOSERS.values())
        is_ended = part.end() < len(text) or not (token[-1].isalnum() or token[-1] in ".+-_")
        if depth <= 0:
            return "".join(parts) * is_ended, part.end(), not is_ended
        if depth == 1 and (token == "," or token[-1] in "'\")]}"):
            whole = len(parts)
    kept = "".join(parts[:whole]).rstrip(", \n")
    return (kept + CLOSERS[kept[0]] if kept else ""), len(text), True


def list_at(text: str, start: int) -> tuple[tuple[str, ...], int, bool]:
    """The places of the value at `start`, its end, and whether it was cut."""
    value, end, is_cut = _whole_part(text, start)
    unescaped = read_item(value) if "\\" in value else None
    parsed = parse_prediction(unescaped[0] if unescaped else value)
    if not parsed.places and parsed.form == Form.PLAIN and re.match(r"\[\s*+\w", value):
        # As text, an id such as 4e12 or 007 does not become a number.
        quoted = re.sub(
            rf"{QUOTED}|(?<=[\[,])\s*+(\w[^,\]\n\"]*+)",
            lambda item: json.dumps(item[1].strip()) if item[1] else item[0],
            value,
        )
        if len(quoted) <= MAX_REPAIRED:
            parsed = parse_prediction(json.dumps(_repair(quoted)))
    return parsed.places, end, is_cut


def as_reason(value: Any, depth: int = 0) -> str:
    """Steps go one to a line, and so do the entries of a map from place to text."""
    if depth > MAX_NESTING:
        return "…"
    if isinstance(value, dict):
        return "\n".join(f"{key}: {as_reason(own, depth + 1)}" for key, own in value.items())
    if isinstance(value, list):
        return "\n".join(as_reason(own, depth + 1) for own in value)
    return "" if value is None else json.dumps(value) if type(value) is bool else str(value)


def stated_reason(text: str) -> str:
    keys = [key for key in _KEY.finditer(text) if simplify(key[1]) in _REASON_KEYS]
    if not keys:
        return ""
    try:
        value, end = _decoder.raw_decode(text, keys[-1].end())
        if re.match(r"\s*[,}]", text[end : end + 99]):
            return as_reason(value)
    except (ValueError, RecursionError):
        pass
    repaired = _repair('{"reason": ' + text[keys[-1].end() :])
    first = repaired[0] if isinstance(repaired, list) and repaired else repaired
    return as_reason(first.get("reason")) if isinstance(first, dict) else ""
