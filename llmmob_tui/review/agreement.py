"""How far reviewers agree."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

from llmmob_tui.review.marks import Mark


def judged_by_both(first: Mapping[int, Mark], second: Mapping[int, Mark]) -> list[int]:
    """A note alone is no judgement."""
    both = first.keys() & second.keys()
    return sorted(row for row in both if first[row].is_judged and second[row].is_judged)


def disputed(by_reviewer: Mapping[str, Mapping[int, Mark]]) -> list[int]:
    """The rows to which two reviewers gave different tags."""
    return sorted(
        {
            row
            for first, second in combinations(by_reviewer.values(), 2)
            for row in judged_by_both(first, second)
            if first[row].tags != second[row].tags
        }
    )


def cohen_kappa(first: Sequence[bool], second: Sequence[bool]) -> float:
    """1 − observed / expected disagreement. NaN where neither reviewer ever varied.

    It equals scikit-learn's, which takes two seconds to import.
    """
    count, yes_first, yes_second = len(first), sum(first), sum(second)
    observed = count * sum(a != b for a, b in zip(first, second, strict=True))
    expected = yes_first * (count - yes_second) + yes_second * (count - yes_first)
    return 1 - observed / expected if expected else math.nan
