"""Score, explain and compare LLM next-place predictions.

>>> import llmmob_tui
>>> llmmob_tui.evaluate("sample_results/results")  # doctest: +SKIP
"""

from typing import TYPE_CHECKING, Any

from llmmob_tui.model.problems import IncompleteRunWarning, LlmmobError
from llmmob_tui.version import __version__

if TYPE_CHECKING:
    from llmmob_tui.api import (
        Settings,
        baselines,
        check,
        compare,
        evaluate,
        explain,
        fields,
        load,
        misses,
        overlap,
        places,
        review_agreement,
        review_summary,
        table,
        users,
    )

__all__ = [
    "IncompleteRunWarning",
    "LlmmobError",
    "Settings",
    "__version__",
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


def __getattr__(name: str) -> Any:
    # The API needs pandas, which the command and the app should not wait for.
    if name in __all__:
        from llmmob_tui import api

        return getattr(api, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
