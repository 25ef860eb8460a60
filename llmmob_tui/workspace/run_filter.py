"""The terms of a filter that choose runs, by their factors or by name."""

import contextlib
import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from llmmob_tui.filters.syntax import FilterError, parse
from llmmob_tui.filters.values import match_value
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import TextColumn
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.values import Labels, Texts, Values
from llmmob_tui.model.vocabulary import Vocabulary
from llmmob_tui.workspace.factors import names_in
from llmmob_tui.workspace.leaderboard import Standing

RUN = "run"


def _values(standings: Sequence[Standing], factor: str | None) -> Values:
    if factor is None:
        return Texts(TextColumn([columnar.strings([item.source.name for item in standings])]))
    texts = columnar.strings([item.factors.get(factor, "") for item in standings])
    names, (codes,) = Vocabulary.merge([texts])
    return Labels(names, codes)


def naming_runs(where: str) -> str:
    """The filter with its bare words looking in the runs' names, and not in reasons."""
    with contextlib.suppress(FilterError):
        for term in reversed(parse(where)):
            if not term.field:
                words = re.sub(r"^(?:[-!]|NOT\s+)" * term.negated, "", where[term.start : term.end])
                where = f"{where[: term.start]}{'-' * term.negated}{RUN}:{words}{where[term.end :]}"
    return where


def choose_runs(standings: Sequence[Standing], where: str) -> tuple[list[Standing], str]:
    """The runs that match, and the terms that are left for their samples.

    A factor goes before a sample's field of the same name.
    """
    factors = {name.lower(): name for name in names_in(item.factors for item in standings)}
    kept, rest = np.ones(len(standings), np.bool_), []
    for term in parse(where):
        field = (term.field or "").lower()
        if field not in factors and field != RUN:
            rest.append(where[term.start : term.end])
            continue
        values = _values(standings, factors.get(field))
        try:
            matches = [match_value(field, values, value) for value in term.values]
        except LlmmobError as error:
            raise FilterError(str(error), term.start, term.end) from None
        kept &= np.any(matches, axis=0) != term.negated
    if not kept.any():
        raise LlmmobError("no run matches the filter")
    return list(compress(standings, kept)), " ".join(rest)
