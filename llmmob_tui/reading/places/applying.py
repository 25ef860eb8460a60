"""The one step between reading a run and scoring it."""

from dataclasses import replace

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import Vocabulary
from llmmob_tui.reading.places.aliases import with_aliases
from llmmob_tui.reading.places.table import places_file
from llmmob_tui.settings.options import Options


def with_places(run: Run, options: Options, path: str) -> Run:
    """The run at `path` with the user's aliases, which need its lists, and places file."""
    if options.aliases:
        run = with_aliases(run, options, path)
    if options.places:
        truths = columnar.take(run.places.array, np.flatnonzero(np.bincount(run.truth)))
        known, remarks = places_file(options.places, options.encoding).gazetteer(Vocabulary(truths))
        run = replace(run, gazetteer=known, problems=(*run.problems, *remarks))
    return run
