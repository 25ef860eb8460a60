"""Finds the place in each slot of a nested list: `[[17, 3]]`, `[(17, 0.5)]`, `[{"id": 17}]`."""

import re
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from llmmob_tui.model.ids import unwrap
from llmmob_tui.reading.names import SCORE_NAME, simplify
from llmmob_tui.support.patterns import lazy_pattern

_PLACE_KEY = lazy_pattern(r"(?:next|predicted)?(?:place|poi|location|loc|venue)(?:id)?|prediction")
_ATTRIBUTE = lazy_pattern(rf"{_PLACE_KEY.pattern}|{SCORE_NAME.pattern}|id|lat|latitude")
_FRACTION = lazy_pattern(r"-?\d*(?:\.\d+(?:e-\d+)?|\de-\d+)")

Value: TypeAlias = "str | Group"


class Group(NamedTuple):
    """The tokens and groups between two brackets. A dict's keys and values alternate."""

    closer: str
    values: list[Value]


def _is_fraction(value: Value) -> bool:
    return isinstance(value, str) and _FRACTION.fullmatch(unwrap(value)) is not None


def _place_in_dict(group: Group, *vague_keys: str) -> "Value | None":
    pairs = zip(group.values[::2], group.values[1::2], strict=False)
    entries = {simplify(key): value for key, value in pairs if isinstance(key, str)}
    keys = sorted(filter(_PLACE_KEY.fullmatch, entries), key=lambda key: not key.endswith("id"))
    return next((entries[key] for key in (*keys, *vague_keys) if key in entries), None)


def _place_in_pair(group: Group, *, surely: bool) -> "Value | None":
    """The place of `(place, score)`. Two whole numbers are such a pair only if `surely`."""
    if len(group.values) != 2:
        return None
    first, second = group.values
    is_score = [_is_fraction(value) for value in group.values]
    if is_score == [True, False] and not str(first).endswith(".0"):
        return second
    if is_score[1] and (surely or not is_score[0] or not str(second).endswith(".0")):
        return first
    return first if surely and isinstance(second, str) and second.isdecimal() else None


def _are_ranks(values: list[Value]) -> bool:
    ranks = [simplify(str(value)).removeprefix("rank") for value in values]
    counting = (list(map(str, range(start, start + len(ranks)))) for start in (0, 1))
    return len(ranks) > 1 and ranks in counting


def _are_numbered(pairs: list[Group]) -> bool:
    """As `enumerate` writes places. In `[(1, 9), (2, 4)]`, places 1 and 2 have falling counts."""
    seconds = [str(pair.values[1]) for pair in pairs]
    counts = [(len(own), own) for own in seconds if own.isdecimal()]
    are_counts = counts and counts == sorted(counts, reverse=True)
    is_scored = are_counts or any(map(_is_fraction, seconds))
    return not is_scored and _are_ranks([pair.values[0] for pair in pairs])


def _slots_of_dict(group: Group) -> list["Value | None"]:
    """A map from id to score, best first, or from rank to id, or one place with its attributes."""
    keys, scores = group.values[::2], group.values[1::2]
    are_fractions = list(map(_is_fraction, scores))
    if _are_ranks(keys) and not any(are_fractions):
        return slots_of(Group("]", scores))[0]
    has_ids = all(isinstance(key, str) and re.match(r"\W?[a-f]*\d", key) for key in keys)
    has_names = not any(_ATTRIBUTE.fullmatch(simplify(str(key))) for key in keys)
    if (has_ids and any(are_fractions)) or (has_names and all(are_fractions)):
        with suppress(ValueError):
            pairs = zip(keys, (float(unwrap(str(score))) for score in scores), strict=True)
            return [key for key, _ in sorted(pairs, key=lambda pair: -pair[1])]
    place = _place_in_dict(group)
    return slots_of(place)[0] if isinstance(place, Group) else [place]


def slots_of(group: Group) -> tuple[list["Value | None"], bool]:
    """The token in each slot, and whether any was nested. Other values match nothing."""
    if group.closer == "}":
        return _slots_of_dict(group), True
    inner = [value for value in group.values if isinstance(value, Group)]
    if not inner:
        return list(group.values), False
    if len(group.values) == 1 and inner[0].closer != "}":
        place = _place_in_pair(inner[0], surely=inner[0].closer == ")")
        return ([place] if place else slots_of(inner[0])[0]), True
    all_pairs = len(inner) == len(group.values) and all(len(own.values) == 2 for own in inner)
    if all_pairs and inner[0].values[0] in ("0", "1") and _are_numbered(inner):
        return [pair.values[1] for pair in inner], True

    def slot(value: Value) -> "Value | None":
        if isinstance(value, str):
            return value
        if value.closer == "}":
            return _place_in_dict(value, "id", "name")
        if len(value.values) == 1:
            return value.values[0]
        return _place_in_pair(value, surely=all_pairs)

    return list(map(slot, group.values)), True
