"""`placeholder-place`: one id that stands for every place unseen in training."""

import numpy as np

from llmmob_tui.analysis.findings.finding import Finding, accuracy
from llmmob_tui.analysis.scores import tally
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.dataset import TRAIN, Dataset
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.support.wording import counted, quoted

_FEWEST_USERS = 5
_LEAST_SHARE_OF_USERS = 0.1


def _placeholder(dataset: Dataset) -> tuple[str, int] | None:
    """It and its number of users. A place that merely opened late is one new place of many."""
    trained = np.bincount(dataset.place[dataset.split == TRAIN], minlength=len(dataset.places)) > 0
    unseen = np.bincount(dataset.place[~trained[dataset.place]], minlength=1)
    if not trained.any() or unseen.max() * 2 <= unseen.sum():
        return None
    users = len(distinct_of(dataset.user[dataset.place == unseen.argmax()]))
    if users < max(_FEWEST_USERS, _LEAST_SHARE_OF_USERS * len(dataset.users)):
        return None
    return dataset.places[unseen.argmax()], users


def find(study: Study) -> Finding | None:
    run, attached = study.run, study.attachment
    if not attached or not (found := _placeholder(attached.prompts.dataset)):
        return None
    place, users = found
    samples = np.isin(run.truth, run.places.find([place])[:1])
    if not samples.any() or samples.all():
        return None
    score, without = accuracy(run), accuracy(run, ~samples)
    rest = tally(run, np.flatnonzero(~samples)).scores(study.shown_metrics)
    figures = {f"{name}_without": own for name, own in rest.items()}
    return Finding(
        f"Place {place} seems to stand for any place unseen in training. Without its "
        f"{counted(int(samples.sum()), 'sample')}, Acc@1 is {without:.3f}, not {score:.3f}.",
        samples,
        abs(without - score),
        {"place": place, "users": users, "acc@1": score, **figures},
        f"truth:{quoted(place)}",
        f"Place {place} is absent from the training stays, yet {users:,} users stay there later.",
    )
