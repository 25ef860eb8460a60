"""Which column holds what, going by its name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from llmmob_tui.reading.limits import (
    MAX_COLUMNS,
    MissingColumnError,
    NotResultsError,
    UnreadableError,
)
from llmmob_tui.settings.options import Options
from llmmob_tui.support.wording import listed

# Where a file has several names of one role, the earliest here wins.
_RESULT_NAMES = {
    "truth": "ground_truth true truth gt y_true true_place true_location actual target label",
    "prediction": "prediction predictions predicted pred preds y_pred predicted_places "
    "predicted_place predicted_location",
    "user": "user_id card_id user uid person_id",
    "reason": "reason reasoning reasons explanation rationale",
    "sample": "sample_id trajectory_id traj_id trajectory",
    "prompt": "prompt input",
    "reply": "raw_response output response",
}
_STAY_NAMES = {
    "user": "user_id",
    "place": "location_id",
    "day": "start_day",
    "minute": "start_min",
    "weekday": "weekday",
}
_EXPORT_COLUMNS = frozenset({"truth", "prediction", "position", "kind", "file", "complete"})
_KEPT_FROM_EXPORT = ("position", "complete")
SCORED_ROLES = ("user", "truth", "prediction", "sample", *_KEPT_FROM_EXPORT)
_DISPENSABLE = ("reason", "prompt", "reply", *_KEPT_FROM_EXPORT)


def simplify(name: str) -> str:
    """`Ground Truth`, `ground_truth` and `groundTruth` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


@dataclass(frozen=True, eq=False)
class Schema:
    """The roles that a kind of file has, and the column names that stand for each."""

    names: tuple[tuple[str, tuple[str, ...]], ...]
    required: tuple[str, ...]
    mapped: tuple[tuple[str, str], ...] = ()
    skips_exports: bool = False
    options: Options = field(default_factory=Options)

    @classmethod
    def of(
        cls, names: Mapping[str, str], required: Sequence[str], mapped: Mapping[str, str]
    ) -> "Schema":
        choices = {role: tuple(words.split()) for role, words in names.items()}
        choices |= {role: (name,) for role, name in mapped.items()}
        ordered = sorted(choices.items(), key=lambda choice: choice[0] not in mapped)
        return cls(tuple(ordered), (*required, *mapped), tuple(sorted(mapped.items())))

    @cached_property
    def for_folder(self) -> "Schema":
        """In a folder, a table that we exported would count its samples a second time."""
        return replace(self, skips_exports=True)

    @property
    def is_results(self) -> bool:
        return "prediction" in self.required

    @property
    def is_numbered(self) -> bool:
        """Whether the needed columns can be found without a header."""
        return {"truth", "prediction"} <= self.positions.keys()

    @property
    def positions(self) -> dict[str, int]:
        """Roles that the user gave by column number, for files without a header."""
        return {role: int(name) - 1 for role, name in self.mapped if re.fullmatch(r"\d{1,3}", name)}


def result_schema(options: Options) -> Schema:
    """Equal options give the same object, so that what is cached by schema is found again."""
    schema = Schema.of(_RESULT_NAMES, ("truth", "prediction"), options.columns)
    return _schemas.setdefault(repr(options), replace(schema, options=options))


_schemas: dict[str, Schema] = {}


STAY_SCHEMA = Schema.of(_STAY_NAMES, tuple(_STAY_NAMES), {})


@dataclass(frozen=True, eq=False)
class Layout:
    """A header, and the index in it of each role and each extra column."""

    header: tuple[str, ...]
    roles: Mapping[str, int]
    extras: Mapping[str, int]

    @cached_property
    def essential(self) -> list[int]:
        """The columns without which a row cannot be used."""
        return [i for role, i in self.roles.items() if role not in _DISPENSABLE]

    def wanted(self, details: bool) -> tuple[Mapping[str, int], Mapping[str, int]]:
        """The roles and the extras to read."""
        if details:
            return self.roles, self.extras
        return self._scored, {}

    @cached_property
    def _scored(self) -> Mapping[str, int]:
        return {role: index for role, index in self.roles.items() if role in SCORED_ROLES}


def _find_roles(header: Sequence[str], schema: Schema) -> dict[str, int]:
    simple = [simplify(name) for name in header]
    roles = {role: index for role, index in schema.positions.items() if 0 <= index < len(header)}
    for role, names in schema.names:
        for name in map(simplify, names):
            if role not in roles and name in simple and simple.index(name) not in roles.values():
                roles[role] = simple.index(name)
    return roles


def names_columns(cells: Sequence[str], schema: Schema) -> bool:
    """Whether a row is a header with every column that is needed."""
    return not schema.is_numbered and set(schema.required) <= set(_find_roles(cells, schema))


@lru_cache(maxsize=256)
def layout_of(header: tuple[str, ...], schema: Schema) -> Layout:
    """The layout of a header. Equal headers give the same object."""
    if len(header) > MAX_COLUMNS:
        raise UnreadableError(f"has more than the limit of {MAX_COLUMNS:,} columns")
    if schema.skips_exports and _EXPORT_COLUMNS.issubset(header):
        raise NotResultsError("is an export of llmmob; to score it, name the file itself")
    roles = _find_roles(header, schema)
    if _EXPORT_COLUMNS.issubset(header):
        roles |= {name: header.index(name) for name in _KEPT_FROM_EXPORT}
    usual = {role: names[0] for role, names in schema.names}
    if missing := [role for role in dict.fromkeys(schema.required) if role not in roles]:
        cause = f"has no column {' or '.join(usual[role] for role in missing)}"
        cause += f" (found: {listed(name.strip()[:30] for name in header) or 'none'})"
        if schema.is_results:
            cause += f"; name it with --columns {missing[0]}=NAME"
        near_miss = {"groundtruth", "prediction"} & set(map(simplify, header))
        raise (MissingColumnError if near_miss else NotResultsError)(cause)
    simple = [simplify(name) for name in header]
    for role in schema.required:
        if simple.count(simple[roles[role]]) > 1:
            raise MissingColumnError(f"has two columns named {header[roles[role]].strip()}")
    extras = {
        name.strip(): index
        for index, name in enumerate(header)
        # pandas writes its index under no name, and reads that back as "Unnamed: 0".
        if index not in roles.values() and not re.fullmatch(r"(unnamed\d+)?", simple[index])
    }
    return Layout(header, roles, extras)
