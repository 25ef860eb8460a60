"""The runs that a filter chooses, each scored on a slice or in groups, from one reading."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

from llmmob_tui.filters.draws import split_draw
from llmmob_tui.model.source import Source
from llmmob_tui.queries.outcome import require_any
from llmmob_tui.queries.slices import Slice, needs_details, score_slices
from llmmob_tui.workspace.core import Workspace
from llmmob_tui.workspace.factors import path_factors
from llmmob_tui.workspace.leaderboard import Leaderboard, Standing, leaderboard
from llmmob_tui.workspace.run_filter import choose, choose_runs, match_runs
from llmmob_tui.workspace.snapshot import Snapshot


class SlicedRuns:
    """Paths choose runs before they are read, and the factors in their files afterwards."""

    def __init__(
        self,
        workspace: Workspace,
        sources: Sequence[Source],
        where: str,
        by: str | None,
        *,
        intervals: bool,
    ) -> None:
        paths = [(s.name, path_factors(s, workspace.options_at(s.path).factors)) for s in sources]
        self._chosen, self._undecided = choose(sources, paths, where)
        self._sources, self._by, self._intervals = sources, by, intervals
        detailed = self._chosen if needs_details(self._undecided, by) else ()
        self._workspace = Snapshot(workspace, detailed)
        self._slices = cache(self._score)

    def _score(self, runs: tuple[Source, ...], terms: str) -> list[Slice]:
        by, intervals = self._by, self._intervals
        if not (terms or by):
            whole = leaderboard(self._workspace, runs, intervals=intervals, grouped=False)
            scored = [Slice(item, problems=item.summary.problems) for item in whole.standings]
            return scored + [Slice(failure=line) for line in whole.failures]
        openers = [partial(self._workspace.open, s, details=needs_details(terms, by)) for s in runs]
        is_alone = len(self._chosen) == 1
        return score_slices(openers, terms, by, intervals=intervals, is_alone=is_alone)

    def _score_while_in_memory(self, item: Standing) -> None:
        (is_kept,), terms = match_runs([(item.source.name, item.factors)], self._undecided)
        if is_kept and item.source in self._chosen and not split_draw(terms)[1]:
            self._slices((item.source,), terms)

    def score(self, *, ranked: bool) -> tuple[Leaderboard, list[Slice]]:
        """The whole runs that match, and their slices, which keep their test sets and marks."""
        sources, visit = self._sources if ranked else self._chosen, self._score_while_in_memory
        board = leaderboard(self._workspace, sources, intervals=False, grouped=ranked, visit=visit)
        readable = [item for item in board.standings if item.source in self._chosen]
        require_any(readable, board.failures)
        kept, terms = choose_runs(readable, self._undecided)
        wholes = {item.source: item for item in kept}
        batches = [tuple(wholes)] if split_draw(terms)[1] else [(source,) for source in wholes]
        slices = [own for runs in batches for own in self._slices(runs, terms)]
        return Leaderboard(kept, board.failures), [_marked(own, wholes) for own in slices]


def _marked(own: Slice, wholes: dict[Source, Standing]) -> Slice:
    if (part := own.standing) is None:
        return own
    whole = wholes[part.source]
    return own._replace(standing=replace(whole, summary=part.summary, intervals=part.intervals))
