"""Scores for each place, the places that are mistaken for each other, and unknown guesses."""

from collections.abc import Mapping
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
    )


def _fields(study: Study, places: Mapping[str, Ints], numbers: Mapping[str, Any]) -> list[str]:
    return [*places, *map(_name_key, places if has_names(study) else ()), *numbers]


def _zipped(
    study: Study, ids: Ints, places: dict[str, Ints], numbers: Mapping[str, NDArray[Any]]
) -> list[Row]:
    columns = {name: study.run.places.labels(codes[ids]) for name, codes in places.items()}
    if has_names(study):
        columns |= {_name_key(key): [name_of(study, p) for p in columns[key]] for key in places}
    columns |= {name: values[ids].tolist() for name, values in numbers.items()}
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, row, strict=True), complete=study.run.complete) for row in rows]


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
    fetch = partial(_zipped, study, places=places, numbers=numbers)
    ids = np.flatnonzero(counts.support + counts.guessed)
    table = Table(
        f"Places of {study.name}",
        columns,
        ids,
        fetch,
        _fields(study, places, numbers),
        notes_on(run),
        locate=lambda row: run.places.code(row["place"]),
    )
    most = np.maximum(counts.support, counts.guessed)
    return replace(table, ids=ids[np.lexsort((run.places.sort_rank[ids], -most[ids]))])


def confusions_table(study: Study, rows: Ints) -> Table:
    run = study.run
    truth, guess, samples = confusions(run, rows)
    columns = [
        _place_column(study, "Truth", "truth", truth),
        _place_column(study, "→ Guess", "guess", guess),
        count_column("Samples", "samples", sort_key=lambda: samples),
        bar_column(lambda row: row["samples"] / samples[0]),
    ]
    places, numbers = {"truth": truth, "guess": guess}, {"samples": samples}
    fetch = partial(_zipped, study, places=places, numbers=numbers)

    def locate(row: Row) -> int | None:
        same = (truth == run.places.code(row["truth"])) & (guess == run.places.code(row["guess"]))
        return next(map(int, np.flatnonzero(same)), None)

    return Table(
        f"Confusions of {study.name}",
        columns,
        np.arange(len(samples)),
        fetch,
        _fields(study, places, numbers),
        notes_on(run),
        locate=locate,
    )


def unknown_table(study: Study, rows: Ints) -> Table:
    """The guesses, in any slot, that are no sample's truth. The most frequent come first."""
    run, unknown = study.run, unknown_guesses(study, rows)
    places, numbers = {"guess": unknown.codes}, {"samples": unknown.listed, "first": unknown.first}

    def fetch(ids: Ints) -> list[Row]:
        found = _zipped(study, ids, places, numbers)
        return [row | {"suggestion": suggestion_for(study, row["guess"])} for row in found]

    def locate(row: Row) -> int | None:
        return next(map(int, np.flatnonzero(unknown.codes == run.places.code(row["guess"]))), None)

    columns = [
        _place_column(study, "Guess", "guess", unknown.codes),
        count_column("Samples", "samples", sort_key=lambda: unknown.listed),
        count_column("First", "first", sort_key=lambda: unknown.first),
        Column("Suggested place", lambda row: named(study, row["suggestion"] or ""), stretch=1),
    ]
    return Table(
        f"Unknown guesses of {study.name}",
        columns,
        np.arange(len(unknown.codes)),
        fetch,
        [*_fields(study, places, numbers), "suggestion"],
        notes_on(run),
        locate=locate,
    )


def unknown_first_guesses(study: Study, rows: Ints) -> int:
    """How many of the samples guess first what is no sample's truth."""
    return int(np.count_nonzero(np.append(~is_true_place(study), False)[study.run.first[rows]]))
