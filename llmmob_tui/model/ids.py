"""When two spellings are one place, or one user."""

import re
import unicodedata
from functools import lru_cache

NO_USER = "?"
"""The one user of all samples for which none is known."""

_CONSTRUCTOR = re.compile(
    r"(?:(?:np|numpy|torch)\.\w+|tensor|[aA]rray|Decimal)"
    r"\((.*?)(?:,\s*(?:device|dtype|grad_fn)=[^()]*)?\)",
    re.DOTALL,
)
_DIGITS = re.compile(r"([0-9]+)")
_WHOLE_FLOAT = re.compile(r"(-?[0-9]+)\.0*")
# The exponent's sign keeps hex ids such as 4e12 out.
_EXPONENT = re.compile(r"([1-9])(?:\.([0-9]+))?[eE]\+([0-9]{1,2})")
# Spreadsheets round numbers of 12 digits or more when they write an exponent.
_EXACT_EXPONENT = 10
_PLAIN_FORMS = {0xA0: " "} | {0xFF10 + digit: str(digit) for digit in range(10)}
_QUOTE_PAIRS = frozenset({"''", '""', "‘’", "“”"})
_MOST_WRAPPERS = 4
_NOT_PLACES = frozenset(
    {"", "-", "none", "null", "nan", "n/a", "<na>", "inf", "-inf", "infinity", "-infinity"}
    | {"#n/a", "#value!", "#ref!", "#div/0!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
)


def unwrap(text: str) -> str:
    """`text` without the spaces, quotes and constructor that Python's `repr` puts around it."""
    text = text.strip().strip("\ufeff\0")
    for _ in range(_MOST_WRAPPERS):
        if len(text) > 1 and text[0] + text[-1] in _QUOTE_PAIRS:
            text = text[1:-1].strip()
        elif scalar := _CONSTRUCTOR.fullmatch(text):
            text = scalar[1].strip()
        else:
            break
    return text


@lru_cache(maxsize=1 << 16)
def clean_id(text: str) -> str:
    """The id as it is shown: `17`, `17.0`, `'17'` and `np.int64(17)` all give `17`."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_PLAIN_FORMS)
    text = unwrap(text)
    if whole := _WHOLE_FLOAT.fullmatch(text):
        return whole[1]
    if number := _EXPONENT.fullmatch(text):
        decimals, exponent = number[2] or "", int(number[3])
        exact = exponent <= _EXACT_EXPONENT or len(decimals) >= exponent
        if exact and not decimals[exponent:].strip("0"):
            return number[1] + decimals[:exponent].ljust(exponent, "0")
    return text


def clean_place(text: str) -> str:
    """Like `clean_id`, but empty for what stands where a place is missing."""
    label = clean_id(text)
    return "" if label.lower() in _NOT_PLACES else label


def is_rounded_number(label: str) -> bool:
    """Whether a cleaned id is a long number that a spreadsheet cut down to `1.23457E+17`."""
    return _EXPONENT.fullmatch(label) is not None


def natural_key(text: str) -> list[str]:
    """Sorts `2.csv` before `10.csv`."""
    pieces = _DIGITS.split(text.casefold())
    pieces[1::2] = [digits.zfill(40) for digits in pieces[1::2]]
    return [*pieces, "", text]
