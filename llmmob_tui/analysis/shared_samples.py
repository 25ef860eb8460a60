"""The samples that several runs all have."""

from collections.abc import Sequence

import numpy as np

from llmmob_tui.analysis.pairing import pair
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.run import Run
from llmmob_tui.support import progress

NEARLY_ALL = 0.9
"""A part of some samples that is smaller than this share no longer stands for them."""


def shared_rows(
    runs: Sequence[Run], allowed: Sequence[Mask] | None = None, *, certain_only: bool = False
) -> list[Ints]:
    """For each run, its rows of those samples, in the order of the first run.

    `allowed` has a mask for each run, and a sample has to pass them all.
    """
    first = runs[0]
    partners: list[Ints] = [np.arange(len(first))]
    in_sums_only = np.zeros(len(first), np.bool_)
    for done, run in enumerate(runs[1:]):
        progress.report("Pairing", done / len(runs))
        pairing, partner = pair(first, run), np.full(len(first), -1, np.int32)
        if not pairing.is_chance:
            partner[pairing.a_rows] = pairing.b_rows
            in_sums_only[pairing.a_rows[~pairing.certain]] = True
        partners.append(partner)
    kept = np.ones(len(first), np.bool_)
    for number, own in enumerate(partners):
        kept &= (own >= 0) & (allowed[number][own] if allowed else True)
    # Pairs that are right only in their user's sums stay all together or not at all.
    is_cut = np.full(len(first.users) + 1, certain_only)
    is_cut[first.user[in_sums_only & ~kept]] = True
    kept &= ~(in_sums_only & is_cut[first.user])
    return [own[kept] for own in partners]
