"""The learned baseline: a small neural network over each candidate place's part in the prompt.

It is fitted on prompts cut from train and valid, and sees of a target only its weekday and time.
`benchmarks/learned_validation.py` scores these features and settings on the validation split.
"""

from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from llmmob_tui.analysis.baselines import SAME_TIME_MINUTES, Candidates, Lengths, rank_by
from llmmob_tui.analysis.network import Batch, Network, fit_network
from llmmob_tui.analysis.prompts import Prompts, prompts_for_period
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Ints, Mask
from llmmob_tui.model.dataset import TEST, Dataset
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.run import Lists
from llmmob_tui.support import progress

SEED = 2308
_MOST_PROMPTS_A_PERIOD = 5000
_PROMPTS_A_BATCH = 100
# As in the test split, a history ends where the period starts and grows stale during it.
_PERIODS = [(start / 8, start / 8 + 0.25) for start in range(2, 7)]
_SATURDAY = 5
_ACTIVITY = "Fitting the learned baseline"


def features(candidates: Candidates) -> Floats:
    prompts, total, sample = candidates.prompts, candidates.total, candidates.sample
    data, (stays, samples), target = prompts.dataset, prompts.stays, prompts.target
    apart, age, follows = (
        candidates.minutes_from_target,
        candidates.age,
        candidates.follows_last_place,
    )
    weekday, target_weekday = data.weekday[stays], data.weekday[target][samples]
    same_day_type = (weekday >= _SATURDAY) == (target_weekday >= _SATURDAY)
    nearness = np.exp(-((apart / SAME_TIME_MINUTES) ** 2))
    near, followed, decay = total(nearness), total(follows), np.exp(np.log(0.9) * age)
    # The prompt gives no dates, so time since the last stay is known only within the week.
    week_minute = data.weekday * 24 * 60 + data.minute
    since_last = (week_minute[target] - week_minute[target - 1]) % (7 * 24 * 60)

    def share(weights: Floats) -> Floats:
        shares: Floats = weights / (np.bincount(sample, weights)[sample] + 0.5)
        return shares

    counts: list[Floats | Ints] = [
        total(),
        total(stays >= prompts.context_start[samples]),
        total(decay),
        candidates.least(age),
        candidates.least(apart),
        near,
        total(nearness * same_day_type),
        total(nearness * decay),
        total(weekday == target_weekday),
        followed,
        total(follows * nearness),
        np.bincount(sample)[sample],
        since_last[sample],
    ]
    shares = [share(near), near / counts[0], total(same_day_type) / counts[0], share(followed)]
    angle = data.minute[target] * (2 * np.pi / (24 * 60))
    is_last = candidates.place == prompts.last_place[sample]
    columns = [*counts, *shares, np.sin(angle)[sample], np.cos(angle)[sample], is_last]
    inputs = np.array(columns, np.float32)
    np.log1p(inputs[: len(counts)], out=inputs[: len(counts)])
    return inputs.T


def _batches(prompts: Prompts) -> Iterator[Batch]:
    for samples in prompts.batches(np.arange(len(prompts))):
        own = Candidates.of(prompts.take(samples))
        inputs, sizes = features(own), np.bincount(own.sample)
        chosen, edges = own.place == own.prompts.truth[own.sample], columnar.offsets_of(sizes)
        for start in range(0, len(sizes), _PROMPTS_A_BATCH):
            end = min(start + _PROMPTS_A_BATCH, len(sizes))
            items = slice(edges[start], edges[end])
            yield Batch(np.ascontiguousarray(inputs[items]), sizes[start:end], chosen[items])


def fit(dataset: Dataset, usable: Mask, history: int, context: int) -> Network:
    """Fit on the `usable` stays, which come first among each user's."""
    rng = np.random.default_rng(SEED)
    counts = np.bincount(dataset.user, usable)[dataset.user]
    way_through = columnar.occurrence(dataset.user) / np.maximum(counts, 1)
    batches: list[Batch] = []
    for start, end in _PERIODS:
        progress.report(_ACTIVITY, 0)
        period = usable & (way_through >= start) & (way_through < end)
        prompts = prompts_for_period(dataset, period, history, context)
        answerable = rng.permutation(np.flatnonzero(prompts.truth_in_prompt))
        if len(answerable):
            batches += _batches(prompts.take(answerable[:_MOST_PROMPTS_A_PERIOD]))
    if all(batch.chosen.all() for batch in batches):
        raise LlmmobError(f"{dataset.path}: too few stays in train and valid to fit a model")
    return fit_network(batches, rng, _ACTIVITY)


def learned(prompts: Prompts, lengths: Lengths) -> Lists:
    dataset = prompts.dataset
    # The matrices are small, so more threads would only take cores from others.
    with threadpool_limits(1):
        network = fit(dataset, dataset.split != TEST, lengths.history, lengths.context)
        return rank_by(lambda own: network.scores(features(own)), prompts, lengths)
