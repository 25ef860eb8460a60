"""Turns cells into samples. This is where each sample's rank is computed, once."""

from collections.abc import Mapping
from dataclasses import dataclass
from os.path import basename
from typing import NamedTuple

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask, Strings
from llmmob_tui.model.ids import clean_id, is_rounded_number
from llmmob_tui.model.problems import Problem
from llmmob_tui.model.run import Lists
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, cleaned, recode
from llmmob_tui.reading.answers.cell import Form, read_truth
from llmmob_tui.reading.answers.column import parse_column
from llmmob_tui.reading.cells import Cells, Checkpoint
from llmmob_tui.reading.files import user_in_name
from llmmob_tui.reading.limits import MAX_LIST_ITEMS, MAX_NESTING
from llmmob_tui.support.wording import excerpt

_TOTALS = frozenset({"total", "totals", "grand total", "sum", "mean", "average"})
_REFUSALS = {
    Form.TOO_LONG: f"the prediction has more than the limit of {MAX_LIST_ITEMS:,} items",
    Form.TOO_DEEP: f"the prediction is nested deeper than the limit of {MAX_NESTING} levels",
}


@dataclass(frozen=True, eq=False)
class Part:
    """Samples that were read together, with codes into vocabularies of their own."""

    users: Strings
    places: Strings
    numbers: Mapping[str, Ints]
    """`user`, `truth`, `first`, `rank`, `length`, `line` and `form`."""
    lists: Lists | None
    texts: Mapping[str, Strings]
    extras: Mapping[str, Strings]
    metadata: Mapping[str, str]


class Piece(NamedTuple):
    """The rows of a part that come from one file."""

    path: str
    part: Part
    start: int
    stop: int
    checkpoint: Checkpoint | None = None


def _place_in_truth(cell: str) -> str:
    place = read_truth(cell)
    return "" if is_rounded_number(place) else place


def _why_left_out(truth: str, form: int) -> str:
    if form in _REFUSALS:
        return _REFUSALS[Form(form)]
    if is_rounded_number(clean_id(truth)):
        return f"the true place {excerpt(truth)} was rounded by a spreadsheet"
    return f"the true place {excerpt(truth)} is not a place" if truth.strip() else "no true place"


def _users(cells: Cells) -> tuple[Vocabulary, Ints]:
    """Each row's user: from its cell or, where there is none, from the file's name."""
    column = cells.roles.get("user", columnar.blanks(len(cells.line)))
    labels, index = cleaned(column, clean_id)
    users, (codes,) = Vocabulary.merge([labels])
    if (codes != NOTHING).all():
        return users, codes[index]
    named = columnar.strings([user_in_name(basename(path)) or "?" for path in cells.paths])
    users, (codes, by_file) = Vocabulary.merge([labels, named])
    return users, np.where(codes[index] == NOTHING, np.repeat(by_file, cells.counts), codes[index])


def _totals_rows(users: Vocabulary, user: Ints) -> Mask:
    worded = np.flatnonzero(~columnar.is_decimal(users.array))
    labels = columnar.take(users.array, worded).to_pylist()
    totals = np.zeros(len(users), np.bool_)
    totals[worded] = [label.lower() in _TOTALS for label in labels]
    return totals[user]


def make_pieces(cells: Cells, details: bool) -> list[Piece | Problem]:
    truths, truth_index = cleaned(cells.roles["truth"], _place_in_truth)
    parsed = parse_column(cells.roles["prediction"])
    places, (truth_codes, label_codes) = Vocabulary.merge([truths, parsed.labels])
    truth = truth_codes[truth_index]
    lists = Lists(label_codes.take(parsed.lists.items), parsed.lists.offsets)
    users, user = _users(cells)
    numbers = {
        "user": user,
        "truth": truth,
        "first": lists.first(),
        "rank": lists.rank_of(truth),
        "length": lists.lengths.astype(np.int32),
        "line": cells.line,
        "form": parsed.form,
    }
    texts = {
        role: column
        for role, column in cells.roles.items()
        if role not in ("user", "truth", "prediction")
    }
    if details:
        # Only where the list does not say it all is the cell worth its memory.
        odd = np.flatnonzero((parsed.form != Form.PLAIN) | (numbers["length"] == 0))
        texts["written"] = columnar.only(cells.roles["prediction"], odd)
    if "sample" in texts:
        texts["sample"] = columnar.take(*cleaned(texts["sample"], clean_id))
    extras, edges = cells.extras, columnar.offsets_of(np.array(cells.counts))

    found: list[Piece | Problem] = []
    totals = _totals_rows(users, user)
    unusable = (truth == NOTHING) | (parsed.form > Form.REPAIRED) | totals
    if unusable.any():
        asking = cells.roles.keys() & {"user", "prediction"}
        for row in np.flatnonzero(unusable).tolist():
            cause = _why_left_out(cells.roles["truth"][row].as_py(), parsed.form[row])
            cause = "a row of totals is skipped" if totals[row] else cause
            path = cells.paths[int(edges.searchsorted(row, "right")) - 1]
            lost = not totals[row]
            asked = any(cells.roles[role][row].as_py() for role in asking)
            found.append(Problem(path, int(cells.line[row]), cause, lost, lost and asked))
        kept = np.flatnonzero(~unusable)
        numbers = {name: values[kept] for name, values in numbers.items()}
        texts = {name: columnar.take(values, kept) for name, values in texts.items()}
        extras = {name: columnar.take(values, kept) for name, values in extras.items()}
        lists, edges = lists.take(kept), kept.searchsorted(edges)

    labels = places.array
    if not details:
        # Places that stand only in later slots would outweigh the scores themselves.
        used = np.zeros(len(places) + 1, np.bool_)
        used[numbers["truth"]] = used[numbers["first"]] = True
        labels = columnar.take(labels, np.flatnonzero(used[:-1]))
        renumbered = (np.cumsum(used[:-1]) - 1).astype(np.int32)
        numbers |= {name: recode(numbers[name], renumbered) for name in ("truth", "first")}
    part = Part(
        users.array, labels, numbers, lists if details else None, texts, extras, cells.metadata
    )
    spans = zip(cells.paths, edges[:-1].tolist(), edges[1:].tolist(), strict=True)
    return found + [Piece(path, part, a, b, cells.checkpoint) for path, a, b in spans]
