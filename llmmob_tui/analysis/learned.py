"""The learned baseline: a small neural network over each candidate place's part in the prompt.

It is fitted on prompts cut from train and valid, and sees of a target only its weekday and time.
`benchmarks/learned_validation.py` scores these features and settings on the validation split.
"""

import math
from collections.abc import Iterator

import numpy as np
from threadpoolctl import threadpool_limits

from llmmob_tui.analysis.baselines import (
    MINUTES_A_DAY,
    SAME_TIME_MINUTES,
    Candidates,
    Lengths,
    Scorer,
    rank_by,
)
from llmmob_tui.analysis.prompts import Prompts, prompts_for_period
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Ints, Mask
from llmmob_tui.model.dataset import TEST, Dataset
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.run import Lists
from llmmob_tui.support import progress

SEED = 2308
_MOST_PROMPTS_A_PERIOD = 5000
# Most candidates are wrong. Dropping those at random raises all odds alike, which keeps the order.
_MOST_WRONG_PLACES_A_PERIOD = 16_000
# As in the test split, a history ends where the period starts and grows stale during it.
_PERIODS = [(start / 8, start / 8 + 0.25) for start in range(2, 7)]
_HIDDEN_UNITS = 32
# Fewer and larger batches settle the weights at the end. A small dataset gets as many steps.
_STEPS_BY_EPOCH = (200, 200, 100, 50, 25)
# A feature that varies by no more than rounding, as durations do where there are none, is ignored.
_NO_SPREAD = 1e-4
_MINUTES_A_WEEK = 7 * MINUTES_A_DAY
_CLOSE_MINUTES = 30
_SATURDAY = 5
_ACTIVITY = "Fitting the learned baseline"


def features(candidates: Candidates) -> Floats:
    """A row for each candidate. Counts and minutes have long tails, so all are in logarithms."""
    prompts, total, sample = candidates.prompts, candidates.total, candidates.sample
    data, (stays, samples), target = prompts.dataset, prompts.stays, prompts.target
    apart, age, follows = (
        candidates.minutes_from_target,
        candidates.age,
        candidates.follows_last_place,
    )
    is_last, has_previous = age == 0, np.roll(age > 0, 1)
    in_context = stays >= prompts.context_start[samples]
    place, is_weekend = data.place[stays], data.weekday[target] >= _SATURDAY
    same_day_type = (data.weekday[stays] >= _SATURDAY) == is_weekend[samples]
    nearness = np.exp(-((apart / SAME_TIME_MINUTES) ** 2))
    decay = np.exp(np.log(0.9) * age)
    count, near, followed = total(), total(nearness), total(follows)
    # The prompt gives no dates, so the time between two stays is known only within the week.
    week_minute = data.weekday * MINUTES_A_DAY + data.minute
    start = week_minute[stays]
    since = (week_minute[target][samples] - start) % _MINUTES_A_WEEK
    since_last, since_previous = since[is_last], np.diff(start, prepend=0) % _MINUTES_A_WEEK
    like_gap = has_previous * np.exp(
        -((np.log1p(since_previous) - np.log1p(since_last)[samples]) ** 2)
    )
    duration = np.maximum(data.duration[stays], 0)
    clock = data.minute[target] * (2 * np.pi / MINUTES_A_DAY)

    def share(weights: Floats) -> Floats:
        shares: Floats = weights / (np.bincount(sample, weights)[sample] + 0.5)
        return shares

    of_place: list[Floats | Ints] = [
        count,
        total(in_context),
        total(decay),
        candidates.least(age),
        candidates.least(np.where(in_context, since, _MINUTES_A_WEEK)),
        total(is_last),
        total(duration) / count,
        candidates.least(apart),
        total(np.exp(-apart / _CLOSE_MINUTES)),
        near,
        share(near),
        total(nearness * same_day_type),
        total(nearness * decay),
        followed,
        share(followed),
        total(follows * nearness),
        total(like_gap),
        total(follows * like_gap),
    ]
    of_prompt: list[Floats | Ints | Mask] = [
        np.bincount(sample),
        np.bincount(samples, has_previous & (place == np.roll(place, 1))),
        since_last,
        np.maximum(since_last - duration[is_last], 0),
        is_weekend,
        1 + np.sin(clock),
        1 + np.cos(clock),
    ]
    columns = [*of_place, *np.array(of_prompt, np.float32)[:, sample]]
    logarithms: Floats = np.log1p(np.array(columns, np.float32)).T
    return logarithms


def _examples(
    dataset: Dataset, usable: Mask, lengths: Lengths, rng: np.random.Generator
) -> Iterator[tuple[Floats, Mask]]:
    """Blocks of candidates' features, and whether each is its prompt's truth."""
    counts = np.bincount(dataset.user, usable)[dataset.user]
    way_through = columnar.occurrence(dataset.user) / np.maximum(counts, 1)
    for done, (start, end) in enumerate(_PERIODS):
        progress.report(_ACTIVITY, done / len(_PERIODS) / 2)
        period = usable & (way_through >= start) & (way_through < end)
        prompts = prompts_for_period(dataset, period, lengths.history, lengths.context)
        asked = rng.permutation(np.flatnonzero(prompts.truth_in_prompt))[:_MOST_PROMPTS_A_PERIOD]
        if not len(asked):
            continue
        for samples in prompts.batches(asked):
            own = Candidates.of(prompts.take(samples))
            right = own.place == own.prompts.truth[own.sample]
            quota = _MOST_WRONG_PLACES_A_PERIOD * len(samples) / len(asked)
            kept = right | (rng.random(len(right)) * np.count_nonzero(~right) < quota)
            yield features(own)[kept], right[kept]


def fit(dataset: Dataset, usable: Mask, lengths: Lengths, seed: int) -> Scorer:
    blocks = list(_examples(dataset, usable, lengths, np.random.default_rng(seed)))
    if all(right.all() for _, right in blocks):
        raise LlmmobError(f"{dataset.path}: too few stays in train and valid to fit a model")
    inputs, right = map(np.concatenate, zip(*blocks, strict=True))
    del blocks
    # Column by column, since StandardScaler would copy the inputs in double precision.
    mean, spread = np.array([(column.mean(), column.std()) for column in inputs.T]).T
    spread[spread < _NO_SPREAD] = np.inf
    inputs -= mean
    inputs /= spread
    # Imported only now, so that it fills the memory that the examples have left free.
    from sklearn.neural_network import MLPClassifier

    model = MLPClassifier(
        (_HIDDEN_UNITS,), learning_rate_init=0.01, random_state=np.random.RandomState(seed)
    )
    for done, steps in enumerate(_STEPS_BY_EPOCH):
        progress.report(_ACTIVITY, (1 + done / len(_STEPS_BY_EPOCH)) / 2)
        model.set_params(batch_size=math.ceil(len(right) / steps))
        model.partial_fit(inputs, right, classes=[False, True])
        # scikit-learn swallows Ctrl+C, and a model that is half fitted would be cached.
        if len(model.loss_curve_) == done:
            raise KeyboardInterrupt
    return lambda own: model.predict_proba((features(own) - mean) / spread)[:, 1]


def learned(prompts: Prompts, lengths: Lengths, held_out: int = TEST, seed: int = SEED) -> Lists:
    """Rank with a model fitted on the splits before `held_out`."""
    # The matrices are small, and on a busy machine more threads take far longer.
    with threadpool_limits(1, "blas"):
        score = fit(prompts.dataset, prompts.dataset.split < held_out, lengths, seed)
        return rank_by(score, prompts, lengths)
