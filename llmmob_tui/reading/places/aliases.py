"""Replaces other spellings of places in a run, and ranks its samples again."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.ids import clean_place
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.model.run import Lists, Run
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, recode
from llmmob_tui.reading.shown.columns import read_columns
from llmmob_tui.reading.shown.tagged import read_tagged
from llmmob_tui.settings.options import Options
from llmmob_tui.support.wording import counted, excerpt


def resolved(aliases: Mapping[str, str]) -> dict[str, str]:
    """The place that each case-folded spelling ends at, through any chain of aliases.

    Raises ValueError for aliases that name no place, contradict each other or form a circle.
    """
    steps: dict[str, str] = {}
    for typed, target in aliases.items():
        spelling, place = clean_place(typed).casefold(), clean_place(target)
        if not (spelling and place):
            raise ValueError(f"{excerpt(typed)} = {excerpt(target)} needs a place on each side")
        if steps.setdefault(spelling, place).casefold() != place.casefold():
            both = f"{excerpt(steps[spelling])} and {excerpt(place)}"
            raise ValueError(f"{excerpt(typed)} stands for both {both}")
    steps = {spelling: place for spelling, place in steps.items() if spelling != place.casefold()}
    ends = {}
    for spelling, place in steps.items():
        passed = {spelling}
        while (step := place.casefold()) in steps:
            if step in passed:
                raise ValueError(f"{excerpt(place)} leads back to itself")
            passed.add(step)
            place = steps[step]
        ends[spelling] = place
    return ends


def _note(path: str, spellings: int, where: str) -> Problem:
    cause = f"aliases were used for {counted(spellings, 'spelling')}, in {where}"
    return Problem(path, None, cause, left_out=False, is_aliasing=True)


def _noting_stays(run: Run, spellings: Vocabulary, options: Options, path: str) -> Run:
    """Aliases that change no answer may still change the earlier stays, and so the baselines."""
    shown = read_tagged(run) or read_columns(run, options.columns)
    parts = filter(None, [*shown.history, *shown.context, shown.offered] if shown else [])
    used = {code for part in parts for code in distinct_of(part.codes_in(spellings)).tolist()}
    if not (count := len(used - {NOTHING})):
        return run
    note = _note(path, count, "the earlier stays")
    return replace(run, problems=(note, *run.problems), unaliased=run)


def with_aliases(run: Run, options: Options, path: str) -> Run:
    """Truths are mapped like guesses, or a truth in the other spelling could never be hit.

    Every code keeps its meaning, and every list its slots.
    """
    try:
        ends = resolved(options.aliases)
    except ValueError as error:
        raise LlmmobError(f"{options.project}: aliases: {error}") from None
    typed = Vocabulary(columnar.strings(list(ends)))
    spellings = run.places.translate(typed)
    present = np.flatnonzero(spellings != NOTHING)
    if not len(present):
        return _noting_stays(run, typed, options, path)
    targets = columnar.take(columnar.strings(list(ends.values())), present)
    places, (codes, target_codes) = Vocabulary.merge([run.places.array, targets])
    codes = codes.astype(np.int32)
    codes[spellings[present]] = target_codes
    written = run.details.lists
    lists, truth = Lists(recode(written.items, codes), written.offsets), codes[run.truth]
    changed = np.count_nonzero(written.any(lists.items != written.items) | (truth != run.truth))
    if not changed:
        return _noting_stays(run, typed, options, path)
    return replace(
        run,
        places=places,
        truth=truth,
        first=lists.first(),
        rank=lists.rank_of(truth),
        loaded_details=run.details._replace(lists=lists),
        problems=(_note(path, len(present), counted(int(changed), "sample")), *run.problems),
        unaliased=run,
    )
