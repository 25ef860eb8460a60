"""Folders such as `user_7/`. Their names propose that they are one run; the rows bear it out."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from llmmob_tui.model.ids import clean_id
from llmmob_tui.reading.columns import Schema, roles_found
from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import UnreadableError
from llmmob_tui.reading.names import RUN_NAMES, USER_WORD, Header, simplify
from llmmob_tui.reading.sniffing import peek
from llmmob_tui.support.patterns import lazy_pattern

_ID_IN_NAME = lazy_pattern(
    rf"^(\d+)$|(?<![a-z]){USER_WORD}[ _-]?(\d+)(?![a-z\d])|(?<![a-z]){USER_WORD}[ _-](.+)",
    re.IGNORECASE,
)
_FILES_TRIED, _FOLDERS_TRIED = 3, 24
FilesIn = Callable[[str], Sequence[File]]


class Start(NamedTuple):
    """What the first rows of a file say."""

    users: frozenset[str]
    setting: frozenset[tuple[str, str]]
    """Each column such as `model` that has one value, with it."""


def id_in(name: str) -> str:
    """`7` for `user_7` and for `7`, and nothing for `seed_7`."""
    found = _ID_IN_NAME.fullmatch(name)
    return found[found.lastindex or 0] if found else ""


def short_name(path: str) -> str:
    """A file's name, with its folder where each user may have a file of that name."""
    folder, name = os.path.split(path)
    return os.path.join(own, name) if id_in(own := os.path.basename(folder)) else name


def _series_in(names: Iterable[str]) -> list[dict[str, str]]:
    """The names that differ only in a user's id, each with that id."""
    series: dict[tuple[str, str], dict[str, str]] = {}
    for name in names:
        if found := _ID_IN_NAME.search(name):
            start, end = found.span(found.lastindex or 0)
            series.setdefault((name[:start], name[end:]), {})[name] = name[start:end]
    return list(series.values())


@lru_cache(maxsize=256)
def _start_of(file: File, schema: Schema) -> Start | None:
    try:
        columns = peek(file, schema, thorough=True)
    except UnreadableError:
        return None
    names, values = list(columns), [set(map(clean_id, own)) - {""} for own in columns.values()]
    roles = roles_found(names, schema)
    if not roles.keys() >= {"user", "prediction"} or not values[roles["user"]]:
        return None
    labels = Header(names).candidates(RUN_NAMES.split(), nested=False)
    setting = ((names[i], min(values[i])) for i in labels if len(values[i]) == 1)
    return Start(frozenset(values[roles["user"]]), frozenset(setting))


def starts_of(files: Sequence[File], schema: Schema) -> list[Start]:
    """Those of a folder's largest files, as far as they name users."""
    largest = sorted(files, key=lambda file: -file.size)[:_FILES_TRIED]
    return [start for file in largest if (start := _start_of(file, schema))]


def _is_same_id(user: str, named: str) -> bool:
    """A column may spell the user of `user_007/` as `7`, `u007` or `user_007`."""
    spellings = user, id_in(user) or user
    return simplify(named).lstrip("0") in (simplify(own).lstrip("0") for own in spellings)


def _borne_out(ids: Mapping[str, str], files_in: FilesIn, schema: Schema) -> int:
    """How many hold the user in their name. 0 if one has another user, model or setting."""
    settings = []
    # The last comes first: of the seeds `1/` and `2/`, the first may well start with user 1.
    for name in list(ids)[:: -len(ids) // _FOLDERS_TRIED]:
        if starts := starts_of(files_in(name), schema):
            settings.append({start.setting for start in starts})
            is_own = all(_is_same_id(user, ids[name]) for start in starts for user in start.users)
            if not is_own or settings[0].isdisjoint(settings[-1]):
                return 0
    return len(settings)


def of_one_table(names: Iterable[str], files_in: FilesIn, schema: Schema) -> list[str]:
    """The only series of folders that hold the users in their names. A date names none."""
    series = _series_in(names)
    if all(len(ids) < 2 for ids in series):
        return []
    counts = ((ids, _borne_out(ids, files_in, schema)) for ids in series)
    found = list(islice(((ids, count) for ids, count in counts if count), 2))
    return list(found[0][0]) if len(found) == 1 and found[0][1] > 1 else []
