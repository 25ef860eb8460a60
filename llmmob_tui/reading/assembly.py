"""Joins the pieces of a run's files into one Run."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Strings, TextColumn
from llmmob_tui.model.ids import NO_USER
from llmmob_tui.model.problems import Problem
from llmmob_tui.model.run import Details, Lists, Run
from llmmob_tui.model.vocabulary import Vocabulary, recode
from llmmob_tui.reading.answers.cell import Form
from llmmob_tui.reading.numbered_files import ask_the_same
from llmmob_tui.reading.parts import Part, Piece


def _coalesce(pieces: Sequence[Piece]) -> list[Piece]:
    """Neighbouring files mostly lie side by side in one part, and are copied in one step."""
    apart = [(a, b) for a, b in pairwise(pieces) if a.part is not b.part or a.stop != b.start]
    firsts, lasts = [pieces[0], *(b for _, b in apart)], [*(a for a, _ in apart), pieces[-1]]
    return [Piece(a.path, a.part, a.start, b.stop) for a, b in zip(firsts, lasts, strict=True)]


def _text_columns(
    spans: Sequence[Piece], of: Callable[[Part], Mapping[str, Strings]], always: Sequence[str] = ()
) -> dict[str, TextColumn]:
    def chunk(span: Piece, name: str) -> Strings:
        column, rows = of(span.part).get(name), span.stop - span.start
        return columnar.blanks(rows) if column is None else column.slice(span.start, rows)

    names = dict.fromkeys([*always, *(name for span in spans for name in of(span.part))])
    return {name: TextColumn([chunk(span, name) for span in spans]) for name in names}


def _items(span: Piece) -> Ints:
    assert span.part.lists is not None
    offsets = span.part.lists.offsets
    return span.part.lists.items[offsets[span.start] : offsets[span.stop]]


def _exported_positions(column: TextColumn | None) -> Ints | None:
    """Our own exports keep their keys, however their rows were sorted or cut since."""
    if column is None:
        return None
    spellings, index = column.distinct()
    if not columnar.matches(spellings, "^[0-9]{1,9}$").all():
        return None
    return np.array(list(map(int, spellings.to_pylist())), np.int32)[index]


def numbers_of(pieces: Sequence[Piece], name: str, missing: int = 0) -> Ints:
    """One of `Part.numbers` that only some parts may have."""
    return np.concatenate(
        [
            part.numbers[name][start:stop]
            if name in part.numbers
            else np.full(stop - start, missing)
            for _, part, start, stop, _ in _coalesce(pieces)
        ]
    )


def run_labels(pieces: Sequence[Piece]) -> dict[str, TextColumn]:
    return _text_columns(_coalesce(pieces), lambda part: part.run_labels)


def shared_metadata(pieces: Sequence[Piece]) -> dict[str, str]:
    first, *rest = dict.fromkeys(piece.part for piece in pieces)
    stated = first.metadata.items()
    return {name: text for name, text in stated if all(p.metadata.get(name) == text for p in rest)}


def _as_they_appear(users: Vocabulary, user: Ints) -> tuple[Vocabulary, Ints]:
    """Numbered in the order of the files, not in that of reading. Users without rows go."""
    heads = user.compress(np.append(True, user[1:] != user[:-1]))
    order = columnar.to_numpy(columnar.distinct(columnar.to_arrow(heads))[0])
    if np.array_equal(order, np.arange(len(users))):
        return users, user
    number = np.empty(len(users), np.int32)
    number[order] = np.arange(len(order))
    return Vocabulary(columnar.take(users.array, order)), number.take(user)


def _merged(labels: Mapping[Part, Strings]) -> tuple[Vocabulary, dict[Part, Ints]]:
    """One vocabulary, and each part's codes in it."""
    if len(labels) == 1:
        ((part, own),) = labels.items()
        return Vocabulary(own), {part: np.arange(len(own), dtype=np.int32)}
    vocabulary, codes = Vocabulary.merge(list(labels.values()))
    return vocabulary, dict(zip(labels, codes, strict=True))


def assemble(pieces: Sequence[Piece], problems: Sequence[Problem]) -> Run:
    """`pieces` are in file order, and none is empty."""
    spans = _coalesce(pieces)
    parts = list(dict.fromkeys(span.part for span in spans))
    users, user_codes = _merged({part: part.users for part in parts})
    places, place_codes = _merged({part: part.places for part in parts})

    def column(name: str, codes: Mapping[Part, Ints] | None = None) -> Ints:
        own = [(span.part, span.part.numbers[name][span.start : span.stop]) for span in spans]
        return np.concatenate([recode(v, codes[part]) if codes else v for part, v in own])

    length, details = column("length"), None
    has_details = parts[0].lists is not None
    texts = _text_columns(spans, lambda part: part.texts, ["reason"] if has_details else [])
    names, ids = texts.pop("sample", None), texts.pop("id", None)
    position = _exported_positions(texts.pop("position", None))
    if (complete := texts.pop("complete", None)) and columnar.matches(
        complete.distinct()[0], "false"
    ).any():
        problems = [
            *problems,
            Problem(pieces[0].path, None, "comes from a run that was incomplete"),
        ]
    if has_details:
        offsets, at = columnar.offsets_of(length), 0
        lists = Lists(np.empty(offsets[-1], np.int32), offsets)
        for span in spans:
            items = recode(_items(span), place_codes[span.part])
            lists.items[at : at + len(items)] = items
            at += len(items)
        lists = lists.on_disk()
        extras = _text_columns(spans, lambda part: part.extras)
        form = column("form")
        details = Details(lists, form == Form.REPAIRED, texts, extras, form == Form.EXTRACTED)

    rows_by_file: dict[str, int] = {}
    for piece in pieces:
        rows_by_file[piece.path] = rows_by_file.get(piece.path, 0) + piece.stop - piece.start
    has_questions = any("question" in part.numbers for part in parts)
    users, user = _as_they_appear(users, column("user", user_codes))
    truth = column("truth", place_codes)
    if not any(part.has_user_column for part in parts) and ask_the_same(user, truth):
        users, user = Vocabulary(columnar.strings([NO_USER])), np.zeros_like(user)
    return Run(
        users=users,
        places=places,
        user=user,
        truth=truth,
        first=column("first", place_codes),
        rank=column("rank"),
        length=length,
        line=column("line"),
        files=tuple(rows_by_file),
        file_offsets=columnar.offsets_of(np.array(list(rows_by_file.values()))),
        names=names,
        ids=ids,
        question=numbers_of(spans, "question") if has_questions else None,
        answer=column("answer"),
        given_position=position,
        problems=tuple(problems),
        loaded_details=details,
        metadata=shared_metadata(spans),
        has_users=len(users) > 1 or users[0] != NO_USER,
    )
