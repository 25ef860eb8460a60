"""Lists of stays as Python prints them: `[('09:08 PM', 'Monday', 466, 10), …]`."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask, Strings
from llmmob_tui.model.dataset import UNKNOWN
from llmmob_tui.model.ids import clean_place
from llmmob_tui.model.run import Lists, Run
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, recode
from llmmob_tui.reading.answers.cell import QUOTED, read_item
from llmmob_tui.support.wording import WEEKDAYS

_CALL = r"\([^()]*+\)"
# The digit or quote tells a stay from a description of one, such as (time, weekday, id).
STAY = rf"""[(\[](?=[^()\[\]\d'"]*+[\d'"(])(?:{QUOTED}|[^'"()\[\]]++|{_CALL})*+[)\]]"""
STAYS = rf"\[\s*+(?:{STAY}\s*+,?\s*+)*+\]"
_each_stay = re.compile(STAY).findall
_each_field = re.compile(rf"""\s*+((?:{QUOTED}|[^,'"(]++|{_CALL})++)""").findall
_CLOCK = re.compile(
    r"(?:\d{4}-\d\d-\d\d[ T])?(\d\d?)(?::([0-5]\d)(?::\d\d)?)?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE
)
_DAYS = {name.lower()[:size]: day for day, name in enumerate(WEEKDAYS) for size in (3, None)}
_FIELDS = 4


@dataclass(frozen=True, eq=False)
class StayLists:
    """A list of stays for each row. Its items index the other arrays."""

    lists: Lists
    place: Strings
    weekday: Ints
    minute: Ints
    duration: Ints

    @classmethod
    def untimed(cls, lists: Lists, place: Strings) -> "StayLists":
        unknown = np.full(len(place), UNKNOWN, np.int32)
        return cls(lists, place, unknown, unknown, unknown)

    def codes_in(self, places: Vocabulary) -> Ints:
        return places.translate(Vocabulary(self.place))[self.lists.items]

    def keeping(self, kept: Mask) -> "StayLists":
        offsets = columnar.offsets_of(kept)[self.lists.offsets]
        return replace(self, lists=Lists(self.lists.items[kept], offsets))


class Shown(NamedTuple):
    """What a run's files say that the model was shown. Each part has one item a row."""

    known: Mask
    history: Sequence[StayLists]
    context: Sequence[StayLists]
    """The history's parts and then these, end to end, are a row's stays in order."""
    weekday: Ints | None = None
    minute: Ints | None = None
    offered: StayLists | None = None


@lru_cache(maxsize=1 << 16)
def _value(field: str) -> str:
    item = read_item(field.strip())
    return item[0] if item else clean_place(field)


@lru_cache(maxsize=1 << 12)
def _minute(text: str) -> int:
    if not (clock := _CLOCK.fullmatch(text)) or int(clock[1]) > (12 if clock[3] else 23):
        return UNKNOWN
    hour = int(clock[1]) % 12 + 12 * (clock[3] in "pP") if clock[3] else int(clock[1])
    return hour * 60 + int(clock[2] or 0)


def fields_of(stay: str) -> list[str]:
    return [*map(_value, _each_field(stay[1:-1])[:_FIELDS]), *[""] * _FIELDS][:_FIELDS]


def time_of(fields: Sequence[str]) -> tuple[int, int]:
    """The weekday and the minute. A bare number is an hour only before a weekday's name."""
    weekday = _DAYS.get(fields[1].lower(), UNKNOWN)
    is_id = weekday == UNKNOWN and fields[0].isdecimal()
    return weekday, UNKNOWN if is_id else _minute(fields[0])


def _id_field(columns: Sequence[Strings], order: Sequence[int], lists: Lists, run: Run) -> int:
    """The field that most often holds its own row's truth or first guess.

    Being an id of the run only breaks ties: many a duration is also the number of some place.
    """
    rows = np.repeat(np.arange(len(lists.lengths)) % len(run), lists.lengths)

    def evidence(field: int) -> tuple[int, int]:
        codes = recode(lists.items, run.places.translate(Vocabulary(columns[field])))
        own = (codes == run.truth[rows]) | (codes == run.first[rows])
        return int((own & (codes != NOTHING)).sum()), int((codes != NOTHING).sum())

    return max(order, key=evidence)


def read_stays(texts: Iterable[str], run: Run) -> StayLists:
    """Each text matches STAYS or is empty. They go through the run's rows once or several times."""
    index: dict[str, int] = {}
    items, lengths = [], []
    for text in texts:
        own = [index.setdefault(stay, len(index)) for stay in _each_stay(text[1:-1])]
        items += own
        lengths.append(len(own))
    lists = Lists(np.array(items, np.int32), columnar.offsets_of(np.array(lengths, np.int64)))
    stays = list(map(fields_of, index))
    weekday, minute = np.array(list(map(time_of, stays)), np.int32).reshape(-1, 2).T
    if any(stay[0].isdecimal() and int(stay[0][:3]) > 23 for stay in stays):
        # These numbers are time slots of some other length than an hour.
        minute = np.full_like(minute, UNKNOWN)
    columns = [columnar.strings([stay[field] for stay in stays]) for field in range(_FIELDS)]
    is_timed = (np.maximum(weekday, minute) != UNKNOWN).sum() * 2 > len(stays)
    field = _id_field(columns, (3, 2) if is_timed else range(_FIELDS), lists, run)
    if not is_timed:
        return StayLists.untimed(lists, columns[field])
    lasting = [stay[2] if field == 3 and stay[2].isdecimal() else "" for stay in stays]
    duration = np.array([int(n) if 0 < len(n) < 8 else UNKNOWN for n in lasting], np.int32)
    return StayLists(lists, columns[field], weekday, minute, duration)
