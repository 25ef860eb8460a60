"""Metrics as people type them."""

from collections.abc import Sequence

from llmmob_tui.metrics import FAMILIES, Metric
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.settings.keys import whole_number
from llmmob_tui.support.wording import suggestion

_UNSTATED = 0
"""The cut-off of a bare "mrr", until the runs are read."""


def _metric(typed: str, cutoffs: Sequence[int]) -> Metric:
    family, at, k = typed.lower().partition("@")
    if family not in FAMILIES:
        known = [Metric(name, max(cutoffs)).name for name in FAMILIES]
        raise LlmmobError(f"no metric {typed!r}; {suggestion(typed.lower(), known)}")
    if not FAMILIES[family].gain:
        if at:
            raise LlmmobError(f"{typed}: {family} has no cut-off")
        return Metric(family)
    try:
        default = 1 if FAMILIES[family].at_each_cutoff else _UNSTATED
        return Metric(family, whole_number(k, 1) if at else default)
    except ValueError:
        raise LlmmobError(
            f"{typed}: a cut-off is a whole number from 1, as in {family}@5"
        ) from None


def metrics_named(names: str | None, cutoffs: Sequence[int]) -> list[Metric]:
    """Those of "acc@1,ndcg@5". A bare `acc` is at 1, and other bare names wait for `fitted`."""
    words = (names or "").replace(",", " ").split()
    return list(dict.fromkeys(_metric(word, cutoffs) for word in words))


def fitted(named: Sequence[Metric], cutoffs: Sequence[int], depth: int) -> list[Metric]:
    """A cut-off that was not stated is the largest that lists of `depth` places reach."""
    largest = min(max(cutoffs), depth)
    return list(dict.fromkeys(m._replace(k=largest) if m.k == _UNSTATED else m for m in named))
