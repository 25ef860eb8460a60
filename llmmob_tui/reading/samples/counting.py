"""Counts each sample once, and says what was set aside."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.model.problems import Problem
from llmmob_tui.model.run import Run
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.share import partition_values
from llmmob_tui.reading.user_folders import short_name
from llmmob_tui.support.wording import counted, listed


def _counting_rows(rows: Rows, original: Ints) -> Ints:
    """For each row, the one whose answer counts: the first that has one, or a copy of it."""
    first = np.arange(len(rows))
    answered = np.flatnonzero(rows.answered)
    samples, earliest = np.unique(original[answered], return_index=True)
    first[samples] = answered[earliest]
    return np.where(
        rows.answer[first[original]] == rows.answer[original], original, first[original]
    )


def _remarks(run: Run, rows: Rows, counting: Ints) -> Iterator[Problem]:
    aside = np.flatnonzero(counting != np.arange(len(rows)))
    same = rows.answer[aside] == rows.answer[counting[aside]]
    failed = ~same & ~rows.answered[aside]

    partitions = partition_values(run.files)
    labels = [
        "".join(f"{key}={own[file]}/" for key, own in partitions.items()) + short_name(path)
        for file, path in enumerate(run.files)
    ]

    def names(chosen: Ints) -> str:
        return listed((labels[file] for file in distinct_of(run.file_of(chosen)).tolist()), 3)

    for chosen, kind in ((same, "same"), (failed, "retried"), (~same & ~failed, "other")):
        if not len(own := aside[chosen]):
            continue
        here, there = names(own), names(counting[own])
        is_within = (run.file_of(own) == run.file_of(counting[own])).all()
        file, rival = run.file_of(np.array([own[0], counting[own[0]]])).tolist()
        where = f" of {here}" * (here != labels[file])
        other = "other rows" if is_within else there
        choose = (
            "delete the rows that should not count or, if a column tells two runs apart, name "
            "it with --columns run=NAME"
            if is_within
            else "name one file, or list the other under ignore in llmmob.toml"
        )
        if keys := [key for key, values in partitions.items() if values[file] != values[rival]]:
            choose = f"score them apart with --columns run={keys[0]}, or {choose}"
        count = counted(len(own), "row") + where
        cause = {
            "same": f"{count}: the same samples and answers as in {other}; counted once",
            "retried": f"{count} without an answer: asked again in {other}, whose answers count",
            "other": f"{count} left out: other answers to the samples of {other}, which come first "
            f"and count. To choose, {choose}",
        }[kind]
        yield Problem(*run.location(own[0]), cause, left_out=kind == "other")


def counted_once(run: Run, rows: Rows, original: Ints) -> Run:
    """An answer from a retry keeps the position of the sample that it answers."""
    counting = _counting_rows(rows, original)
    kept = np.flatnonzero(counting == np.arange(len(run)))
    remarks = list(_remarks(run, rows, counting))
    # Nothing is lost with a damaged row of a file that only repeats another.
    copies = set(run.files) - {run.files[file] for file in distinct_of(run.file_of(kept)).tolist()}
    copies -= {remark.file for remark in remarks if remark.left_out}
    problems = [problem for problem in run.problems if problem.file not in copies]
    position = run.given_position
    if position is None and (original[kept] != kept).any():
        samples = distinct_of(original)
        position = run.take(samples).position[samples.searchsorted(original)]
    return replace(run, given_position=position, problems=(*problems, *remarks)).take(kept)
