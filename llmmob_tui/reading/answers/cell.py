"""What one prediction cell means. `column` does whole columns, and defers to this."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from llmmob_tui.model.ids import clean_place, unwrap
from llmmob_tui.reading.limits import MAX_LIST_ITEMS, MAX_NESTING

_QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_ITEM = re.compile(
    rf"""(?:np|numpy)\.\w++\((?:{_QUOTED}|[\w.+\-]++)\)|{_QUOTED}|[\w.+\-]++""", re.DOTALL
)
_TOKEN = re.compile(rf"{_ITEM.pattern}|\S", re.DOTALL)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"', "/": "/"}
_NUMPY_ARRAY = re.compile(r"(?:np\.|numpy\.)?array\((\[.*\])(?:,\s*dtype=[^()]*)?\)", re.DOTALL)
_BARE_TUPLE = re.compile(rf"(?:(?:[\d.]++|{_QUOTED})\s*+,\s*+)++(?:[\d.]++|{_QUOTED})?")
_BRACKETED_NAME = re.compile(r"""\[[^\d\s\[\],'"][^\[\],'"]*+\]\s*+\w|\([^(),'"]*+\)\s*+\S""")
_CLOSERS = {"[": "]", "(": ")", "{": "}"}
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_KEYWORDS = frozenset({"true", "false", "..."})
_FAILURE_MARKERS = frozenset({"", "-100", "parse_error"})


class Form(IntEnum):
    PLAIN = 0
    REPAIRED = 1
    TOO_LONG = 2
    TOO_DEEP = 3


class Prediction(NamedTuple):
    places: tuple[str, ...]
    """One cleaned id a slot, empty where the slot matches nothing. No slots is no answer."""
    form: Form = Form.PLAIN


_NO_ANSWER = Prediction(())
_Value: TypeAlias = "str | list[_Value] | None"
"""An item's token, a list, or None for a dict."""


class _NoListError(Exception):
    def __init__(self, form: Form = Form.PLAIN) -> None:
        self.form = form


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, escape[0])


@lru_cache(maxsize=1 << 17)
def read_item(token: str) -> tuple[str, bool] | None:
    """A list item's place, and whether that took a repair. None if `token` is not one item."""
    if token.isascii() and token.isdecimal():
        return token, False
    if not _ITEM.fullmatch(token):
        return None
    quoted = token[-1] in "'\")"
    if not quoted and token.lower() in _KEYWORDS:
        return "", True
    text = token
    if "\\" in text:
        # JSON writes one character as two escapes, which only UTF-16 puts back together.
        halves = _ESCAPE.sub(_unescape, text).encode("utf-16", "surrogatepass")
        text = halves.decode("utf-16", "replace")
    place = clean_place(text)
    if not quoted and place and not any(map(str.isdigit, place)):
        return None
    respelled = place != token and (place.isdecimal() or token[-1] == ")")
    return place, respelled or not place


def _read_list(text: str) -> tuple[list[_Value], bool]:
    """The nested values of a bracketed text, and whether spaces stood in for commas."""
    top: list[_Value] = []
    stack: list[tuple[str, list[_Value]]] = [("", top)]
    after_value = spaced = commas = False
    for count, match in enumerate(_TOKEN.finditer(text)):
        token = match[0]
        closer, values = stack[-1]
        if len(values) > MAX_LIST_ITEMS or count > 20 * MAX_LIST_ITEMS:
            raise _NoListError(Form.TOO_LONG)
        if token == closer:
            stack.pop()
            stack[-1][1].append(None if closer == "}" else values)
            after_value = True
        elif not closer and top:
            raise _NoListError
        elif token == "," or (token == ":" and closer == "}"):
            if not after_value:
                raise _NoListError
            after_value, commas = False, True
        else:
            if after_value and not text[match.start() - 1].isspace():
                raise _NoListError
            spaced |= after_value
            after_value = token not in _CLOSERS
            if not after_value:
                stack.append((_CLOSERS[token], []))
                if len(stack) > MAX_NESTING + 1:
                    raise _NoListError(Form.TOO_DEEP)
            elif read_item(token) is None:
                raise _NoListError
            else:
                values.append(token)
    if len(stack) > 1 or (spaced and commas) or not isinstance(top[0], list):
        raise _NoListError
    return top[0], spaced


def _parse_list(text: str, repaired: bool) -> Prediction:
    try:
        values, spaced = _read_list(text)
    except _NoListError as failure:
        if not failure.form and (straight := text.translate(_STRAIGHT_QUOTES)) != text:
            return _parse_list(straight, repaired=True)
        return Prediction((), failure.form)
    while len(values) == 1 and isinstance(values[0], list):
        values, repaired = values[0], True
    items = [(isinstance(value, str) and read_item(value)) or ("", True) for value in values]
    repaired = bool(items) and (repaired or spaced or any(fixed for _, fixed in items))
    return Prediction(tuple(place for place, _ in items), Form(repaired))


def parse_prediction(cell: str) -> Prediction:
    """The ranked places of a cell: one place, or a Python, JSON or NumPy list or tuple."""
    text = cell.strip()
    if _BARE_TUPLE.fullmatch(text):
        return _parse_list(f"[{text}]", repaired=True)
    bare = unwrap(text)
    if array := _NUMPY_ARRAY.fullmatch(bare):
        return _parse_list(array[1], repaired=True)
    if bare[:1] in _CLOSERS and not _BRACKETED_NAME.match(bare):
        return _parse_list(bare, repaired=bare != text)
    place = clean_place(text)
    if place.lower() in _FAILURE_MARKERS:
        return _NO_ANSWER
    return Prediction((place,), Form(place != text and place.isdecimal()))


def read_truth(cell: str) -> str:
    """The one place that a truth cell names, or nothing."""
    if cell.lstrip().startswith(("[", "{")):
        places = parse_prediction(cell).places
        return places[0] if len(places) == 1 else ""
    return clean_place(cell)
