"""Whether a run is larger than another only because its job stepped back."""

import numpy as np

from llmmob_tui.analysis.pairing import samples_of_both
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.model.run import Run
from llmmob_tui.reading.samples.sequences import Side
from llmmob_tui.reading.samples.stretches import common_start

_FEWEST_PLACES = 3
"""Counted for each user. Staying put and going to and fro repeat themselves anyway."""
_LEAST_SHARE = 0.8
"""Of the further rows. The other run may lack a few of its own."""


def _doubled_block(longer: Ints, shorter: Ints) -> Ints:
    """What `longer` has twice in a row and `shorter` once, if they differ in nothing else."""
    size, start = len(longer) - len(shorter), common_start(longer, shorter)
    # The common start and the common end overlap on the block; in a routine, far beyond it.
    overlap = start + common_start(longer[::-1], shorter[::-1]) - len(shorter)
    is_doubled = size <= overlap <= (size + len(shorter)) / 2
    return longer[start : start + size * is_doubled]


def repeated_rows(larger: Run, other: Run) -> int:
    """The further rows of `larger` that repeat the rows before them, if nearly all of them do."""
    both = samples_of_both(larger, other)
    users = int(max(own.user.max() for own in both)) + 1
    a, b = (Side(own.user, own.truth, own.position, users) for own in both)
    further = np.maximum(a.counts - b.counts, 0)
    repeated, places, room = 0, 0, (1 - _LEAST_SHARE) * further.sum()
    for user in np.flatnonzero(further).tolist():
        block = _doubled_block(a.truth[a.rows_of(user)], b.truth[b.rows_of(user)])
        if (room := room - further[user] + len(block)) < 0:
            return 0
        repeated, places = repeated + len(block), places + len(distinct_of(block))
    return repeated if places >= _FEWEST_PLACES else 0
