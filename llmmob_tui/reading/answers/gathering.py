"""Puts each row's whole answer, and nothing else, into its prediction cell."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask, Strings
from llmmob_tui.model.vocabulary import Vocabulary, recode
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.answers.column import parse_column
from llmmob_tui.reading.answers.evidence import Counts
from llmmob_tui.reading.columns import RANKING_PREFIX, SLOT_PREFIX

_SHORTEST_ECHO = 20


def _without_echo(replies: Strings, prompts: Strings) -> Strings:
    """A decoder's output starts with its input, whose examples are no answer."""
    sizes = kernels.lengths(prompts)
    may_echo = (sizes >= _SHORTEST_ECHO) & (kernels.lengths(replies) >= sizes)
    rows = np.flatnonzero(may_echo & (kernels.initials(replies) == kernels.initials(prompts)))
    pairs = zip(*(columnar.take(own, rows).to_pylist() for own in (replies, prompts)), strict=True)
    return columnar.patched(replies, rows, [reply.removeprefix(own) for reply, own in pairs])


def _as_list(slots: list[Strings]) -> Strings:
    """A slot is a place, or nothing. Those that are empty at the end are no part of the list."""
    items = []
    for slot in slots:
        escaped = columnar.replace(columnar.replace(slot, "\\", "\\\\"), '"', '\\"')
        worded = np.flatnonzero(~columnar.is_decimal(slot))
        quoted = kernels.between('"', columnar.take(escaped, worded), '"')
        items.append(kernels.merged(slot, worded, quoted))
    joined = columnar.call("binary_join_element_wise", *items, columnar.strings([", "])[0])
    return kernels.between("[", kernels.replaced(joined, '(?:, "")+$', ""), "]")


def _words(cells: Strings, rows: Ints) -> list[str]:
    padded = kernels.between(" ", columnar.take(cells, rows), " ")
    words: list[str] = kernels.replaced(padded, r"[^\pL\pN]+", " ").to_pylist()
    return words


def _compared(cells: Strings, rankings: Strings, reader: AnswerReader) -> tuple[Ints, Mask, Counts]:
    """The length of each list that is the longer, the rows that start alike, and their counts."""
    own, other = parse_column(cells, reader), parse_column(rankings, reader)
    _, codes = Vocabulary.merge([own.labels, other.labels])
    ours, theirs = recode(own.lists.items, codes[0]), recode(other.lists.items, codes[1])
    shared = np.minimum(own.lists.lengths, other.lists.lengths)
    slots = [columnar.ranges(parsed.lists.offsets[:-1], shared) for parsed in (own, other)]
    agrees, is_list = shared > 0, other.lists.lengths > 1
    agrees[own.lists.rows_of(slots[0][ours[slots[0]] != theirs[slots[1]]])] = False
    # Until the run is judged, the grid cell `(12, 40)` is read as two places.
    if len(rows := np.flatnonzero(is_list & ~agrees & (shared > 0))):
        agrees[rows] = list(map(str.startswith, _words(rankings, rows), _words(cells, rows)))
    starts = other.lists.offsets[:-1][is_list]
    counts: Counts = Counter()
    counts["lists"], counts["apart"] = len(starts), int((is_list & ~agrees).sum())
    counts["repeating"] = int((theirs[starts] == theirs[starts + 1]).sum())
    return other.lists.lengths * (is_list & (other.lists.lengths > shared)), agrees, counts


def with_whole_answers(
    roles: Mapping[str, Strings], reader: AnswerReader
) -> tuple[dict[str, Strings], dict[str, Counts]]:
    """Also how each column of lists beside the prediction fits it, which the whole run decides."""
    found = dict(roles)
    for role in found.keys() & {"prediction", "reply"} if "prompt" in found else ():
        found[role] = _without_echo(found[role], found["prompt"])
    first = found["prediction"]
    slots = [cells for role, cells in roles.items() if role.startswith(SLOT_PREFIX)]
    rankings = {role: cells for role, cells in roles.items() if role.startswith(RANKING_PREFIX)}
    if f"{SLOT_PREFIX}1" in roles:
        rankings[SLOT_PREFIX] = _as_list(slots)
    elif slots:
        found["prediction"] = _as_list([first, *slots])
        # In `top1`, `top2`, …, each column may hold the whole list so far.
        if len(rows := np.flatnonzero(kernels.initials(slots[-1]) == ord("["))):
            rankings[SLOT_PREFIX] = columnar.only(slots[-1], rows)
    seen, verdicts = {}, dict(reader.spelling.rankings)
    longest: Ints | int = 0
    for role, cells in rankings.items():
        lengths, agrees, seen[role] = _compared(first, cells, reader)
        lengths = lengths * verdicts.get(role, agrees)
        rows, longest = np.flatnonzero(lengths > longest), np.maximum(lengths, longest)
        found["prediction"] = kernels.merged(found["prediction"], rows, columnar.take(cells, rows))
    return found, seen
