"""The samples that several runs all have."""

from collections.abc import Sequence

import numpy as np

from llmmob_tui.analysis.pairing import Pairing, pair
from llmmob_tui.analysis.remnant import Remnant
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.support import progress

NEARLY_ALL = 0.9
"""A part of some samples that is smaller than this share no longer stands for them."""


def pair_studies(a: Study, b: Study) -> Pairing:
    def by_dataset() -> Ints | None:
        return b.attachment.partners_in(a.attachment) if b.attachment and a.attachment else None

    return pair(a.run, b.run, by_dataset)


def shared_rows(
    studies: Sequence[Study], allowed: Sequence[Mask] | None = None, *, certain_only: bool = False
) -> Remnant:
    """Each run's rows of those samples, in the order of the first run.

    `allowed` has a mask for each run, and a sample has to pass them all.
    """
    first = studies[0].run
    partners: list[Ints] = [np.arange(len(first))]
    in_sums_only, is_doubtful = np.zeros((2, len(first)), np.bool_)
    for done, study in enumerate(studies[1:]):
        progress.report("Pairing", done / len(studies))
        pairing, partner = pair_studies(studies[0], study), np.full(len(first), -1, np.int32)
        if not pairing.is_chance:
            partner[pairing.a_doubtful] = pairing.b_doubtful
            partner[pairing.a_rows] = pairing.b_rows
            is_doubtful[np.setdiff1d(pairing.a_doubtful, pairing.a_rows)] = True
            in_sums_only[pairing.a_rows[~pairing.certain]] = True
        partners.append(partner)
    shared = np.all([own >= 0 for own in partners], axis=0)
    certain = [own[shared & ~is_doubtful & ~in_sums_only] for own in partners]
    for mask, own in zip(allowed or (), partners, strict=False):
        shared &= mask[own]
    kept = shared & ~is_doubtful
    # Pairs that are right only in their user's sums stay all together or not at all.
    is_cut = np.full(len(first.users) + 1, certain_only)
    is_cut[first.user[in_sums_only & ~kept]] = True
    kept &= ~(in_sums_only & is_cut[first.user])
    runs = [study.run for study in studies]
    return Remnant(runs, [own[shared] for own in partners], kept[shared], certain)
