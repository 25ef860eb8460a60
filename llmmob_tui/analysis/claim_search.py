"""The unsupported claims of a whole run.

`claims` judges a text at Python's pace. So reasons are cut into sentences, and whole-column tests
pass over those that cannot hold a claim. They only save time: `claims` decides every flag.
"""

from collections.abc import Iterator

import numpy as np

from llmmob_tui.analysis.claims import CLAIMS, SCREENS, claims_in
from llmmob_tui.analysis.context import Context
from llmmob_tui.analysis.mentions import HEX_ID, NUMBERED_PLACE
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Bytes, Ints, Mask, Strings
from llmmob_tui.model.vocabulary import Vocabulary
from llmmob_tui.reading.answers.kernels import between
from llmmob_tui.support import progress

_ROWS_AT_ONCE = 2000
_PADDING = 8


def _between(data: Bytes, low: str, high: str) -> Mask:
    return data - np.uint8(ord(low)) <= ord(high) - ord(low)


def _sentence_starts(data: Bytes) -> Ints:
    """Capitals after a full stop, unless that may end a list's number, as in ": 1. Place"."""
    stops = np.flatnonzero(data == ord("."))
    stops = stops[(data[stops + 1] == ord(" ")) & _between(data[stops + 2], "A", "Z")]
    digits = _between(data[stops - 1], "0", "9") * (1 + _between(data[stops - 2], "0", "9"))
    gap, word = data[stops - digits - 1], data[stops - digits - 2]
    in_prose = _between(word, "a", "z") | _between(word, "A", "Z") | (word == ord(","))
    is_end = _between(gap, "0", "9") | ((gap == ord(" ")) & in_prose)
    starts: Ints = stops[is_end | _between(data[stops - 1], "a", "z")] + 2
    return starts


def _doubtful_numbers(context: Context, data: Bytes, starts: Ints, rows: Ints) -> dict[str, Mask]:
    """For each claim, the sentences with a number of which the prompt would not support it."""
    is_digit = _between(data, "0", "9")
    first, last = np.flatnonzero(np.diff(is_digit)).reshape(-1, 2).T + 1
    numbers, index = columnar.distinct(columnar.slices(data, first, last))
    sentence, prompts = starts.searchsorted(first, "right") - 1, context.prompts
    places = prompts.dataset.places.translate(Vocabulary(numbers))[index]
    in_history, in_context = prompts.stays_at(context.sample[rows[sentence]], places)
    # Hours, minutes and the 10 of "top 10" are many, and never places.
    is_clock = (data[last] == ord(":")) & _between(data[last + 1], "0", "9")
    may_be_place = ~is_clock & (data[first - 1] != ord(":"))
    is_top = (data[first - 2] == ord("p")) & (data[first - 1] == ord(" "))
    failing = {
        "recent": in_context == 0,
        "frequent": in_history + in_context <= 1,
        "cited": (in_history + in_context == 0) & ~is_top,
    }
    return {
        claim: np.bincount(sentence[own & may_be_place], minlength=len(starts)) > 0
        for claim, own in failing.items()
    }


def _suspects(context: Context, reasons: Strings, rows: Ints) -> Iterator[tuple[int, str]]:
    """The parts of reasons that have to be judged, each with its row."""
    if context.has_named_places:
        # A name may hold a full stop, so these reasons stay whole.
        pattern = "|".join([*SCREENS.values(), NUMBERED_PLACE, HEX_ID])
        texts, suspect = reasons, columnar.matches(reasons, pattern)
    else:
        # Line ends keep a reason's last number from running into the next one's first.
        edges, data = columnar.buffers_of(between("", reasons, "\n"))
        data, edges = np.pad(data, _PADDING), edges + _PADDING
        starts = np.sort(np.append(edges[:-1], _sentence_starts(data)))
        rows = rows[edges[:-1].searchsorted(starts, "right") - 1]
        texts = columnar.slices(data, starts, np.append(starts[1:], edges[-1]))
        suspect = ~columnar.to_numpy(columnar.call("string_is_ascii", texts))
        for claim, doubtful in _doubtful_numbers(context, data, starts, rows).items():
            own = np.flatnonzero(doubtful & ~suspect)
            screen = SCREENS.get(claim, NUMBERED_PLACE)
            suspect[own] = columnar.matches(columnar.take(texts, own), screen)
    own = np.flatnonzero(suspect)
    return zip(rows[own].tolist(), columnar.take(texts, own).to_pylist(), strict=True)


def find_claims(context: Context) -> dict[str, Mask]:
    """For each kind of claim, the rows whose reason makes an unsupported one."""
    found = {claim: np.zeros(len(context.run), np.bool_) for claim in CLAIMS}
    reasons = context.run.details.texts["reason"]
    wanted = np.flatnonzero(context.known & (reasons.lengths() > 0))
    for start in range(0, len(wanted), _ROWS_AT_ONCE):
        progress.report("Checking claims", start / len(wanted))
        rows = wanted[start : start + _ROWS_AT_ONCE]
        for row, text in _suspects(context, columnar.concat(reasons.take(rows).chunks), rows):
            for claim in claims_in(text, *context.place_names(row), context.site_names):
                found[claim.kind][row] = True
    return found
