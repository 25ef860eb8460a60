"""Reads coordinates, and keeps only those that can be degrees: no distance beats a wrong one."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Mask, Strings
from llmmob_tui.model.gazetteer import great_circle_km
from llmmob_tui.model.ids import clean_id
from llmmob_tui.model.values import NUMBER

_PART = r"[0-9]+(?:\.[0-9]*)?|\.[0-9]+"
_ANGLE = re.compile(
    rf"(?P<before>[NSEW+-]?)(?P<degrees>(?:{_PART})(?:E[+-]?[0-9]{{1,2}})?)"
    rf"(?:°(?:(?P<minutes>{_PART})'(?:(?P<seconds>{_PART})(?:\"|''))?)?)?(?P<after>[NSEW]?)"
)
_PLAIN_SIGNS = str.maketrans(",−–′’″”º˚", ".--''\"\"°°")
_LONGEST_ANGLE = 40
# Around 0° 0° there is only ocean. Scaled values, z-scores, radians and a 0 for "unknown" lie here.
_OPEN_SEA = np.array([4, 5])
_SOUTHERNMOST_TOWN = -60
_FAR_KM, _FAR_IN_SPREADS, _NEAR_IN_SPREADS = 100, 20, 5


class NotDegreesError(Exception):
    """The columns as a whole are no latitude and longitude. The message completes "they ..."."""


def _angle(cell: str, hemispheres: str) -> float:
    """`45.44`, `45,44`, `45.44° N` or `45°26'18"N`. NaN for anything else."""
    text = re.sub(r"(?<!\d)\s+|\s+(?!\d)", "", clean_id(cell).lstrip("'")[: _LONGEST_ANGLE + 1])
    found = _ANGLE.fullmatch(unicodedata.normalize("NFKC", text.translate(_PLAIN_SIGNS)).upper())
    if not found or len(cell) > _LONGEST_ANGLE:
        return np.nan
    side = found["before"] + found["after"]
    degrees, minutes, seconds = (float(found[n] or 0) for n in ("degrees", "minutes", "seconds"))
    if side not in ("", "+", "-", *hemispheres) or max(minutes, seconds) > 60:
        return np.nan
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if side in ("-", "S", "W") else 1)


def _angles(cells: Strings, hemispheres: str) -> Floats:
    spellings, index = columnar.distinct(cells)
    plain = columnar.matches(spellings, f"^{NUMBER}$")
    numbers, others = (columnar.take(spellings, np.flatnonzero(mask)) for mask in (plain, ~plain))
    angles = np.empty(len(spellings))
    angles[plain] = columnar.to_numpy(columnar.cast(numbers, pa.float64()))
    angles[~plain] = [_angle(cell, hemispheres) for cell in others.to_pylist()]
    return angles[index]


def points_of(latitude: Strings, longitude: Strings) -> Floats:
    """Rows of two numbers, with NaN for a cell that is none."""
    return np.column_stack([_angles(latitude, "NS"), _angles(longitude, "EW")])


def _at_sea(points: Floats) -> Mask:
    return np.asarray((abs(points) < _OPEN_SEA).all(axis=1))


def _on_the_map(points: Floats) -> Mask:
    """Longitudes may also run from 0 to 360."""
    latitude, longitude = points.T
    found: Mask = (latitude >= _SOUTHERNMOST_TOWN) & (latitude <= 90)
    found &= (longitude >= -180) & (longitude <= 360)
    return found


def _require_degrees(points: Floats) -> None:
    """Judges the bulk of the points. Where both are the same number, it stands for "unknown"."""
    given = points[np.isfinite(points).all(axis=1) & (points[:, 0] != points[:, 1])]
    if not len(given):
        raise NotDegreesError("hold no coordinates")
    if _at_sea(given).mean() > 0.5:
        raise NotDegreesError("are not degrees: they lie around 0, as if scaled or in radians")
    if _on_the_map(given).mean() > 0.5:
        return
    if _on_the_map(given[:, ::-1]).mean() > 0.5:
        raise NotDegreesError("seem swapped: the latitudes are beyond 90° or in Antarctica")
    raise NotDegreesError("are not degrees: they are beyond 90° and 180°")


def _mirrored(points: Floats) -> Mask:
    """Points far from all the others, which a swap or a sign would put among them."""
    centre = np.median(points, axis=0, keepdims=True)
    away = great_circle_km(points, centre)
    spread = max(float(np.median(away)), 2)
    far = np.flatnonzero(away > max(_FAR_KM, _FAR_IN_SPREADS * spread))
    found = np.zeros(len(points), np.bool_)
    for image in (points[far, ::-1], points[far] * (-1, 1), points[far] * (1, -1)):
        found[far] |= great_circle_km(image, centre) < _NEAR_IN_SPREADS * spread
    return found


def faults(points: Floats) -> Iterator[tuple[str, Mask]]:
    """Each kind of point that cannot be used, with its rows. May raise NotDegreesError."""
    _require_degrees(points)
    missing = ~np.isfinite(points).all(axis=1) | _at_sea(points)
    yield "no coordinates that can be read", missing
    outside = ~missing & ~_on_the_map(points)
    yield "coordinates that are off the map", outside
    mirrored, sound = np.zeros(len(points), np.bool_), ~missing & ~outside
    if sound.any():
        mirrored[sound] = _mirrored(points[sound])
    yield "coordinates that seem swapped or wrongly signed", mirrored
