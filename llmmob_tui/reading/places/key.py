"""Finds the column of a places file that holds a run's true places."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary
from llmmob_tui.reading.places.headings import key_likeness
from llmmob_tui.support.wording import excerpt, listed

_USUAL_KEY = key_likeness("id")


class Ids(NamedTuple):
    """A column that is read as places."""

    places: Vocabulary
    codes: Ints

    @property
    def counts_rows(self) -> bool:
        first = self.places[0] if len(self.places) == len(self.codes) else ""
        numbers = map(str, range(first == "1", len(self.codes) + (first == "1")))
        return first in ("0", "1") and self.places.array.to_pylist() == list(numbers)


class _Candidate(NamedTuple):
    heading: str
    likeness: int
    rows: Ints
    """The first row that holds each truth, or NOTHING."""
    held: int
    is_clear: bool

    def contradicts(self, other: "_Candidate") -> bool:
        both = (self.rows != NOTHING) & (other.rows != NOTHING)
        return bool((self.rows != other.rows)[both].any())


def _candidate(heading: str, ids: Ids, truths: Vocabulary) -> _Candidate:
    codes, first_rows = np.unique(ids.codes, return_index=True)
    rows = np.append(first_rows[codes != NOTHING], NOTHING)[ids.places.translate(truths)]
    held, likeness = int(np.count_nonzero(rows != NOTHING)), key_likeness(heading)
    # Any column of small numbers holds a few truths by chance. A usual key may list only some.
    size = min(len(truths), len(ids.places)) if likeness >= _USUAL_KEY else len(truths)
    is_distinct = likeness >= _USUAL_KEY or 2 * len(ids.places) > len(ids.codes)
    return _Candidate(heading, likeness, rows, held, is_distinct and 2 * held >= max(size, 1))


def find_key(columns: Mapping[str, Ids], truths: Vocabulary, path: str) -> str:
    """Row numbers hold numeric truths as well as ids do, so headings decide between columns."""
    found = [_candidate(heading, ids, truths) for heading, ids in columns.items()]
    found = [own for own in found if own.is_clear or (own.held and own.likeness >= _USUAL_KEY)]
    if not found:
        some = listed(
            map(excerpt, columnar.take(truths.array, np.arange(len(truths))[:3]).to_pylist())
        )
        raise LlmmobError(f"{path}: no column holds the run's true places, such as {some}")
    best = max(found, key=lambda own: (own.is_clear, own.likeness, own.held))
    counts_rows = columns[best.heading].counts_rows
    if not best.likeness and counts_rows:
        cause = "only its row numbers hold the true places; if they are ids, head them place_id"
        raise LlmmobError(f"{path}: {cause}")
    for other in found:
        is_equal = (other.is_clear, other.likeness) == (best.is_clear, best.likeness)
        if (is_equal and other.contradicts(best)) or (
            counts_rows and other.likeness > best.likeness
        ):
            both = f"{excerpt(best.heading)} and {excerpt(other.heading)}"
            raise LlmmobError(f"{path}: {both} both hold true places; keep only the right one")
    return best.heading
