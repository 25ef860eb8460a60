"""What the columns of a places file hold, going by the words in their headings."""

import re
from collections.abc import Iterable

WORDS = {
    "latitude": "lat latitude latitudine latitud breitengrad breite 纬度",
    "longitude": "lon lng long longitude longitudine longitud längengrad länge 经度",
    "category": "category categories cat categoria kategorie catégorie type tipo kind class 类别",
    "name": "name title nome nombre nom label 名称",
}
_PLACE_WORDS = frozenset({"place", "location", "loc", "poi", "venue", "site", "spot", "stop"})
_ID_WORDS = frozenset({"id", "code", "key", "no", "number", "idx"})
_UNITS = frozenset({"deg", "degree", "degrees", "decimal", "dd", "wgs", "84", "n", "e"})
_PREFIX = re.compile(rf"^({'|'.join(sorted(_PLACE_WORDS))})(?=id$|name$|cat|type$)")
_ROW_NUMBERS = re.compile(r"(unnamed \d+|index|index level \d+|row|row number|level 0)?")


def _words(heading: str) -> list[str]:
    """`venueCategoryId`, `Venue category ID` and `VENUE_CATEGORY_ID` have the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading.rpartition(".")[2] or heading)
    return re.findall(r"[^\W\d_]+|\d+", _PREFIX.sub(r"\1 ", spaced.casefold()))


def role_of(heading: str) -> str | None:
    words = _words(heading)
    return next((role for role, own in WORDS.items() if set(own.split()) & set(words)), None)


def columns_for(role: str, headings: Iterable[str]) -> list[str]:
    """The plainest headings of a role: `lat` beats `lat_scaled`, and `category` `category_id`."""

    def plainness(heading: str) -> tuple[bool, bool]:
        others = set(_words(heading)) - {*WORDS[role].split(), *_PLACE_WORDS, *_UNITS}
        return not others & _ID_WORDS, not others - set(WORDS["name"].split())

    found = {heading: plainness(heading) for heading in headings if role_of(heading) == role}
    return [heading for heading, own in found.items() if own == max(found.values())]


def names_a_place(heading: str) -> bool:
    """Whether a heading is just a word for a place, such as `POI`."""
    return " ".join(_words(heading)) in _PLACE_WORDS


def key_likeness(heading: str) -> int:
    """3 for `place_id`, 2 for `id` or `name`, 1 for any other word, 0 for pandas' index."""
    words = set(_words(heading))
    if words & _PLACE_WORDS and words <= _PLACE_WORDS | _ID_WORDS:
        return 3
    if (words and words <= _ID_WORDS) or role_of(heading) == "name":
        return 2
    return 0 if _ROW_NUMBERS.fullmatch(" ".join(_words(heading))) else 1
