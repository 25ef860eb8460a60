"""The learned baseline: gradient boosting over each candidate place's part in the prompt.

It is fitted on prompts cut from train and valid, and sees of a target only its weekday and time.
`benchmarks/learned_validation.py` scores these features and settings on the validation split.
"""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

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
    # The prompt gives no dates, so time since the last stay is known only within the week.
    week_minute = data.weekday * 24 * 60 + data.minute
    since_last = (week_minute[target] - week_minute[target - 1]) % (7 * 24 * 60)

    def share(weights: Floats) -> Floats:
        shares: Floats = weights / (np.bincount(sample, weights)[sample] + 0.5)
        return shares

    columns: list[Floats | Ints] = [
        total(),
        total(stays >= prompts.context_start[samples]),
        total(0.9**age),
        candidates.least(age),
        candidates.least(apart),
        total(nearness),
        share(total(nearness)),
        total(nearness) / total(),
        total(nearness * same_day_type),
        total(nearness * 0.9**age),
        total(weekday == target_weekday),
        total(same_day_type) / total(),
        total(follows),
        share(total(follows)),
        total(follows * nearness),
        np.bincount(sample)[sample],
        since_last[sample],
        data.minute[target][sample],
    ]
    return np.column_stack(columns).astype(np.float32)


def fit(
    dataset: Dataset, usable: Mask, history: int, context: int
) -> HistGradientBoostingClassifier:
    """Fit on the `usable` stays, which come first among each user's."""
    rng = np.random.default_rng(SEED)
    counts = np.bincount(dataset.user, usable)[dataset.user]
    way_through = columnar.occurrence(dataset.user) / np.maximum(counts, 1)
    inputs, labels = [], []
    for done, (start, end) in enumerate(_PERIODS):
        progress.report(_ACTIVITY, done / len(_PERIODS) / 2)
        period = usable & (way_through >= start) & (way_through < end)
        prompts = prompts_for_period(dataset, period, history, context)
        answerable = rng.permutation(np.flatnonzero(prompts.truth_in_prompt))
        if len(answerable):
            candidates = Candidates.of(prompts.take(answerable[:_MOST_PROMPTS_A_PERIOD]))
            inputs.append(features(candidates))
            labels.append(candidates.place == candidates.prompts.truth[candidates.sample])
    if not labels or np.concatenate(labels).all():
        raise LlmmobError(f"{dataset.path}: too few stays in train and valid to fit a model")
    model = HistGradientBoostingClassifier(
        max_iter=80,
        max_leaf_nodes=15,
        min_samples_leaf=50,
        early_stopping=False,
        random_state=SEED,
    )
    return model.fit(np.concatenate(inputs), np.concatenate(labels))


def learned(prompts: Prompts, lengths: Lengths) -> Lists:
    dataset = prompts.dataset
    model = fit(dataset, dataset.split != TEST, lengths.history, lengths.context)
    return rank_by(lambda own: model.decision_function(features(own)), prompts, lengths)
