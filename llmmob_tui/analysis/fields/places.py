"""Fields that come from the places file."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from llmmob_tui.analysis.fields.field import Field, Need
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Strings
from llmmob_tui.model.gazetteer import Gazetteer
from llmmob_tui.model.values import Labels, Numbers
from llmmob_tui.model.vocabulary import Vocabulary, recode
from llmmob_tui.support.wording import counted


def _need(what: str, of: Callable[[Gazetteer], object]) -> Need:
    def lacking(study: Study) -> str | None:
        if study.run.gazetteer is None:
            return f"{what}; name a file of them with --places"
        return f"{what} in {study.options.places}" if of(study.run.gazetteer) is None else None

    return Need(lacking, details=False)


def _km(study: Study) -> Numbers:
    km = study.run.measures["km"]
    known = np.isfinite(km)
    count = len(km) - int(np.count_nonzero(known))
    caveat = f"is unknown for {counted(count, 'sample')} without both places' coordinates"
    return Numbers(km, known, caveat=caveat * bool(count))


def _about_places(
    truth: str, guess: str, what: str, of: Callable[[Gazetteer], Strings | None]
) -> list[Field]:
    """A field for the true place and one for the first guess."""

    def labels(study: Study, is_truth: bool) -> Labels:
        run = study.run
        assert run.gazetteer is not None
        names, (codes,) = Vocabulary.merge([of(run.gazetteer)])
        by_place = recode(run.gazetteer.places.translate(run.places), codes)
        return Labels(names, recode(run.truth if is_truth else run.first, by_place), "frequency")

    needs = (_need(f"the places' {what}", of),)
    return [
        Field(truth, Labels, "of the true place", lambda s: labels(s, True), needs),
        Field(guess, Labels, "of the first guess", lambda s: labels(s, False), needs),
    ]


_COORDINATES = _need("coordinates in degrees", lambda known: known.degrees)
_NAMES = _about_places("truth_name", "guess_name", "names", lambda known: known.names)

FIELDS = (
    Field("km", Numbers, "from the first guess to the truth", _km, (_COORDINATES,), "km"),
    # Not exported, so that a run's own column `category` can stand in for it.
    *_about_places("category", "guess_category", "categories", lambda known: known.categories),
    *(replace(field, column=field.name) for field in _NAMES),
)
