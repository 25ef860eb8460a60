"""How often a folder without sample ids is misjudged, in trials drawn from the public runs.

    python -m benchmarks.folders

A trial takes 5 to 100 users of one run, saves them as a row of `KINDS` says, and holds `eval`
against the scores of the rows that should count. No dataset is at hand.
"""

import argparse
import contextlib
import io
import json
import random
import shutil
import tempfile
from collections import Counter
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from benchmarks.inputs import ids_in, rows_of, write_rows
from benchmarks.measure import print_table
from llmmob_tui.cli.main import main

# Each pair asks the same samples in the same order.
PAIRS = [
    ("llm-mob/results/geolife/top10", "llama/geolife/top10"),
    ("gpt-4o-mini/geolife/top10_wot", "llm-mob/results/geolife/top10_wot"),
    ("llm-mob/results/fsq/top1", "llm-mob/results/fsq/top10_wot"),
    ("llm-mob/results/fsq/top10_wot", "llama/fsq/top10_wot"),
    ("llama/geolife/top1", "llama/geolife/top10_wot"),
]
OUTCOMES = ["Right", "Right, with a needless exit 1", "Wrong, with exit 1 or 2", "Wrong at exit 0"]


class Case(NamedTuple):
    files: dict[str, list]
    runs: list[list]
    status: int = 0


def by_user(rows):
    return [list(own) for _, own in groupby(rows, lambda row: row[0])]


def saved(rows, rng, name="results"):
    """In one file, a file for each user, or a few blocks."""
    count, form = rng.randint(2, 6), rng.randrange(3)
    edges = [len(rows) * n // count for n in range(count + 1)]
    blocks = [rows[start:stop] for start, stop in pairwise(edges)]
    parts = [[rows], by_user(rows), blocks][form]
    return {f"{name}_{number}": part for number, part in enumerate(parts)}


def is_hit(row):
    return ids_in(row[2])[:1] == ids_in(row[1])


def healthy(a, b, rng):
    return Case(saved(a, rng), [a])


def shards(a, b, rng):
    count = rng.randint(2, 8)
    rows = rng.sample(a, len(a)) if rng.random() < 0.5 else a
    return Case({f"shard{n}": rows[n::count] for n in range(count)}, [a])


def periods(a, b, rng):
    count, files = rng.randint(2, 12), {}
    for own in by_user(a):
        for number, row in enumerate(own):
            files.setdefault(f"week{number * count // len(own)}", []).append(row)
    return Case(files, [a])


def small_part(a, b, rng):
    """New samples of the same users: drawn at random, or each user's last."""
    share, is_drawn, rest, part = rng.uniform(0.01, 0.3), rng.random() < 0.5, [], []
    for own in by_user(a):
        for number, row in enumerate(own):
            is_part = rng.random() < share if is_drawn else number >= (1 - share) * len(own)
            (part if is_part else rest).append(row)
    return Case(saved(rest, rng) | ({"rest": part} if part else {}), [a])


def workers(back):
    """Several take turns at one file, each with its own users. One steps back."""

    def make(a, b, rng):
        count, size, users = rng.randint(2, 8), rng.choice([1, 10, 50]), by_user(a)
        queues, rows = [[row for own in users[n::count] for row in own] for n in range(count)], []
        stop = rng.randint(0, len(queues[0]))
        queues[0][stop:stop] = queues[0][max(stop - back, 0) : stop]
        while queues := [own for own in queues if own]:
            rows += (own := rng.choice(queues))[:size]
            del own[:size]
        return Case({"all": rows}, [a])

    return make


def beside(draw):
    def make(a, b, rng):
        return Case(saved(a, rng) | {rng.choice(["all", "subset"]): draw(a, rng)}, [a])

    return make


def some(least, most):
    def draw(rows, rng):
        count = max(round(len(rows) * rng.uniform(least, most)), 1)
        return [rows[n] for n in sorted(rng.sample(range(len(rows)), count))]

    return draw


def retried(share, *, appended=False):
    def make(a, b, rng):
        failed = some(0.01, 0.1)(range(len(a)), rng)
        again = some(share, share)(failed, rng)

        def without(answers):
            return [[*row[:2], "", ""] if n in answers else row for n, row in enumerate(a)]

        first, retry = without(set(failed)), [a[n] for n in again]
        files = {"results": first + retry} if appended else saved(first, rng) | {"retry": retry}
        return Case(files, [without(set(failed) - set(again))])

    return make


def stepped_back(least, most, *, same):
    def make(a, b, rng):
        back = min(rng.randint(least, most), len(a) // 3)
        stop, later = rng.randint(back, len(a) - 1), a if same else b
        before, after = a[:stop], later[stop - back :]
        files = {"part1": before, "part2": after} if rng.random() < 0.5 else {"all": before + after}
        return Case(files, [before + later[stop:]], int(not same))

    return make


def other_answers(draw):
    def make(a, b, rng):
        return Case(saved(a, rng) | {"second_try": draw(b, rng)}, [a], 1)

    return make


def first_of_each(rows, rng):
    count = rng.randint(2, 10)
    return [row for own in by_user(rows) for row in own[: min(count, len(own) // 3)]] or rows[:1]


def some_users(rows, rng):
    users = [own for own in by_user(rows) if 3 * len(own) < len(rows)]
    drawn = [row for own in some(0.05, 0.25)(users, rng) for row in own]
    return drawn[: len(rows) // 3]


def two_models(a, b, rng):
    a, b = (some(0.9, 1)(own, rng) for own in (a, b))
    seed = rng.random()
    files = saved(a, random.Random(seed), "gpt") | saved(b, random.Random(seed), "llama")
    return Case(files, [a, b])


KINDS = {
    "Healthy: one file, blocks, or a file a user": healthy,
    "Healthy: the same, less up to 10%": lambda a, b, rng: healthy(some(0.9, 1)(a, rng), b, rng),
    "Healthy: shards, dealt or shuffled": shards,
    "Healthy: a file a period": periods,
    "Healthy: 1% to 30% in a further file": small_part,
    "Healthy: workers share a file": workers(0),
    "A merge, sorted or not": beside(lambda a, rng: rng.choice([a, sorted(a)])),
    "A snapshot": beside(lambda a, rng: a[: rng.randint(10, len(a))]),
    "The misses again": beside(lambda a, rng: [row for row in a if not is_hit(row)]),
    "A random 10% to 50% again": beside(some(0.1, 0.5)),
    "A random 1% to 10% again": beside(some(0.01, 0.1)),
    "A retry of all failures": retried(1),
    "The same, appended": retried(1, appended=True),
    "A retry of half of them": retried(0.5),
    "A step back of 16 to 400 rows": stepped_back(16, 400, same=True),
    "16 to 400 rows, with other answers": stepped_back(16, 400, same=False),
    "A step back of 4 to 15 rows": stepped_back(4, 15, same=True),
    "4 to 15 rows, with other answers": stepped_back(4, 15, same=False),
    "A step back of 1 to 3 rows": stepped_back(1, 3, same=True),
    "One of the workers steps back 100 rows": workers(100),
    "Other answers to a random 10% to 40%": other_answers(some(0.1, 0.4)),
    "Other answers to a random 1% to 10%": other_answers(some(0.01, 0.1)),
    "Other answers for some users": other_answers(some_users),
    "Other answers to each user's first 2 to 10": other_answers(first_of_each),
    "Two models, each lacking up to 10%": two_models,
}


def evaluate(folder, files):
    """The exit status, and each run's size and Acc@1."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for name, rows in files.items():
        write_rows(folder / f"{name}.csv", rows)
    with (
        contextlib.redirect_stdout(out := io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        status = main(["eval", str(folder), "--no-cache", "--format", "json"])
    runs = json.loads(out.getvalue() or "[]")
    return status, sorted((run["samples"], run["metrics"]["acc@1"]) for run in runs)


def judge(case, folder):
    """The outcome, and the largest error in Acc@1."""
    status, found = evaluate(folder, case.files)
    expected = sorted((len(run), sum(map(is_hit, run)) / len(run)) for run in case.runs)
    error = max(min(abs(own - true) for _, true in expected) for _, own in found or [(0, 1)])
    if [size for size, _ in found] == [size for size, _ in expected] and error < 1e-9:
        return OUTCOMES[status > case.status], 0
    return OUTCOMES[2 if status else 3], 0 if status else error


def users_of(folder):
    """With plain lists, so that a hit is plain too. None is empty, so none is retried."""
    files = (rows_of(path) for path in sorted(folder.glob("*.csv")))
    return [
        [[*row[:2], str(ids_in(row[2]) or [999_999]), row[3]] for row in rows] for rows in files
    ]


def commuters(rng):
    """Two synthetic runs of people with a fixed round of 2 to 21 stays, and some exceptions."""
    period, noise = rng.choice([2, 3, 4, 7, 14, 21]), rng.choice([0, 0.02, 0.1, 0.3])
    places, guesses, size = rng.randint(2, 12), rng.choice([1, 1, 5]), rng.choice([12, 40, 150])
    is_steady, pair = rng.random() < 0.5, ([], [])
    for user in range(40):
        own = range(100 * user, 100 * user + places)
        routine = rng.choices(own, k=period)
        truths = [
            rng.choice(own) if rng.random() < noise else routine[n % period] for n in range(size)
        ]
        for run in pair:
            usual = [rng.sample(own, min(guesses, places)) for _ in range(period)]
            answers = (usual[n % period] if is_steady else rng.choice(usual) for n in range(size))
            run.append([[str(user), str(truth), str(next(answers)), ""] for truth in truths])
    return pair


def measure(name, pairs, given, work):
    outcomes, worst = Counter(), 0
    for trial in range(given.trials):
        rng = random.Random(f"{given.seed} {name} {trial}")
        pair = commuters(rng) if given.commuters else rng.choice(pairs)
        users = sorted(rng.sample(range(len(pair[0])), rng.randint(5, min(len(pair[0]), 100))))
        a, b = ([row for user in users for row in run[user]] for run in pair)
        outcome, error = judge(KINDS[name](a, b, rng), work)
        outcomes[outcome] += 1
        worst = max(worst, error)
        if given.keep and outcome != OUTCOMES[0]:
            shutil.copytree(work, given.keep / f"{list(KINDS).index(name)}-{trial}")
    return [name, *(str(outcomes[own]) for own in OUTCOMES), f"{worst:.3f}" if worst else ""]


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.folders", description=__doc__)
    parser.add_argument("--reference", type=Path, default=Path(__file__).parents[2] / "shared")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the kinds with this word")
    parser.add_argument("--commuters", action="store_true", help="synthetic runs instead")
    parser.add_argument("--keep", type=Path, help="gets the folders that were misjudged")
    given = parser.parse_args()
    pairs = [[users_of(given.reference / "data" / run) for run in pair] for pair in PAIRS]
    with tempfile.TemporaryDirectory() as home:
        names = (name for name in KINDS if given.only.lower() in name.lower())
        rows = (measure(name, pairs, given, Path(home) / "run") for name in names)
        print_table("Folders", ["The folder holds", *OUTCOMES, "Largest error there"], rows)
