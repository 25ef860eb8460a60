"""A mark is one reviewer's tags and note on one answer."""

import getpass
import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, fields, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.settings.options import Options
from llmmob_tui.support.wording import reserved_tag

NONE_FITS = "(none fits)"
"""Stands beside tags in tables. No tag holds a space."""


def tag_name(typed: str) -> str:
    return unicodedata.normalize("NFC", typed).casefold()


def tags_in(text: str) -> tuple[str, ...]:
    """Tags are words in lower case, typed with spaces or commas between them."""
    return tuple(sorted(set(re.findall(r"[^\s,]+", tag_name(text)))))


def refuse_reserved(tags: Iterable[str], stored: Collection[str] = ()) -> None:
    """A tag that is stored already may stay, whatever its name."""
    for tag in tags:
        if tag not in stored and (why := reserved_tag(tag)):
            raise LlmmobError(why)


def codebook_of(options: Options) -> dict[str, str]:
    return {tag_name(tag): " ".join(meaning.split()) for tag, meaning in options.codebook.items()}


def storable(text: str) -> str:
    """Without the surrogates that stand for undecodable bytes in paths and arguments."""
    return text.encode(errors="replace").decode()


def reviewer_of(options: Options) -> str:
    try:
        return storable(options.reviewer or getpass.getuser())
    except (OSError, KeyError):
        # Containers may run under a user id that has no name.
        return "me"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


@dataclass(frozen=True)
class Answer:
    """What finds an answer again. `answers.py` computes it, and it is part of the stored format."""

    digest: str
    """Of the user, truth, guesses and reason."""
    user: str
    truth: str
    sample: str
    """The sample's name, if it has one."""
    twin: int = 0
    """Its number among the user's identical answers. The fields below tell those apart."""
    twins: int = 0
    """How many there were; 0 in a mark of format 1, which has only the fields above."""
    prompt: str = ""
    before: str = ""
    after: str = ""
    whole: str = ""
    """Hashes of the stored prompt, and of the user's previous, next and all guesses."""


@dataclass(frozen=True)
class Mark:
    answer: Answer
    reviewer: str
    run: str
    """The name of the run in which it was made."""
    folder: str = ""
    """A hash of that run's path."""
    home: str = ""
    """The id of the store in which it was made. Two people may have one login."""
    changed: str = ""
    draw: str = ""
    wrong_at: int = 1
    """The filter of the random draw that it was given in, if any, and what a miss was there."""
    note: str = ""
    tags: tuple[str, ...] = ()
    none_fits: bool = False

    def __bool__(self) -> bool:
        """An emptied mark stays stored, so that an export passes its removal on."""
        return bool(self.note) or self.is_judged

    @property
    def is_judged(self) -> bool:
        return bool(self.tags) or self.none_fits

    @property
    def labels(self) -> tuple[str, ...]:
        return (NONE_FITS,) if self.none_fits else self.tags

    @property
    def text(self) -> str:
        tags = [NONE_FITS] if self.none_fits else [f"#{tag}" for tag in self.tags]
        return " ".join([*tags, self.note]).strip()

    @property
    def key(self) -> tuple[Answer, str]:
        return self.answer, self.reviewer

    def emptied(self) -> "Mark":
        return replace(self, note="", tags=(), none_fits=False)


class Change(NamedTuple):
    before: Mark
    after: Mark

    def applied_to(self, stored: Mark | None) -> Mark:
        """So that no other writer's work is lost."""
        before, after = self
        if stored is None:
            return after
        tags = (set(stored.tags) - set(before.tags)) | (set(after.tags) - set(before.tags))
        tags |= set(stored.tags) & set(after.tags)
        if stored.note in (before.note, "") and after.note != before.note:
            note = after.note
        elif after.note == before.note or f"\n{after.note}\n" in f"\n{stored.note}\n":
            note = stored.note
        elif f"\n{stored.note}\n" in f"\n{after.note}\n":
            note = after.note
        else:
            note = f"{stored.note}\n{after.note}".strip()
        none_fits = (stored if after.none_fits == before.none_fits else after).none_fits
        drawn = after if after.draw else stored
        return replace(
            stored,
            changed=max(stored.changed, after.changed),
            draw=drawn.draw,
            wrong_at=drawn.wrong_at,
            note=note,
            tags=tuple(sorted(tags)),
            none_fits=none_fits and not tags,
        )


def joined(first: Mark, second: Mark) -> Mark:
    """With the tags and the notes of both."""
    return Change(second.emptied(), second).applied_to(first)


def to_json(mark: Mark) -> dict[str, Any]:
    return asdict(mark)


def _checked(kind: type[Answer | Mark], entry: Any) -> dict[str, Any]:
    values = {field.name: entry[field.name] for field in fields(kind)}
    for field in fields(kind):
        value = values[field.name]
        if field.type in (str, int, bool) and type(value) is not field.type:
            raise ValueError(field.name)
        if field.type is str and storable(value) != value:
            raise ValueError(field.name)
        if field.type is int and not 0 <= value < 1 << 31:
            raise ValueError(field.name)
    return values


def from_json(entry: Any) -> Mark:
    """Raises ValueError for anything that `to_json` cannot have given."""
    try:
        values, answer = _checked(Mark, entry), Answer(**_checked(Answer, entry["answer"]))
        tags = " ".join(values["tags"])
    except (KeyError, TypeError) as error:
        raise ValueError(str(error)) from None
    digest = "([0-9a-f]{16}){1,2}" if answer.twins else "[0-9a-f]{64}"
    if not re.fullmatch(digest, answer.digest):
        raise ValueError("digest")
    if not isinstance(values["tags"], list | tuple) or storable(tags) != tags:
        raise ValueError("tags")
    return replace(Mark(**values), answer=answer, tags=tags_in(tags))
