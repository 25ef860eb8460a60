"""Pairs each user's rows in two tables by the order of their truths, or else by their counts."""

from enum import IntEnum

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import codes_of, firsts_of, match_in_order, sample_keys
from llmmob_tui.reading.samples.alignment import SHORTEST_TELLING, align
from llmmob_tui.support import progress

_NEIGHBOURS = 8
"""A pair is chance if both tables have two rows without a partner within this many rows."""
_MOST_RISK = 0.01


class Match(IntEnum):
    ALONE = 0
    DIFFERS = 1
    """The other table has another truth in its place."""
    DOUBTFUL = 2
    """The other table has it too, but in which row cannot be told."""
    IN_SUMS = 3
    """Its partner has the same user and truth, but may be another such sample."""
    CERTAIN = 4


class Side:
    """A table's rows, sorted by user and position."""

    def __init__(self, user: Ints, truth: Ints, position: Ints, users: int) -> None:
        self.order = np.argsort(sample_keys(user, position), kind="stable")
        self.user, self.truth = user[self.order], truth[self.order]
        self.counts = np.bincount(self.user, minlength=users)
        self.offsets = columnar.offsets_of(self.counts)

    def rows_of(self, user: int) -> slice:
        return slice(self.offsets[user], self.offsets[user + 1])


def _crowded(unmatched: Mask) -> Mask:
    sums = columnar.offsets_of(np.pad(unmatched, _NEIGHBOURS))
    return sums[2 * _NEIGHBOURS + 1 :] - sums[: -2 * _NEIGHBOURS - 1] >= 2


class Sequences:
    """Matches each user's rows by their order. All rows here are those of `Side`."""

    def __init__(self, a: Side, b: Side, *, is_complete: bool) -> None:
        self.a, self.b, self.users, self._is_complete = a, b, len(a.counts), is_complete
        self.kind = np.zeros(len(b.user), np.int8)
        self.partner = np.full(len(b.user), -1)
        self._risk = np.zeros(len(b.user))
        """Each pair's chance of being false through swaps or omissions that leave no trace."""
        user, truth = np.r_[self.a.user, self.b.user], np.r_[self.a.truth, self.b.truth]
        visit = codes_of(user, truth)
        self.a_visit, self.b_visit = np.split(visit, [len(a.user)])
        self.visitor = user[firsts_of(visit)]
        self.a_count, self.b_count = (
            np.bincount(own, minlength=len(self.visitor)) for own in (self.a_visit, self.b_visit)
        )
        self.possible = np.minimum(self.a.counts, self.b.counts)
        self.shared = self._by_user(self.visitor, np.minimum(self.a_count, self.b_count))

    def _by_user(self, user: Ints, values: Ints | Mask) -> Ints:
        return np.bincount(user, values, self.users).astype(np.int64)

    def _omitted(self, is_cut: Mask) -> float:
        """The rows that are missing here and there, for each that is present; 1 at most."""
        gaps = np.minimum(abs(self.a.counts - self.b.counts), self.possible)
        # A few rows are the start or the end of any sequence by chance.
        telling = ~is_cut | (self.possible >= SHORTEST_TELLING)
        return float(gaps[~is_cut].sum() / max(self.possible[telling].sum(), 1))

    def _aligned(self, user: int, omitted: float) -> tuple[Ints, Mask]:
        ours, theirs = self.b.rows_of(user), self.a.rows_of(user)
        partner, certain = align(self.b.truth[ours], self.a.truth[theirs], omitted)
        return np.where(partner >= 0, partner + theirs.start, -1), certain

    def _align(self, users: Ints, omitted: float) -> None:
        for done, user in enumerate(users.tolist()):
            progress.report("Pairing", done / len(users))
            ours, (partner, certain) = self.b.rows_of(user), self._aligned(user, omitted)
            if len(partner) == self.a.counts[user]:
                # As many rows on either side: a few that agree out of place do so by chance.
                is_moved = partner != self.a.offsets[user] + np.arange(len(partner))
                if self._is_complete or is_moved.sum() <= 4 * (partner < 0).sum():
                    certain &= ~is_moved
            self.partner[ours] = partner
            self.kind[ours] = np.where(certain, Match.CERTAIN, (partner >= 0) * Match.DOUBTFUL)
        paired = np.flatnonzero(self.partner >= 0)
        unmatched = self.possible[self.a.user] > 0
        unmatched[self.partner[paired]] = False
        is_chance = _crowded((self.partner < 0) & (self.possible[self.b.user] > 0))[paired]
        is_chance &= np.isin(self.b.user[paired], users)
        self.kind[paired[is_chance & _crowded(unmatched)[self.partner[paired]]]] = Match.DOUBTFUL

    def _fill_gaps(self, users: Mask) -> None:
        """Between two certain pairs, as many rows in A as in B stand in each other's place."""
        rows, user = np.arange(len(self.kind)), self.b.user
        certain = self.kind == Match.CERTAIN
        before = np.maximum.accumulate(np.where(certain, rows, -1))
        after = np.minimum.accumulate(np.where(certain, rows, len(rows))[::-1])[::-1]
        first, last = self.b.offsets[user] - 1, self.b.offsets[user + 1]
        shifts = np.append(self.partner - rows, 0)
        shift = np.where(before > first, shifts[before], self.a.offsets[user] - first - 1)
        later = np.where(after < last, shifts[after], self.a.offsets[user + 1] - last)
        gaps = np.flatnonzero(~certain & (shift == later) & users[user])
        differs = np.zeros(len(rows), np.bool_)
        differs[gaps] = self.b.truth[gaps] != self.a.truth[gaps + shift[gaps]]
        seen = columnar.offsets_of(differs)
        is_inside = (seen[gaps] > seen[np.maximum(before, first)[gaps] + 1]) & (
            seen[gaps] < seen[np.minimum(after, last)[gaps]]
        )
        self.partner[gaps] = gaps + shift[gaps]
        self.kind[gaps] = np.where(is_inside, Match.DOUBTFUL, Match.CERTAIN)
        self.kind[differs] = Match.DIFFERS

    def _match_by_counts(self, users: Mask) -> None:
        """Where order says nothing, a user's rows of one truth pair if they are equally many."""
        partner, rows = match_in_order(self.b_visit, self.a_visit), users[self.b.user]
        is_even = (self.a_count == self.b_count)[self.b_visit]
        has_repeats = self._by_user(self.visitor, np.maximum(self.a_count, self.b_count) > 1) > 0
        paired = np.where(has_repeats[self.b.user], Match.IN_SUMS, Match.CERTAIN)
        self.kind[rows] = np.where(is_even, paired, (partner >= 0) * Match.DOUBTFUL)[rows]
        self.partner[rows] = partner[rows]

    def _allow_for_swaps(self, in_order: Ints, is_permuted: Mask) -> bool:
        """Whether rows have swapped. Those, and those that may have, pair in their sums."""
        for own in np.flatnonzero(is_permuted).tolist():
            in_order[self.b.rows_of(own)] = self._aligned(own, 1)[0]
        user = self.b.user
        out_of_order = self.shared - self._by_user(user, in_order >= 0)
        is_swapped = (out_of_order > 0) & (4 * out_of_order <= self.shared + 2)
        # Other samples in their place break the order too, but cost the counts more.
        if out_of_order[is_swapped].sum() <= (self.possible - self.shared).sum():
            return False
        from llmmob_tui.reading.samples.swaps import Swaps, expected_rows

        expected = expected_rows(in_order, user, self.a.offsets)
        unaligned = is_swapped[user] & (in_order < 0)
        if not (swaps := Swaps(self.a_visit, self.b_visit, expected, in_order, unaligned)).are_seen:
            return False
        is_paired = self.kind == Match.CERTAIN
        found = swaps.in_sums(self.partner, is_paired)
        self._risk += swaps.chance_hidden(self.partner)
        self.kind[found >= 0], self.partner[found >= 0] = Match.IN_SUMS, found[found >= 0]
        # A row in another's place has no other truth if that one has found its partner.
        is_taken = np.isin(self.partner, found[found >= 0])
        self.kind[is_taken & (self.kind == Match.DIFFERS)] = Match.DOUBTFUL
        return True

    def _withhold_risky(self, in_order: Ints) -> None:
        """A pair that is out of step has the right user and truth, so it stays in the sums."""
        is_paired = self.kind == Match.CERTAIN
        if not self._is_complete and (self.partner < 0).any():
            from llmmob_tui.reading.samples.omissions import chance_out_of_step

            users, path = (self.a.user, self.b.user), np.where(is_paired, self.partner, in_order)
            self._risk += chance_out_of_step(self.a_visit, self.b_visit, users, self.partner, path)
        self.kind[is_paired & (self._risk >= _MOST_RISK)] = Match.IN_SUMS

    def match(self) -> tuple[Ints, Ints, int]:
        """Each of B's rows' `Match` and likeliest partner, in the tables' order; the conflicts."""
        a, b = self.a, self.b
        facing = np.arange(len(b.user)) + (a.offsets - b.offsets)[b.user]
        is_as_long = a.counts == b.counts
        agrees = (facing < a.offsets[b.user + 1]) & (a.truth.take(facing, mode="clip") == b.truth)
        is_prefix = self._by_user(b.user, agrees) == self.possible
        is_equal = is_prefix & is_as_long
        from_the_end = np.arange(len(b.user)) + (a.offsets - b.offsets)[b.user + 1]
        ends = (from_the_end >= a.offsets[b.user]) & (
            a.truth.take(from_the_end, mode="clip") == b.truth
        )
        is_cut = is_prefix | (self._by_user(b.user, ends) == self.possible)
        rows = np.flatnonzero(is_equal[b.user])
        self.partner[rows], self.kind[rows] = facing[rows], Match.CERTAIN
        is_permuted = ~is_equal & is_as_long & (self.shared == b.counts)
        aligned = ~is_equal & ~is_permuted
        self._align(np.flatnonzero(aligned & (self.shared > 0)), self._omitted(is_cut))
        in_order = self._by_user(b.user, self.partner >= 0)
        aligned_partner = self.partner.copy()
        self._fill_gaps(aligned & (self.possible > 0))
        out_of_order = (self.shared - in_order) * aligned
        is_mixed = self._is_mostly_mixed(is_permuted, out_of_order) and self._asks_the_same()
        # Counts lose every truth of which a row is missing, so a mild disorder goes by the order.
        is_mild = 0 < 10 * out_of_order.sum() <= self.shared[aligned].sum()
        may_have_swaps = (is_mild or not is_mixed) and (in_order < self.shared).any()
        if may_have_swaps and self._allow_for_swaps(aligned_partner, is_permuted) and is_mixed:
            recurs = self.a_count[self.b_visit] > 1
            self.kind[recurs & (self.kind == Match.CERTAIN)], is_mixed = Match.IN_SUMS, False
        if not is_mixed:
            self._withhold_risky(aligned_partner)
        by_counts = self.possible > 0 if is_mixed else is_permuted
        if by_counts.any():
            self._match_by_counts(by_counts)
        kind, likeliest = np.empty_like(self.kind), np.empty_like(self.partner)
        kind[b.order], likeliest[b.order] = self.kind, a.order[self.partner]
        conflicts = int((self.possible - np.where(by_counts, self.shared, in_order)).sum())
        return kind, likeliest, conflicts

    def _is_mostly_mixed(self, is_permuted: Mask, out_of_order: Ints) -> bool:
        """Omissions cost the order little more than they cost the counts. Swaps cost it alone."""
        lacking = self.possible - self.shared
        has_swaps = out_of_order.sum() > max(self.shared.sum() / 50, 5 * lacking.sum(), 2)
        is_mixed = is_permuted | (out_of_order > (0 if has_swaps else self.shared / 10))
        is_varied = self._by_user(self.visitor, self.b_count > 0) > 1
        return bool(3 * self.shared[is_mixed].sum() > self.shared[is_varied & ~is_mixed].sum())

    def _asks_the_same(self) -> bool:
        """In any order. Another period of the same users would differ in its rare places."""
        distinct = (self._by_user(self.visitor, own > 0) for own in (self.a_count, self.b_count))
        both = np.count_nonzero(np.minimum(self.a_count, self.b_count))
        has_the_places = both >= 0.9 * np.minimum(*distinct).sum()
        return bool(has_the_places and self.shared.sum() >= 0.95 * self.possible.sum())
