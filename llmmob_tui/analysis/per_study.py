"""Keeps what is derived from a run in its study, so that it is freed with it."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar, TypeVarTuple

from llmmob_tui.analysis.study import Study

Result = TypeVar("Result")
More = TypeVarTuple("More")


def per_study(compute: Callable[[Study, *More], Result]) -> Callable[[Study, *More], Result]:
    """`functools.cache` for a function of a study."""

    @wraps(compute)
    def kept(study: Study, *more: *More) -> Result:
        return study.cached((compute, more), lambda: compute(study, *more))

    return kept
