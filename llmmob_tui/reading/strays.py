"""Results in files whose suffix names no format. Only their ends are read; nothing is loaded."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from enum import Enum
from functools import lru_cache
from importlib import import_module
from itertools import islice
from typing import NamedTuple

from llmmob_tui.reading.columns import Schema, roles_found
from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import MIB, UnreadableError
from llmmob_tui.reading.names import VAGUE_TRUTH_NAMES, simplify
from llmmob_tui.reading.sniffing import MANY_ROWS, peek
from llmmob_tui.support.patterns import lazy_pattern

_TOP, _END, _END_OF_A_FRAME = 1 << 11, 1 << 15, 4 * MIB
_LINES, _MEMBERS, _SERIES, _NEIGHBOURS = 5, 8, 24, 64
_NO_DIGITS = str.maketrans("", "", "0123456789")
_FORMAT_IN_NAME = lazy_pattern(r"(?i)\.([ct]sv|(nd)?jsonl?|parquet)(?![a-z])")
_PLAIN_TEXT = (".txt", ".text", ".dat", ".data", ".tab", ".psv", ".jl", ".jsonlines", ".ldjson")
"""Under any other suffix, a table is as often a log or a copy that was set aside."""
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
# Pickle, Excel 97, Arrow and Feather, Parquet, ORC, Avro, HDF5, SQLite and Stata.
_CONTAINER = lazy_pattern(
    "\x80[\2-\5]|\xd0\xcf\x11|\xff{4}|ARROW1|FEA1|PAR1|ORC\n|Obj\1|\x89HDF|SQLite f|<stata_dta>"
)
# They store a name in quotes or behind its length. Early pickles put a `q` after it.
_STORED_NAME = lazy_pattern(r'[\0-\x1f"]([A-Za-z][\w ]{3,39}?|gt)q?(?![\w ])', re.ASCII)
_SHEET = lazy_pattern(r"xl/(sharedStrings|worksheets/sheet\d+)\.xml|content\.xml")
_KEY = lazy_pattern(r"""["']([\w .-]{1,60})["']\s*:\s*([\[{]?)""")
_TRUTH = lazy_pattern("tru[et]|gt|gold|actual|target|label")
Tail = Callable[[int], bytes]


class Stray(Enum):
    """Each with what the user can do about it."""

    READABLE = ""
    MISNAMED = "rename it to end in .csv or .jsonl"
    PARQUET = "rename it to end in .parquet"
    PACKED = "unpack it"
    FOREIGN = "save it as CSV or Parquet"


def _name_results(names: Iterable[str], schema: Schema) -> bool:
    """Stricter than for a known format: any program has a `target` and an `output`."""
    names = list(dict.fromkeys(names))
    # Finding the roles takes longer than reading the file did.
    if not (schema.mapped or schema.options.truth or _TRUTH.search("".join(names).lower())):
        return False
    roles = roles_found(names, schema)
    if schema.is_numbered or not roles.keys() >= {"truth", "prediction"}:
        return False
    is_vague = simplify(names[roles["truth"]]) in VAGUE_TRUTH_NAMES
    return not (is_vague and roles["prediction"] == roles.get("reply"))


def _in_records(text: str, schema: Schema) -> bool:
    """A setting is named once, and has one value."""
    keys = _KEY.findall(text)
    times = Counter(key for key, _ in keys)
    columns = (key for key, opens in keys if opens or times[key] > 1 or key == "ground_truth")
    return _name_results(columns, schema)


def _has_rows(lines: Sequence[str], mark: str, width: int) -> bool:
    """A table that is drawn for people has a rule below its header, and the last row may be cut."""
    rows = islice(csv.reader(lines, delimiter=mark, skipinitialspace=True), 2 * _LINES)
    fit = [len(row) >= width for row in rows]
    top = " ".join(lines[:_LINES])
    # Prose has a space after each comma, and seldom a number.
    if len(lines) < MANY_ROWS and top.count(mark) == top.count(f"{mark} "):
        fit = fit if re.search(r"\d", top) else []
    return 0 < len(fit) <= 2 * sum(fit) and not re.match(r"\W*(--|──)\W*$", lines[0])


def _in_text(data: bytes, schema: Schema) -> Stray | None:
    # Good enough for a header, without the detection that a log's odd bytes would set off.
    is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    encoding = "utf-16" if is_wide else schema.options.encoding or "utf-8"

    def text(size: int) -> str:
        return data[:size].decode(encoding, "replace").removeprefix("\ufeff")

    if "\0" in (top := text(_TOP))[:20]:
        return None
    if start := re.match(r"""\s*(?:\[\s*)?\{\s*(["'])""", top):
        kind = Stray.READABLE if start[1] == '"' else Stray.FOREIGN
        return kind if _in_records(text(_END), schema) else None
    for index, line in enumerate(islice(filter(str.strip, top.splitlines()), _LINES)):
        # Logs have times and settings in their lines, and code has assignments.
        if "=" in line or re.search(r":[ \d]", line):
            continue
        mark = max(" ,;\t|", key=lambda mark: line.count(mark) * (mark != " "))
        header = next(csv.reader([line.strip(" ")], delimiter=mark, skipinitialspace=True))
        if len(header) < 2 or not _name_results(header, schema):
            continue
        below = list(filter(str.strip, text(_END).splitlines()))[index + 1 :]
        if not _has_rows(below, mark, len(header)):
            continue
        if mark != " ":
            return Stray.MISNAMED if index else Stray.READABLE
        # Prose has spaces between its words too.
        if below[1:] and all(re.match(r"\s*\S*\d\S*\s+\S*\d", row) for row in below[:2]):
            return Stray.FOREIGN
    return None


def _names_within(text: str, schema: Schema) -> Iterator[str]:
    """Before an underscore a name goes on, to `pred_loc` or `pred_len`, and may end anywhere."""
    known = {name.lower(): name for _, own in schema.names for name in own if len(name) > 2}
    longest = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    for name, rest in re.findall(rf"({longest})(?=(_\w{{1,16}})?)", text, re.ASCII):
        yield from [name + rest[:end] for end in range(2, len(rest) + 1)] or [known[name]]


def _in_container(head: bytes, tail: Tail, schema: Schema) -> bool:
    if b"pandas" in head[:40] and b"DataFrame" in head[:60]:
        # A pickled frame's columns follow its values, and their names may have no gap between.
        ends = ((head + tail(size)).rpartition(b"_new_Index") for size in (_END, _END_OF_A_FRAME))
        index = next((after[:4096].lower() for _, found, after in ends if found), None)
        return not index or _name_results(_names_within(index.decode("latin-1"), schema), schema)
    names = _STORED_NAME.findall((head + tail(_END)).decode("latin-1"))
    # A fitted model names its method.
    return _name_results((name for name in names if name != "predict"), schema)


def _in_bytes(head: bytes, schema: Schema, tail: Tail | None = None) -> Stray | None:
    """Without a `tail`, they came out of an archive."""
    if _CONTAINER.match(head[:16].decode("latin-1")):
        if head.startswith(b"PAR1") and not tail:
            return Stray.PACKED
        kind = Stray.PARQUET if head.startswith(b"PAR1") else Stray.FOREIGN
        return kind if _in_container(head, tail or (lambda _: b""), schema) else None
    if head[257:262] == b"ustar":
        members = (own for own in head.split(b"\0") if b"\n" in own)
        return Stray.PACKED if any(_in_text(own, schema) for own in members) else None
    found = _in_text(head, schema)
    return found if tail else found and Stray.PACKED


def _in_zip(path: str, schema: Schema) -> Stray | None:
    from zipfile import ZipFile

    with ZipFile(path) as archive:
        names = archive.namelist()

        def heads(names: Iterable[str]) -> Iterator[bytes]:
            for name in islice(names, _MEMBERS):
                with archive.open(name) as member:
                    yield member.read(_END)

        sheets = b"".join(heads(filter(_SHEET.match, names))).decode("latin-1")
        arrays = [name[:-4] for name in names[:100] if name.endswith(".npy")]
        if _name_results(re.findall(r">([^<]{1,60})<", sheets) + arrays, schema):
            return Stray.FOREIGN
        tables = heads(filter(_FORMAT_IN_NAME.search, names) if names[1:] else names)
        return next(filter(None, (_in_bytes(head, schema) for head in tables)), None)


def _in_file(file: File, schema: Schema) -> Stray | None:
    with open(file.path, "rb", buffering=0) as raw:
        head, has_format = raw.read(_END), _FORMAT_IN_NAME.search(file.name)

        def tail(size: int) -> bytes:
            raw.seek(max(file.size - size, len(head)))
            return raw.read(size)

        if head.startswith(b"PK\3\4"):
            return _in_zip(file.path, schema)
        for mark, module in _COMPRESSIONS.items():
            if head.startswith(mark):
                with import_module(module).open(raw.name) as stream:
                    return _in_bytes(stream.read(_END), schema)
        if has_format and file.suffix in (".zst", ".lz4", ".7z", ".rar", ".br", ".sz"):
            # We cannot look into these, so there is only the name to go by.
            return Stray.PACKED
        return _in_bytes(head, schema, tail)


@lru_cache(maxsize=4096)
def kind_of(file: File, schema: Schema) -> Stray | None:
    """None unless the file looks like results."""
    if not file.suffix and file.starts_as_json():
        return None
    try:
        return _in_file(file, schema)
    except Exception:  # Each library has errors of its own for a damaged or locked file.
        return None


class _Table(NamedTuple):
    """Files with one header, since a run may be many small files."""

    files: list[File]
    columns: frozenset[tuple[str, str]]
    """What it calls the user, the truth and the prediction."""
    rows: int
    """Of each file, the first few are counted."""

    def has(self, *roles: str) -> bool:
        return dict(self.columns).keys() >= set(roles)


def _tables(files: Iterable[File], schema: Schema) -> Iterator[_Table]:
    alike: dict[tuple[str, ...], dict[File, int]] = {}
    for file in files:
        try:
            columns = peek(file, schema, thorough=True)
        except UnreadableError:
            columns = {}
        # A few long rows fill what is looked at.
        is_long = file.size > (_END // 2 if file.format == "csv" else MIB)
        rows = MANY_ROWS if is_long else max(map(len, columns.values()), default=0)
        alike.setdefault(tuple(columns), {})[file] = rows
    for names, own in alike.items():
        roles = roles_found(names, schema)
        main = roles.keys() & {"user", "truth", "prediction"}
        named = frozenset((role, simplify(names[roles[role]])) for role in main)
        yield _Table(list(own), named, sum(own.values()))


def _is_plain(file: File) -> bool:
    return file.suffix in _PLAIN_TEXT and not _FORMAT_IN_NAME.search(file.name)


def _judged(
    texts: Sequence[File], beside: Sequence[str], schema: Schema, is_part: bool
) -> Iterator[tuple[str, Stray]]:
    """Examples for a prompt and settings have the same keys, and must not change a score."""
    known = _tables(map(File.at, beside[:: len(beside) // _NEIGHBOURS + 1]), schema)
    usual = [
        own.columns
        for own in known
        if own.has("truth", "prediction") and (own.has("user") or own.rows >= MANY_ROWS)
    ]
    plain = list(_tables(filter(_is_plain, texts), schema))
    if plain and not usual:
        largest = max(plain, key=lambda own: sum(file.size for file in own.files))
        usual = [largest.columns] * (is_part or largest.rows >= MANY_ROWS)
    for table in *plain, *_tables((file for file in texts if not _is_plain(file)), schema):
        is_like, is_many = table.columns in usual, table.rows >= MANY_ROWS
        is_likely = is_like or is_many or (table.has("user") and table.rows > 1)
        for file in table.files:
            if is_like and (is_many or is_part) and _is_plain(file):
                yield file.name, Stray.READABLE
            elif is_likely or not file.starts_as_json():
                yield file.name, Stray.MISNAMED


def _series_of(names: Iterable[str]) -> list[list[str]]:
    series = dict[str, list[str]]()
    for name in sorted(names):
        series.setdefault(name.translate(_NO_DIGITS), []).append(name)
    return list(series.values())


def strays_among(
    prefix: str,
    by_suffix: Iterable[Collection[str]],
    known: Iterable[str],
    schema: Schema,
    is_part: bool,
) -> dict[str, Stray]:
    """Those that hold results. A folder that `is_part` of a run may have few rows."""

    def kind(name: str) -> Stray | None:
        return kind_of(File.at(prefix + name), schema)

    series = list[list[str]]()
    for alike in map(_series_of, by_suffix):
        # A few are tried first. Among files that are named by hashes, a table's name is shortest.
        likeliest = sorted(alike, key=lambda own: len(own[0]))[:_SERIES]
        if any(map(kind, {own[n] for own in likeliest for n in (0, len(own) // 2, -1)})):
            series += alike
    kinds = {name: seen for own in series for name in own if (seen := kind(name))}
    found = dict[str, Stray](own for own in kinds.items() if own[1] is not Stray.READABLE)
    if texts := [File.at(prefix + name) for name in kinds if name not in found]:
        found.update(_judged(texts, sorted(prefix + name for name in known), schema, is_part))
    for own in series:
        # An empty or damaged file of a series is read too, so that it is reported.
        if any(found.get(name) is Stray.READABLE for name in own):
            found |= dict.fromkeys(own, Stray.READABLE)
    return found
