"""`weak-slice`: where the run falls furthest below its best baseline.

A search over many slices always turns one up. So it is made on half of the users, and what it
finds is tested once, on the other half. Then the halves change places.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from llmmob_tui.analysis.findings.finding import FEWEST_SAMPLES, Finding, sign_z
from llmmob_tui.analysis.findings.rivals import rivals_of
from llmmob_tui.analysis.findings.slices import Slice, Slicing, slicings
from llmmob_tui.analysis.statistics import SEED, units_of
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.columnar import Floats, Ints, Mask

_LEAST_GAP = 0.05
_CONFIRMING_Z = 2.2
"""One-sided p = 0.014 for each of the two halves."""
_OWN_FAULT_Z = 1.65
_MOST_BUNDLES = 500


@dataclass(frozen=True)
class _Half:
    """The arrays have one item for each of the `members`. Lead and surplus are weighted."""

    members: Ints
    bundle: Ints
    """The user or, where there are many, one of some independent sets of users."""
    weight: Floats
    gap: Ints
    """The run's hit less the baseline's."""
    lead: Floats
    """The gap less its mean."""
    surplus: Floats
    """The run's hit less its rate among the samples where the baseline did alike.

    A slice where only the baseline is unusually good has a gap, but no lack of surplus.
    """


class Confirmed(NamedTuple):
    slice: Slice
    z: float


def _half(members: Ints, unit: Ints, hits: Mask, rival_hits: Mask) -> _Half:
    own, ours, theirs = unit[members], hits[members], rival_hits[members].astype(np.int8)
    # One user's samples are alike, so a busy user counts for less than their number.
    weight, gap = np.bincount(own)[own] ** -0.5, ours - theirs
    usual = np.bincount(theirs, weight * ours)[theirs] / np.bincount(theirs, weight)[theirs]
    lead = weight * (gap - np.average(gap, weights=weight))
    return _Half(members, own % _MOST_BUNDLES, weight, gap, lead, weight * (ours - usual))


def _weakness(slicing: Slicing, half: _Half) -> Floats:
    """For each slice, how clearly users fall further behind in it than outside; 0 if slightly."""
    total = partial(slicing.totals, half.members, half.bundle)
    sizes, gaps, weight = (total(own).sum(axis=0) for own in (None, half.gap, half.weight))
    share = weight / half.weight.sum()
    is_weak = (sizes >= FEWEST_SAMPLES) & (gaps <= -_LEAST_GAP * sizes) & (sizes < len(half.gap))
    z = []
    for values in (half.lead, half.surplus):
        contrast = total(values) - np.outer(np.bincount(half.bundle, values), share)
        # Divided by all but the first factor, the sum is the mean inside less the mean outside.
        is_weak &= contrast.sum(axis=0) <= -_LEAST_GAP * weight * (1 - share)
        z.append(-sign_z(contrast))
    return np.where(is_weak & (z[1] >= _OWN_FAULT_Z), z[0], 0)


def weakest(ways: Sequence[Slicing], unit: Ints, hits: Mask, rival_hits: Mask) -> Confirmed | None:
    """The arrays have one item a sample. Units are numbered from 0."""
    if not ways or not unit.any():
        return None
    # Dealt out by size, so that the halves are about equal.
    sizes = np.bincount(unit)
    order = np.lexsort((np.random.default_rng(SEED).random(len(sizes)), sizes))
    number, side = np.divmod(np.argsort(order)[unit], 2)
    halves = [_half(np.flatnonzero(side == own), number, hits, rival_hits) for own in (0, 1)]
    a, b = (np.concatenate([_weakness(way, half) for way in ways]) for half in halves)
    tested = [
        (held_out[own.argmax()], own.argmax()) for own, held_out in ((a, b), (b, a)) if own.any()
    ]
    z, index = max(tested, default=(0, 0))
    if z < _CONFIRMING_Z:
        return None
    slices = [Slice(way, own) for way in ways for own in range(len(way.start))]
    return Confirmed(slices[index], float(z))


def find(study: Study) -> Finding | None:
    if not (rivals := rivals_of(study)):
        return None
    run, rival = study.run, rivals[0]
    hits, theirs = run.rank[rival.rows] == 1, rival.hits
    ways = slicings(study, rival.rows)
    if not (found := weakest(ways, units_of([(run, rival.rows)]), hits, theirs)):
        return None
    inside, where = found.slice.members, found.slice.filter
    ours_in, theirs_in, ours_out, theirs_out = (
        float(own[part].mean()) for part in (inside, ~inside) for own in (hits, theirs)
    )
    if ours_in - theirs_in >= ours_out - theirs_out:
        return None
    return Finding(
        f"Where {where}, Acc@1 is {ours_in:.3f} against {theirs_in:.3f} for {rival.name}; "
        f"elsewhere it is {ours_out:.3f} against {theirs_out:.3f}.",
        found.slice.samples,
        float(inside.mean()) * (theirs_in - ours_in - max(theirs_out - ours_out, 0)),
        {
            "field": found.slice.slicing.name,
            "baseline": rival.name,
            "acc@1": ours_in,
            "acc@1_baseline": theirs_in,
            "acc@1_elsewhere": ours_out,
            "acc@1_baseline_elsewhere": theirs_out,
            "z": found.z,
        },
        where,
        f"Found among half of the {'users' if run.has_users else 'samples'}, "
        "and confirmed on the other half.",
    )
