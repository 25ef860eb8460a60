"""How far files could repeat one another, by counts alone. It spares healthy shards the pool."""

from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Ints
from llmmob_tui.reading.samples.rows import Rows


class Agreement(NamedTuple):
    """Rows of each file, in the order of their turns, as long as every row is kept."""

    possible: Ints
    """Those that could be in earlier files, going by how many their users have there."""
    held: Ints
    """Those that can each be given an equal row of an earlier file."""
    held_elsewhere: Ints
    """The same, of any other file."""

    def background(self, sizes: Ints) -> float:
        """How well files agree that are plainly no copies. The days of a routine agree well."""
        # Blocks that share only the user at their edge say nothing about that.
        possible, held = (own[2 * self.possible >= sizes] for own in (self.possible, self.held))
        if 2 * (held < possible).sum() < max(np.count_nonzero(possible), 4):
            return 0
        return float(np.quantile(held[possible > 0] / possible[possible > 0], 0.5, method="lower"))


def _heads(ordered: Ints) -> Ints:
    """Where each stretch of equal numbers starts, and where the last one ends."""
    return np.flatnonzero(np.r_[True, ordered[1:] != ordered[:-1], True]).astype(np.int32)


def _held(token: Ints, turn: Ints, turns: int) -> tuple[Ints, Ints]:
    bits = turns.bit_length()
    packed = np.left_shift(token, bits, dtype=np.int64)
    packed |= turn
    packed.sort()
    of_turns = _heads(packed)
    packed = packed[of_turns[:-1]]
    turn = (packed & (1 << bits) - 1).astype(np.int32)
    packed >>= bits
    of_tokens = _heads(packed)
    del packed
    own, edges, turns_a_token = np.diff(of_turns), of_turns[of_tokens], np.diff(of_tokens)
    earlier = of_turns[:-1] - edges[:-1].repeat(turns_a_token)
    others = np.diff(edges).repeat(turns_a_token) - own
    before, elsewhere = (np.bincount(turn, np.minimum(own, n), turns) for n in (earlier, others))
    return before, elsewhere


def agreement_of(rows: Rows, user: Ints, files: Ints, token: Ints) -> Agreement:
    """Of the files in this order, in a token for each row."""
    turn_of = np.zeros(len(rows.file_sizes), np.int32)
    turn_of[files] = np.arange(len(files))
    turn = turn_of[rows.file]
    return Agreement(_held(user, turn, len(files))[0], *_held(token, turn, len(files)))
