"""Whether the numbers in files' names are users, as in LLM-Mob, or seeds and checkpoints."""

import numpy as np

from llmmob_tui.model.columnar import Ints

_FEWEST_PLACES, _LEAST_SHARE = 10, 0.85


def ask_the_same(user: Ints, truth: Ints) -> bool:
    """Whether all of several users are at the same places as often. Twins are never everyone."""
    if not user.any():
        return False
    first = np.bincount(truth[user == 0], minlength=truth.max() + 1)
    for number in range(1, user.max() + 1):
        own = np.bincount(truth[user == number], minlength=len(first))
        both = np.minimum(first, own)
        if np.count_nonzero(both) < _FEWEST_PLACES:
            return False
        if both.sum() < _LEAST_SHARE * min(first.sum(), own.sum()):
            return False
    return True
