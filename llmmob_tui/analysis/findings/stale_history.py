"""`stale-history`: the prompt's history stands still while the user moves on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from llmmob_tui.analysis.baselines import rank_places
from llmmob_tui.analysis.context import Context
from llmmob_tui.analysis.findings.finding import Finding, is_clearly_more
from llmmob_tui.analysis.prompts import Prompts
from llmmob_tui.analysis.study import Study
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.dataset import Dataset
from llmmob_tui.model.run import Lists

_LEAST_GAIN = 0.01
_IN_ORDER = 0.8


class _Timeline(NamedTuple):
    """The samples of a run in a table that has all of each user's stays, in order."""

    rows: Ints
    stays: Prompts
    """For each of the rows, every stay before its target, all as context."""
    length: int
    """That of the run's own prompts."""


def _from_dataset(study: Study, context: Context) -> _Timeline:
    rows = np.flatnonzero(context.known)
    data, target = context.prompts.dataset, context.prompts.target[context.sample[rows]]
    first = data.user.searchsorted(data.user[target])
    length = study.options.history + study.options.context
    return _Timeline(rows, Prompts(data, target, first, first, first), length)


def _stands_still(prompts: Prompts, later: Ints) -> Mask:
    """Whether each of the `later` prompts is as long as the one before it, and begins alike."""
    lengths, places = prompts.lengths, prompts.dataset.place[prompts.stays[0]]
    start = columnar.offsets_of(lengths)
    half = np.where(lengths[later] == lengths[later - 1], lengths[later] // 2, 0)
    own, other = (places[columnar.ranges(start[at], half)] for at in (later, later - 1))
    is_still: Mask = (half > 0) & ~Lists(own, columnar.offsets_of(half)).any(own != other)
    return is_still


def _stays_at(data: Dataset, stays: Ints) -> Dataset:
    columns = data.user, data.place, data.day, data.minute, data.weekday, data.duration, data.split
    return Dataset(data.path, data.users, data.places, *(column[stays] for column in columns))


def _from_samples(context: Context) -> _Timeline | None:
    """Each user's first prompt, followed by the targets of that user's samples."""
    rows = np.flatnonzero(context.known)
    rows = rows[np.argsort(context.run.user[rows], kind="stable")]
    prompts = context.prompts.take(context.sample[rows])
    is_first = np.diff(context.run.user[rows], prepend=-1) > 0
    later = np.flatnonzero(~is_first)
    # Rows that are not in time order would put the future into the history.
    follows = prompts.last_place[later] == prompts.truth[later - 1]
    if not len(later) or follows.mean() < _IN_ORDER:
        return None
    if _stands_still(prompts, later).mean() < 0.5:
        return None
    starts = np.column_stack([prompts.history_start, prompts.context_start, prompts.target])
    lengths = np.column_stack([prompts.history_end, prompts.target, prompts.target + 1]) - starts
    lengths[later, :2] = 0
    stays = _stays_at(prompts.dataset, columnar.ranges(starts.ravel(), lengths.ravel()))
    edges = columnar.offsets_of(lengths.sum(axis=1))
    first = np.maximum.accumulate(np.where(is_first, edges[:-1], 0))
    timeline = Prompts(stays, edges[1:] - 1, first, first, first)
    return _Timeline(rows, timeline, int(np.median(prompts.lengths)))


def _latest(stays: Prompts, length: int) -> Prompts:
    return replace(stays, context_start=np.maximum(stays.context_start, stays.target - length))


def _outcomes(baseline: str, prompts: Prompts) -> tuple[Mask, Mask]:
    """Whether each prompt holds the truth, and whether the baseline ranks it first."""
    ranked = rank_places(baseline, replace(prompts, offered=None), 0, 0, depth=1)
    return prompts.truth_in_prompt, ranked.first() == prompts.truth


def find(study: Study) -> Finding | None:
    if not (context := study.context) or not context.known.any():
        return None
    is_dataset = context.origin == "dataset"
    if not (timeline := _from_dataset(study, context) if is_dataset else _from_samples(context)):
        return None
    rows, stays, length = timeline
    baseline = "markov" if study.lacking("times") else "same-time"
    held, hits = _outcomes(baseline, context.prompts.take(context.sample[rows]))
    fresh_held, fresh_hits = fresh = _outcomes(baseline, _latest(stays, length))
    before, after = float(hits.mean()), float(fresh_hits.mean())
    if after - before < _LEAST_GAIN or not is_clearly_more(fresh_hits, hits):
        return None
    lengths = []
    for count in sorted({max(length // 4, 1), max(length // 2, 1), length, 2 * length}):
        own = fresh if count == length else _outcomes(baseline, _latest(stays, count))
        lengths.append(
            {"stays": count, "ceiling": float(own[0].mean()), "acc@1": float(own[1].mean())}
        )
    return Finding(
        f"The history is stale: with the latest {length} stays, {baseline} rises from "
        f"{before:.3f} to {after:.3f}. That is a baseline's Acc@1, not the model's.",
        study.mask(rows[fresh_hits & ~hits]),
        after - before,
        {
            "baseline": baseline,
            "stays": length,
            "acc@1_baseline": before,
            "acc@1_baseline_latest": after,
            "ceiling": float(held.mean()),
            "ceiling_latest": float(fresh_held.mean()),
            "lengths": lengths,
        },
        detail="The samples are those that the baseline gets right only with the latest stays. "
        f"Ceiling and {baseline}'s Acc@1 are {held.mean():.3f} and {before:.3f} as prompted; "
        + "; ".join(
            f"{own['ceiling']:.3f} and {own['acc@1']:.3f} with the latest {own['stays']}"
            for own in lengths
        )
        + ".",
    )
