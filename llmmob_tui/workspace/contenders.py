"""Opens the runs and baselines that a comparison names."""

from collections.abc import Sequence
from pathlib import Path

from llmmob_tui.analysis.study import Study
from llmmob_tui.model.baselines import BASELINES
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.model.source import Source
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.sources import named_apart


def _identity(source: Source) -> Source:
    return source._replace(path=source.path.resolve(), name="")


def _find(
    workspace: Workspace, given: Sequence[Path | Study], *, has_reference: bool, details: bool
) -> tuple[list[Source | Study | str], list[Problem]]:
    """What each path stands for: runs, or the bare name of a baseline."""
    found: list[Source | Study | str] = []
    problems: list[Problem] = []
    seen: set[Source] = set()
    for item in given:
        if isinstance(item, Study):
            found.append(item)
        elif str(item) in BASELINES and not item.exists():
            found.append(str(item))
        else:
            sources, unreadable = workspace.find([item], details=details)
            problems += unreadable
            if has_reference and not found and sources[1:]:
                sources = [workspace.find_one(item)]
            # A folder of runs may hold the reference too.
            found += [s for s in sources if len(sources) == 1 or _identity(s) not in seen]
            seen.update(map(_identity, sources))
    return found, list(dict.fromkeys(problems))


def open_contenders(
    workspace: Workspace,
    given: Sequence[Path | Study],
    *,
    details: bool,
    has_reference: bool = True,
) -> tuple[list[Study], list[Problem]]:
    """The runs in the order given, and the folders that could not be listed.

    A baseline's bare name means that of the first run.
    """
    found, problems = _find(workspace, given, has_reference=has_reference, details=details)
    sources = [item for item in found if isinstance(item, Source)]
    renamed = iter(named_apart(sources, [source.path for source in sources]) if sources else ())
    # Without a dataset, a baseline comes from the stays in the first run's own columns.
    lends_stays = any(isinstance(item, str) for item in found)
    runs = [
        workspace.open(next(renamed), details=details or (lends_stays and item is sources[0]))
        if isinstance(item, Source)
        else item
        for item in found
    ]
    model = next((run for run in runs if isinstance(run, Study)), None)
    if model is None:
        raise LlmmobError("name the baselines' dataset, as in data/geolife/markov")
    return [
        model.baseline(model.baseline_source(run)) if isinstance(run, str) else run for run in runs
    ], problems
