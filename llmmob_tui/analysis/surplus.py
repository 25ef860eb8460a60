"""Rows of a run that its dataset has no samples for: repeats, or stays that other rules ask."""

from dataclasses import replace

import numpy as np

from llmmob_tui.analysis.attachment import Attachment, in_shared_codes
from llmmob_tui.analysis.prompts import Prompts
from llmmob_tui.model.columnar import Ints, occurrence
from llmmob_tui.model.dataset import TEST
from llmmob_tui.model.keys import codes_of, match_in_order, sample_keys
from llmmob_tui.model.problems import Problem
from llmmob_tui.model.run import Run
from llmmob_tui.reading.samples.matching import Samples
from llmmob_tui.reading.samples.sequences import Match
from llmmob_tui.support.wording import counted

_REPEATS_A_STRANGER = 100
"""Further samples would also bring places at which the dataset never has their user."""
_STRANGERS_BEYOND_CHANCE = 10
_SHORTEST_RESTART = 3


def _outnumber_the_stays(ours: Samples, rows: Ints, prompts: Prompts, stay: Ints) -> bool:
    """Whether, between two rows whose `stay` is known, more are at a place than stays are."""
    dataset = prompts.dataset
    rows = rows[np.argsort(sample_keys(ours.user, ours.position)[rows], kind="stable")]
    user, stay, index = ours.user[rows], stay[rows], np.arange(len(rows))
    before = np.maximum.accumulate(np.where(stay >= 0, index, 0))
    after = np.minimum.accumulate(np.where(stay >= 0, index, index[-1])[::-1])[::-1]
    has_before, has_after = ((stay[own] >= 0) & (user[own] == user) for own in (before, after))
    by_period = sample_keys(dataset.user, dataset.split == TEST)
    first, tested, end = (by_period.searchsorted(sample_keys(user, np.array(n))) for n in range(3))
    # Another split may begin before the test period, and need not ask every stay.
    reach = np.maximum(stay[after] - 2 * (after - user.searchsorted(user)), first)
    start = np.where(has_after, np.minimum(reach, tested), tested)
    start = np.where(has_before, stay[before] + 1, start)
    end = np.where(has_after, stay[after], end)
    unknown = (stay < 0) & (start <= end)
    place, start, end = ours.truth[rows][unknown], start[unknown], end[unknown]
    return bool((occurrence(codes_of(start, end, place)) >= prompts.count(place, start, end)).any())


def _restarts(ours: Samples, attached: Attachment) -> bool:
    """Whether a user's first rows come twice, while other stays precede the first sample."""
    prompts, alone = attached.prompts, np.bincount(ours.user, attached.are(Match.ALONE))
    order, owner = np.argsort(ours.user, kind="stable"), prompts.dataset.user[prompts.target]
    starts = ours.user[order].searchsorted(np.arange(len(alone) + 1))
    for user in np.intersect1d(np.flatnonzero(alone >= _SHORTEST_RESTART), owner).tolist():
        truths, count = ours.truth[order[starts[user] : starts[user + 1]]], int(alone[user])
        earlier = prompts.dataset.place[: prompts.target[owner.searchsorted(user)]][-count:]
        again = truths[count : 2 * count]
        if np.array_equal(truths[:count], again) and not np.array_equal(earlier, again):
            return True
    return False


def _stranger_rate(prompts: Prompts, ours: Samples) -> float:
    """Of these users' test stays that are no sample, the share at a place that no sample has."""
    dataset = prompts.dataset
    unasked = (dataset.split == TEST) & np.isin(dataset.user, ours.user)
    unasked[prompts.target] = False
    visits = sample_keys(dataset.user, dataset.place)
    return float((~np.isin(visits[unasked], visits[prompts.target])).sum() / max(unasked.sum(), 1))


def _is_in_order(attached: Attachment) -> bool:
    """Otherwise a row between two samples need not be a stay between them."""
    found = attached.matching
    return not attached.are(Match.IN_SUMS).any() and 100 * found.conflicts <= len(found.kind)


def _with_users(ours: Samples, attached: Attachment) -> Samples:
    """A row is taken for the user's whose sample comes next, since further stays come first."""
    known, prompts = np.flatnonzero(attached.sample >= 0), attached.prompts
    following = known.take(known.searchsorted(np.arange(len(ours.user))), mode="clip")
    return replace(ours, user=prompts.dataset.user[prompts.target[attached.sample[following]]])


def _are_repeats(
    run: Run, ours: Samples, rows: Ints, extra: int, prompts: Prompts, attached: Attachment | None
) -> bool:
    """No rule of cutting samples from the dataset's stays would give these rows."""
    stay = np.full(len(run), -1)
    if attached and not _is_in_order(attached):
        attached = None
    if attached:
        stay[attached.agrees] = prompts.target[attached.sample[attached.agrees]]
        ours = ours if run.has_users else _with_users(ours, attached)
    elif not run.has_users:
        tested = prompts.dataset.place[prompts.dataset.split == TEST]
        return bool((match_in_order(ours.truth[rows], tested) < 0).any())
    return (
        extra * _stranger_rate(prompts, ours) >= _STRANGERS_BEYOND_CHANCE
        or _outnumber_the_stays(ours, rows, prompts, stay)
        or (attached is not None and _restarts(ours, attached))
    )


def surplus(run: Run, prompts: Prompts, attached: Attachment | None) -> Problem | None:
    """A user who is at a place more often than in the dataset's samples may be counted twice.

    That needs no order, so it holds for pooled runs too, which may not attach. A row in another
    sample's place is scored as given, and left to `check`.
    """
    if attached and not attached.are(Match.ALONE).any():
        return None
    theirs, ours = in_shared_codes(run, prompts)
    visit = codes_of(np.r_[theirs.user, ours.user], np.r_[theirs.truth, ours.truth])
    room = np.bincount(visit[: len(prompts)], minlength=visit.max() + 1)
    rows = np.flatnonzero(~attached.are(Match.DIFFERS)) if attached else np.arange(len(run))
    visit = visit[len(prompts) :][rows]
    extra, strangers = rows[occurrence(visit) >= room[visit]], rows[room[visit] == 0]
    are_familiar = len(extra) > _REPEATS_A_STRANGER * len(strangers)
    if not len(extra) or not (attached or (run.has_users and are_familiar)):
        return None
    dataset, count = prompts.dataset.path, counted(len(extra), "row")
    alone = np.flatnonzero(attached.are(Match.ALONE)) if attached else extra
    familiar = rows[room[visit] > 0]
    if are_familiar and _are_repeats(run, ours, familiar, len(extra), prompts, attached):
        cause = (
            f"samples are scored twice: {count} more than {dataset} has of "
            "the same user and true place. If the files are runs of their own, write alike_files "
            '= "runs" in llmmob.toml; if a job stepped back, `llmmob check` finds the rows'
        )
        return Problem(*run.location(int(alone[0])), cause)
    cause = f"{count} scored that {dataset} has no samples for"
    return Problem(*run.location(int(np.r_[strangers, alone][0])), cause, left_out=False)
