"""Score the learned baseline on the validation split, fitted on train alone.

    python benchmarks/learned_validation.py DATASET_FOLDER...

Use this, and never the test split, to judge a change of features or settings.
"""

import sys
from pathlib import Path

from llmmob_tui.analysis import learned
from llmmob_tui.analysis.baselines import Candidates, rank_places
from llmmob_tui.analysis.prompts import prompts_for_period
from llmmob_tui.model.dataset import TRAIN, VALID
from llmmob_tui.reading.csv.stays import read_dataset
from llmmob_tui.reading.discovery import list_dataset
from llmmob_tui.settings.options import Options

LENGTHS = Options.history, Options.context

for folder in sys.argv[1:]:
    dataset = read_dataset(list_dataset(Path(folder)))
    prompts = prompts_for_period(dataset, dataset.split == VALID, *LENGTHS)
    candidates = Candidates.of(prompts)
    model = learned.fit(dataset, dataset.split == TRAIN, *LENGTHS)
    rankings = {
        "same-time": rank_places("same-time", prompts, *LENGTHS),
        "learned": candidates.ranked(model.decision_function(learned.features(candidates))),
    }
    for name, lists in rankings.items():
        accuracy = (lists.first() == prompts.truth).mean()
        print(f"{folder}  {name}  Acc@1 {accuracy:.4f} on {len(prompts):,} validation samples")
