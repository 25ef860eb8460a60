"""Tells apart the runs that share a folder or a file."""

from collections.abc import Sequence

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.reading.samples.by_labels import Label, by_label
from llmmob_tui.reading.samples.glance import (
    glance,
    may_be_datasets,
    may_be_series,
    may_have_equal_counts,
)
from llmmob_tui.reading.samples.repeats import find_repeats
from llmmob_tui.reading.samples.rows import AreEqual, Rows
from llmmob_tui.reading.samples.share import Share


def _without_copies(rows: Rows, original: Ints | None) -> Rows | None:
    """A glance at the rows that stand, if some do not. A backup agrees with any dataset."""
    kept = () if original is None else np.flatnonzero(original == np.arange(len(rows)))
    return glance(rows.take(np.array(kept))) if 0 < len(kept) < len(rows) else None


def shares_of(
    rows: Rows,
    labels: Sequence[Label],
    paths: Sequence[str],
    are_equal: AreEqual,
    alike: str | None,
) -> tuple[list[Share], Ints | None]:
    """The runs among the rows and, if there is just one, what `find_repeats` gives for it.

    `alike` is what the user says that files of the same users are.
    """
    shares, original = list[Share](), None
    waiting = by_label(rows, labels, Share(np.arange(len(rows), dtype=np.int32)))[::-1]
    while waiting:
        share = waiting.pop()
        own = rows if len(share.rows) == len(rows) else rows.take(share.rows)
        seen, original = None if alike == "parts" else glance(own), find_repeats(own, are_equal)
        known = np.arange(len(own), dtype=np.int32) if original is None else original
        if seen and may_be_datasets(_without_copies(own, original) or seen, paths):
            from llmmob_tui.reading.samples.by_files import by_places

            share, *others = by_places(own, known, paths, share, are_runs=alike == "runs")
            if others:
                waiting += [share, *others][::-1]
                continue
        found = []
        are_series = bool(seen and may_be_series(seen, paths))
        if are_series or (original is not None and alike != "parts"):
            from llmmob_tui.reading.samples.by_files import by_answers

            found = by_answers(own, known, paths, share, are_series=are_series)
        if not found and seen and (alike == "runs" or may_have_equal_counts(seen)):
            from llmmob_tui.reading.samples.by_files import by_counts

            found = by_counts(own, known, paths, share, are_runs=alike == "runs")
        shares += found or [share]
    if len(shares) > 1 and any("" in share.names[: len(labels)] for share in shares):
        from llmmob_tui.reading.samples.hosts import with_unlabelled_copies

        shares = with_unlabelled_copies(rows, shares)
    return shares, original
