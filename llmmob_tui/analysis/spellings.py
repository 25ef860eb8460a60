"""Guesses that are no place of the test set, and the places that they may be spellings of."""

from dataclasses import dataclass

import numpy as np

from llmmob_tui.analysis.name_matching import NameMatcher, closest_first
from llmmob_tui.analysis.place_names import name_of, named
from llmmob_tui.analysis.study import Study, per_study
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.model.vocabulary import NOTHING

_GUESSES_TO_LEARN_FROM = 2000
# An id has no spelling: a number, or one word that holds a digit.
_ID = r"^\S*[0-9]\S*$"


@dataclass(frozen=True)
class UnknownGuesses:
    """One item for each guess, the most frequent first."""

    codes: Ints
    listed: Ints
    """The samples that list it."""
    first: Ints
    """The samples that guess it first."""


def is_true_place(study: Study) -> Mask:
    """By code. A filter does not change which places the test set has."""
    return np.bincount(study.run.truth, minlength=len(study.run.places)) > 0


@per_study
def _true_places(study: Study) -> list[str]:
    codes = np.flatnonzero(is_true_place(study))
    return list(columnar.take(study.run.places.array, codes).to_pylist())


def unknown_guesses(study: Study, rows: Ints) -> UnknownGuesses:
    run, size = study.run, len(study.run.places)
    lists = run.details.lists
    slots = np.flatnonzero(np.append(~is_true_place(study), False)[lists.items])
    owners = lists.rows_of(slots)
    kept = study.mask(rows)[owners]
    pairs = distinct_of(owners[kept] * size + lists.items[slots[kept]])
    listed, first = np.bincount(pairs % size, minlength=size), run.first[rows]
    first = np.bincount(first[first != NOTHING], minlength=size)
    codes = np.flatnonzero(listed)
    codes = codes[np.lexsort((run.places.sort_rank[codes], -first[codes], -listed[codes]))]
    return UnknownGuesses(codes, listed[codes], first[codes])


def guesses_names(study: Study) -> bool:
    """Whether any unknown guess is a name, which may be misspelt, and no id."""
    unknown = columnar.take(study.run.places.array, np.flatnonzero(~is_true_place(study)))
    return not columnar.matches(unknown, _ID).all()


@per_study
def _matcher(study: Study) -> NameMatcher:
    """It learns from the run as written, so that accepting one suggestion changes no other."""
    written = study.run.as_written
    items = written.details.lists.items
    counts = np.bincount(items[items != NOTHING], minlength=len(written.places))
    counts[written.truth] = 0
    common = np.argsort(-counts, kind="stable")[:_GUESSES_TO_LEARN_FROM]
    labels = columnar.take(written.places.array, common).to_pylist()
    guesses = {text: n for text, n in zip(labels, counts[common].tolist(), strict=True) if n}
    places = _true_places(study)
    names = [(name, place) for place in places for name in (place, name_of(study, place)) if name]
    return NameMatcher(names, guesses)


@per_study
def _listed_places(study: Study) -> frozenset[str]:
    known = study.run.gazetteer
    return frozenset(map(str.casefold, known.places.array.to_pylist() if known else ()))


def suggestion_for(study: Study, guess: str) -> str | None:
    """The true place that a guess clearly names. A place of the places file is its own."""
    if guess.casefold() in _listed_places(study):
        return None
    return _matcher(study).suggest(guess)


def closest_places(study: Study, guess: str, most: int) -> list[str]:
    """The true places that are most like a guess, however little, for a person to choose from."""
    names = [named(study, place) for place in _true_places(study)]
    return [names[index] for index in closest_first(guess, names, most)]


def places_called(study: Study, typed: str) -> list[str]:
    """The true place with this id or name or, failing that, those that have it as a part."""
    text, places = typed.strip().casefold(), _true_places(study)
    return (
        [place for place in places if place.casefold() == text]
        or [place for place in places if (name_of(study, place) or "").casefold() == text]
        or [place for place in places if text in named(study, place).casefold()]
    )
