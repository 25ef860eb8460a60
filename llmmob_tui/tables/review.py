"""The result of a review: the share of each tag, and how far the reviewers agree."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from llmmob_tui.analysis.scores import wilson_interval
from llmmob_tui.analysis.study import Study
from llmmob_tui.filters.draws import split_draw
from llmmob_tui.filters.matching import select
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.output.table import (
    Alert,
    Column,
    Row,
    Table,
    bar_column,
    count_column,
    score_column,
    score_text,
    text_column,
)
from llmmob_tui.review.agreement import cohen_kappa, disputed, judged_by_both
from llmmob_tui.review.marks import NONE_FITS, Mark, codebook_of
from llmmob_tui.support.wording import counted, listed, quoted
from llmmob_tui.tables.samples import key_columns, notes_on, samples_table
from llmmob_tui.workspace.review_draw import Drawn, Scope, best_draw


def _scope(where: str, wrong_at: int | None) -> Scope:
    """Unless told otherwise, a draw is of misses, as in review mode."""
    return Scope(where, int(bool(split_draw(where)[1])) if wrong_at is None else wrong_at)


def _reviews(study: Study) -> dict[str, dict[int, Mark]]:
    review = study.review
    if review.error:
        raise LlmmobError(review.error)
    if not review.by_reviewer:
        hint = "; ".join(review.remarks) or "press R in the app to start one"
        raise LlmmobError(f"{study.name} has no review; {hint}")
    return review.by_reviewer


def _within(study: Study, marks: Mapping[int, Mark], scope: Scope) -> dict[int, Mark]:
    selected = study.mask(select(study, *scope))
    return {row: mark for row, mark in marks.items() if selected[row]}


def _tags(study: Study, marks: Iterable[Mark]) -> dict[str, int]:
    """The commonest first. The codebook's unused tags are results too."""
    counts = Counter(dict.fromkeys(codebook_of(study.options), 0))
    counts.update(label for mark in marks for label in mark.labels)
    return dict(sorted(counts.items(), key=lambda item: (item[0] == NONE_FITS, -item[1], item[0])))


def _draw_notes(draw: Drawn | None, rows: Iterable[int]) -> tuple[bool, list[str]]:
    """Whether the rows are a random draw, and that in words. A filtered part of one is not."""
    if draw and draw.rows == set(rows):
        size, noun, where = len(draw.rows), draw.scope.noun, draw.scope.where
        if size == draw.population:
            rest = split_draw(where)[0].strip()
            return True, [f"All {size:,} {noun}{f' that match {rest}' * bool(rest)} were reviewed."]
        notes = [f"A random draw of {size:,} from {draw.population:,} {noun} ({where})."]
        uneven = f"It is balanced over {draw.balanced_over}, so shares are not those of all {noun}."
        return True, notes + [Alert(uneven)] * bool(draw.balanced_over)
    notes = [Alert("Not a random draw: the shares describe only the reviewed samples.")]
    if draw and len(draw.rows) > 1:
        cutoff = f" --wrong-at {draw.scope.wrong_at}" * (draw.scope.wrong_at != 1)
        notes.append(
            f"{len(draw.rows):,} reviewed samples are one: --where '{draw.scope.where}'{cutoff} "
            "counts only those."
        )
    return False, notes


def summary_table(study: Study, where: str = "", wrong_at: int | None = None) -> Table:
    """Of the reviewer's own review or, without one, of the largest."""
    reviews, scope = _reviews(study), _scope(where, wrong_at)
    own = study.review.reviewer
    reviewer = own if own in reviews else max(reviews, key=lambda name: len(reviews[name]))
    marks = _within(study, reviews[reviewer], scope)
    if not marks:
        raise LlmmobError(f"none of the samples that {reviewer} reviewed matches the filter")
    draw = best_draw(study, reviews[reviewer], marks, scope)
    is_random, draw_notes = _draw_notes(draw, marks)
    counts, meanings, total = _tags(study, marks.values()), codebook_of(study.options), len(marks)
    shares = np.array(list(counts.values())) / total
    lows, highs = np.clip(wilson_interval(shares, np.array(total)), 0, 1).tolist()
    rows: list[Row] = [
        {
            "tag": tag,
            "samples": count,
            "reviewed": total,
            "share": count / total,
            "interval": (low if count else 0.0, high if count < total else 1.0),
            "random_draw": is_random,
            "draw": draw.scope.where if draw and is_random else "",
            "reviewer": reviewer,
            "meaning": meanings.get(tag, ""),
            "complete": study.run.complete,
            "filter": _filter_of(tag) if reviewer == own else None,
        }
        for (tag, count), low, high in zip(counts.items(), lows, highs, strict=True)
    ]
    columns = [
        text_column("Tag", "tag"),
        count_column("Samples", "samples"),
        Column("Share", lambda row: f"{row['share']:.1%}", True),
        Column("95% interval", lambda row: "[{:.1%}, {:.1%}]".format(*row["interval"]), True),
        text_column("Meaning", "meaning", stretch=1)
        if meanings
        else bar_column(lambda row: row["share"]),
    ]
    noted = sum(not mark.is_judged for mark in marks.values())
    others = [name for name in reviews if name != reviewer]
    rest = f", without those of {listed(others)}" * bool(others)
    applying = {
        f"Shares of {counted(total, 'reviewed sample')}, with Wilson intervals.": True,
        **dict.fromkeys(draw_notes, True),
        "A sample counts under each tag that it has.": any(m.tags[1:] for m in marks.values()),
        f"{counted(noted, 'sample has', 'samples have')} only a note.": noted,
        f"Filter: {where}": where,
        f"The tags are those of {reviewer}{rest}.": others or reviewer != own,
    }
    notes = [note for note, applies in applying.items() if applies]
    return Table.of_rows(
        f"Review of {study.name} by {reviewer}",
        columns,
        rows,
        fields=("tag", "samples", "reviewed", "share"),
        notes=[*notes, *notes_on(study.run)],
    )


def _filter_of(tag: str) -> str:
    return "is:none-fits" if tag == NONE_FITS else f"tag:{quoted(tag)}"


def review_summary(study: Study) -> Table | None:
    """For a page about a run, which leaves it out where there is no review."""
    return summary_table(study) if study.review.by_reviewer else None


def agreement_table(study: Study, where: str = "", wrong_at: int | None = None) -> Table:
    """For each pair of reviewers and each tag."""
    reviews, scope = _reviews(study), _scope(where, wrong_at)
    reviews = {name: _within(study, marks, scope) for name, marks in reviews.items()}
    rows, groups, notes = list[Row](), list[int](), list[str]()
    for (name_a, a), (name_b, b) in combinations(reviews.items(), 2):
        if not (shared := judged_by_both(a, b)):
            continue
        for tag in _tags(study, (marks[row] for marks in (a, b) for row in shared)):
            first, second = ([tag in marks[row].labels for row in shared] for marks in (a, b))
            groups.append(len(notes))
            rows.append(
                {
                    "reviewer_a": name_a,
                    "reviewer_b": name_b,
                    "tag": tag,
                    "samples": len(shared),
                    "both": sum(map(min, first, second)),
                    "only_a": sum(map(bool.__gt__, first, second)),
                    "only_b": sum(map(bool.__lt__, first, second)),
                    "agreement": sum(map(bool.__eq__, first, second)) / len(shared),
                    "kappa": cohen_kappa(first, second),
                    "complete": study.run.complete,
                }
            )
        same = sum(a[row].tags == b[row].tags for row in shared)
        notes.append(
            f"{name_a} (A) and {name_b} (B) both judged {counted(len(shared), 'sample')}, "
            f"and gave the same tags to {same:,}."
        )
    if not rows:
        raise LlmmobError(
            f"no sample{' that matches' * bool(where)} has tags from two reviewers (here: "
            f"{listed(reviews)}); `llmmob notes import FILE` adds a co-author's"
        )
    pair = [text_column("A", "reviewer_a"), text_column("B", "reviewer_b")]
    columns = [
        *(pair if notes[1:] else []),
        text_column("Tag", "tag"),
        count_column("Both", "both"),
        count_column("Only A", "only_a"),
        count_column("Only B", "only_b"),
        score_column("Agreement", "agreement"),
        Column("Kappa", lambda row: score_text(row["kappa"]) or "–", True),
    ]
    notes.append("Cohen's kappa is of giving the tag or not. A tag given never or always has none.")
    notes += [f"Filter: {where}"] * bool(where) + notes_on(study.run)
    return Table.of_rows(f"Agreement on {study.name}", columns, rows, notes=notes, groups=groups)


def disagreements_table(study: Study) -> Table:
    """Samples with each reviewer's tags. Those that the reviewer has yet to judge stay hidden."""
    review = study.review
    names = [review.reviewer, *review.others]
    own = (row for row, mark in review.marks.items() if mark.is_judged)
    rows = np.array(disputed(review.by_reviewer), np.int64)
    samples = samples_table(study, rows[study.mask(own)[rows]])

    def fetch(ids: Ints) -> list[Row]:
        reviews = review.by_reviewer
        return [
            sample | {"reviews": {name: _text(reviews.get(name, {}).get(row)) for name in names}}
            for row, sample in zip(ids.tolist(), samples.fetch(ids), strict=True)
        ]

    def text_of(name: str, row: Row) -> str:
        return str(row["reviews"][name])

    columns = [*key_columns(study), *(Column(n, partial(text_of, n), stretch=1) for n in names)]
    return replace(samples, title=f"Disagreements on {study.name}", columns=columns, fetch=fetch)


def _text(mark: Mark | None) -> str:
    return mark.text if mark else ""


def lost_table(study: Study) -> Table:
    """The marks whose answers the run no longer has."""
    if study.review.error:
        raise LlmmobError(study.review.error)
    rows: list[Row] = [
        {"user": mark.answer.user, "truth": mark.answer.truth, "reviewer": mark.reviewer}
        | {"tags": list(mark.labels), "note": mark.note}
        for mark in study.review.lost
    ]
    columns = [
        *(text_column(key.capitalize(), key) for key in ("user", "truth", "reviewer")),
        Column("Tags", lambda row: " ".join(row["tags"])),
        text_column("Note", "note", stretch=1),
    ]
    return Table.of_rows(
        f"Notes on answers that {study.name} no longer has",
        columns,
        rows,
        fields=("user", "truth", "reviewer", "tags", "note"),
        notes=["They stay stored, and return if their answers do."] * bool(rows),
    )
