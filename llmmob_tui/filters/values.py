"""How a filter's value matches numbers, ids, fixed choices and long text."""

import operator
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from llmmob_tui.analysis.facets import Facet
from llmmob_tui.filters.syntax import Value
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Ints, Mask, Strings, TextColumn
from llmmob_tui.model.problems import LlmmobError, describe
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.support import progress
from llmmob_tui.support.wording import suggestion

_NUMBER = r"-?(?:[0-9]*\.)?[0-9]+"
_COMPARISON = re.compile(rf"(>=|<=|>|<|=)({_NUMBER})|({_NUMBER})\.\.({_NUMBER})")
_OPERATORS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}


def is_word(value: Value, word: str) -> bool:
    return value.form == "word" and value.text.lower() == word


def match_number(numbers: Ints | Floats, value: Value) -> Mask:
    text = f"={value.text}" if re.fullmatch(_NUMBER, value.text) else value.text
    if not (parts := _COMPARISON.fullmatch(text)):
        raise LlmmobError(f"{value.text!r} is not a number, such as 3, >5 or 2..5")
    if parts[3] and float(parts[3]) > float(parts[4]):
        raise LlmmobError(
            f"the range {value.text} runs backwards; two ranges are written a..b,c..d"
        )
    if parts[3]:
        return (numbers >= float(parts[3])) & (numbers <= float(parts[4]))
    matched: Mask = _OPERATORS.get(parts[1], operator.eq)(numbers, float(parts[2]))
    return matched


def match_strings(strings: Strings, value: Value) -> Mask:
    try:
        return columnar.matches(strings, value.text, regex=value.form == "regex")
    except (pa.ArrowInvalid, UnicodeError) as error:
        raise LlmmobError(describe(error).replace("Invalid regular", "invalid regular")) from None


def match_text(column: TextColumn, value: Value) -> Mask:
    found = []
    for mask in progress.in_threads(lambda chunk: match_strings(chunk, value), column.chunks):
        found.append(mask)
        progress.report("Searching", len(found) / len(column.chunks))
    return np.concatenate(found)


def match_facet(facet: Facet, value: Value) -> Mask:
    """An id exactly, ids by a regular expression, numbers by size, or `none` for no value."""
    wanted = np.zeros(len(facet.values) + 1, np.bool_)
    if value.form == "regex":
        wanted[:-1] = match_strings(facet.values.array, value)
    elif value.form == "word" and re.match(rf"[<>=]|{_NUMBER}\.\.", value.text):
        numeric = np.flatnonzero(
            columnar.matches(facet.values.array, rf"^{_NUMBER}(e[-+]?\d\d?)?$")
        )
        numbers = columnar.cast(columnar.take(facet.values.array, numeric), pa.float64())
        wanted[numeric] = match_number(columnar.to_numpy(numbers), value)
    else:
        wanted[facet.values.find([value.text])] = True
        wanted[NOTHING] = is_word(value, "none")
    return wanted[facet.codes]


def choose(what: str, text: str, choices: Sequence[str]) -> str:
    """The choice that `text` names or alone begins."""
    fitting = [choice for choice in choices if choice.lower().startswith(text.lower())]
    exact = [choice for choice in fitting if len(choice) == len(text)]
    if len(exact or fitting) == 1:
        return (exact or fitting)[0]
    raise LlmmobError(f"no {what} {text!r}; {suggestion(text, choices)}")
