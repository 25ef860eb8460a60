"""Judges a run's columns as a whole: how they are spelled, and whether they can be scored."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.column_listing import UnknownColumnsError
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import LlmmobError, Problem
from llmmob_tui.model.run import Run
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.reading.answers import kernels
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.answers.evidence import (
    COORDINATE_COUNTS,
    THOUSANDS_MARKS,
    UNDECODED,
    Counts,
    Evidence,
)
from llmmob_tui.reading.answers.spelling import SHAPES, Spelling
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.files import File
from llmmob_tui.reading.names import simplify
from llmmob_tui.reading.parts import Part, Piece
from llmmob_tui.support.wording import counted, excerpt

FEWEST_SAMPLES_TO_REFUSE = 20
_MOST_LISTS_APART = 0.02


def _thousands_mark(counts: Counts) -> str:
    """The mark of `1,610`, if every number that has it, or is long enough for it, is so grouped."""
    for mark in THOUSANDS_MARKS:
        grouped = counts["grouped", mark]
        is_regular = grouped == counts["digits with", mark] > counts["zeros after", mark]
        if is_regular and not counts["long numbers"]:
            return mark
    return ""


def _rules_out_lists(guesses: Counts, parts: Iterable[Part]) -> bool:
    """Were `5,120` two places, some second ones would be as short as true places are."""
    if not (grouped := max(guesses["grouped", mark] for mark in THOUSANDS_MARKS)):
        return False
    lengths = np.concatenate([kernels.lengths(own.places)[own.numbers["truth"]] for own in parts])
    return bool(len(lengths) and (lengths > 2).mean() ** grouped < 1e-6)


def _has_undecoded(evidence: Evidence) -> bool:
    return any(counts[UNDECODED] for counts in evidence.truths.values())


def _judged_rankings(evidence: Evidence) -> tuple[tuple[str, bool], ...]:
    """Lists that start otherwise are another model's. Those that repeat their start are votes."""
    verdicts = []
    for name, counts in sorted(evidence.rankings.items()):
        are_votes = 2 * counts["repeating"] > counts["lists"]
        if are_votes or counts["apart"]:
            is_same = counts["apart"] <= _MOST_LISTS_APART * counts["lists"]
            verdicts.append((name, is_same and not are_votes))
    return tuple(verdicts)


def judged_schema(schema: Schema, pieces: Iterable[Piece]) -> Schema:
    """`schema` itself if the pieces were read rightly, or else the one to read them again with."""
    paths = {piece.part: piece.path for piece in pieces}
    evidence = Evidence()
    for part in paths:
        evidence.add(part.evidence)
    rivals = {name: counts for name, counts in evidence.truths.items() if name}
    chosen = [""]
    if rivals:
        from llmmob_tui.reading.answers.rivals import holders_of_places

        chosen = holders_of_places(evidence)
    if chosen[1:]:
        from llmmob_tui.reading.field_listing import two_truths

        path = next(path for part, path in paths.items() if chosen[0] in part.evidence.truths)
        raise two_truths(File.at(path), chosen, schema)
    truths = evidence.truths.get("", Counter()) + rivals.get(chosen[0], Counter())
    # Names of one length would all be one place. A few may have been damaged long before.
    if 10 * truths[UNDECODED] > truths["rows"] and not schema.options.encoding:
        path = min(p for part, p in paths.items() if _has_undecoded(part.evidence))
        raise LlmmobError(
            f"{path}: no score, since its true places are not in UTF-8 or another encoding that "
            'was tried. Name it in llmmob.toml, as in encoding = "cp1251" or "shift_jis"'
        )
    taken = {next(iter(part.evidence.truths)) for part in paths}
    in_truths = _thousands_mark(truths)
    # Where no place has four digits, `123,456` may be two places.
    has_long_ids = in_truths or truths["long numbers"] or _rules_out_lists(evidence.guesses, paths)
    spelling = Spelling(
        truth_column="" if taken <= {"", chosen[0]} else simplify(chosen[0]),
        rankings=_judged_rankings(evidence),
        truth_thousands=in_truths,
        guess_thousands=_thousands_mark(evidence.guesses) if has_long_ids else "",
    )
    usual = (n for n in COORDINATE_COUNTS if 2 * truths["coordinates", n] > truths["rows"])
    if not spelling.truth_thousands and (count := next(usual, 0)):
        spelling = replace(spelling, coordinates=count, guess_thousands="")
    elif evidence.loose or (evidence.lined and truths["numbers"] < truths["rows"]):
        from llmmob_tui.reading.joined_lists import with_lists

        spelling = with_lists(spelling, evidence, paths)
    shapes = sum(shape for shape in SHAPES if truths["shape", shape])
    # A part's own truths mostly tell as much, and save a second reading.
    if shapes & evidence.foreign or schema.spelling.shapes or spelling != Spelling():
        spelling = replace(spelling, shapes=shapes)
    return schema if spelling == schema.spelling else replace(schema, spelling=spelling)


def _is_any_true(guesses: Ints, run: Run) -> bool:
    is_true = np.zeros(len(run.places), np.bool_)
    is_true[run.truth] = True
    return bool(is_true[guesses[guesses != NOTHING]].any())


def agreement(ours: Ints, theirs: Ints) -> tuple[int, float]:
    """The rows with one place in both columns, and how many there would be after a shuffle."""
    size = int(max(ours.max(), theirs.max())) + 2
    counts = [np.bincount(own - NOTHING, minlength=size)[1:] for own in (ours, theirs)]
    hits = np.count_nonzero((ours == theirs) & (ours != NOTHING))
    return int(hits), float(counts[0] @ counts[1]) / len(ours)


def _may_be_chance(run: Run) -> bool:
    """Whether the first guess is seldom right, and hardly more often than another sample's."""
    if len(run) < FEWEST_SAMPLES_TO_REFUSE or 5 * np.count_nonzero(run.rank == 1) > len(run):
        return False
    hits, by_chance = agreement(run.truth, run.first)
    return hits < 3 * by_chance + 5


def _lost_samples(run: Run) -> list[Problem]:
    return [problem for problem in run.problems if problem.left_out and problem.is_sample]


def _may_be_false_zero(run: Run) -> bool:
    if run.rank.any() or len(run) + len(_lost_samples(run)) < FEWEST_SAMPLES_TO_REFUSE:
        return False
    return not _is_any_true(run.first, run)


def _example(run: Run) -> tuple[int, str] | None:
    """A row with a guess, or else with any text in its stead, and how that was read."""
    if run.length.any():
        row = int((run.length > 0).argmax())
        guess = next(filter(None, run.predictions(np.array([row]))[0]), "")
        return row, f"a guess as {excerpt(guess, 60)}"
    for name in ("written", "reply"):
        if column := run.details.texts.get(name):
            texts, index = column.distinct()
            if (has_text := columnar.matches(texts, r"[^\s\[\]]")[index]).any():
                written = column[row := int(has_text.argmax())]
                if guess := next(filter(None, AnswerReader().guesses(written).places), ""):
                    return row, f"a guess as {excerpt(guess, 60)}"
                return row, f"no place in {excerpt(written, 60)}"
    return None


def _refuse_false_zero(run: Run) -> None:
    """A run in which no guess is any sample's truth was misread, or has ids of two kinds."""
    if not _may_be_false_zero(run) or _is_any_true(run.details.lists.items, run):
        return
    samples, example, lost = counted(len(run), "sample"), _example(run), _lost_samples(run)
    # Where the rows with guesses were left out, as rounded ones are, the cause is theirs.
    if len(lost) > (len(run) if example else 0):
        raise LlmmobError(
            f"{lost[0]}. Such rows are left out. There is no score, since no guess in the "
            f"remaining {samples} is any sample's true place"
        )
    row, as_read = example or (0, "every prediction is empty")
    path, line = run.location(row)
    raise UnknownColumnsError(
        f"{path}:{line}: no score, since no guess in {samples} is any sample's "
        f"true place. Here the truth was read as {excerpt(run.places[run.truth[row]], 60)}, and "
        f"{as_read}. --columns names other columns, --extract finds places in a reply, and "
        "[aliases] in llmmob.toml gives other spellings of places"
    )


def may_be_misread(run: Run, has_further_columns: Callable[[], bool]) -> bool:
    """Cheap, and needs no details. `refuse_misread` decides."""
    return _may_be_false_zero(run) or (_may_be_chance(run) and has_further_columns())


def refuse_misread(run: Run, named: Mapping[str, str]) -> None:
    """`named` are the columns that the user chose, which are not doubted."""
    if run.details.extras and _may_be_chance(run):
        from llmmob_tui.reading.other_columns import refuse_other_columns

        refuse_other_columns(run, named)
    _refuse_false_zero(run)
