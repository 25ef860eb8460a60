"""`weak-slice`: where the run falls furthest below its best baseline.

A search over many slices always turns one up. So it is made on half of the users, and what it
finds is tested once, on the other half. Then the halves change places.
"""

from collections.abc import Callable, Iterator, Sequence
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


@dataclass(frozen=True)
class _Half:
    """The arrays have one item for each of the `members`. Lead and surplus are weighted."""

    members: Ints
    unit: Ints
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
    return _Half(members, own, weight, gap, lead, weight * (ours - usual))


def _is_weak(half: _Half, total: Callable[[Floats | Ints | None], Floats]) -> Mask:
    """Whether slices are far enough below the baseline and the rest. `total` sums over each."""
    sizes, weight = total(None), total(half.weight)
    # A centred sum, divided by this, is the mean inside the slice less the mean outside.
    enough = -_LEAST_GAP * weight * (1 - weight / half.weight.sum())
    is_weak: Mask = (sizes >= FEWEST_SAMPLES) & (sizes < len(half.members))
    is_weak &= total(half.gap) <= -_LEAST_GAP * sizes
    is_weak &= (total(half.lead) <= enough) & (total(half.surplus) <= enough)
    return is_weak


def _scored(slicing: Slicing, half: _Half) -> Iterator[tuple[float, Slice]]:
    """Each weak slice, with its lead in standard errors."""
    total = partial(slicing.totals, slicing.cell[half.members])
    lead, variance = total(half.lead), total(half.weight**2) * (1 - total(None) / len(half.members))
    for index in np.flatnonzero(_is_weak(half, total)).tolist():
        yield lead[index] / np.sqrt(variance[index]), Slice(slicing, index)


def _confirming_z(found: Slice, half: _Half) -> float:
    """How clearly the users of this half fall further behind inside the slice than outside."""
    inside = found.members[half.members]
    if not _is_weak(half, lambda weights: np.bincount(inside, weights, 2) * 1.0)[1]:
        return 0.0
    contrast = inside - np.average(inside, weights=half.weight)
    lead, surplus = (
        -sign_z(np.bincount(half.unit, contrast * own)) for own in (half.lead, half.surplus)
    )
    return lead if surplus >= _OWN_FAULT_Z else 0.0


def weakest(ways: Sequence[Slicing], unit: Ints, hits: Mask, rival_hits: Mask) -> Confirmed | None:
    """The arrays have one item a sample. Units are numbered from 0."""
    if not unit.any():
        return None
    # Dealt out by size, so that the halves are about equal.
    sizes = np.bincount(unit)
    order = np.lexsort((np.random.default_rng(SEED).random(len(sizes)), sizes))
    side = (np.argsort(order) % 2)[unit]
    halves = [_half(np.flatnonzero(side == own), unit, hits, rival_hits) for own in (0, 1)]
    confirmed = []
    for searched, held_out in (halves, halves[::-1]):
        scored = (item for slicing in ways for item in _scored(slicing, searched))
        _, found = min(scored, key=lambda item: item[0], default=(0, None))
        if found and (z := _confirming_z(found, held_out)) >= _CONFIRMING_Z:
            confirmed.append(Confirmed(found, z))
    return max(confirmed, key=lambda item: item.z, default=None)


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
