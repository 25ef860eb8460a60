"""The learned baseline: gradient boosting over each candidate place's part in the prompt.

It is fitted on prompts cut from train and valid, and sees of a target only its weekday and time.
`benchmarks/learned_validation.py` scores these features and settings on the validation split.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from llmmob_tui.analysis.baselines import SAME_TIME_MINUTES, Candidates, Lengths, rank_by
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
    decay = np.exp(np.log(0.9) * age)
    count, near, followed = total(), total(nearness), total(follows)
    # The prompt gives no dates, so time since the last stay is known only within the week.
    week_minute = data.weekday * 24 * 60 + data.minute
    since_last = (week_minute[target] - week_minute[target - 1]) % (7 * 24 * 60)

    def share(weights: Floats) -> Floats:
        shares: Floats = weights / (np.bincount(sample, weights)[sample] + 0.5)
        return shares

    columns: list[Floats | Ints] = [
        count,
        total(stays >= prompts.context_start[samples]),
        total(decay),
        candidates.least(age),
        candidates.least(apart),
        near,
        share(near),
        near / count,
        total(nearness * same_day_type),
        total(nearness * decay),
        total(weekday == target_weekday),
        total(same_day_type) / count,
        followed,
        share(followed),
        total(follows * nearness),
        np.bincount(sample)[sample],
        since_last[sample],
        data.minute[target][sample],
    ]
    return np.array(columns, np.float32).T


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


def fit(
    dataset: Dataset, usable: Mask, lengths: Lengths, seed: int
) -> HistGradientBoostingClassifier:
    blocks = list(_examples(dataset, usable, lengths, np.random.default_rng(seed)))
    if all(right.all() for _, right in blocks):
        raise LlmmobError(f"{dataset.path}: too few stays in train and valid to fit a model")
    inputs, right = map(np.concatenate, zip(*blocks, strict=True))
    del blocks
    model = HistGradientBoostingClassifier(
        max_iter=80,
        max_leaf_nodes=15,
        min_samples_leaf=50,
        early_stopping=False,
        random_state=seed,
    )
    return model.fit(inputs, right)


def learned(prompts: Prompts, lengths: Lengths, held_out: int = TEST, seed: int = SEED) -> Lists:
    """Rank with a model fitted on the splits before `held_out`."""
    # OpenMP's threads spin while they wait, so on a busy machine more of them take far longer.
    with threadpool_limits(1, "openmp"):
        model = fit(prompts.dataset, prompts.dataset.split < held_out, lengths, seed)
        return rank_by(lambda own: model.decision_function(features(own)), prompts, lengths)
