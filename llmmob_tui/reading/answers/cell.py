"""A place or a list of places, as a program writes it into a cell."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from llmmob_tui.model.ids import clean_place, unwrap
from llmmob_tui.reading.answers.slots import Group, slots_of
from llmmob_tui.reading.limits import MAX_LIST_ITEMS, MAX_NESTING
from llmmob_tui.support.patterns import lazy_pattern

QUOTED = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
CLOSERS = {"[": "]", "(": ")", "{": "}"}
_ITEM = lazy_pattern(
    rf"(?:(?:np|numpy)\.\w++|tensor|array)\((?:{QUOTED}|[\w.+\-]++)"
    rf"(?:, *+(?:device|dtype)=[^()]*+)?\)"
    rf"|{QUOTED}|[\w.+\-]++|(?:<[a-z]++_?\d++>)++",
    re.DOTALL,
)
_TOKEN = lazy_pattern(rf"{_ITEM.pattern}|\S", re.DOTALL)
_ESCAPE = lazy_pattern(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"', "/": "/"}
_BARE_TUPLE = lazy_pattern(rf"(?:(?:[\d.]++|{QUOTED})\s*+,\s*+)++(?:[\d.]++|{QUOTED})?")
_BARE_ID = r"(?:[0-9a-f]{24}(?!\w)|-?\d++(?:\.0++)?|None|nan)"
_BARE_IDS = lazy_pattern(rf"{_BARE_ID}(?:(?:\s*+(?:[,|;，、→]|->)\s*+|\s++){_BARE_ID})++[|;]?")
# PostgreSQL's array keeps its order. Python's set does not, and has a space after each comma.
_SQL_ARRAY = lazy_pattern(r"\{[\w.-]++(?:,[\w.-]++)*+\}")
_BRACKETED_NAME = lazy_pattern(r"""\[[^\d\s\[\],'"][^\[\],'"]*+\]\s*+\w|\([^(),'"]*+\)\s*+\S""")
_CALL = lazy_pattern(
    r"[A-Za-z][\w.]*+\(([\[{].*[\]}])(?:,\s*+\w++=[^\[\]{}]*)?\)|c\((.*,.*)\)", re.DOTALL
)
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_KEYWORDS = frozenset({"true", "false", "..."})
_FAILURE = lazy_pattern(r"-100|(?:[a-z]++_)*+error(?::.*)?", re.IGNORECASE | re.DOTALL)


class Form(IntEnum):
    PLAIN = 0
    REPAIRED = 1
    EXTRACTED = 2
    """Taken from a model's reply. The forms after this one cannot be scored."""
    TOO_LONG = 3
    TOO_DEEP = 4
    ROUNDED = 5


class Prediction(NamedTuple):
    places: tuple[str, ...]
    """One cleaned id a slot, empty where the slot matches nothing. No slots is no answer."""
    form: Form = Form.PLAIN


NO_ANSWER = Prediction(())


class _NoListError(Exception):
    def __init__(self, form: Form = Form.PLAIN) -> None:
        self.form = form


def _unescape(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, escape[0])


def is_failure(text: str) -> bool:
    """Whether a script wrote this in place of an answer."""
    return _FAILURE.fullmatch(text) is not None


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
    if is_failure(place):
        return "", True
    if not quoted and place and not any(map(str.isdigit, place)):
        return None
    respelled = place != token and (place.isdecimal() or token[-1] == ")")
    return place, respelled or not place


def _read_groups(text: str) -> tuple[Group, bool]:
    """The nested values of a bracketed text, and whether spaces stood in for commas."""
    stack = [top := Group("", [])]
    after_value = spaced = commas = False
    for count, match in enumerate(_TOKEN.finditer(text)):
        token = match[0]
        closer, values = stack[-1]
        if len(values) > MAX_LIST_ITEMS or count > 20 * MAX_LIST_ITEMS:
            raise _NoListError(Form.TOO_LONG)
        if token == closer:
            closed = stack.pop()
            stack[-1].values.append(closed)
            after_value = True
        elif not closer and values:
            raise _NoListError
        elif token == "," or (token == ":" and closer == "}"):
            if not after_value:
                raise _NoListError
            after_value, commas = False, True
        else:
            if after_value and not text[match.start() - 1].isspace():
                raise _NoListError
            spaced |= after_value
            after_value = token not in CLOSERS
            if not after_value:
                stack.append(Group(CLOSERS[token], []))
                if len(stack) > MAX_NESTING + 1:
                    raise _NoListError(Form.TOO_DEEP)
            elif read_item(token) is None:
                raise _NoListError
            else:
                values.append(token)
    if len(stack) > 1 or (spaced and commas) or isinstance(top.values[0], str):
        raise _NoListError
    return top.values[0], spaced


def of_places(places: Sequence[str], form: Form) -> Prediction:
    """A list with no usable place is no answer."""
    if len(places) > MAX_LIST_ITEMS:
        return Prediction((), Form.TOO_LONG)
    return Prediction(tuple(places), form) if any(places) else NO_ANSWER


def _parse_list(text: str, repaired: bool) -> Prediction:
    try:
        group, spaced = _read_groups(text)
    except _NoListError as failure:
        if not failure.form and (straight := text.translate(_STRAIGHT_QUOTES)) != text:
            return _parse_list(straight, repaired=True)
        return Prediction((), failure.form)
    values, was_nested = slots_of(group)
    items = [(isinstance(value, str) and read_item(value)) or ("", True) for value in values]
    repaired = repaired or spaced or was_nested or any(fixed for _, fixed in items)
    return of_places([place for place, _ in items], Form(repaired))


def without_call(text: str) -> str:
    """The list within `Index([17], dtype='int64')`, `Counter({17: 0.5})` or R's `c(17, 10)`."""
    call = _CALL.fullmatch(text) if text.endswith(")") else None
    return (call[1] or f"[{call[2]}]") if call else text


def is_bracketed(text: str) -> bool:
    """Whether a text starts as a list or a dict does, and not as `(Old) Town`."""
    return text[:1] in CLOSERS and not _BRACKETED_NAME.match(text)


def parse_prediction(cell: str) -> Prediction:
    """The ranked places of a cell that holds one place, or a list as programs write them."""
    text = cell.strip()
    if _BARE_TUPLE.fullmatch(text):
        return _parse_list(f"[{text}]", repaired=True)
    if _SQL_ARRAY.fullmatch(text):
        return _parse_list(f"[{text[1:-1]}]", repaired=True)
    bare = unwrap(text)
    if _BARE_IDS.fullmatch(bare):
        ids = [clean_place(own) for own in re.findall(_BARE_ID, bare)]
        return of_places(["" if is_failure(own) else own for own in ids], Form.REPAIRED)
    # `Spelling` quotes a grid cell to make it one place.
    if is_bracketed(bare) and not (bare.startswith("(") and f"'{bare}'" in text):
        return _parse_list(bare, repaired=bare != text)
    place = clean_place(text)
    if not place or is_failure(place):
        return NO_ANSWER
    return Prediction((place,), Form(place != text and place.isdecimal()))
