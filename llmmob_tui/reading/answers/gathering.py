"""Puts each row's whole answer, and nothing else, into its prediction cell."""

from collections.abc import Mapping

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Strings
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, recode
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.answers.column import parse_column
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


def _with_ranking(
    cells: Strings, rankings: Strings, reader: AnswerReader, rest: Strings
) -> Strings:
    """Beside one guess, a list that starts with it is the same answer in full. Else `rest` is."""
    own, longer = parse_column(cells, reader), parse_column(rankings, reader)
    _, codes = Vocabulary.merge([own.labels, longer.labels])
    first, other = recode(own.lists.first(), codes[0]), recode(longer.lists.first(), codes[1])
    is_longer = longer.lists.lengths > own.lists.lengths
    rows = np.flatnonzero(is_longer & (first == other) & (first != NOTHING))
    return kernels.merged(rest, rows, columnar.take(rankings, rows))


def with_whole_answers(roles: Mapping[str, Strings], reader: AnswerReader) -> dict[str, Strings]:
    found = dict(roles)
    for role in found.keys() & {"prediction", "reply"} if "prompt" in found else ():
        found[role] = _without_echo(found[role], found["prompt"])
    slots = [cells for role, cells in roles.items() if role.startswith(SLOT_PREFIX)]
    rankings = [cells for role, cells in roles.items() if role.startswith(RANKING_PREFIX)]
    if f"{SLOT_PREFIX}1" in roles:
        rankings.append(_as_list(slots))
    elif slots:
        first = found["prediction"]
        found["prediction"] = _as_list([first, *slots])
        # In `top1`, `top2`, …, each column may hold the whole list so far.
        if ord("[") in kernels.initials(slots[-1]):
            found["prediction"] = _with_ranking(first, slots[-1], reader, found["prediction"])
    for own in rankings:
        found["prediction"] = _with_ranking(found["prediction"], own, reader, found["prediction"])
    return found
