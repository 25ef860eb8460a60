"""Score the learned baseline on the validation split, fitted on train alone.

    python benchmarks/learned_validation.py DATASET_FOLDER...

Use this, and never the test split, to judge a change of features or settings.
"""

import sys
from pathlib import Path

import numpy as np

from llmmob_tui.analysis.baselines import Lengths, same_time
from llmmob_tui.analysis.learned import SEED, learned
from llmmob_tui.analysis.prompts import prompts_for_period
from llmmob_tui.model.dataset import VALID
from llmmob_tui.reading.csv.stays import read_dataset
from llmmob_tui.reading.discovery import list_dataset
from llmmob_tui.settings.options import Options

LENGTHS = Lengths(Options.history, Options.context, depth=1)
SEEDS = range(SEED, SEED + 5)


def main(folder):
    dataset = read_dataset(list_dataset(folder))
    prompts = prompts_for_period(dataset, dataset.split == VALID, LENGTHS.history, LENGTHS.context)

    def accuracy(lists):
        return (lists.first() == prompts.truth).mean()

    scores = [accuracy(learned(prompts, LENGTHS, VALID, seed)) for seed in SEEDS]
    print(f"{folder}: Acc@1 on {len(prompts):,} validation samples")
    print(f"  same-time  {accuracy(same_time(prompts, LENGTHS)):.4f}")
    print(
        f"  learned    {np.mean(scores):.4f}, the mean of {len(scores)} seeds "
        f"({min(scores):.4f} to {max(scores):.4f})"
    )


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        main(Path(folder))
