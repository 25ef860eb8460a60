"""Draw flagged claims at random, to be read and labelled.

    python benchmarks/claims_sample.py LLM_MOB_FOLDER [SEED]

Prints 30 flags for each check and dataset, each from another sample, with its sentence.
"""

import random
import re
import sys
from pathlib import Path

import numpy as np

from llmmob_tui.analysis.claims import CLAIMS, unsupported_claims
from llmmob_tui.analysis.fields.registry import values_of
from llmmob_tui.workspace.core import Workspace

FLAGS_READ = 30


def sentence_with(reason, claim):
    before = re.split(r"(?<=\D\.)\s|(?<=\d\.)\s(?=[A-Z])|\n", reason[: claim.start])[-1]
    after = re.split(r"\.\s|\n", reason[claim.end :])[0]
    return f"{before}«{claim.place}»{after}"


def main(folder, seed):
    workspace = Workspace()
    for dataset in ("geolife", "fsq"):
        sources, _ = workspace.find([folder / "results" / dataset])
        studies = [workspace.open(source) for source in sources]
        for kind in CLAIMS:
            rng = random.Random(seed)
            flagged = [
                (study, row)
                for study in studies
                for row in np.flatnonzero(values_of(study, "claim").find[kind]())
            ]
            print(f"# {dataset}, {kind}: {len(flagged):,} samples flagged")
            for study, row in rng.sample(flagged, min(FLAGS_READ, len(flagged))):
                run = study.run
                reason = run.details.texts["reason"][row]
                claims = unsupported_claims(reason, study.prompt(row))
                claim = rng.choice([claim for claim in claims if claim.kind == kind])
                key = f"{study.name} {run.users[run.user[row]]}/{run.position[row]}"
                print(key, sentence_with(reason, claim))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0)
