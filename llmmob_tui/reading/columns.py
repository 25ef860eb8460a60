"""Which column holds what, going by its name."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.reading.answers.spelling import Spelling
from llmmob_tui.reading.limits import (
    MAX_COLUMNS,
    MissingColumnError,
    NotResultsError,
    UnreadableError,
)
from llmmob_tui.reading.names import (
    CONSULTED_NAMES,
    GUESS_NAMES,
    ORDER_ROLES,
    RANKING_NAME,
    RESULT_NAMES,
    RUN_NAMES,
    STAY_NAMES,
    Header,
    names_of,
    simplify,
)
from llmmob_tui.settings.options import Options
from llmmob_tui.support.cached import cached_property
from llmmob_tui.support.wording import listed

_EXPORT_COLUMNS = frozenset({"truth", "prediction", "position", "kind", "file", "complete"})
_KEPT_FROM_EXPORT = ("position", "complete")
_CONSULTED = (*CONSULTED_NAMES, "run")
_DISPENSABLE = ("reason", "prompt", "reply", *_KEPT_FROM_EXPORT)
# pandas writes its index under no name, and reads that back as "Unnamed: 0".
_UNNAMED = re.compile(r"(unnamed\d+|indexlevel\d+)?")
RUN_PREFIX, TRUTH_PREFIX, SLOT_PREFIX, RANKING_PREFIX = "run:", "truth:", "slot:", "ranking:"
"""Start the roles that several columns can have. The column's name follows."""


@dataclass(frozen=True, eq=False, repr=False)
class Schema:
    """The roles that a kind of file has, and the column names that stand for each."""

    names: tuple[tuple[str, tuple[str, ...]], ...]
    required: tuple[str, ...]
    mapped: tuple[tuple[str, str], ...] = ()
    skips_exports: bool = False
    lists_guesses: bool = False
    options: Options = field(default_factory=Options)
    spelling: Spelling = field(default_factory=Spelling)
    run_columns: tuple[str, ...] = ()
    """Those that the rows have shown to tell runs apart."""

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

    @cached_property
    def for_guesses(self) -> "Schema":
        """In a table with a row for each guess, a column such as `place` is the prediction."""
        return replace(self, lists_guesses=True)

    @cached_property
    def pattern(self) -> re.Pattern[str] | None:
        """The user's own way to find places in a reply."""
        try:
            return re.compile(self.options.extract) if self.options.extract else None
        except (re.error, OverflowError, RecursionError) as error:
            raise LlmmobError(f"extract: is not a regular expression: {error}") from None

    @property
    def is_results(self) -> bool:
        return "prediction" in self.required

    @property
    def orders_guesses(self) -> bool:
        """Whether the user has named the column that ranks the rows of a sample."""
        return any(role in ORDER_ROLES for role, _ in self.mapped)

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
    if (key := repr(options)) not in _schemas:
        schema = Schema.of(RESULT_NAMES, ("truth", "prediction"), options.columns)
        # The other mapped columns may be in the table of truths.
        required = ("truth", "prediction") if options.truth else schema.required
        _schemas.setdefault(key, replace(schema, required=required, options=options))
    return _schemas[key]


_schemas: dict[str, Schema] = {}


STAY_SCHEMA = Schema.of(STAY_NAMES, tuple(STAY_NAMES), {})


@dataclass(frozen=True, eq=False, repr=False)
class Layout:
    """A header, and the index in it of each role and each extra column."""

    header: tuple[str, ...]
    roles: Mapping[str, int]
    extras: Mapping[str, int]
    consulted: Mapping[str, int]
    """Further columns that are read even for a score. A damaged row can do without them."""

    @cached_property
    def essential(self) -> list[int]:
        """The columns without which a row cannot be used."""
        return [i for role, i in self.roles.items() if role not in _DISPENSABLE]

    def wanted(self, details: bool) -> tuple[Mapping[str, int], Mapping[str, int]]:
        """The roles and the extras to read."""
        return (self._read, self.extras) if details else (self._scored, {})

    @cached_property
    def _read(self) -> Mapping[str, int]:
        roles = {**self.roles, **self.consulted}
        if "reply" in roles and roles["reply"] == roles["prediction"]:
            del roles["reply"]
        if "truth" in roles and roles["truth"] == roles.get("sample", roles.get("id")):
            del roles["truth"]
        return roles

    @cached_property
    def _scored(self) -> Mapping[str, int]:
        return {role: index for role, index in self._read.items() if role != "reason"}


def _further_guesses(header: Header, roles: Mapping[str, int]) -> dict[str, int]:
    """The columns that may hold the rest of the prediction."""
    if (slots := header.slots())[:1] == [roles["prediction"]]:
        return {f"{SLOT_PREFIX}{n}": index for n, index in enumerate(slots[1:], 2)}
    known = (i for i, name in enumerate(header.simple) if name in names_of("prediction"))
    others = [i for i in (*header.matching(RANKING_NAME), *known) if i not in roles.values()]
    found = {RANKING_PREFIX + header.names[i]: i for i in others if i not in slots}
    return found | {f"{SLOT_PREFIX}{n}": index for n, index in enumerate(slots, 1)}


def _find_roles(header: Header, schema: Schema) -> tuple[dict[str, int], dict[str, int]]:
    """The roles, and the consulted columns."""
    mapped = dict(schema.mapped)
    roles = {role: i for role, i in schema.positions.items() if 0 <= i < len(header.names)}
    consulted = {}
    for role, names in schema.names:
        found = (
            header.candidates(names, nested=False)
            if role in mapped
            else header.of_role(role, names)
        )
        if schema.lists_guesses and role in GUESS_NAMES and role not in mapped:
            found = found or header.matching(GUESS_NAMES[role])
        free = [index for index in found if index not in roles.values()]
        if free and role not in roles:
            roles[role] = free[0]
            if role == "truth" and free[1:]:
                consulted = {TRUTH_PREFIX + header.names[index]: index for index in free}
    if "truth" not in schema.required:
        return roles, {}
    own = {role: roles.pop(role) for role in _CONSULTED if role in roles}
    for role, words in (CONSULTED_NAMES | {"run": RUN_NAMES}).items():
        found = [own[role]] if role in own else []
        # A column that the user names tells runs apart together with the usual ones.
        if role not in mapped or (role == "run" and found):
            usual = header.candidates(words.split(), nested=False)
            found = [index for index in usual if index not in roles.values()] + found
        if role == "run":
            found += header.candidates(schema.run_columns, nested=False)
            consulted |= {RUN_PREFIX + header.names[index]: index for index in found}
        elif found:
            consulted[role] = found[0]
    # A table of truths is joined by no guess at a name: its own numbers may start elsewhere.
    if "id" not in consulted and not schema.options.truth:
        taken = {*roles.values(), *consulted.values(), *own.values()}
        if numbers := [index for index in header.numbering() if index not in taken]:
            consulted["id"] = numbers[0]
    if "prediction" in roles and "prediction" not in mapped:
        consulted |= _further_guesses(header, roles)
    if schema.is_results and "reply" in roles and "prediction" not in {*roles, *mapped}:
        roles["prediction"] = roles["reply"]
    name = roles.get("sample", consulted.get("id"))
    if schema.is_results and schema.options.truth and name is not None:
        # The name stands in for the truth wherever a row's shape is judged. It is not read as one.
        roles.setdefault("truth", name)
    return roles, consulted


def _missing(roles: Mapping[str, int], consulted: Mapping[str, int], schema: Schema) -> list[str]:
    present = {*roles, *(role.partition(":")[0] for role in consulted)}
    return [role for role in dict.fromkeys(schema.required) if role not in present]


@lru_cache(maxsize=256)
def names_columns(cells: tuple[str, ...], schema: Schema) -> bool:
    """Whether a row is a header with every column that is needed."""
    return not schema.is_numbered and not _missing(*_find_roles(Header(cells), schema), schema)


def roles_found(names: Sequence[str], schema: Schema) -> dict[str, int]:
    return _find_roles(Header(names), schema)[0]


class Lack(NamedTuple):
    roles: list[str]
    cause: str
    other_option: str
    """What may help, apart from naming the columns."""
    is_near_miss: bool


def lack_in(names: Sequence[str], schema: Schema) -> Lack | None:
    """What a header lacks, if anything."""
    header = Header(names)
    return _lack(header, *_find_roles(header, schema), schema)


def _lack(
    header: Header, roles: Mapping[str, int], consulted: Mapping[str, int], schema: Schema
) -> Lack | None:
    if not (missing := _missing(roles, consulted, schema)):
        return None
    usual = {role: choices[0] for role, choices in schema.names}
    cause, option = f"has no column {' or '.join(usual[role] for role in missing)}", ""
    if schema.is_results and missing == ["truth"] and schema.options.truth:
        option = "--columns sample=NAME to join the table of truths by"
    elif schema.is_results and missing == ["truth"] and ("sample" in roles or "id" in consulted):
        option = "--truth FILE with a table of true places by sample name"
    is_batch = "customid" in header.simple and "prediction" in roles
    is_near = is_batch or not {"groundtruth", "prediction"}.isdisjoint(header.simple)
    return Lack(missing, cause, option, is_near)


def _refusal(lack: Lack, names: Sequence[str], schema: Schema) -> UnreadableError:
    cause = f"{lack.cause} (found: {listed(name.strip()[:30] for name in names) or 'none'})"
    if "truth" in schema.required:
        cause += f"; name it with --columns {lack.roles[0]}=NAME"
        cause += f", or try {lack.other_option}" if lack.other_option else ""
    return (MissingColumnError if lack.is_near_miss else NotResultsError)(cause)


@lru_cache(maxsize=256)
def layout_of(names: tuple[str, ...], schema: Schema) -> Layout:
    """The layout of a header. Equal headers give the same object."""
    if len(names) > MAX_COLUMNS:
        raise UnreadableError(f"has more than the limit of {MAX_COLUMNS:,} columns")
    if schema.skips_exports and _EXPORT_COLUMNS.issubset(names):
        raise NotResultsError("is an export of llmmob; to score it, name the file itself")
    header = Header(names)
    roles, consulted = _find_roles(header, schema)
    if lack := _lack(header, roles, consulted, schema):
        raise _refusal(lack, names, schema)
    if _EXPORT_COLUMNS.issubset(names):
        roles |= {name: names.index(name) for name in _KEPT_FROM_EXPORT}
    for role, choices in schema.names:
        if role in schema.required and role in roles:
            own = header.simple[roles[role]]
            if any(header.named(name)[1:] for name in choices if simplify(name) == own):
                raise MissingColumnError(f"has two columns named {header.names[roles[role]]}")
    taken = {*roles.values(), *(i for role, i in consulted.items() if TRUTH_PREFIX in role)}
    # A nested object is shown by its keys.
    parents = {name.rpartition(".")[0] for name in header.names if re.search(r"\.\D", name)}
    extras = {
        name: index
        for index, name in enumerate(header.names)
        if (index not in taken or index == consulted.get("id"))
        and name not in parents
        and not _UNNAMED.fullmatch(header.simple[index])
    }
    return Layout(names, roles, extras, consulted)
