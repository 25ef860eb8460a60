"""Whether the numbers in files' names are users, as in LLM-Mob, or seeds and checkpoints."""

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import distinct_of, window_hashes

_FEWEST_PLACES, _WIDTH, _FEWEST_WINDOWS = 10, 8, 10
_LEAST_SHARE = 0.15
"""Of the windows. Two runs that each lack a tenth of their rows still share 0.18."""


def _agree(a: Ints, b: Ints) -> bool:
    """In their order or, where that is lost, in every count."""
    if min(len(distinct_of(a)), len(distinct_of(b))) < _FEWEST_PLACES:
        return False
    # People who have few places share the dull windows.
    turns = (own[np.diff(own, prepend=-1) != 0] for own in (a, b))
    ours, theirs = (distinct_of(window_hashes(own, _WIDTH)) for own in turns)
    shared = len(ours) + len(theirs) - len(distinct_of(np.append(ours, theirs)))
    is_in_order = shared >= max(_FEWEST_WINDOWS, _LEAST_SHARE * min(len(ours), len(theirs)))
    return is_in_order or np.array_equal(np.sort(a), np.sort(b))


def ask_the_same(user: Ints, truth: Ints) -> bool:
    """Whether all of several users have the same samples. Twins are never everyone."""
    first, others = truth[user == 0], range(1, user.max() + 1)
    return bool(others) and all(_agree(first, truth[user == other]) for other in others)
