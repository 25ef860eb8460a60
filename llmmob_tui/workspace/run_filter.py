"""The terms of a filter that choose runs, by their factors or by name."""

import contextlib
import re
from collections.abc import Sequence
from itertools import compress
from typing import TypeVar

import numpy as np

from llmmob_tui.filters.syntax import FilterError, parse
from llmmob_tui.filters.values import match_value
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Mask, TextColumn
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.values import Labels, Texts, Values
from llmmob_tui.model.vocabulary import Vocabulary
from llmmob_tui.workspace.factors import Factors, names_in
from llmmob_tui.workspace.leaderboard import Standing

RUN = "run"
Item = TypeVar("Item")
Described = Sequence[tuple[str, Factors]]
"""Each run's name and factors."""


def _values(runs: Described, factor: str | None) -> Values:
    if factor is None:
        return Texts(TextColumn([columnar.strings([name for name, _ in runs])]))
    names, (codes,) = Vocabulary.merge([columnar.strings([own.get(factor, "") for _, own in runs])])
    return Labels(names, codes)


def naming_runs(where: str) -> str:
    """The filter with its bare words looking in the runs' names, and not in reasons."""
    with contextlib.suppress(FilterError):
        for term in reversed(parse(where)):
            if not term.field:
                words = re.sub(r"^(?:[-!]|NOT\s+)" * term.negated, "", where[term.start : term.end])
                where = f"{where[: term.start]}{'-' * term.negated}{RUN}:{words}{where[term.end :]}"
    return where


def match_runs(runs: Described, where: str) -> tuple[Mask, str]:
    """Which runs match, and the terms that are left for their samples.

    A factor goes before a sample's field of the same name.
    """
    factors = {name.lower(): name for name in names_in(own for _, own in runs)}
    kept, rest = np.ones(len(runs), np.bool_), []
    for term in parse(where):
        field = (term.field or "").lower()
        if field not in factors and field != RUN:
            rest.append(where[term.start : term.end])
            continue
        values = _values(runs, factors.get(field))
        try:
            matches = [match_value(field, values, value) for value in term.values]
        except LlmmobError as error:
            raise FilterError(str(error), term.start, term.end) from None
        kept &= np.any(matches, axis=0) != term.negated
    return kept, " ".join(rest)


def choose(items: Sequence[Item], runs: Described, where: str) -> tuple[list[Item], str]:
    """`match_runs`, where at least one has to match."""
    kept, rest = match_runs(runs, where)
    if not kept.any():
        raise LlmmobError("no run matches the filter")
    return list(compress(items, kept)), rest


def choose_runs(standings: Sequence[Standing], where: str) -> tuple[list[Standing], str]:
    return choose(standings, [(item.source.name, item.factors) for item in standings], where)
