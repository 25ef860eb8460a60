"""Write sample_results/: simulated people, and a simulated model that answers about them.

    python scripts/make_sample_results.py [FOLDER]

Nothing here comes from a real person or a real model. The same seed gives the same bytes.
"""

import csv
import math
import random
import sys
from collections import Counter
from pathlib import Path

from llmmob_tui.model.baselines import baselines_of
from llmmob_tui.settings.options import Options
from llmmob_tui.support.wording import WEEKDAYS, clock
from llmmob_tui.workspace.core import Workspace

SEED = 7
USERS = 20
NAME = "synthetic"
SPLIT_ENDS = {"train": 0.58, "valid": 0.78, "test": 1.0}
STAY_HEADER = ["user_id", "location_id", "start_day", "start_min", "weekday"]
RESULT_HEADER = ["user_id", "ground_truth", "prediction", "reason"]
FAILURE_RATE = 0.008
SLIP_RATE = 0.12
VISITORS = 600
VISITOR_HEADER = [
    "card_id",
    "cluster",
    "history",
    "current_poi",
    "prediction",
    "ground_truth",
    "reason",
]
SITES = [
    "Arena",
    "Cathedral",
    "Tower",
    "Old Bridge",
    "Market Square",
    "Castle",
    "Roman Theatre",
    "Art Museum",
    "Basilica",
    "Town Hall",
    "City Walls",
    "Palace Garden",
    "Poet's House",
    "Cloister",
    "Science Museum",
    "Opera House",
    "Funicular",
    "Archive",
    "Baths",
    "Mill",
    "Observatory",
    "Harbour Gate",
]
SPELLINGS = {
    "Cathedral": "Cathedral of Avila",
    "Arena": "The Arena",
    "Castle": "Avila Castle",
    "Roman Theatre": "Roman Theater",
}
OTHER_SITES = ["Railway Station", "River Walk"]


def simulate_person(rng, user):
    """Stays as (place, day, minute): a routine, favourite outings, and a little exploring."""
    home, work, canteen, gym = (user * 20 + offset for offset in range(4))
    outings = [*rng.sample(range(1, 20), 5), *range(user * 20 + 4, user * 20 + 8)]
    starts_work, restlessness = rng.randint(7 * 60, 10 * 60), rng.uniform(0.1, 0.7)
    gym_days = rng.sample(range(5), 2)

    def outing():
        if rng.random() < 0.15:
            return rng.randrange(500, 900)
        return rng.choices(outings, [1 / (rank + 1) for rank in range(len(outings))])[0]

    for day in range(rng.randint(56, 98)):
        if day % 7 < 5:
            plan = [(work, starts_work, 0.9), (canteen, 12 * 60 + 20, 0.4)]
            plan += [
                (gym, 18 * 60, 0.8) if day % 7 in gym_days else (outing(), 18 * 60, restlessness)
            ]
        else:
            plan = [(outing(), 11 * 60, 0.7), (outing(), 16 * 60, restlessness + 0.2)]
        for place, minute, chance in [*plan, (home, 21 * 60, 0.85)]:
            if rng.random() < chance:
                yield place, day, minute + rng.randint(-50, 50)


def write_csv(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def write_dataset(folder, rng):
    splits = {name: [] for name in SPLIT_ENDS}
    for user in range(1, USERS + 1):
        stays = list(simulate_person(rng, user))
        days = stays[-1][1] + 1
        for place, day, minute in stays:
            split = next(name for name, end in SPLIT_ENDS.items() if day < end * days)
            splits[split].append([user, place, day, minute, day % 7])
    for name, rows in splits.items():
        write_csv(folder / f"{NAME}_{name}.csv", STAY_HEADER, rows)


def rank_places(rng, prompt, time_weight):
    scores = Counter()
    for stay in [*prompt.history, *prompt.context]:
        scores[stay.place] += 1 + time_weight * (abs(stay.minute - prompt.target.minute) < 120)
    for stay in prompt.context:
        scores[stay.place] += 1.5
    return sorted(scores, key=lambda place: -scores[place] * rng.uniform(0.5, 1.5))


def explain(rng, prompt, ranked, knows_time):
    first, target = ranked[0], prompt.target
    stays = [stay for stay in [*prompt.history, *prompt.context] if stay.place == first]
    when = f"{WEEKDAYS[stays[-1].weekday]} at {clock(stays[-1].minute)}"
    openings = [
        f"Place {first} accounts for {len(stays)} of the listed stays, the latest on {when}.",
        f"The strongest habit is place {first}, last seen on {when}.",
        f"The user keeps returning to place {first} ({len(stays)} stays).",
    ]
    sentences = [rng.choice(openings) if len(stays) > 1 else f"Place {first} was seen on {when}."]
    # Now and then the model misremembers, as real ones do.
    recent = rng.choice(prompt.history if rng.random() < SLIP_RATE else prompt.context).place
    last = prompt.context[-1]
    sentences.append(
        rng.choice(
            [
                f"They recently visited place {recent}.",
                f"The last stay was at place {last.place}, from {clock(last.minute)}.",
            ]
        )
    )
    if knows_time:
        day_type = "weekend" if target.weekday >= 5 else "weekday"
        sentences.append(
            rng.choice(
                [
                    f"A {day_type} stay at {clock(target.minute)} fits place {first} best.",
                    f"On a {WEEKDAYS[target.weekday]} at {clock(target.minute)} I expect the same.",
                ]
            )
        )
    if len(ranked) > 2:
        others = f"{ranked[1]} and {ranked[rng.randrange(2, min(len(ranked), 6))]}"
        closings = [f"Places {others} come next.", f"They also frequently visit places {others}."]
        sentences.append(rng.choice(closings))
    return " ".join(sentences)


def write_run(folder, rng, study, depth, time_weight):
    rows = {}
    for row in range(len(study.run)):
        user, prompt = int(study.run.users[study.run.user[row]]), study.prompt(row)
        ranked = rank_places(rng, prompt, time_weight)[:depth]
        answer = f"[{', '.join(ranked)}]" if depth > 1 else ranked[0]
        cells = [answer, explain(rng, prompt, ranked, knows_time=time_weight > 0)]
        cells = [-100, ""] if rng.random() < FAILURE_RATE else cells
        rows.setdefault(user, []).append([user, prompt.target.place, *cells])
    for user, own in rows.items():
        write_csv(folder / f"{user:02d}.csv", RESULT_HEADER, own)


def write_visitors(path, rng, count):
    """A town's visitors, one sample each. They go to famous and near sites, and seldom return."""
    spot = {site: complex(rng.random(), rng.random()) for site in SITES}

    def appeal(site, here, reach):
        return math.exp(-abs(spot[site] - spot[here]) / reach) / (SITES.index(site) + 1)

    rows = []
    for visitor in range(1, count + 1):
        cluster = rng.randrange(4)
        trip = rng.choices(SITES, [1 / (rank + 1) for rank in range(len(SITES))])
        for _ in range(rng.randint(2, 4 + cluster)):
            open_sites = [site for site in SITES if site not in trip or rng.random() < 0.005]
            weights = [appeal(site, trip[-1], 0.15 + cluster / 30) for site in open_sites]
            trip += rng.choices(open_sites, weights)
        *history, current, truth = trip
        # The simulated model knows the town roughly, and often forgets where the visitor has been.
        known = [s for s in SITES if s != current and (s not in history or rng.random() < 0.3)]
        ranked = sorted(known, key=lambda s: -appeal(s, current, 0.4) * rng.lognormvariate(0, 0.7))
        guesses = [SPELLINGS.get(s, s) if rng.random() < 0.3 else s for s in ranked[:5]]
        if rng.random() < 0.1:
            guesses[rng.randrange(5)] = rng.choice(OTHER_SITES)
        recent = rng.choice(ranked[5:] if rng.random() < SLIP_RATE / 2 else history)
        reason = f"They recently visited {recent}. {guesses[0]} is a short walk from {current}."
        rows.append([f"C{visitor}", cluster, history, current, guesses, truth, reason])
    write_csv(path, VISITOR_HEADER, rows)


def main(root):
    rng, dataset = random.Random(SEED), root / "data" / NAME
    write_dataset(dataset, rng)
    # A baseline is a run over every test sample, so it serves to list them with their prompts.
    study = Workspace().open(baselines_of(dataset)[0])
    for name, depth, time_weight in (("top1", 1, 1.6), ("top10", 10, 1.2), ("top10_wot", 10, 0)):
        write_run(root / "results" / NAME / name, rng, study, depth, time_weight)
    write_visitors(root / "visitors" / "top5" / "answers.csv", random.Random(SEED), VISITORS)
    (root / "README.md").write_text(
        "# Synthetic sample results\n\n"
        "Everything here is **synthetic**: no real person, place or language model is behind it.\n"
        "`scripts/make_sample_results.py` simulates the stays, and writes answers and reasons\n"
        f"from templates, for prompts of {Options().history} history and {Options().context} "
        "context stays.\n\n"
        "- `results/` and `data/` have LLM-Mob's layout.\n"
        f"- `visitors/` has no dataset: {VISITORS} visitors of an invented town, one sample\n"
        "  each, with their earlier sites in the columns `history` and `current_poi`.\n",
        encoding="utf-8",
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "sample_results")
