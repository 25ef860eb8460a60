"""Which samples two runs have in common."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from llmmob_tui.analysis.remnant import Remnant
from llmmob_tui.model.columnar import Ints, Mask, TextColumn
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import Vocabulary
from llmmob_tui.reading.samples.matching import Matching, Samples, match
from llmmob_tui.reading.samples.sequences import Match


def shared_codes(a: Vocabulary, b: Vocabulary) -> Ints:
    """For each of B's ids: A's code, or else a new one."""
    return Vocabulary.merge([a.array, b.array])[1][1]


def samples_of(run: Run, user: Ints, truth: Ints, *, by_user: bool) -> Samples:
    """Where either table names no users, all rows are one sequence."""
    if by_user or not run.has_users:
        return Samples(user if by_user else np.zeros_like(user), truth, run.position)
    return Samples(np.zeros_like(user), truth, np.arange(len(run)))


def samples_of_both(a: Run, b: Run) -> tuple[Samples, Samples]:
    # Without a user column, `1.csv` and `2.csv` are one user each, but may be two seeds.
    are_numbered = len(a.users) == len(b.users) == 1 and a.users[0] != b.users[0]
    by_user = a.has_users and b.has_users and not are_numbered
    names = list[Ints | None]([None, None])
    first = samples_of(a, a.user, a.truth, by_user=by_user)
    user, truth = shared_codes(a.users, b.users), shared_codes(a.places, b.places)
    second = samples_of(b, user[b.user], truth[b.truth], by_user=by_user)
    if (ours := a.names or a.ids) and (theirs := b.names or b.ids):
        names[:] = np.split(TextColumn([*ours.chunks, *theirs.chunks]).distinct()[1], [len(a)])
    return (
        replace(first, name=names[0], question=a.question, file_offsets=a.file_offsets),
        replace(second, name=names[1], question=b.question, file_offsets=b.file_offsets),
    )


@dataclass(frozen=True, eq=False)
class Pairing:
    """Rows that are the same sample, in the order of run B."""

    a_rows: Ints
    b_rows: Ints
    truth_differs: int
    only_in_a: int
    only_in_b: int
    certain: Mask
    """For each pair, whether it is one sample. The others may be out of step."""
    b_doubtful: Ints
    """Rows of B that are in A too, but whose partner cannot be told. They are not paired."""
    a_doubtful: Ints
    """The likeliest partner of each."""
    is_chance: bool

    @property
    def doubtful(self) -> int:
        return len(self.b_doubtful)

    def remnant(
        self, a: Run, b: Run, among: Mask | None = None, kept: Mask | None = None
    ) -> Remnant:
        """Of the rows `among` B's. Pairs that are not `kept` are set aside like the doubtful."""
        a_rows, b_rows = np.r_[self.a_rows, self.a_doubtful], np.r_[self.b_rows, self.b_doubtful]
        order = np.argsort(b_rows, kind="stable")
        paired = np.pad(np.ones_like(self.certain) if kept is None else kept, (0, self.doubtful))
        certain = self.a_rows[self.certain], self.b_rows[self.certain]
        found = Remnant((a, b), (a_rows[order], b_rows[order]), paired[order], certain)
        return found if among is None else found.among(among[found.shared[1]])


def _with_known(found: Matching, known: Ints) -> Matching:
    is_taken = np.isin(found.partner, known[known >= 0])
    kind = np.select([known >= 0, is_taken], [Match.CERTAIN, Match.DOUBTFUL], found.kind)
    return replace(
        found, kind=kind, partner=np.where(is_taken | (known >= 0), known, found.partner)
    )


def pair(a: Run, b: Run, by_dataset: Callable[[], Ints | None] = lambda: None) -> Pairing:
    """`by_dataset` gives the partners that a dataset proves. It is asked if both runs lack rows."""
    found = match(*samples_of_both(a, b))
    both_lack_rows = found.count(Match.DIFFERS) < min(len(a), len(b))
    is_unsure = both_lack_rows and not found.is_chance and (found.kind == Match.IN_SUMS).any()
    if is_unsure and (known := by_dataset()) is not None:
        found = _with_known(found, known)
    b_rows, counts = (
        np.flatnonzero(found.kind >= Match.IN_SUMS),
        np.bincount(found.kind, minlength=5),
    )
    doubtful = np.flatnonzero(found.kind == Match.DOUBTFUL)
    return Pairing(
        found.partner[b_rows],
        b_rows,
        int(counts[Match.DIFFERS]),
        max(len(a) - found.count(Match.DIFFERS), 0),
        int(counts[Match.ALONE]),
        found.kind[b_rows] == Match.CERTAIN,
        doubtful,
        (found.partner if found.likeliest is None else found.likeliest)[doubtful],
        found.is_chance,
    )
