"""Fields that other runs decide. A comparison supplies their values."""

from llmmob_tui.analysis.differences import CHANGES
from llmmob_tui.analysis.fields.field import Field, Need
from llmmob_tui.model.values import Choice, Values


def _supplied(name: str, kind: type[Values], about: str, lacking: str) -> Field:
    return Field(
        name,
        kind,
        about,
        lambda study: study.supplied[name],
        (Need(lambda study: None if name in study.supplied else lacking, details=False),),
        version=lambda study: study.supplied[name],
    )


FIELDS = (_supplied("change", Choice, ", ".join(CHANGES), "a comparison of two runs"),)
