"""Reads a places file into a gazetteer."""

import time
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Ints, Mask, Strings
from llmmob_tui.model.gazetteer import Gazetteer, great_circle_km
from llmmob_tui.model.ids import clean_place
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, cleaned, recode
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.files import File
from llmmob_tui.reading.names import simplify
from llmmob_tui.reading.places.coordinates import NotDegreesError, faults, points_of
from llmmob_tui.reading.places.headings import WORDS, columns_for, names_a_place, role_of
from llmmob_tui.reading.places.key import Ids, find_key
from llmmob_tui.reading.side_tables import column_names, read_whole
from llmmob_tui.settings.options import Options
from llmmob_tui.support.cached import cached_property
from llmmob_tui.support.wording import counted, excerpt, listed

_SAME_SPOT_KM = 0.01
"""Coordinates this close differ only in their rounding."""
_COORDINATES = ("latitude", "longitude")


class PlacesFile:
    def __init__(self, file: File, encoding: str | None) -> None:
        self.path, options = file.path, Options(encoding=encoding)
        usual = replace(Schema.of({"any": " ".join(WORDS.values())}, ["any"], {}), options=options)
        headings = column_names(file, usual)
        if not any(role_of(heading) or names_a_place(heading) for heading in headings):
            raise self._useless(headings)
        # Every column is required, so that no row of data is ever taken for a second header.
        roles = {f"column {number}": heading for number, heading in enumerate(headings)}
        required = tuple(role for role, heading in roles.items() if simplify(heading))
        names = tuple((role, (heading,)) for role, heading in roles.items())
        cells, problems = read_whole(file, Schema(names, required, options=options))
        lost = [problem for problem in problems if problem.left_out]
        if len(lost) > len(cells.line):
            raise LlmmobError(f"{lost[0]} (and {counted(len(lost) - 1, 'more row')})")
        self._columns = {roles[role].strip(): c for role, c in cells.roles.items() if role in roles}
        self._line, self._by_key = cells.line, dict[str, tuple[Gazetteer, list[Problem]]]()
        self._damage = [problem for problem in problems if not problem.left_out]
        if lost:
            cause = f"{lost[0].cause}; {counted(len(lost), 'row is', 'rows are')} not used"
            self._damage.append(Problem(self.path, lost[0].line, cause, left_out=False))

    def _useless(self, headings: list[str]) -> LlmmobError:
        found = listed(heading[:30] for heading in headings)
        cause = f"has no column name, category, or latitude and longitude (found: {found})"
        return LlmmobError(f"{self.path}: {cause}")

    @cached_property
    def _ids(self) -> Mapping[str, Ids]:
        found = {}
        for heading, cells in self._columns.items():
            if role_of(heading) not in _COORDINATES:
                labels, index = cleaned(cells, clean_place)
                places, (codes,) = Vocabulary.merge([labels])
                found[heading] = Ids(places, codes[index])
        return found

    def labels(self) -> list[Strings]:
        return [ids.places.array for ids in self._ids.values()]

    def gazetteer(self, truths: Vocabulary) -> tuple[Gazetteer, list[Problem]]:
        """For a run with these true places, with remarks on what could not be used."""
        key = find_key(self._ids, truths, self.path)
        if key not in self._by_key:
            self._by_key[key] = self._keyed_by(key)
        return self._by_key[key]

    def _keyed_by(self, key: str) -> tuple[Gazetteer, list[Problem]]:
        ids, remarks = self._ids[key], list(self._damage)
        others = [heading for heading in self._columns if heading != key]
        names = columns_for("name", others) or list(filter(names_a_place, others))
        name, category = (
            self._texts(ids, headings[0], remarks) if headings else None
            for headings in (names, columns_for("category", others))
        )
        try:
            degrees = self._degrees(ids, remarks)
        except NotDegreesError as error:
            if name is None and category is None:
                raise LlmmobError(f"{self.path}: {error}") from None
            degrees = None
            remarks.append(Problem(self.path, None, f"{error}; no distances", left_out=False))
        if name is None and category is None and degrees is None:
            raise self._useless(list(self._columns))
        return Gazetteer(ids.places, name, category, degrees), remarks

    def _remarks(self, ids: Ids, rows: Mask, what: str) -> list[Problem]:
        """One for all the places in these rows, at the first."""
        found = np.flatnonzero(rows & (ids.codes != NOTHING))
        if not len(found):
            return []
        more = len(np.unique(ids.codes[found])) - 1
        who = f"place {excerpt(ids.places[ids.codes[found[0]]])}"
        who += f" and {more:,} more have" if more else " has"
        return [Problem(self.path, int(self._line[found[0]]), f"{who} {what}", left_out=False)]

    def _texts(self, ids: Ids, heading: str, remarks: list[Problem]) -> Strings:
        """Each place's cell. It is empty where the place's rows disagree."""
        texts = self._ids[heading]
        given = texts.codes != NOTHING
        codes = recode(_first_rows(ids, given), texts.codes)
        differs = given & (ids.codes != NOTHING) & (texts.codes != codes[ids.codes])
        remarks += self._remarks(ids, differs, f"another {heading} above; neither is used")
        codes[ids.codes[differs]] = NOTHING
        return columnar.take(columnar.concat([columnar.blanks(1), texts.places.array]), codes + 1)

    def _points(self) -> tuple[str, Floats] | None:
        """The two headings, for messages, and the rows' coordinates."""
        across, along = (columns_for(role, self._columns) for role in _COORDINATES)
        if not (across or along):
            return None
        if not (across and along):
            lacking = _COORDINATES[bool(across)]
            raise NotDegreesError(f"has {(across or along)[0]} but no column {lacking}")
        first, *rest = (
            points_of(self._columns[a], self._columns[b]) for a in across for b in along
        )
        if not all(np.allclose(first, own, rtol=0, atol=1e-4, equal_nan=True) for own in rest):
            raise NotDegreesError(f"{listed([*across, *along])} disagree; keep only one pair")
        return f"{across[0]} and {along[0]}", first

    def _degrees(self, ids: Ids, remarks: list[Problem]) -> Floats | None:
        if not (found := self._points()):
            return None
        headings, points = found
        try:
            unusable = list(faults(points))
        except NotDegreesError as error:
            raise NotDegreesError(f"{headings} {error}") from None
        given = ~np.any([rows for _, rows in unusable], axis=0)
        points[~given] = np.nan
        degrees: Floats = np.vstack([points, [np.nan, np.nan]])[_first_rows(ids, given)]
        for what, rows in unusable:
            remarks += self._remarks(ids, rows & np.isnan(degrees[ids.codes, 0]), what)
        apart = great_circle_km(points, degrees[ids.codes]) > _SAME_SPOT_KM
        differs = apart & (ids.codes != NOTHING)
        remarks += self._remarks(ids, differs, "other coordinates above; neither is used")
        degrees[ids.codes[differs]] = np.nan
        return degrees


def _first_rows(ids: Ids, given: Mask) -> Ints:
    """Each place's first row among the given ones, or NOTHING."""
    rows = np.flatnonzero(given & (ids.codes != NOTHING))
    codes, first = np.unique(ids.codes[rows], return_index=True)
    found = np.full(len(ids.places), NOTHING)
    found[codes] = rows[first]
    return found


_remembered = lru_cache(maxsize=2)(PlacesFile)


def places_file(path: Path, encoding: str | None) -> PlacesFile:
    """Many runs share one file, so it is read again only when it may have changed."""
    if not path.is_file():
        raise LlmmobError(f"{path}: no such file of places")
    file = File.at(str(path))
    return (_remembered if file.is_settled(time.time_ns()) else PlacesFile)(file, encoding)
