"""Scores for each place, the places that are mistaken for each other, and unknown guesses."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llmmob_tui.analysis.place_counts import confusions, place_counts
from llmmob_tui.analysis.place_names import has_names, name_of, named
from llmmob_tui.analysis.spellings import is_true_place, suggestion_for, unknown_guesses
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Ints
from llmmob_tui.output.table import Column, Row, Table, bar_column, count_column, score_column
from llmmob_tui.tables.samples import notes_on


def _name_key(key: str) -> str:
    return "name" if key == "place" else f"{key}_name"


def _place_column(study: Study, label: str, key: str, codes: Ints) -> Column:
    return Column(
        label,
        lambda row: named(study, row[key]),
        sort_key=lambda: study.run.places.sort_rank[codes],
        key=key,
    )


def _table(
    study: Study,
    title: str,
    columns: Sequence[Column],
    places: Mapping[str, Ints],
    numbers: Mapping[str, NDArray[Any]],
) -> Table:
    """A row for each item of the arrays. Its `places` tell it from the others."""
    run, with_names = study.run, list(places) if has_names(study) else []
    fields = [*places, *map(_name_key, with_names), *numbers]

    def fetch(ids: Ints) -> list[Row]:
        labels = {key: run.places.labels(codes[ids]) for key, codes in places.items()}
        names = ([name_of(study, place) for place in labels[key]] for key in with_names)
        figures = (values[ids].tolist() for values in numbers.values())
        rows = zip(*labels.values(), *names, *figures, strict=True)
        return [dict(zip(fields, row, strict=True), complete=run.complete) for row in rows]

    def locate(row: Row) -> int | None:
        same = [codes == run.places.code(row[key]) for key, codes in places.items()]
        return next(map(int, np.flatnonzero(np.all(same, axis=0))), None)

    ids = np.arange(len(next(iter(places.values()))))
    return Table(
        f"{title} of {study.name}", columns, ids, fetch, fields, notes_on(run), locate=locate
    )


def places_table(study: Study, rows: Ints) -> Table:
    """Every place that is a truth or a first guess, the most frequent as either first."""
    run, counts = study.run, place_counts(study.run, rows)
    numbers = {
        "support": counts.support,
        "guessed": counts.guessed,
        "hits": counts.hits,
        "precision": counts.hits / np.maximum(counts.guessed, 1),
        "recall": counts.hits / np.maximum(counts.support, 1),
        "f1": counts.f1,
    }
    places = {"place": np.arange(len(run.places))}
    columns = [
        _place_column(study, "Place", "place", places["place"]),
        *(
            count_column(key.capitalize(), key, sort_key=partial(numbers.get, key))
            for key in ("support", "guessed")
        ),
        *(
            score_column(key.capitalize(), key, sort_key=partial(numbers.get, key))
            for key in ("precision", "recall", "f1")
        ),
        bar_column(lambda row: row["f1"]),
    ]
    table = _table(study, "Places", columns, places, numbers)
    ids = np.flatnonzero(counts.support + counts.guessed)
    most = np.maximum(counts.support, counts.guessed)
    return replace(table, ids=ids[np.lexsort((run.places.sort_rank[ids], -most[ids]))])


def confusions_table(study: Study, rows: Ints) -> Table:
    truth, guess, samples = confusions(study.run, rows)
    columns = [
        _place_column(study, "Truth", "truth", truth),
        _place_column(study, "→ Guess", "guess", guess),
        count_column("Samples", "samples", sort_key=lambda: samples),
        bar_column(lambda row: row["samples"] / samples[0]),
    ]
    places = {"truth": truth, "guess": guess}
    return _table(study, "Confusions", columns, places, {"samples": samples})


def unknown_table(study: Study, rows: Ints) -> Table:
    """The guesses, in any slot, that are no sample's truth. The most frequent come first."""
    unknown = unknown_guesses(study, rows)
    columns = [
        _place_column(study, "Guess", "guess", unknown.codes),
        count_column("Samples", "samples", sort_key=lambda: unknown.listed),
        count_column("First", "first", sort_key=lambda: unknown.first),
        Column("Suggested place", lambda row: named(study, row["suggestion"] or ""), stretch=1),
    ]
    numbers = {"samples": unknown.listed, "first": unknown.first}
    table = _table(study, "Unknown guesses", columns, {"guess": unknown.codes}, numbers)

    def fetch(ids: Ints) -> list[Row]:
        found = table.fetch(ids)
        return [row | {"suggestion": suggestion_for(study, row["guess"])} for row in found]

    return replace(table, fetch=fetch, fields=[*table.fields, "suggestion"])


def unknown_first_guesses(study: Study, rows: Ints) -> int:
    """How many of the samples guess first what is no sample's truth."""
    return int(np.count_nonzero(np.append(~is_true_place(study), False)[study.run.first[rows]]))
