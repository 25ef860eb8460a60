"""Finds the table inside a JSON document.

A table is a list of objects, a map of objects, or arrays or maps that run in parallel. The one
that counts is the least deeply nested that has the needed columns. All else is metadata.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from llmmob_tui.reading.columns import Schema, layout_of, names_columns
from llmmob_tui.reading.files import user_in_name
from llmmob_tui.reading.json.flattening import flatten
from llmmob_tui.reading.json.parsing import cell_text
from llmmob_tui.reading.limits import MAX_COLUMNS, MissingColumnError
from llmmob_tui.reading.names import names_of, simplify

_DEEPEST, _ROWS_TRIED, _MOST_METADATA = 3, 20, 200
# Lists this short may be one sample's grid cells, and not columns.
_MOST_COORDINATES = 3

Row = dict[str, Any]


class Table(NamedTuple):
    rows: Sequence[Any]
    path: tuple[str, ...] = ()
    """The keys that lead to the object that holds it."""
    keys: tuple[str, ...] = ()
    """The keys of that object that it takes up."""

    def first_rows(self) -> Iterator[Row]:
        return (flatten(row) for row in islice(self.rows, _ROWS_TRIED) if isinstance(row, dict))


class _Columns(Sequence[Row]):
    """Parallel arrays, seen as rows."""

    def __init__(self, columns: Mapping[str, Sequence[Any]]) -> None:
        self._columns = columns

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    def __getitem__(self, row: Any) -> Any:
        return {name: values[row] for name, values in self._columns.items()}


def _of_lists(rows: list[Any], names: Sequence[Any] | None, schema: Schema) -> list[Any]:
    """Rows without keys. Their names are given, or are the first row, or are numbers."""
    if names is None and names_columns(tuple(map(cell_text, rows[0])), schema):
        names, rows = rows[0], rows[1:]
    if names is None:
        names = [f"column {number + 1}" for number in range(len(rows[0]))]
    header = list(map(cell_text, names))
    fits = (isinstance(row, list) and len(row) == len(header) for row in rows)
    return [
        dict(zip(header, row, strict=True)) if fit else None
        for row, fit in zip(rows, fits, strict=True)
    ]


def _named(rows: Sequence[Row], names: Sequence[str], schema: Schema) -> Sequence[Row]:
    """Numbers are pandas' index, which names no sample, unless a table of truths goes by them."""
    has_names = any(simplify(key) in {*names_of("sample"), "id"} for key in rows[0])
    if has_names or (all(map(str.isdecimal, names)) and not schema.options.truth):
        return rows
    return [row | {"sample_id": name} for row, name in zip(rows, names, strict=True)]


def _holds_columns(row: Row) -> bool:
    """Whether an object has an array of truths, and so is a table itself and no row of one."""
    return any(
        simplify(key) in names_of("truth")
        and isinstance(value, list)
        and (len(value) > _MOST_COORDINATES or key.lower().endswith("s"))
        and len(value) > 1
        for key, value in row.items()
    )


def _tables_of_object(node: Row, schema: Schema) -> Iterator[Table]:
    """Each way in which an object may itself be a table."""
    parts = {simplify(key): value for key, value in islice(node.items(), 9)}
    if isinstance(parts.get("columns"), list) and isinstance(parts.get("data"), list):
        yield Table(_of_lists(parts["data"], parts["columns"], schema), (), tuple(node))
    arrays = {key: value for key, value in node.items() if isinstance(value, list) and value}
    for length in sorted({len(value) for value in arrays.values()}, reverse=True)[:_ROWS_TRIED]:
        columns = {key: value for key, value in arrays.items() if len(value) == length}
        # Arrays of objects that are equally long are tables side by side.
        if len(columns) > 1 and not all(isinstance(own[0], dict) for own in columns.values()):
            yield Table(_Columns(columns), (), tuple(columns))
    maps = {key: value for key, value in node.items() if isinstance(value, dict) and value}
    first = next((maps[key] for key in maps if simplify(key) in names_of("truth")), None)
    first = first or next(iter(maps.values()), {})
    if len(first) > _ROWS_TRIED or any(map(str.isdigit, "".join(first))):
        alike = [key for key, own in maps.items() if 2 * len(own.keys() & first.keys()) > len(own)]
        if 1 < len(alike) <= MAX_COLUMNS:
            names = list(dict.fromkeys(chain(first, *(maps[key] for key in alike))))
            rows = _Columns({key: [maps[key].get(name) for name in names] for key in alike})
            yield Table(_named(rows, names, schema), (), tuple(alike))
    some = list(islice(maps.values(), _ROWS_TRIED))
    are_alike = all(own.keys() & some[0].keys() and not _holds_columns(own) for own in some)
    if maps and len(maps) == len(node) and are_alike:
        yield Table(_named(list(maps.values()), list(maps), schema), (), tuple(node))


def _stacked(tables: Mapping[str, Table]) -> Table:
    """Tables side by side are those of users or, where their keys are words, of runs."""
    by_user = all(map(user_in_name, tables))
    rows = []
    for key, table in tables.items():
        label = {"user_id": user_in_name(key)} if by_user else {"run": key}
        rows += [label | row if isinstance(row, dict) else row for row in table.rows]
    return Table(rows, (), tuple(tables))


def search(
    node: Any, schema: Schema, accepts: Callable[[Table], bool], depth: int = 0
) -> Table | None:
    """The least deeply nested table that `accepts` takes."""
    if isinstance(node, list) and node:
        array = Table(_of_lists(node, None, schema) if isinstance(node[0], list) else node)
        return array if accepts(array) else None
    if not isinstance(node, dict):
        return None
    own = next(filter(accepts, _tables_of_object(node, schema)), None)
    if own and (len(own.rows) > 1 or depth == _DEEPEST):
        return own
    found: dict[str, Table] = {}
    for count, (key, value) in enumerate(node.items() if depth < _DEEPEST else ()):
        if table := search(value, schema, accepts, depth + 1):
            found[key] = table
        elif count > _MOST_METADATA and not found:
            break
    nearest = min((len(table.path) for table in found.values()), default=0)
    found = {key: table for key, table in found.items() if len(table.path) == nearest}
    if len(found) > 1 or any(map(user_in_name, found)):
        return _stacked(found)
    for key, table in found.items():
        is_array = isinstance(node[key], list)
        return table._replace(keys=(key,)) if is_array else table._replace(path=(key, *table.path))
    return own


def _fits(table: Table, schema: Schema) -> bool:
    return any(
        (names_columns(tuple(row), schema) or (schema.is_numbered and "column 1" in row))
        for row in table.first_rows()
    )


def _of_map(document: Any, schema: Schema) -> Table | None:
    """With a table of truths, the answers or the truths may be a plain map from sample names."""
    if not (schema.options.truth and isinstance(document, dict) and document):
        return None
    if names_of("sample", "truth", "prediction", "reply") & set(map(simplify, document)):
        return None
    role = "prediction" if schema.is_results else "truth"
    rows = [{"sample_id": key, role: value} for key, value in document.items()]
    return Table(rows, (), tuple(document))


def _is_one_sample(document: Row, schema: Schema, *, among_many: bool) -> bool:
    """Whether the document's own keys hold one truth and its prediction."""
    if not schema.is_results or not names_columns(keys := tuple(document), schema):
        return False
    roles, values = layout_of(keys, schema).roles, list(document.values())
    truth, prediction = values[roles["truth"]], values[roles["prediction"]]
    if not isinstance(truth, list | dict):
        # Beside a table, `output` and `target` may be settings.
        return simplify(keys[roles["prediction"]]) not in names_of("reply")
    if isinstance(truth, dict):
        return False
    if isinstance(prediction, list) and len(prediction) != len(truth) > _MOST_COORDINATES:
        raise MissingColumnError(
            f"has {len(truth):,} {keys[roles['truth']]} and {len(prediction):,} "
            f"{keys[roles['prediction']]}, so they cannot be paired"
        )
    is_described = any(
        isinstance(values[roles[r]], str) for r in ("prompt", "reason") if r in roles
    )
    is_singular = not keys[roles["truth"]].lower().endswith("s")
    return len(truth) <= _MOST_COORDINATES and is_singular and (is_described or among_many)


def find_table(document: Any, schema: Schema, *, among_many: bool = False) -> Table | None:
    """None where the document is one sample, or holds no results."""
    if isinstance(document, dict) and _is_one_sample(document, schema, among_many=among_many):
        return None
    table = search(document, schema, lambda table: _fits(table, schema))
    if (
        table
        and len(table.rows) == 1
        and isinstance(document, dict)
        and not table.path
        and all(isinstance(document[key], dict) for key in table.keys)
    ):
        # An object around one sample is that sample's, and its key is no name.
        return None if names_columns(tuple(flatten(document)), schema) else table
    return table or _of_map(document, schema)


def metadata_of(document: Any, table: Table) -> dict[str, str]:
    """The plain values outside the table, with the keys of nested ones joined by dots."""

    def walk(node: Row, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
        for key, value in node.items():
            if path == table.path and key in taken:
                continue
            if isinstance(value, dict) and len(path) < _DEEPEST:
                yield from walk(value, (*path, key))
            elif not isinstance(value, list | dict) and value is not None:
                yield ".".join((*path, key)), cell_text(value)

    taken = set(table.keys)
    return dict(islice(walk(document, ()), _MOST_METADATA)) if isinstance(document, dict) else {}
