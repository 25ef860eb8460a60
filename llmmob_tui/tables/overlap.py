"""Several runs on the same samples: how often each set of them is right, and those samples."""

from functools import partial
from itertools import compress

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.output.table import (
    INCOMPLETE,
    Cell,
    Column,
    Row,
    Table,
    bar_column,
    count_column,
    text_column,
)
from llmmob_tui.support.wording import listed
from llmmob_tui.tables.changes import ANSWER_FIELDS
from llmmob_tui.tables.samples import find_sample, key_columns, ranked_list, sample_rows
from llmmob_tui.workspace.overlap import Overlap, pattern_name


def _is_complete(found: Overlap) -> bool:
    return all(study.run.complete for study in found.studies)


def _who(runs: int, row: Row) -> str:
    names = row["right"]
    if len(names) in (0, runs):
        return "all hit" if names else "all miss"
    return "only " * (len(names) == 1) + ", ".join(names)


def patterns_table(found: Overlap, samples: Ints) -> Table:
    """`samples` is not empty."""
    names, label = [study.name for study in found.studies], f"Acc@{found.within}"
    counts = np.bincount(found.pattern[samples], minlength=len(found.patterns))
    accuracy = counts @ found.patterns / len(samples)
    oracle = float(counts @ found.patterns.any(axis=1)) / len(samples)
    most = int(counts.max())

    def fetch(ids: Ints) -> list[Row]:
        return [
            {
                "right": list(compress(names, found.patterns[index])),
                "samples": int(counts[index]),
                "share": int(counts[index]) / len(samples),
                "oracle": oracle,
                "complete": _is_complete(found),
                "_pattern": pattern_name(found.patterns[index]),
                "_id": int(index),
            }
            for index in ids
        ]

    columns = [
        text_column("Right", "_pattern"),
        count_column("Samples", "samples", sort_key=lambda: counts),
        Column("Share", lambda row: f"{row['share']:.1%}", numeric=True),
        Column("Runs", partial(_who, len(names)), stretch=2),
        bar_column(lambda row: row["samples"] / most),
    ]
    unshared = [len(study.run) - len(found.rows[0]) for study in found.studies]
    rest = [f"{count:,} of run {number}" for number, count in enumerate(unshared, 1) if count]
    notes = [
        f"If the best answer were always picked, {label} would be {oracle:.4f} "
        f"on these {len(samples):,} samples.",
        *(f"{n + 1}: {name}, {label} {accuracy[n]:.4f}." for n, name in enumerate(names)),
        *[f"Left out, as not certainly in every run: {listed(rest)}."] * bool(rest),
        *(f"{own}." for own in found.unlike_the_whole),
        *[INCOMPLETE] * (not _is_complete(found)),
    ]
    ids = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return Table("Overlap", columns, ids, fetch, notes=notes, locate=lambda row: row["_id"])


def overlap_samples_table(found: Overlap, samples: Ints) -> Table:
    """With every run's answer. Row ids are rows of the first run."""
    first, names = found.studies[0], [study.name for study in found.studies]

    def fetch(ids: Ints) -> list[Row]:
        numbers = found.rows[0].searchsorted(ids)
        sides = zip(found.studies, found.rows, strict=True)
        answers = zip(*(sample_rows(study, rows[numbers]) for study, rows in sides), strict=True)
        return [
            {key: own[0][key] for key in ("user", "position", "truth")}
            | {
                "right": list(compress(names, is_right)),
                "answers": [
                    {"run": name} | {key: answer[key] for key in ANSWER_FIELDS}
                    for name, answer in zip(names, own, strict=True)
                ],
                "complete": _is_complete(found),
                "_pattern": pattern_name(is_right),
            }
            for own, is_right in zip(answers, found.patterns[found.pattern[numbers]], strict=True)
        ]

    def answer(number: int, row: Row) -> Cell:
        return ranked_list(row["answers"][number]["prediction"], row["answers"][number]["rank"])

    unlisted = np.count_nonzero(~found.certain[samples])
    columns = [
        *key_columns(first),
        text_column("Right", "_pattern"),
        *(Column(f"Run {n + 1}", partial(answer, n), stretch=1) for n in range(len(names))),
    ]
    return Table(
        "Samples of the overlap",
        columns,
        found.rows[0][samples[found.certain[samples]]],
        fetch,
        ["user", "position", "truth", "right", "answers"],
        [f"{n}: {name}." for n, name in enumerate(names, 1)]
        + [f"{unlisted:,} more have no certain partner."] * bool(unlisted)
        + [INCOMPLETE] * (not _is_complete(found)),
        locate=partial(find_sample, first.run),
    )
