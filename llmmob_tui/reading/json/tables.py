"""Finds the table inside a JSON document.

A table is a list of objects, a map of objects, or arrays or maps that run in parallel. The one
that counts is the least deeply nested that has the needed columns. All else is metadata.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from llmmob_tui.reading.columns import Schema, layout_of, names_columns
from llmmob_tui.reading.files import user_in_name
from llmmob_tui.reading.json.flattening import flatten
from llmmob_tui.reading.json.parsing import cell_text
from llmmob_tui.reading.limits import MissingColumnError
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


def _rows_in(value: Any, schema: Schema) -> Sequence[Any]:
    """The rows of a value that is a table by itself."""
    if isinstance(value, list) and value:
        return _of_lists(value, None, schema) if isinstance(value[0], list) else value
    if not isinstance(value, dict) or not value:
        return ()
    parts = {simplify(key): own for key, own in islice(value.items(), 9)}
    if isinstance(parts.get("columns"), list) and isinstance(parts.get("data"), list):
        return _of_lists(parts["data"], parts["columns"], schema)
    if not all(isinstance(row, dict) for row in value.values()):
        return ()
    # Numbers are pandas' index, which names no sample, unless a table of truths goes by them.
    if all(map(str.isdecimal, value)) and not schema.options.truth:
        return list(value.values())
    return [row if "sample_id" in row else row | {"sample_id": key} for key, row in value.items()]


def _parallel(node: Row, schema: Schema) -> Iterator[tuple[Sequence[Row], tuple[str, ...]]]:
    """Each set of arrays of one length, or of maps with the keys of the one that is most needed."""
    lengths = [len(value) for value in node.values() if isinstance(value, list)]
    for length in sorted(set(lengths) - {0}, reverse=True):
        columns = {k: v for k, v in node.items() if isinstance(v, list) and len(v) == length}
        yield _Columns(columns), tuple(columns)
    maps = {key: value for key, value in node.items() if isinstance(value, dict) and value}
    roles = {simplify(name) for role, names in schema.names if role == "truth" for name in names}
    for key in [key for key in maps if simplify(key) in roles][:1] or list(maps)[:1]:
        names = list(maps[key])
        if not any(map(str.isdigit, "".join(names[:9]))) and len(names) <= 9:
            continue
        alike = [k for k, own in maps.items() if 2 * len(own.keys() & maps[key].keys()) > len(own)]
        columns = {k: [maps[k].get(name) for name in names] for k in alike}
        if not all(map(str.isdecimal, names)) or schema.options.truth:
            columns.setdefault("sample_id", names)
        yield _Columns(columns), tuple(alike)


def fits(table: Table, schema: Schema) -> bool:
    return any(
        names_columns(tuple(row), schema) or (schema.is_numbered and "column 1" in row)
        for row in table.first_rows()
    )


def _stacked(tables: Mapping[str, Sequence[Any]]) -> list[Any]:
    """Tables side by side are those of users or, where their keys are words, of runs."""
    by_user = all(map(user_in_name, tables))
    rows = []
    for key, own in tables.items():
        label = {"user_id": user_in_name(key)} if by_user else {"run": key}
        rows += [label | row if isinstance(row, dict) else row for row in own]
    return rows


def candidates(document: Any, schema: Schema) -> Iterator[Table]:
    """Everything that has the form of a table, the least deeply nested first."""
    if isinstance(document, list):
        yield Table(_rows_in(document, schema))
    level: list[tuple[tuple[str, ...], Row]] = (
        [((), document)] if isinstance(document, dict) else []
    )
    for _ in range(_DEEPEST):
        for path, node in level:
            yield from (Table(rows, path, keys) for rows, keys in _parallel(node, schema))
            inner = {key: rows for key, own in node.items() if (rows := _rows_in(own, schema))}
            fitting = {key: rows for key, rows in inner.items() if fits(Table(rows), schema)}
            if len(fitting) > 1 or (fitting and all(map(user_in_name, fitting))):
                yield Table(_stacked(fitting), path, tuple(fitting))
            if not path and not fitting:
                yield Table(_rows_in(node, schema), path, tuple(node))
            yield from (Table(rows, path, (key,)) for key, rows in inner.items())
        level = [
            ((*path, key), own)
            for path, node in level
            for key, own in islice(node.items(), _MOST_METADATA)
            if isinstance(own, dict)
        ]
    if schema.options.truth and isinstance(document, dict) and len(document) > _ROWS_TRIED // 10:
        role = "prediction" if schema.is_results else "truth"
        if not names_of("sample", "truth", "prediction", "reply") & set(map(simplify, document)):
            rows = [{"sample_id": key, role: value} for key, value in document.items()]
            yield Table(rows, (), tuple(document))


def _is_one_sample(document: Row, schema: Schema, *, among_many: bool) -> bool:
    """Whether the document's own keys hold one truth and its prediction."""
    if not schema.is_results or not names_columns(tuple(document), schema):
        return False
    roles = layout_of(tuple(document), schema).roles
    keys, values = list(document), list(document.values())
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
    return next((table for table in candidates(document, schema) if fits(table, schema)), None)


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
