"""Whether reviewed samples are a random draw. The draw is repeated, so nothing rests on trust."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from llmmob_tui.analysis.fields.review import is_about_reviews
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.draws import Draw, drawn, split_draw
from llmmob_tui.filters.matching import select
from llmmob_tui.filters.syntax import parse
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.review.marks import Mark


class Scope(NamedTuple):
    """The samples of a review: a filter, and the cut-off that makes a miss. 0 takes hits too."""

    where: str
    wrong_at: int = 1

    @property
    def noun(self) -> str:
        return {0: "samples", 1: "misses"}.get(self.wrong_at, f"misses at {self.wrong_at}")


class Drawn(NamedTuple):
    """The start of a draw, up to its first sample without a review."""

    scope: Scope
    rows: frozenset[int]
    population: int
    balanced_over: str


def recorded_scopes(marks: Mapping[int, Mark]) -> list[Scope]:
    """The draws in which marks were given, the latest first."""
    latest = sorted(marks.values(), key=lambda mark: mark.changed, reverse=True)
    return list(dict.fromkeys(Scope(mark.draw, mark.wrong_at) for mark in latest if mark.draw))


def _follows_from_reviews(where: str, draw: Draw) -> bool:
    terms = [(term.field or "", value.text) for term in parse(where) for value in term.values]
    return any(is_about_reviews(*term) for term in [*terms, (draw.by, "")])


def _reviewed_start(
    study: Study, scope: Scope, reviewed: Collection[int], *, may_go_on: bool
) -> Drawn | None:
    try:
        rest, draw = split_draw(scope.where)
        if draw is None or _follows_from_reviews(rest, draw):
            return None
        population = select(study, rest, scope.wrong_at)
        order = drawn(study, population, replace(draw, size=len(reviewed)) if may_go_on else draw)
    except LlmmobError:
        # The filter needs a dataset or a reference that is not here.
        return None
    rows = frozenset(takewhile(reviewed.__contains__, order.tolist()))
    where = f"{rest.strip()} {replace(draw, size=len(rows))}".strip()
    return Drawn(scope._replace(where=where), rows, len(population), draw.by)


def best_draw(
    study: Study, marks: Mapping[int, Mark], counted: Collection[int], asked: Scope
) -> Drawn | None:
    """The draw that holds most of the counted rows, if one holds any."""
    known = dict.fromkeys([*recorded_scopes(marks), Scope(str(Draw(1)))])
    starts = [_reviewed_start(study, asked, marks, may_go_on=False)]
    starts += [_reviewed_start(study, scope, marks, may_go_on=True) for scope in known]
    found = filter(None, starts)
    best = max(found, key=lambda draw: len(draw.rows.intersection(counted)), default=None)
    return best if best and best.rows.intersection(counted) else None
