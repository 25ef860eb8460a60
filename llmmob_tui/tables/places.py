"""Scores for each place, and the places that are mistaken for each other."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from llmmob_tui.analysis.place_counts import confusions, place_counts
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Ints
from llmmob_tui.output.table import Row, Table, bar_column, count_column, score_column, text_column
from llmmob_tui.tables.samples import notes_on


def _zipped(
    study: Study, ids: Ints, places: dict[str, Ints], numbers: Mapping[str, NDArray[Any]]
) -> list[Row]:
    columns = {name: study.run.places.labels(codes[ids]) for name, codes in places.items()}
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
    columns = [
        text_column("Place", "place", sort_key=lambda: run.places.sort_rank),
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
    fetch = partial(_zipped, study, places={"place": np.arange(len(run.places))}, numbers=numbers)
    ids = np.flatnonzero(counts.support + counts.guessed)
    table = Table(
        f"Places of {study.name}",
        columns,
        ids,
        fetch,
        ["place", *numbers],
        notes_on(run),
        locate=lambda row: run.places.code(row["place"]),
    )
    most = np.maximum(counts.support, counts.guessed)
    return replace(table, ids=ids[np.lexsort((run.places.sort_rank[ids], -most[ids]))])


def confusions_table(study: Study, rows: Ints) -> Table:
    run = study.run
    truth, guess, samples = confusions(run, rows)
    columns = [
        text_column("Truth", "truth", sort_key=lambda: run.places.sort_rank[truth]),
        text_column("→ Guess", "guess", sort_key=lambda: run.places.sort_rank[guess]),
        count_column("Samples", "samples", sort_key=lambda: samples),
        bar_column(lambda row: row["samples"] / samples[0]),
    ]
    places = {"truth": truth, "guess": guess}
    fetch = partial(_zipped, study, places=places, numbers={"samples": samples})
    fields = [*places, "samples"]

    def locate(row: Row) -> int | None:
        same = (truth == run.places.code(row["truth"])) & (guess == run.places.code(row["guess"]))
        return next(map(int, np.flatnonzero(same)), None)

    return Table(
        f"Confusions of {study.name}",
        columns,
        np.arange(len(samples)),
        fetch,
        fields,
        notes_on(run),
        locate=locate,
    )
