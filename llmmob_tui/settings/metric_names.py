"""Metrics as people type them."""

from collections.abc import Sequence

from llmmob_tui.metrics import FAMILIES, Metric
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.settings.keys import whole_number
from llmmob_tui.support.wording import suggestion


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
        default = 1 if FAMILIES[family].at_each_cutoff else max(cutoffs)
        return Metric(family, whole_number(k, 1) if at else default)
    except ValueError:
        raise LlmmobError(
            f"{typed}: a cut-off is a whole number from 1, as in {family}@5"
        ) from None


def metrics_named(names: str | None, cutoffs: Sequence[int]) -> list[Metric]:
    """Those of "acc@1,ndcg@5". Without a cut-off, `acc` is at 1 and others at the largest."""
    words = (names or "").replace(",", " ").split()
    return list(dict.fromkeys(_metric(word, cutoffs) for word in words))
