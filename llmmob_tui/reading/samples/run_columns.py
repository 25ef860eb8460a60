"""Finds the columns that tell runs apart, whatever their names. Healthy runs never get here."""

import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import codes_of, firsts_of, match_in_order
from llmmob_tui.model.run import Run
from llmmob_tui.reading.columns import Schema
from llmmob_tui.reading.names import RANK_NAME, SCORE_NAME, simplify
from llmmob_tui.reading.samples.by_labels import Label, label_of
from llmmob_tui.reading.samples.repeats import repeats_between
from llmmob_tui.reading.samples.rows import Rows, is_varied
from llmmob_tui.reading.samples.share import MOST_RUNS
from llmmob_tui.reading.samples.visit_counts import Verdict, verdict
from llmmob_tui.support import progress
from llmmob_tui.support.wording import listed

_ROWS_JUDGED, _FEWEST_ROWS, _MOST_COLUMNS = 60_000, 20, 12
_SMALL, _MOST_STAYING = 0.1, 0.6
# Rows cannot tell a second attempt from a second model, nor a routine's weeks from its epochs.
# A column with one of these words, or of dates, is therefore offered but never taken.
_OF_A_JOB = re.compile(
    r"\b(attempts?|(re)?(try|tries)|retried|rerun|resumed?|restart|pass|worker|gpu|pid|host(name)?"
    r"|job|shard|batch|chunk|thread|process|node|status|timestamp|(created|started|finished) at)\b"
)
_OF_A_SAMPLE = re.compile(
    r"\b(fold|split|minute|hour|(week)?day|dow|week|month|year|date|time|(time)?slot|period"
    r"|horizon)\b"
)
_MOMENT = re.compile(r"\d{4}[-/]\d\d[-/]\d\d([ T_][\d:.+Z-]+)?|\d\d?:\d\d.*|1\d{9}(\d{3})*(\.\d+)?")


class Finding(NamedTuple):
    names: tuple[str, ...] = ()
    """The columns that together tell the runs apart."""
    question: str = ""
    """Where some may."""


class _Division(NamedTuple):
    labels: tuple[Label, ...]
    group: Ints
    runs: int
    is_sure: bool


def _has_word(words: re.Pattern[str], label: Label) -> bool:
    spaced = re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", label.name)
    return bool(words.search(spaced.lower()))


def _is_dealt(label: Label, visits: Ints) -> bool:
    """Whether its values take turns over different samples, as those of workers do."""
    codes, turn = label.codes, np.count_nonzero(np.bincount(label.codes))
    in_turn = (codes[turn:] == codes[:-turn]) & (np.diff(codes)[turn - 1 :] != 0)
    return bool(in_turn.sum() > 0.95 * len(in_turn) and (np.diff(visits) == 0).mean() < 0.45)


def _is_no_setting(label: Label, visits: Ints) -> bool:
    is_named_so = _has_word(_OF_A_JOB, label) or _has_word(_OF_A_SAMPLE, label)
    return is_named_so or all(map(_MOMENT.fullmatch, label.values[1:])) or _is_dealt(label, visits)


def _follows_from(codes: Ints, cause: Ints) -> bool:
    """Whether rows of one cause nearly always have one code."""
    pair, commonest = codes_of(cause, codes), np.zeros(cause.max() + 1, np.int64)
    np.maximum.at(commonest, cause[firsts_of(pair)], np.bincount(pair))
    return bool(len(codes) - commonest.sum() <= 0.02 * (len(codes) - np.bincount(codes).max()))


def _counts(token: Ints, *among: Ints) -> list[Ints]:
    return [np.bincount(token[own], minlength=token.max() + 1) for own in among]


def _holds(larger: Ints, smaller: Ints, *, if_large: float = 0.4) -> bool:
    """Two whole runs may each lack rows. A small part with rows of its own is a resumed job."""
    least = if_large if 2 * smaller.sum() > larger.sum() else 0.9
    return bool(np.minimum(larger, smaller).sum() >= least * smaller.sum())


class _Judge:
    """Whether groups of rows each ask the samples of the largest."""

    def __init__(self, rows: Rows, are_single: bool, is_flagged: bool) -> None:
        self._rows, self._are_single, self._visit = rows, are_single, codes_of(rows.visits)
        self._is_flagged = is_flagged
        # On a routine any two periods have the same sequence, so that shows nothing by itself.
        self._trusts_order = is_flagged or is_varied(self._visit, rows.user)
        keys = (
            codes_of(self._visit, k) for k in (rows.name, rows.id, rows.question) if k is not None
        )
        self._sample = next((own for own in keys if own.max() < 0.9 * len(own)), self._visit)

    def _asks_only(self, main: Ints, other: Ints, is_done: Mask) -> bool:
        """Whether the other rows are retries of those that are not done."""
        left, again = _counts(self._sample, main[~is_done[main]], other)
        return len(other) < 0.95 * len(main) and bool((again <= left).all())

    def _is_strict_routine(self, main: Ints) -> bool:
        """Without names or rare places, two months of it look like two runs."""
        times = np.bincount(self._visit[main])[self._visit[main]]
        return self._sample is self._visit and bool((times <= 2).mean() < 0.01)

    def _are_linked(self, main: Ints, other: Ints) -> bool:
        """Whether row answers row. A worker that is drawn by lot has some samples twice."""
        both = np.r_[main, other]
        own, is_other = self._rows.take(both), np.arange(len(both)) >= len(main)
        sample = self._sample[both]
        if self._sample is self._visit:
            order = np.argsort(own.file, kind="stable")
            links = repeats_between(own.take(order), is_other[order].astype(np.int32))
            sample[order] = links
        sides = np.flatnonzero(~is_other), np.flatnonzero(is_other)
        asked = _counts(sample, *sides)
        answered = _counts(sample, *(side[own.answered[side]] for side in sides))
        a, b = (np.maximum(x, y > 0) for x, y in zip(answered, asked, strict=True))
        usual_a, usual_b = (np.bincount(times)[1:].argmax() + 1 for times in (a, b))
        is_usual = ((a == usual_a) & (b == usual_b))[(a * b > 0) | (a + b >= usual_a + usual_b)]
        return _holds(np.sign(a), np.sign(b)) and bool(is_usual.mean() >= 0.8)

    def _by_counts(self, main: Ints, other: Ints) -> Verdict:
        user = self._rows.user + 1
        both = np.r_[main[np.isin(user[main], user[other])], other]
        is_other = np.arange(len(both)) >= len(both) - len(other)
        return verdict(user[both], self._rows.truth[both], is_other)

    def _often_agree(self, main: Ints, other: Ints) -> bool:
        """Runs do, but the guesses of one list are different places."""
        sample, (a, b) = self._sample, _counts(self._sample, main, other)
        is_once = (a == 1) & (b == 1)
        used = is_once if is_once.sum() >= 5 * _FEWEST_ROWS else a == b
        main, other = main[used[sample[main]]], other[used[sample[other]]]
        partner = main[match_in_order(sample[other], sample[main])]
        if np.count_nonzero(np.diff(partner) < 0) > _SMALL * len(partner):
            other, partner = other[is_once[sample[other]]], partner[is_once[sample[other]]]
        agree = (self._rows.answer[other] == self._rows.answer[partner])[self._rows.answered[other]]
        return bool(agree.sum() > 1 + 0.05 * len(agree))

    def _verdict(self, main: Ints, other: Ints) -> Verdict:
        assert self._rows.hit is not None
        if self._asks_only(main, other, self._rows.answered):
            return Verdict.PARTS
        if self._asks_only(main, other, self._rows.hit):
            # Misses that were asked again are no run, but must not be scored twice in silence.
            is_unseen = self._trusts_order and not self._is_flagged
            return Verdict(is_unseen and self._are_linked(main, other))
        if self._is_strict_routine(main):
            return Verdict(self._is_flagged and self._are_linked(main, other))
        found = self._by_counts(main, other) if self._sample is self._visit else Verdict.PARTS
        if found < Verdict.RUNS and self._trusts_order and self._are_linked(main, other):
            found = Verdict.RUNS
        if found and self._are_single and not self._often_agree(main, other):
            return Verdict.UNCLEAR
        return found

    def _is_whole_run(self, main: Ints, other: Ints) -> bool:
        """Other answers to a part of the samples may be a pilot, a false start or a repair."""
        sizes = np.bincount(codes_of(self._rows.user[main]))
        # The weeks of a simulation are as long for each user.
        may_be_period = not self._is_flagged and len(sizes) > 1 and sizes.min() == sizes.max()
        # Where people mostly stay put, the two halves of each hour ask the same too.
        stay_put = (np.diff(self._visit[main]) == 0).mean() > _MOST_STAYING
        may_be_period |= not self._is_flagged and self._sample is self._visit and stay_put
        is_large = 2 * len(other) >= len(main) and not may_be_period
        return is_large and _holds(*_counts(self._sample, main, other), if_large=2 / 3)

    def groups(self, group: Ints) -> list[Ints]:
        """The groups that can be judged, the largest first, if it has the truths of each other."""
        sizes = np.bincount(group)
        has_answers = np.bincount(group, self._rows.answered) > 0
        counts = has_answers & (sizes >= min(_FEWEST_ROWS, sizes.max() / 2))
        unjudged = sizes[has_answers & ~counts].sum()
        if not 1 < counts.sum() <= MOST_RUNS or unjudged > _SMALL * len(group):
            return []
        found: list[Ints] = []
        for number in np.flatnonzero(counts)[np.argsort(-sizes[counts], kind="stable")].tolist():
            found.append(np.flatnonzero(group == number))
            if not _holds(*_counts(self._sample, found[0], found[-1])):
                return []
        return found

    def division(self, labels: tuple[Label, ...], more_than: int) -> _Division | None:
        progress.report("Telling runs apart", 0)
        group, least = codes_of(*(label.codes for label in labels)), Verdict.RUNS
        if len(groups := self.groups(group)) <= more_than:
            return None
        for other in groups[1:]:
            if not (least := min(least, self._verdict(groups[0], other))):
                return None
        is_sure = least is Verdict.RUNS and self._is_whole_run(*groups[:2])
        return _Division(labels, group, len(groups), is_sure)

    def divisions(self, labels: Sequence[Label]) -> list[_Division]:
        """By one column or, where none does it alone, by two. Further ones show in each part."""
        for size in (1, 2):
            found = (self.division(own, 1) for own in combinations(labels, size))
            if fitting := [own for own in found if own]:
                return fitting
        return []


def _judged_rows(run: Run, index: Ints, schema: Schema) -> Ints:
    """Those of some users and, in a table of guesses, of one rank."""
    extras = {simplify(name): column for name, column in run.details.extras.items()}
    named = simplify(dict(schema.mapped).get("rank", ""))
    ranks = [c for name, c in extras.items() if name == named or RANK_NAME.fullmatch(name)]
    if schema.lists_guesses and ranks:
        rank = ranks[0].take(index).distinct()[1]
        index = index[rank == np.bincount(rank).argmax()]
    return index.compress(codes_of(run.user[index]) % (len(index) // _ROWS_JUDGED + 1) == 0)


def _candidates(run: Run, index: Ints, are_single: bool) -> Iterator[Label]:
    """The columns of few values that neither order guesses nor say how the answer fared."""
    outcome = codes_of(run.rank[index], np.minimum(run.length[index], 1))
    for name, column in run.details.extras.items():
        if are_single and any(own.fullmatch(simplify(name)) for own in (RANK_NAME, SCORE_NAME)):
            continue
        label = label_of(name, column.take(index))
        if 1 < len(label.values) <= MOST_RUNS and not _follows_from(label.codes, outcome):
            yield label


def _question(divisions: Sequence[_Division], are_single: bool, is_flagged: bool) -> str:
    names = list(dict.fromkeys(label.name for own in divisions for label in own.labels))

    def options(role: str) -> str:
        return " or ".join(f"--columns {shlex.quote(f'{role}={name}')}" for name in names)

    if_ranks = f", and if they rank a sample's guesses, {options('rank')}" * are_single
    if_samples = ". If each row is a sample, name its id with --columns sample=NAME"
    return (
        f"the values of {listed(names)} seem to answer the same samples. If they are runs, "
        f"give {options('run')}{if_ranks}{if_samples * (not is_flagged)}"
    )


def run_columns(run: Run, rows: Rows, index: Ints, schema: Schema, is_flagged: bool) -> Finding:
    """What tells runs apart among the rows at `index`, other than the columns that have a role.

    They are `flagged` if something else has shown that they repeat samples.
    """
    index = _judged_rows(run, index, schema)
    taken = set(map(simplify, (*dict(schema.mapped).values(), *schema.run_columns)))
    are_single = bool(2 * np.count_nonzero(run.length[index] > 1) < len(index) // 10 + 1)
    rows = rows.take(index)
    judge = _Judge(rows, are_single, is_flagged)
    labels = [
        label
        for label in _candidates(run, index, are_single)
        if simplify(label.name) not in taken
        and (is_flagged or not _has_word(_OF_A_SAMPLE, label))
        and judge.groups(codes_of(label.codes))
    ][:_MOST_COLUMNS]
    found = judge.divisions([label for label in labels if not _is_no_setting(label, rows.visits)])
    sure = [own for own in found if own.is_sure]
    # Of columns that divide alike, the finest is taken, and one of words before one of numbers.
    sure.sort(key=lambda own: (-own.runs, not re.search("[a-zA-Z]", own.labels[0].values[-1])))
    if sure and all(_follows_from(own.group, sure[0].group) for own in sure):
        return Finding(tuple(label.name for label in sure[0].labels))
    together = {label.name: label for own in sure for label in own.labels}
    if sure and judge.division(tuple(together.values()), sure[0].runs):
        return Finding(tuple(together))
    found = found or judge.divisions(labels)
    return Finding(question=_question(found, are_single, is_flagged) if found else "")
