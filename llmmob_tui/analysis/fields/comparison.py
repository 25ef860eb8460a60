"""Fields that other runs decide. A comparison supplies their values."""

from llmmob_tui.analysis.differences import CHANGES
from llmmob_tui.analysis.fields.field import Field, Need
from llmmob_tui.model.values import Choice, Labels, Numbers, Values


def _supplied(name: str, kind: type[Values], about: str, lacking: str) -> Field:
    return Field(
        name,
        kind,
        about,
        lambda study: study.supplied[name],
        (Need(lambda study: None if name in study.supplied else lacking, details=False),),
        version=lambda study: study.supplied[name],
    )


_OVERLAP = "an overlap of several runs"
FIELDS = (
    _supplied("change", Choice, ", ".join(CHANGES), "a comparison of two runs"),
    _supplied("right", Labels, "the runs that are right, by number: none, all, 2, 1+3", _OVERLAP),
    _supplied("right_runs", Numbers, "how many of the runs are right", _OVERLAP),
)
