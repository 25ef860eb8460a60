"""How a filter's value matches each type of field."""

import operator
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from llmmob_tui.filters.syntax import Value
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Ints, Mask, Strings
from llmmob_tui.model.problems import LlmmobError, describe
from llmmob_tui.model.values import (
    NUMBER,
    Choice,
    Flags,
    LabelLists,
    Labels,
    Numbers,
    Texts,
    Values,
)
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary
from llmmob_tui.support import progress
from llmmob_tui.support.wording import suggestion

_COMPARISON = re.compile(rf"(>=|<=|>|<|=)?({NUMBER})|({NUMBER})\.\.({NUMBER})")
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def _match_number(numbers: Ints | Floats, text: str) -> Mask:
    if not (parts := _COMPARISON.fullmatch(text)):
        raise LlmmobError(f"{text!r} is not a number, such as 3, >5 or 2..5")
    if parts[3] and float(parts[3]) > float(parts[4]):
        raise LlmmobError(f"the range {text} runs backwards; two ranges are written a..b,c..d")
    if parts[3]:
        return (numbers >= float(parts[3])) & (numbers <= float(parts[4]))
    matched: Mask = _OPERATORS.get(parts[1], operator.eq)(numbers, float(parts[2]))
    return matched


def _match_strings(strings: Strings, value: Value) -> Mask:
    try:
        return columnar.matches(strings, value.text, regex=value.form == "regex")
    except (pa.ArrowInvalid, UnicodeError) as error:
        raise LlmmobError(describe(error).replace("Invalid regular", "invalid regular")) from None


def _match_text(texts: Texts, value: Value) -> Mask:
    found, column = [], texts.column
    for mask in progress.in_threads(lambda chunk: _match_strings(chunk, value), column.passing()):
        found.append(mask)
        progress.report("Searching", len(found) / len(column.chunks))
    return np.concatenate(found)


def _match_ids(names: Vocabulary, codes: Ints, value: Value) -> Mask:
    """An id exactly, ids by a regular expression, or numeric ids by size."""
    wanted = np.zeros(len(names) + 1, np.bool_)
    if value.form == "regex":
        wanted[:-1] = _match_strings(names.array, value)
    elif value.form == "word" and re.match(rf"[<>=](?![a-z])|{NUMBER}\.\.", value.text):
        numeric = np.flatnonzero(columnar.matches(names.array, f"^{NUMBER}$"))
        numbers = columnar.cast(columnar.take(names.array, numeric), pa.float64())
        wanted[numeric] = _match_number(columnar.to_numpy(numbers), value.text)
    else:
        wanted[names.find([value.text])] = True
    return wanted[codes]


def _choose(what: str, text: str, choices: Sequence[str]) -> str:
    """The choice that `text` names or alone begins."""
    fitting = [choice for choice in choices if choice.lower().startswith(text.lower())]
    exact = [choice for choice in fitting if len(choice) == len(text)]
    if len(exact or fitting) == 1:
        return (exact or fitting)[0]
    raise LlmmobError(f"{what} cannot be {text!r}; {suggestion(text, choices)}")


def _has_value(values: Values) -> Mask | None:
    match values:
        case Labels():
            return np.not_equal(values.codes, NOTHING)
        case Numbers():
            return np.ones(len(values.numbers), np.bool_) if values.known is None else values.known
        case LabelLists():
            return values.lists.any(values.lists.items != NOTHING)
        case Flags():
            return np.asarray(np.any([find() for find in values.find.values()], axis=0))
        case Texts(is_optional=True):
            return values.column.lengths() > 0
    return None


def match_value(name: str, values: Values, value: Value) -> Mask:
    word = value.text.lower() if value.form == "word" else None
    if word in ("any", "none") and (has_value := _has_value(values)) is not None:
        return has_value if word == "any" else ~has_value
    match values:
        case Choice() if value.form != "regex":
            chosen = _choose(name, value.text, values.choices())
            if chosen in values.refused:
                raise LlmmobError(f"{name}:{chosen} {values.refused[chosen]}")
            return np.equal(values.codes, values.choices().index(chosen))
        case Labels():
            return _match_ids(values.names, values.codes, value)
        case LabelLists():
            return values.lists.any(_match_ids(values.names, values.lists.items, value))
        case Numbers() if value.form == "regex":
            texts = columnar.cast(columnar.to_arrow(values.numbers), pa.string())
            return _match_strings(texts, value) & np.isfinite(values.sort_key())
        case Numbers():
            return _match_number(values.sort_key(), value.text)
        case Flags():
            return values.find[_choose(name, value.text, values.choices())]()
        case Texts():
            return _match_text(values, value)
    raise TypeError(values)
