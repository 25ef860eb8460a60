"""A filter on several runs. Its draw is made once for each test set, so the scores compare."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from llmmob_tui.analysis.pairing import pair
from llmmob_tui.analysis.shared_samples import NEARLY_ALL
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.draws import Draw, drawn, split_draw
from llmmob_tui.filters.matching import select
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import Caveat, LlmmobError
from llmmob_tui.support import progress
from llmmob_tui.support.wording import listed


class Selected(NamedTuple):
    rows: list[Ints]
    """Of each run, ascending."""
    caveats: list[Caveat]


def leads_first(study: Study) -> tuple[int, bool, str]:
    """A draw follows from one run's answers, and the order of arguments must not choose it."""
    return -len(study.run), bool(study.source.baseline), study.name


def _draw_in(leader: Study, members: Sequence[tuple[Study, Ints]], draw: Draw) -> list[Ints]:
    """Each member has, for each of the leader's rows, its own row if that matches, or else -1."""
    matching = [(study, own >= 0) for study, own in members if (own >= 0).any()]
    # An unfinished run must not confine the draw to the users that it has reached.
    whole = [own for study, own in matching if len(study.run) >= NEARLY_ALL * len(leader.run)]
    population = np.flatnonzero(np.all(whole or [own for _, own in matching], axis=0))
    if not matching:
        return [population[:0] for _ in members]
    if not len(population):
        names = listed((study.name for study, _ in matching), 4)
        raise LlmmobError(f"no sample to draw matches the filter in all of {names}")
    chosen = drawn(leader, population, draw)
    return [np.sort(own[chosen][own[chosen] >= 0]) for _, own in members]


def draw_together(studies: Sequence[Study], rows: Sequence[Ints], draw: Draw | None) -> Selected:
    """Draws from the samples that are among the `rows` of every run of a test set."""
    found = Selected(list(rows), [])
    left = sorted(range(len(studies)), key=lambda n: leads_first(studies[n])) if draw else []
    while draw and left:
        leader = studies[left[0]]
        partners = {left[0]: np.arange(len(leader.run))}
        for done, number in enumerate(left[1:]):
            progress.report("Pairing", done / len(left))
            study = studies[number]
            if (pairing := pair(leader.run, study.run)).is_chance:
                continue
            if pairing.certain.sum() >= NEARLY_ALL * len(study.run):
                partners[number] = np.full(len(leader.run), -1)
                partners[number][pairing.a_rows[pairing.certain]] = pairing.b_rows[pairing.certain]
            elif len(pairing.b_rows) + pairing.doubtful >= NEARLY_ALL * len(study.run):
                cause = (
                    f"has another draw than {leader.name}, since its samples are in another "
                    "order and have no ids"
                )
                found.caveats.append(Caveat(study.name, None, cause, left_out=False))
        members = [
            (studies[n], np.where(studies[n].mask(rows[n])[own], own, -1))
            for n, own in partners.items()
        ]
        for number, own in zip(partners, _draw_in(leader, members, draw), strict=True):
            found.rows[number] = own
        left = [number for number in left if number not in partners]
    return found


def select_together(studies: Sequence[Study], where: str) -> Selected:
    rest, draw = split_draw(where)
    return draw_together(studies, [select(study, rest) for study in studies], draw)
