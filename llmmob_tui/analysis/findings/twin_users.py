"""`twin-users`: one person's test stays under several user ids."""

from collections import defaultdict

import numpy as np

from llmmob_tui.analysis.findings.finding import FEWEST_SAMPLES, Finding, accuracy
from llmmob_tui.analysis.study import Study
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.support.wording import listed, quoted

_FEWEST_PLACES = 3
_CHANCE = 0.001
_MOST_USERS_IN_A_FILTER = 10


def _twins(user: Ints, place: Ints) -> list[list[int]]:
    """Groups of users with one sequence of places that is too unlikely to be a coincidence."""
    sizes = np.bincount(user)
    surprise = np.bincount(user, -np.log(np.bincount(place)[place] / len(place)))
    long_enough = (sizes >= FEWEST_SAMPLES) & (surprise > np.log(len(sizes) ** 2 / _CHANCE))
    places, starts = place[np.argsort(user, kind="stable")], columnar.offsets_of(sizes).tolist()

    def sequence(code: int) -> Ints:
        return places[starts[code] : starts[code + 1]]

    by_sequence = defaultdict(list)
    for code in np.flatnonzero(long_enough).tolist():
        by_sequence[sequence(code).tobytes()].append(code)
    alike = (users for users in by_sequence.values() if len(users) > 1)
    return [users for users in alike if len(distinct_of(sequence(users[0]))) >= _FEWEST_PLACES]


def _twins_of(study: Study) -> list[list[int]]:
    """The dataset shows them even where the run has lost or repeated some of their samples."""
    run, attached = study.run, study.attachment
    if attached:
        prompts = attached.prompts
        ours = run.users.translate(prompts.dataset.users)
        groups = (
            ours[users] for users in _twins(prompts.dataset.user[prompts.target], prompts.truth)
        )
        present = (users[users != NOTHING].tolist() for users in groups)
        return [users for users in present if len(users) > 1]
    return _twins(run.user, run.truth)


def find(study: Study) -> Finding | None:
    run = study.run
    if not (groups := _twins_of(study)):
        return None
    order = run.users.sort_rank.__getitem__
    groups = sorted((sorted(users, key=order) for users in groups), key=lambda own: order(own[0]))
    names = [[run.users[code] for code in users] for users in groups]
    copies = np.isin(run.user, [code for users in groups for code in users[1:]])
    score, without = accuracy(run), accuracy(run, ~copies)
    who = " and ".join(names[0]) if len(names[0]) == 2 else listed(names[0], 3)
    others = f", as do {len(names) - 1:,} more sets of users" if len(names) > 2 else ""
    others = others or ", as does one more set of users" * (len(names) == 2)
    everyone = [quoted(name) for users in names for name in users]
    return Finding(
        f"Users {who} have the same test stays{others}. "
        f"Without the copies, Acc@1 is {without:.3f}, not {score:.3f}.",
        np.isin(run.user, np.concatenate(groups)),
        abs(without - score),
        {"users": names, "copies": int(copies.sum()), "acc@1": score, "acc@1_without": without},
        "user:" + ",".join(everyone) if len(everyone) <= _MOST_USERS_IN_A_FILTER else "",
    )
