"""`weak-slice`: where the run falls furthest below its best baseline.

A search over many slices always turns one up. So it is made on half of the users, and what it
finds is tested once, on the other half. Then the halves change places.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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


@dataclass(frozen=True)
class _Half:
    members: Ints
    unit: Ints
    weight: Floats
    surplus: Floats
    """The run's hit, less its usual rate where the baseline does as it did here. Weighted."""
    gap: Ints
    """The run's hit less the baseline's."""


class Confirmed(NamedTuple):
    slice: Slice
    z: float


def _half(members: Ints, unit: Ints, hits: Mask, rival_hits: Mask) -> _Half:
    own, ours, theirs = unit[members], hits[members], rival_hits[members].astype(np.int8)
    # One user's samples are alike, so a busy user counts for less than their number.
    weight = np.bincount(own)[own] ** -0.5
    usual = np.bincount(theirs, weight * ours)[theirs] / np.bincount(theirs, weight)[theirs]
    return _Half(members, own, weight, weight * (ours - usual), ours - theirs)


def _scored(slicing: Slicing, half: _Half) -> Iterator[tuple[float, Slice]]:
    """Each slice that is below the baseline, with the standardised surplus of its samples."""
    cell = slicing.cell[half.members]
    values = None, half.gap, half.surplus, half.weight**2
    sizes, gaps, surplus, spread = (slicing.totals(cell, own) for own in values)
    fits = (sizes >= FEWEST_SAMPLES) & (sizes < len(cell)) & (gaps <= -_LEAST_GAP * sizes)
    for index in np.flatnonzero(fits).tolist():
        variance = spread[index] * (1 - sizes[index] / len(cell))
        yield surplus[index] / np.sqrt(variance), Slice(slicing, index)


def _confirming_z(found: Slice, half: _Half) -> float:
    """How clearly the users of this half do worse inside the slice than outside."""
    inside = found.members[half.members]
    if not inside.any() or half.gap[inside].mean() > -_LEAST_GAP:
        return 0.0
    contrast = inside - np.average(inside, weights=half.weight)
    return -sign_z(np.bincount(half.unit, contrast * half.surplus))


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
        score, found = min(scored, key=lambda item: item[0], default=(0, None))
        if found and score < 0 and (z := _confirming_z(found, held_out)) >= _CONFIRMING_Z:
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
