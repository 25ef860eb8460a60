"""Fields that come from what is known about the places."""

import numpy as np

from llmmob_tui.analysis.fields.field import Field, Need
from llmmob_tui.analysis.study import Study
from llmmob_tui.model.values import Numbers

COORDINATES = Need(
    lambda study: None if "km" in study.run.measures else "coordinates; name them with --places",
    details=False,
)


def _km(study: Study) -> Numbers:
    km = study.run.measures["km"]
    return Numbers(km, np.isfinite(km))


FIELDS = (Field("km", Numbers, "from the first guess to the truth", _km, (COORDINATES,), "km"),)
