"""Earlier stays in columns of their own: `history` with `current_poi`, or `seq`."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask, Strings, TextColumn
from llmmob_tui.model.ids import clean_place
from llmmob_tui.model.run import Lists, Run
from llmmob_tui.model.values import LabelLists
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, cleaned
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.answers.cell import Form, Prediction, of_places
from llmmob_tui.reading.answers.column import parse_column
from llmmob_tui.reading.names import CONSULTED_NAMES, simplify
from llmmob_tui.reading.shown.stays import STAYS, Shown, StayLists, read_stays

_NAMES = {
    "history": "history history_stays historical_stays seq",
    "context": "context context_stays",
    "current": CONSULTED_NAMES["current"],
}
_EMPTY = r"^\s*(\[\s*\]|\(\s*\)|nan|none|null)?\s*$"
_PLAIN_LIST = rf"{_EMPTY}|^\[[^\s\[({{][^\[{{]*\]$"
_SEPARATOR = r"->|→|[|;,]"
_is_stays = re.compile(STAYS).fullmatch
_NEARLY_ALL = 0.95
_ROWS_TRIED_FIRST = 500


def _column(run: Run, role: str, mapped: Mapping[str, str]) -> TextColumn | None:
    taken = {simplify(name) for own, name in mapped.items() if own != role}
    columns = {simplify(name): column for name, column in run.details.extras.items()}
    names = map(simplify, _NAMES[role].split())
    if role in mapped:
        names = map(simplify, (mapped[role], f"column {mapped[role]}"))
    return next((columns[name] for name in names if name in columns.keys() - taken), None)


def _split(cell: str) -> Prediction:
    pieces = re.split("->|→|[|;]", cell)
    return of_places(list(map(clean_place, pieces if pieces[1:] else cell.split(","))), Form.PLAIN)


def _places(cells: Strings) -> StayLists:
    bare = ~columnar.matches(cells, r"^\s*([\[({]|array|tensor)")
    joined = np.flatnonzero(bare & columnar.matches(cells, _SEPARATOR))
    parsed = parse_column(cells, AnswerReader()).reread(joined, cells, _split)
    return StayLists.untimed(parsed.lists, parsed.labels)


def _lists(column: TextColumn | None, run: Run) -> tuple[StayLists, Mask] | None:
    """The column's lists and which cells were readable, if it lists places of this run."""
    if column is None:
        return None
    cells, index = column.distinct()
    is_empty = columnar.matches(cells, _EMPTY)
    if columnar.matches(cells, r"^\[\s*[\[(]").sum() * 2 > (~is_empty).sum():
        texts = [text if _is_stays(text) else "" for text in cells.to_pylist()]
        stays = read_stays((texts[cell] for cell in index.tolist()), run)
    else:
        # A column of this name may as well hold prose, or a counter.
        tried = _places(cells[:_ROWS_TRIED_FIRST])
        is_list = tried.lists.lengths.max() > 1 or columnar.matches(cells, r"^\[").any()
        if not is_list or (tried.codes_in(run.places) == NOTHING).all():
            return None
        stays = _places(cells)
        stays = replace(stays, lists=stays.lists.take(index))
    if (stays.codes_in(run.places) == NOTHING).all():
        return None
    return stays, (stays.lists.lengths > 0) | is_empty[index]


def place_lists(run: Run, mapped: Mapping[str, str]) -> dict[str, LabelLists]:
    """By name, the columns of earlier stays that hold nothing but lists of places."""
    found, columns = {}, [_column(run, role, mapped) for role in ("history", "context")]
    for name, column in run.details.extras.items():
        if not any(column is own for own in columns):
            continue
        is_plain = all(columnar.matches(part, _PLAIN_LIST).all() for part in column.chunks)
        if is_plain and (read := _lists(column, run)) and read[1].all():
            places, (codes,) = Vocabulary.merge([read[0].place])
            lists = read[0].lists
            found[name] = LabelLists(places, Lists(codes[lists.items], lists.offsets))
    return found


def _ending_at(stays: StayLists, places: Vocabulary, expected: Ints) -> Mask:
    """The last items that are the expected place, if that is the column's rule and no chance."""
    filled = np.flatnonzero((stays.lists.lengths > 0) & (expected != NOTHING))
    last, found = stays.lists.offsets[filled + 1] - 1, np.zeros(len(stays.lists.items), np.bool_)
    found[last] = stays.codes_in(places)[last] == expected[filled]
    return found if found.sum() >= _NEARLY_ALL * len(filled) else np.zeros_like(found)


def read_columns(run: Run, mapped: Mapping[str, str]) -> Shown | None:
    found = [_lists(_column(run, role, mapped), run) for role in ("history", "context")]
    parts = [own[0] for own in found if own]
    known = np.all([np.ones(len(run), np.bool_), *(own[1] for own in found if own)], axis=0)
    if parts:
        # A whole sequence ends with the truth, which the model was not shown.
        parts[-1] = parts[-1].keeping(~_ending_at(parts[-1], run.places, run.truth))
    if column := _column(run, "current", mapped):
        cells, index = column.distinct()
        labels, spelling = cleaned(cells, clean_place)
        places, (codes,) = Vocabulary.merge([labels])
        current = codes[spelling][index]
        is_listed = parts and _ending_at(parts[-1], places, current).any()
        if not is_listed and (run.places.translate(places) != NOTHING).any():
            lists = Lists(current[current != NOTHING], columnar.offsets_of(current != NOTHING))
            parts.append(StayLists.untimed(lists, places.array))
    # Without a context of its own, a source does not say which stays count as recent.
    split = int(all(found))
    return Shown(known, parts[:split], parts[split:]) if parts and known.any() else None
