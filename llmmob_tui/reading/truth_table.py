"""True places that are kept apart from the answers, and joined to them by sample name."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Strings
from llmmob_tui.model.ids import clean_id
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.model.vocabulary import cleaned
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.cells import Cells
from llmmob_tui.reading.columns import RUN_PREFIX, Schema
from llmmob_tui.reading.files import File
from llmmob_tui.reading.names import ORDER_ROLES, RESULT_NAMES
from llmmob_tui.reading.side_tables import read_whole
from llmmob_tui.support.wording import excerpt

_OF_THE_ANSWER = ("prediction", "reply", "reason", "run", "finish", *ORDER_ROLES)


def keys_of(cells: Strings) -> list[str]:
    """Names as they are compared."""
    labels, index = cleaned(cells, clean_id)
    return [name.casefold() for name in columnar.take(labels, index).to_pylist()]


@dataclass(frozen=True)
class TruthTable:
    cells: Cells
    rows: dict[str, int]
    """By sample name, or by user and name where users share names."""
    is_by_user: bool

    def find(self, names: Strings, users: Strings | None) -> Ints:
        """The row of each sample, or -1."""
        keys = keys_of(names)
        if self.is_by_user and users is None:
            cause = "its users share sample names, so the answers need a user column too"
            raise LlmmobError(f"{self.cells.paths[0]}: {cause}")
        if self.is_by_user:
            keys = [f"{user}\0{name}" for user, name in zip(keys_of(users), keys, strict=True)]
        return np.array([self.rows.get(key, -1) for key in keys], np.int64)

    def take(self, rows: Ints, details: bool) -> tuple[dict[str, Strings], dict[str, Strings]]:
        """The roles and the extras."""
        roles, extras = (
            {name: columnar.take(column, rows) for name, column in columns.items()}
            for columns in (self.cells.roles, self.cells.extras if details else {})
        )
        return roles, extras

    def join(self, cells: Cells, details: bool) -> tuple[Cells, Ints]:
        """The cells with the table's truth and the columns that they lack, and each one's row."""
        names = cells.roles.get("sample", cells.roles.get("id"))
        if names is None:
            return cells, np.full(len(cells.line), -1)
        found, blank = self.find(names, cells.roles.get("user")), columnar.blanks(len(names))
        rows = np.flatnonzero(found >= 0)
        roles, extras = (
            {
                name: kernels.merged(own.get(name, blank), rows, column)
                for name, column in theirs.items()
                if name not in own or name.startswith("truth")
            }
            for own, theirs in zip(
                (cells.roles, cells.extras), self.take(found[rows], details), strict=True
            )
        )
        roles = {**cells.roles, **roles, "sample": names}
        return cells._replace(roles=roles, extras={**cells.extras, **extras}), found


def _schema_of_table(schema: Schema) -> Schema:
    names = {role: words for role, words in RESULT_NAMES.items() if role not in _OF_THE_ANSWER}
    names["sample"] += " id"
    # Where no model has answered, these too can only be the truth.
    names["truth"] += " gold answer reference next_place next_poi next_poi_id next_location"
    # A mapped sample or user may be that of the answers, so here it is only the first name to try.
    mapped = {role: name for role, name in schema.mapped if role not in _OF_THE_ANSWER}
    own = Schema.of(names, (), mapped)
    choices = [
        (role, (*words, *names[role].split()) if role in ("sample", "user") else words)
        for role, words in own.names
    ]
    return replace(own, names=tuple(choices), required=("truth", "sample"), options=schema.options)


def _read(file: File, schema: Schema) -> Cells:
    """A row that is lost here would leave every run in silence, so damage is an error."""
    cells, problems = read_whole(file, _schema_of_table(schema))
    if lost := next((problem for problem in problems if problem.left_out), None):
        raise LlmmobError(str(lost))
    roles = {
        role: column
        for role, column in cells.roles.items()
        if not role.startswith(RUN_PREFIX) and role not in ("id", "finish")
    }
    return cells._replace(roles=roles, metadata={})


@lru_cache(maxsize=2)
def _load(file: File, schema: Schema) -> TruthTable:
    cells = _read(file, schema)
    keys = names = keys_of(cells.roles["sample"])
    truths = keys_of(cells.roles["truth"])
    users = keys_of(cells.roles["user"]) if "user" in cells.roles else []
    is_by_user = len(set(zip(users, names, strict=False))) > len(set(names))
    if is_by_user:
        keys = [f"{user}\0{name}" for user, name in zip(users, names, strict=True)]
    rows: dict[str, int] = {}
    for row, key in enumerate(keys):
        if not names[row] and truths[row]:
            raise LlmmobError(f"{file.path}:{cells.line[row]}: the row has no sample name")
        if not names[row]:
            continue
        if truths[first := rows.setdefault(key, row)] != truths[row]:
            cause = (
                f"sample {excerpt(names[row])} has another true place on line {cells.line[first]}"
            )
            raise LlmmobError(str(Problem(file.path, int(cells.line[row]), cause)))
    return TruthTable(cells, rows, is_by_user)


def truth_table(schema: Schema) -> TruthTable | None:
    path = schema.options.truth
    if path and not path.is_file():
        raise LlmmobError(f"{path}: no such file of true places")
    return _load(File.at(str(path)), schema) if path else None
