"""The Python API. Every function returns a pandas DataFrame."""

from llmmob_tui.api.baseline_scores import baselines
from llmmob_tui.api.checks import check
from llmmob_tui.api.common import Settings
from llmmob_tui.api.comparisons import compare, overlap, table
from llmmob_tui.api.findings import explain
from llmmob_tui.api.place_scores import places
from llmmob_tui.api.reviews import review_agreement, review_summary
from llmmob_tui.api.samples import fields, load, misses
from llmmob_tui.api.scores import evaluate, users

__all__ = [
    "Settings",
    "baselines",
    "check",
    "compare",
    "evaluate",
    "explain",
    "fields",
    "load",
    "misses",
    "overlap",
    "places",
    "review_agreement",
    "review_summary",
    "table",
    "users",
]
