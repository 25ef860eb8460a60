"""Named properties of samples. Each is a filter (`is:repeats`) and a line of `llmmob check`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from llmmob_tui.analysis.equal_rows import first_equal
from llmmob_tui.analysis.fields.columns import labels_in
from llmmob_tui.analysis.kinds import ceiling
from llmmob_tui.analysis.replays import replayed
from llmmob_tui.analysis.scores import usual_length
from llmmob_tui.analysis.study import Study, per_study
from llmmob_tui.model.columnar import Mask
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.reading.names import simplify
from llmmob_tui.reading.samples.sequences import Match

_ROWS_AT_ONCE = 20_000
_YES, _NO = ("true", "1", "yes"), ("false", "0", "no")


@dataclass(frozen=True)
class Flag:
    find: Callable[[Study], Mask]
    meaning: str
    """Follows a count of samples. `{usual}` is the usual length of a list."""
    is_fault: bool = False


def _repeats(study: Study) -> Mask:
    lists, places, found = study.run.details.lists, len(study.run.places), study.mask(())
    for start in range(0, len(found), _ROWS_AT_ONCE):
        edges = lists.offsets[start : start + _ROWS_AT_ONCE + 1]
        items, rows = lists.items[edges[0] : edges[-1]], np.arange(start, start + len(edges) - 1)
        keys = np.sort((np.repeat(rows * places, np.diff(edges)) + items)[items != NOTHING])
        found[keys[1:][keys[1:] == keys[:-1]] // places] = True
    return found


def _hit_disagrees(study: Study) -> Mask:
    """A `hit` column does not say its cut-off, so it is held to the one that it fits best."""
    name = next((name for name in study.run.details.extras if simplify(name) == "hit"), None)
    if name is None:
        return study.mask(())
    column, rank = labels_in(study, name), study.run.rank
    yes, no = (np.isin(column.codes, column.names.find(words)) for words in (_YES, _NO))
    claimed, denied = (np.bincount(rank[said], minlength=study.run.depth + 2) for said in (yes, no))
    cutoff = 1 + int(np.cumsum(denied[1:] - claimed[1:]).argmin())
    within = (rank >= 1) & (rank <= cutoff)
    disagrees: Mask = (yes & ~within) | (no & within)
    return disagrees


def _matched(*kinds: Match) -> Callable[[Study], Mask]:
    return lambda study: study.attachment.are(*kinds) if study.attachment else study.mask(())


def _identical(study: Study) -> Mask:
    """Where the dataset has a sample of its own for a row, it is no repeat, however alike."""
    is_later = first_equal(study) != np.arange(len(study.run))
    has_reason = study.run.details.texts["reason"].lengths() > 0
    is_own = _matched(Match.CERTAIN, Match.IN_SUMS, Match.DOUBTFUL)(study)
    found: Mask = is_later & has_reason & ~is_own & ~flagged(study, "twice")
    return found


def _guess_not_in_prompt(study: Study) -> Mask:
    found = study.mask(())
    # Where people seldom return, good guesses are not in the prompt either.
    if (context := study.context) and (ceiling(study, np.arange(len(found))) or 0) >= 0.5:
        rows = np.flatnonzero(context.known)
        lists = study.run.details.lists.take(rows)
        shown = context.shows(lists.items, np.repeat(rows, lists.lengths))
        found[rows] = lists.any(~shown & (lists.items != NOTHING))
    return found


FLAGS = {
    "twice": Flag(replayed, "present twice, and scored twice", is_fault=True),
    "truth-differs": Flag(
        _matched(Match.DIFFERS), "with another truth than the dataset's", is_fault=True
    ),
    "not-in-dataset": Flag(_matched(Match.ALONE), "that the dataset does not have", is_fault=True),
    "unplaced": Flag(
        _matched(Match.DOUBTFUL, Match.IN_SUMS),
        "without a prompt: rows are missing or in another order, so which is meant is unclear",
    ),
    "unanswered": Flag(lambda s: s.run.length == 0, "without an answer, scored as wrong"),
    "repaired": Flag(
        lambda s: s.run.details.repaired, "whose answer was repaired (17.0, '17', None, [[…]])"
    ),
    "extracted": Flag(
        lambda s: s.run.details.extracted, "whose answer was taken from the model's reply"
    ),
    "short": Flag(
        lambda s: (s.run.length > 0) & (s.run.length < usual_length(s.run)),
        "with a list shorter than the usual {usual}",
    ),
    "overlong": Flag(
        lambda s: s.run.length > usual_length(s.run), "with a list longer than the usual {usual}"
    ),
    "repeats": Flag(_repeats, "whose list repeats a place"),
    "hit-disagrees": Flag(_hit_disagrees, "whose hit column disagrees with our scoring"),
    "identical": Flag(_identical, "equal to an earlier row, word for word: maybe present twice"),
    "guess-not-in-prompt": Flag(_guess_not_in_prompt, "with a guess that is not in the prompt"),
}


@per_study
def flagged(study: Study, name: str) -> Mask:
    return FLAGS[name].find(study)
