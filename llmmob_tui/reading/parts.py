"""Turns cells into samples. This is where each sample's rank is computed, once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask, Strings
from llmmob_tui.model.ids import NO_USER, clean_id, is_rounded_number
from llmmob_tui.model.keys import firsts_of
from llmmob_tui.model.problems import Problem
from llmmob_tui.model.run import Lists
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, cleaned, recode
from llmmob_tui.reading import fingerprints
from llmmob_tui.reading.answers import evidence, kernels
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.answers.cell import Form
from llmmob_tui.reading.answers.column import ParsedColumn, true_places
from llmmob_tui.reading.answers.evidence import Evidence
from llmmob_tui.reading.answers.gathering import with_whole_answers
from llmmob_tui.reading.answers.ranking import (
    Loose,
    loose_answers,
    read_answers,
    read_reasons,
    with_lists,
    without_answers,
)
from llmmob_tui.reading.cells import Cells, Checkpoint
from llmmob_tui.reading.columns import RUN_PREFIX, TRUTH_PREFIX, Schema
from llmmob_tui.reading.files import user_in_path
from llmmob_tui.reading.limits import MAX_LIST_ITEMS, MAX_NESTING
from llmmob_tui.reading.names import simplify
from llmmob_tui.support.wording import excerpt

TOTALS = "a row of totals is skipped"
_NAME_OF_TOTALS = "^(totals?|grand total|sum|mean|average)$"
_REFUSALS = {
    Form.TOO_LONG: f"the prediction has more than the limit of {MAX_LIST_ITEMS:,} items",
    Form.TOO_DEEP: f"the prediction is nested deeper than the limit of {MAX_NESTING} levels",
}
_QUESTION = ("prompt", "history", "current")
_NAMES = ("sample", "id")
_LONGEST_USUAL_USER = 200
_ALWAYS_KEPT = ("position", "complete")


@dataclass(frozen=True, eq=False, repr=False)
class Part:
    """Samples that were read together, with codes into vocabularies of their own."""

    users: Strings
    places: Strings
    numbers: Mapping[str, Ints]
    """`user`, `truth`, `first`, `rank`, `length`, `line`, `form` and the fingerprint `answer`.

    Also the fingerprint `question` where one is stored, and `truth_row` in a table of truths.
    """
    lists: Lists | None
    texts: Mapping[str, Strings]
    extras: Mapping[str, Strings]
    metadata: Mapping[str, str]
    run_labels: Mapping[str, Strings]
    """The columns that may tell runs apart, such as `model`."""
    evidence: Evidence
    has_user_column: bool


class Piece(NamedTuple):
    """The rows of a part that come from one file."""

    path: str
    part: Part
    start: int
    stop: int
    checkpoint: Checkpoint | None = None


def _with_prefix(cells: Cells, prefix: str) -> dict[str, Strings]:
    roles = cells.roles.items()
    return {role[len(prefix) :]: column for role, column in roles if role.startswith(prefix)}


def _with_chosen_truth(cells: Cells, schema: Schema, details: bool) -> Cells:
    """Of several columns that could be the truth, the others are shown as extras."""
    if not (rivals := _with_prefix(cells, TRUTH_PREFIX)):
        return cells
    judged = (name for name in rivals if simplify(name) == schema.spelling.truth_column)
    chosen = next(judged, next(iter(rivals)))
    # In JSON, some rows may have only one such key.
    lone = np.flatnonzero(sum(map(kernels.lengths, rivals.values())) == 0)
    truth = kernels.merged(rivals.pop(chosen), lone, columnar.take(cells.roles["truth"], lone))
    extras = {**cells.extras, **rivals} if details else cells.extras
    return cells._replace(roles={**cells.roles, "truth": truth}, extras=extras)


def _evidence(
    cells: Cells,
    truth_index: Ints,
    shapes: int,
    parsed: ParsedColumn,
    loose: Loose,
    reader: AnswerReader,
) -> Evidence:
    found = evidence.of_guesses(cells.roles["prediction"], parsed, loose)
    if rivals := _with_prefix(cells, TRUTH_PREFIX):
        from llmmob_tui.reading.answers.rivals import add_rivals

        places = {name: columnar.take(*true_places(own, reader)) for name, own in rivals.items()}
        add_rivals(found, rivals, places, parsed)
    else:
        spellings = columnar.take(cells.roles["truth"], firsts_of(truth_index))
        found.truths[""] = evidence.of_truths(spellings, truth_index, shapes)
    return found


def _why_left_out(cells: Cells, row: int, form: int, schema: Schema) -> str:
    truth = cells.roles["truth"][row].as_py()
    if form == Form.ROUNDED:
        answer = cells.roles["prediction"][row].as_py()
        shown = f" in {excerpt(answer)}" if answer else ""
        return f"a guess{shown} was rounded by a spreadsheet or a float, so its id is lost"
    if form in _REFUSALS:
        return _REFUSALS[Form(form)]
    if is_rounded_number(clean_id(truth)):
        return f"the true place {excerpt(truth)} was rounded by a spreadsheet"
    if truth.strip():
        return f"the true place {excerpt(truth)} is not a place"
    if schema.options.truth and "sample" in cells.roles:
        name = excerpt(cells.roles["sample"][row].as_py())
        return f"{schema.options.truth.name} has no true place for sample {name}"
    return "no true place"


def _with_chat_prompt(cells: Cells, schema: Schema) -> Cells:
    """In the log of a chat, `user` is what the model was asked."""
    column = cells.roles.get("user")
    if column is None or "user" in dict(schema.mapped):
        return cells
    is_short = kernels.lengths(column).sum() <= _LONGEST_USUAL_USER * len(column)
    # A persona is long too, but comes again.
    if is_short or 2 * len(columnar.distinct(column)[0]) <= len(column):
        return cells
    others = {role: own for role, own in cells.roles.items() if role != "user"}
    return cells._replace(roles={"prompt": column} | others)


def _users(cells: Cells) -> tuple[Vocabulary, Ints]:
    """Each row's user: from its cell or, where there is none, from the file's name."""
    column = cells.roles.get("user", columnar.blanks(len(cells.line)))
    labels, index = cleaned(column, clean_id)
    users, (codes,) = Vocabulary.merge([labels])
    if (codes != NOTHING).all():
        return users, codes[index]
    in_names = [user_in_path(path) or NO_USER for path in cells.paths]
    users, (codes, by_file) = Vocabulary.merge([labels, columnar.strings(in_names)])
    return users, np.where(codes[index] == NOTHING, np.repeat(by_file, cells.counts), codes[index])


def is_total(names: Strings) -> Mask:
    is_number = columnar.is_decimal(names)
    return ~is_number if is_number.all() else columnar.matches(names, _NAME_OF_TOTALS)


def _texts(
    cells: Cells, parsed: ParsedColumn, from_reply: Mask, details: bool
) -> dict[str, Strings]:
    roles = cells.roles
    texts = {
        role: columnar.take(*cleaned(roles[role], clean_id)) for role in _NAMES if role in roles
    }
    kept = (*_ALWAYS_KEPT, "prompt", "reply") if details else _ALWAYS_KEPT
    texts |= {role: roles[role] for role in kept if role in roles}
    if details:
        # Only where the list does not say it all is the cell worth its memory.
        odd = np.flatnonzero((parsed.form != Form.PLAIN) | (parsed.lists.lengths == 0))
        texts["written"] = columnar.only(roles["prediction"], odd)
        texts["reason"] = read_reasons(roles, parsed.form, from_reply)
    return texts


def make_pieces(cells: Cells, details: bool, schema: Schema) -> list[Piece | Problem]:
    numbers: dict[str, Ints] = {"line": cells.line}
    if schema.options.truth:
        from llmmob_tui.reading.truth_table import truth_table

        if table := truth_table(schema):
            cells, numbers["truth_row"] = table.join(cells, details)
    cells = _with_chosen_truth(_with_chat_prompt(cells, schema), schema, details)
    reader = AnswerReader(schema.spelling, schema.pattern)
    gathered, rankings = with_whole_answers(cells.roles, reader)
    cells = cells._replace(roles=gathered)
    truths, truth_index = true_places(cells.roles["truth"], reader)
    by_row, shapes = columnar.take(truths, truth_index), evidence.shapes_of(truths)
    parsed, from_reply = read_answers(cells.roles, by_row, reader)
    loose = loose_answers(parsed, cells.roles["prediction"])
    seen = _evidence(cells, truth_index, shapes, parsed, loose, reader)
    seen.rankings = rankings
    if schema.spelling.separators or schema.spelling.marked_lines:
        parsed = with_lists(parsed, loose, schema.spelling)
    if not (columnar.is_decimal(parsed.labels) | (kernels.lengths(parsed.labels) == 0)).all():
        from llmmob_tui.reading.answers.shapes import without_a_place

        # A stored reply stands in for such a prediction, and may in turn have no place.
        for roles in [cells.roles, {}] if "reply" in cells.roles else [{}]:
            rows, foreign = without_a_place(parsed, shapes | schema.spelling.shapes, schema.options)
            if len(rows):
                parsed, consulted = without_answers(parsed, rows, roles, by_row, reader)
                from_reply[consulted], seen.foreign = True, seen.foreign | foreign
    places, (truth_codes, label_codes) = Vocabulary.merge([truths, parsed.labels])
    truth = truth_codes[truth_index]
    lists = Lists(label_codes.take(parsed.lists.items), parsed.lists.offsets)
    users, user = _users(cells)
    numbers |= {
        "user": user,
        "truth": truth,
        "first": lists.first(),
        "rank": lists.rank_of(truth),
        "length": lists.lengths.astype(np.int32),
        "form": parsed.form,
        "answer": fingerprints.of_answers(lists, places.array),
    }
    if question := [cells.roles[role] for role in _QUESTION if role in cells.roles]:
        numbers["question"] = fingerprints.of_questions(question)
    texts, run_labels = _texts(cells, parsed, from_reply, details), _with_prefix(cells, RUN_PREFIX)
    extras, edges = cells.extras, columnar.offsets_of(np.array(cells.counts))

    found: list[Piece | Problem] = []
    totals = is_total(users.array)[user]
    for role in texts.keys() & _NAMES:
        totals |= is_total(texts[role])
    unusable = (truth == NOTHING) | (parsed.form > Form.EXTRACTED) | totals
    if unusable.any():
        asking = cells.roles.keys() & {"user", "prediction"}
        # A table of truths reports its own, with those that no row answers.
        is_tables = (truth == NOTHING) & (numbers.get("truth_row", -1) >= 0)
        is_tables &= cells.paths[0] != str(schema.options.truth)
        for row in np.flatnonzero(unusable & ~is_tables).tolist():
            cause = _why_left_out(cells, row, parsed.form[row], schema)
            cause = TOTALS if totals[row] else cause
            path = cells.paths[int(edges.searchsorted(row, "right")) - 1]
            lost = not totals[row]
            asked = any(cells.roles[role][row].as_py() for role in asking)
            found.append(Problem(path, int(cells.line[row]), cause, lost, lost and asked))
        kept = np.flatnonzero(~unusable)
        numbers = {name: values[kept] for name, values in numbers.items()}
        texts, extras, run_labels = (
            {name: columnar.take(values, kept) for name, values in columns.items()}
            for columns in (texts, extras, run_labels)
        )
        lists, edges = lists.take(kept), kept.searchsorted(edges)

    labels = places.array
    if not details:
        # Places that stand only in later slots would outweigh the scores themselves.
        used = np.zeros(len(places) + 1, np.bool_)
        used[numbers["truth"]] = used[numbers["first"]] = True
        labels = columnar.take(labels, np.flatnonzero(used[:-1]))
        renumbered = (np.cumsum(used[:-1]) - 1).astype(np.int32)
        numbers |= {name: recode(numbers[name], renumbered) for name in ("truth", "first")}
    texts, extras = (
        {name: columnar.on_disk(column) for name, column in columns.items()}
        for columns in (texts, extras)
    )
    part = Part(
        users.array,
        labels,
        numbers,
        lists if details else None,
        texts,
        extras,
        cells.metadata,
        run_labels,
        seen,
        "user" in cells.roles,
    )
    spans = zip(cells.paths, edges[:-1].tolist(), edges[1:].tolist(), strict=True)
    return found + [Piece(path, part, a, b, cells.checkpoint) for path, a, b in spans]
