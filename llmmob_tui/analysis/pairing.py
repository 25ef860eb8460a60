"""Which samples two runs have in common."""

from dataclasses import dataclass

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import match_keys, sample_keys
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import Vocabulary


def _keys(a: Run, b: Run) -> tuple[Ints, Ints]:
    b_user = a.users.translate(b.users)[b.user]
    if a.names is None or b.names is None:
        return sample_keys(a.user, a.position), sample_keys(b_user, b.position)
    (a_names, a_index), (b_names, b_index) = a.names.distinct(), b.names.distinct()
    _, (a_codes, b_codes) = Vocabulary.merge([a_names, b_names])
    named = [sample_keys(a.user, a_codes[a_index] + 1), sample_keys(b_user, b_codes[b_index] + 1)]
    # A trajectory may hold several samples, which then pair in order.
    a_key, b_key = np.split(np.unique(np.concatenate(named), return_inverse=True)[1], [len(a)])
    return (
        sample_keys(a_key, columnar.occurrence(a_key)),
        sample_keys(b_key, columnar.occurrence(b_key)),
    )


@dataclass(frozen=True, eq=False)
class Pairing:
    """Rows with the same key and the same true place, in the order of run B."""

    a_rows: Ints
    b_rows: Ints
    truth_differs: int
    only_in_a: int
    only_in_b: int
    certain: Mask
    """For each pair, whether it is one sample. The others are right only in their user's sums."""
    doubtful: int = 0
    """Rows of B that are in A too, but whose partner cannot be told. They are not paired."""

    @property
    def is_chance(self) -> bool:
        """Different datasets share user numbers, and now and then a place number too."""
        return len(self.b_rows) == 0 or len(self.b_rows) < self.truth_differs


def pair(a: Run, b: Run) -> Pairing:
    a_keys, b_keys = _keys(a, b)
    partner = match_keys(b_keys, a_keys)
    keyed = np.flatnonzero(partner >= 0)
    same_truth = a.places.translate(b.places)[b.truth[keyed]] == a.truth[partner[keyed]]
    b_rows = keyed[same_truth]
    shared = len(keyed)
    return Pairing(
        partner[b_rows],
        b_rows,
        shared - len(b_rows),
        len(a) - shared,
        len(b) - shared,
        np.ones(len(b_rows), np.bool_),
    )
