"""Stretches that answer earlier samples again in the place of others, and are scored as given."""

from collections.abc import Iterator, Sequence

import numpy as np

from llmmob_tui.analysis.equal_rows import first_equal
from llmmob_tui.analysis.study import Study, per_study
from llmmob_tui.model.check_result import CheckResult
from llmmob_tui.model.columnar import Floats, Mask
from llmmob_tui.model.keys import codes_of, distinct_of
from llmmob_tui.model.run import Run
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.sequences import Match
from llmmob_tui.reading.samples.stretches import Stretch, Stretches, asks_anew, is_beyond_chance
from llmmob_tui.support.wording import quoted

_SHORTEST, _FEWEST_PLACES, _SHORT_WIDTH = 5, 3, 4
_WIDTH = 8
"""Half of what reading looks for, since `check` can afford to weigh more stretches."""
_BITS_IN_REASONS = 18


def _bits_in_reasons(run: Run, stretches: Sequence[Stretch]) -> Floats:
    """For the users of these stretches, how surprising it is that a reason comes again.

    That goes by how many of a user's reasons recur apart from their copy in a stretch, so stock
    text and templates count for next to nothing.
    """
    has_copy = np.zeros(len(run), np.bool_)
    for own in stretches:
        has_copy[own.rows] = has_copy[own.earlier] = True
    rows = np.flatnonzero(np.isin(run.user, run.user[has_copy]))
    user = run.user[rows]
    reason = codes_of(user, run.details.texts["reason"].take(rows).distinct()[1])
    recurs = np.bincount(reason)[reason] > 1 + has_copy[rows]
    bits: Floats = np.log2((np.bincount(user) + 2) / (np.bincount(user, recurs) + 1))
    return bits


def _replays(study: Study) -> Iterator[Stretch]:
    run, attached = study.run, study.attachment
    if run.answer is None:
        return
    file = run.file_of(np.arange(len(run)))
    rows = Rows(run.user, run.truth, run.answer, file, question=run.question)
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
    for own in Stretches(visits, _WIDTH):
        if is_beyond_chance(rows, visits, own) and not asks_anew(rows, own.rows, own.earlier):
            yield own
    word_for_word = Stretches(first_equal(study), _SHORT_WIDTH)
    if equal := [own for own in word_for_word if own.times == 2 and is_varied(own)]:
        bits = _bits_in_reasons(run, equal)
        yield from (own for own in equal if bits[run.user[own.rows]].sum() >= _BITS_IN_REASONS)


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
