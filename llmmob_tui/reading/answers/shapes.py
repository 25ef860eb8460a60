"""A guess of a shape that no true place has, as `-1` or `TIMEOUT` among ids, is no place."""

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask, Strings
from llmmob_tui.model.ids import clean_place
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.answers.cell import Form
from llmmob_tui.reading.answers.column import ParsedColumn
from llmmob_tui.reading.answers.spelling import CODE, NEGATIVE, WORDS
from llmmob_tui.settings.options import Options

_CODE = r"^[^ ]*[0-9][^ ]*$|^\([-0-9., ]+\)$"


def _shapes(labels: Strings) -> Ints:
    found = np.zeros(len(labels), np.int8)
    if len(rest := np.flatnonzero(~columnar.is_decimal(labels) & (kernels.lengths(labels) > 0))):
        found[rest] = np.where(kernels.matches(kernels.subset(labels, rest), _CODE), CODE, WORDS)
        if len(rest := np.flatnonzero(kernels.initials(labels) == ord("-"))):
            found[rest[kernels.matches(columnar.take(labels, rest), "^-[0-9]+$")]] = NEGATIVE
    return found


def shapes_beside(truths: Strings) -> int:
    """The shapes that other places may have. Among names, one may be called `B52`."""
    found = int(np.bitwise_or.reduce(_shapes(truths)))
    return found | CODE if found & WORDS else found


def _are_stated(labels: Strings, options: Options) -> Mask:
    """Those that the user's aliases or places file give as places."""
    sides = [clean_place(side) for pair in options.aliases.items() for side in pair]
    stated = [columnar.strings(sides)]
    if options.places:
        from llmmob_tui.reading.places.table import places_file

        stated += places_file(options.places, options.encoding).labels()
    found: Mask = Vocabulary.merge(stated)[0].translate(Vocabulary(labels)) != NOTHING
    return found


def without_a_place(parsed: ParsedColumn, allowed: int, options: Options) -> tuple[Ints, int]:
    """The rows whose lists have only items of other shapes, and those shapes."""
    if allowed & WORDS and ord("-") not in kernels.initials(parsed.labels):
        return np.zeros(0, np.int64), 0
    if not (foreign := _shapes(parsed.labels) & ~allowed).any():
        return np.zeros(0, np.int64), 0
    if options.aliases or options.places:
        odd = np.flatnonzero(foreign)
        foreign[odd[_are_stated(columnar.take(parsed.labels, odd), options)]] = 0
    is_place = (foreign == 0) & (kernels.lengths(parsed.labels) > 0)
    rows = np.flatnonzero(~np.append(is_place, True)[parsed.lists.first()])
    rows = rows[parsed.form[rows] <= Form.EXTRACTED]
    lists = parsed.lists.take(rows)
    rows = rows[~lists.any(is_place[lists.items])]
    return rows, int(np.bitwise_or.reduce(foreign[parsed.lists.take(rows).items]))
