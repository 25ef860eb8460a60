"""What a places file says about each place: its name, its category and where it is."""

from dataclasses import dataclass

import numpy as np

from llmmob_tui.model.columnar import Floats, Ints, Strings
from llmmob_tui.model.vocabulary import Vocabulary

EARTH_RADIUS_KM = 6371.0088
"""The mean radius."""


def great_circle_km(a: Floats, b: Floats) -> Floats:
    """The haversine distance between rows of latitude and longitude, in degrees."""
    (lat_a, lon_a), (lat_b, lon_b) = np.radians(a).T, np.radians(b).T
    across = np.cos(lat_a) * np.cos(lat_b) * np.sin((lon_b - lon_a) / 2) ** 2
    haversine = np.minimum(np.sin((lat_b - lat_a) / 2) ** 2 + across, 1)
    km: Floats = 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(haversine))
    return km


@dataclass(frozen=True, eq=False)
class Gazetteer:
    """Arrays have one item for each of `places`. What the file does not give is None."""

    places: Vocabulary
    names: Strings | None = None
    categories: Strings | None = None
    degrees: Floats | None = None
    """Rows of latitude and longitude. NaN where a place has none."""

    def measures(self, places: Vocabulary, truth: Ints, first: Ints) -> dict[str, Floats]:
        """The distance of each first guess from its truth. Both are codes into `places`."""
        if self.degrees is None:
            return {}
        # NOTHING is -1, so it finds the added last row.
        nowhere = np.full((1, 2), np.nan)
        located = np.concatenate([self.degrees, nowhere])[self.places.translate(places)]
        located = np.concatenate([located, nowhere])
        return {"km": great_circle_km(located[truth], located[first])}
