"""Coverage of the intervals and false positives of the paired test, by simulation.

    python -m benchmarks.calibration

Users have skewed sample counts and their own accuracy. Two runs are equally good on average, but
each suits some users better, which is what misleads a test over rows.
"""

import numpy as np
import pandas as pd

from llmmob_tui.analysis import statistics
from llmmob_tui.analysis.scores import tally
from llmmob_tui.metrics import ACC_1, F1
from llmmob_tui.workspace.core import Workspace

METRICS = [ACC_1, F1]
PLACES = 8


def draw_runs(rng, users):
    user = np.repeat(np.arange(users), np.ceil(rng.lognormal(2.5, 0.9, users)).astype(int))
    truth, ease = rng.integers(PLACES, size=len(user)), rng.normal(-0.5, 0.7, users)
    runs = []
    for _ in range(2):
        accuracy = 1 / (1 + np.exp(-(ease + rng.normal(0, 0.4, users))))
        wrong = (truth + rng.integers(1, PLACES, len(user))) % PLACES
        guess = np.where(rng.random(len(user)) < accuracy[user], truth, wrong)
        frame = pd.DataFrame({"user": user, "truth": truth, "prediction": guess})
        runs.append(Workspace().open_dataframe(frame, "simulated").run)
    return runs


def simulate(users, trials):
    rng = np.random.default_rng(users)
    population = tally(draw_runs(rng, 20_000)[0]).scores(METRICS)
    outcomes = []
    for _ in range(trials):
        a, b = draw_runs(rng, users)
        rows = np.arange(len(a))
        intervals = statistics.intervals(a, rows, METRICS)
        _, p_values = statistics.paired_test((a, rows), (b, rows), METRICS)
        outcomes.append(
            {
                f"{name} coverage": low <= population[name] <= high
                for name, (low, high) in intervals.items()
            }
            | {f"{name} false positives": p < 0.05 for name, p in p_values.items()}
        )
    return pd.DataFrame(outcomes).mean().to_dict()


if __name__ == "__main__":
    print(pd.DataFrame({users: simulate(users, 1000) for users in (10, 20, 45, 200)}).T.to_string())
