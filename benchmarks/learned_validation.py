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

LENGTHS = Lengths(Options().history, Options().context, depth=10)
SEEDS = range(SEED, SEED + 5)


def main(folder):
    dataset = read_dataset(list_dataset(folder))
    prompts = prompts_for_period(dataset, dataset.split == VALID, LENGTHS.history, LENGTHS.context)

    def show(name, rankings):
        ranks = np.array([lists.rank_of(prompts.truth) for lists in rankings])
        accuracy, mrr = (ranks == 1).mean(axis=1), ((ranks > 0) / np.maximum(ranks, 1)).mean()
        spread = f"  Acc@1 by seed {accuracy.min():.4f} to {accuracy.max():.4f}" * (len(ranks) > 1)
        print(f"  {name:9}  Acc@1 {accuracy.mean():.4f}  MRR@10 {mrr:.4f}{spread}")

    print(f"{folder}: {len(prompts):,} validation samples")
    show("same-time", [same_time(prompts, LENGTHS)])
    show("learned", [learned(prompts, LENGTHS, VALID, seed) for seed in SEEDS])


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        main(Path(folder))
