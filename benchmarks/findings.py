"""How often `weak-slice` is raised, and what `explain` costs beside `misses`.

    python -m benchmarks.findings RUN...

The runs need a dataset.
Shuffling the outcomes, of the run and its baseline together, among all samples or among each
user's, leaves no slice that is really weaker. The answers alone are shuffled too. To show that a
real weakness is found, half of the hits at weekends are made misses.
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.measure import LLMMOB, in_turn, print_table
from llmmob_tui.analysis.findings.rivals import rivals_of
from llmmob_tui.analysis.findings.slices import slicings
from llmmob_tui.analysis.findings.weak_slice import weakest
from llmmob_tui.analysis.statistics import units_of
from llmmob_tui.workspace.core import Workspace

TRIALS = 1000


def how_often_raised(path):
    workspace = Workspace(path)
    study = workspace.open(workspace.find_one(path))
    run, rival = study.run, rivals_of(study)[0]
    ways, unit = slicings(study, rival.rows), units_of([(run, rival.rows)])
    first, truth, theirs = run.first[rival.rows], run.truth[rival.rows], rival.hits
    rng, count, hits = np.random.default_rng(0), len(unit), first == truth
    weekend = study.context.weekday[rival.rows] >= 5
    raised = np.zeros(4)
    for _ in range(TRIALS):
        anywhere, within = rng.permutation(count), np.empty(count, np.int64)
        within[np.argsort(unit, kind="stable")] = np.lexsort((rng.random(count), unit))
        shuffles = [
            (hits[anywhere], theirs[anywhere]),
            (hits[within], theirs[within]),
            (first[anywhere] == truth, theirs),
            (hits & ~(weekend & (rng.random(count) < 0.5)), theirs),
        ]
        raised += [weakest(ways, unit, *outcomes) is not None for outcomes in shuffles]
    return [f"{share:.1%}" for share in raised / TRIALS]


def times(path):
    timed = in_turn({name: [LLMMOB, name, str(path)] for name in ("misses", "explain")}, 5)
    misses, explain = timed["misses"].seconds, timed["explain"].seconds
    return [f"{misses:.2f} s", f"{explain:.2f} s", f"{explain / misses:.1f}"]


if __name__ == "__main__":
    paths = list(map(Path, sys.argv[1:]))
    for title, header, measure in (
        ("Raised", ["Outcomes", "Within users", "Answers", "Weak weekends"], how_often_raised),
        ("Time", ["`misses`", "`explain`", "Ratio"], times),
    ):
        print_table(title, ["Run", *header], (["/".join(p.parts[-2:]), *measure(p)] for p in paths))
