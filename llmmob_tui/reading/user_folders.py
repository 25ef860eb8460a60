"""Folders such as `user_7/`. Their names propose that they are one run; the rows bear it out."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from llmmob_tui.model.ids import clean_id
from llmmob_tui.reading.columns import Schema, roles_found
from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import UnreadableError
from llmmob_tui.reading.names import RUN_NAMES, Header, simplify
from llmmob_tui.reading.sniffing import peek
from llmmob_tui.support.patterns import lazy_pattern

_WORD = r"(?<![a-z])(?:user|uid|u|person|subject|agent|participant|card)(?:[ _-]?id)?"
_ID_IN_NAME = lazy_pattern(
    rf"^(\d+)$|{_WORD}[ _-]?(\d+)(?![a-z\d])|{_WORD}[ _-](.+)", re.IGNORECASE
)
_FILES_TRIED = 3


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


def ids_in_names(names: Iterable[str]) -> dict[str, str]:
    """The user in each name that has one, if nothing else tells those names apart."""
    ids, rests = {}, set()
    for name in names:
        if found := _ID_IN_NAME.search(name):
            start, end = found.span(found.lastindex or 0)
            ids[name] = name[start:end]
            rests.add((name[:start], name[end:]))
    return ids if len(rests) == 1 and len(ids) > 1 else {}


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


def are_one_table(
    ids: Mapping[str, str], files_in: Callable[[str], Sequence[File]], schema: Schema
) -> bool:
    """Whether each folder holds the user in its name, and none is of another model or setting."""
    settings = []
    for name, named in ids.items():
        if starts := starts_of(files_in(name), schema):
            settings.append({start.setting for start in starts})
            is_own = all(_is_same_id(user, named) for start in starts for user in start.users)
            if not is_own or settings[0].isdisjoint(settings[-1]):
                return False
    return len(settings) > 1
