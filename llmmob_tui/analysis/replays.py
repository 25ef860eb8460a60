"""Stretches that answer earlier samples again in the place of others, and are scored as given."""

from collections.abc import Iterator, Sequence

import numpy as np

from llmmob_tui.analysis.equal_rows import first_equal
from llmmob_tui.analysis.study import Study, per_study
from llmmob_tui.model.check_result import CheckResult
from llmmob_tui.model.columnar import Floats, Mask
from llmmob_tui.model.keys import codes_of, distinct_of, firsts_of
from llmmob_tui.model.run import Run
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.sequences import Match
from llmmob_tui.reading.samples.stretches import WIDTH, Stretch, Stretches, is_beyond_chance
from llmmob_tui.support.wording import quoted

_SHORTEST, _FEWEST_PLACES, _SHORT_WIDTH = 5, 3, 4
_BITS_IN_REASONS = 11
"""Just reached by the shortest stretch, where a user's five reasons all come a second time."""


def _bits_in_reasons(run: Run, stretches: Sequence[Stretch]) -> Floats:
    """How surprising it is that each row has an earlier row's reason, for the stretches' users.

    That grows with the user's choice of reasons and falls with the use of this one, so stock text
    and templates with few fillings count for nothing.
    """
    users = np.concatenate([run.user[own.rows] for own in stretches])
    rows, bits = np.flatnonzero(np.isin(run.user, users)), np.zeros(len(run))
    user = run.user[rows]
    reason = codes_of(user, run.details.texts["reason"].take(rows).distinct()[1])
    choice, other_uses = np.bincount(user[firsts_of(reason)]), np.bincount(reason) - 1
    bits[rows] = np.log2(np.maximum(choice[user] / np.maximum(other_uses[reason], 1), 1))
    return bits


def _replays(study: Study) -> Iterator[Stretch]:
    run, attached = study.run, study.attachment
    if run.answer is None:
        return
    rows = Rows(run.user, run.truth, run.answer, run.file_of(np.arange(len(run))))
    visits = rows.visits

    def is_varied(stretch: Stretch) -> bool:
        places = distinct_of(run.truth[stretch.rows])
        return stretch.stop - stretch.start >= _SHORTEST and len(places) >= _FEWEST_PLACES

    if attached:
        # The dataset settles it: a replay is what it does not have, however short.
        is_foreign = attached.are(Match.ALONE, Match.DIFFERS)
        for stretch in Stretches(visits, _SHORT_WIDTH) if is_foreign.any() else ():
            if is_varied(stretch) and 3 * is_foreign[stretch.rows].mean() >= 1:
                yield stretch
        return
    yield from (own for own in Stretches(visits, WIDTH) if is_beyond_chance(rows, visits, own))
    word_for_word = Stretches(first_equal(study), _SHORT_WIDTH)
    if equal := [own for own in word_for_word if own.times == 2 and is_varied(own)]:
        bits = _bits_in_reasons(run, equal)
        yield from (own for own in equal if bits[own.rows].sum() >= _BITS_IN_REASONS)


@per_study
def replays(study: Study) -> list[Stretch]:
    return list(_replays(study))


def replayed(study: Study) -> Mask:
    found = study.mask(())
    for stretch in replays(study):
        found[stretch.rows] = True
    return found


def replay_results(study: Study) -> Iterator[CheckResult]:
    """One for each user's part of each replay."""
    run = study.run
    for stretch in replays(study):
        edges = np.flatnonzero(np.diff(run.user[stretch.rows])) + stretch.start + 1
        for start, stop in zip([stretch.start, *edges], [*edges, stretch.stop], strict=True):
            own, user = stretch.within(int(start), int(stop)), run.users[run.user[start]]
            first, last, source = run.position[[start, stop - 1, own.source]].tolist()
            count = own.stop - own.start
            what = f"samples {source}–{source + count - 1}" if source else f"first {count} samples"
            message = f"positions {first}–{last} of user {user} replay the user's {what}"
            where = f"user:{quoted(user)} position:{first}..{last}"
            yield CheckResult("replay", True, count, message, *run.location(own.start), where)
