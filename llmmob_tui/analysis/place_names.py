"""What a place is called, beside its id."""

from collections.abc import Sequence

import numpy as np

from llmmob_tui.analysis.study import Study, per_study


@per_study
def _names(study: Study) -> dict[str, str]:
    """By case-folded id. A name that only repeats the id is left out."""
    known = study.run.gazetteer
    if known is None or known.names is None:
        return {}
    pairs = zip(known.places.array.to_pylist(), known.names.to_pylist(), strict=True)
    folded = ((place.casefold(), name) for place, name in pairs if name)
    return {place: name for place, name in folded if name.casefold() != place}


def has_names(study: Study) -> bool:
    return bool(_names(study))


def name_of(study: Study, place: str | None) -> str | None:
    return _names(study).get((place or "").casefold())


def beside(place: str, name: str | None) -> str:
    """`17 (Central Park)`, or the id alone where the name adds nothing."""
    return f"{place} ({name})" if name and name.casefold() != place.casefold() else place


def named(study: Study, place: str) -> str:
    return beside(place, name_of(study, place))


def named_list(study: Study, places: Sequence[str | None], first: int) -> list[str | None]:
    """With names beside the `first` few places."""
    return [*(place and named(study, place) for place in places[:first]), *places[first:]]


def spelt_as(study: Study, row: int) -> list[tuple[str, str]]:
    """Each spelling in one sample that an alias replaced, with its place."""
    if study.run.unaliased is None:
        return []
    written, mapped = (
        [run.places[run.truth[row]], *run.predictions(np.array([row]))[0]]
        for run in (study.run.unaliased, study.run)
    )
    pairs = zip(written, mapped, strict=True)
    return list(dict.fromkeys((old, new) for old, new in pairs if old and new and old != new))
