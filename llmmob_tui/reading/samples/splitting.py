"""Tells apart the runs that share a folder or a file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os.path import basename

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask
from llmmob_tui.model.keys import codes_of, distinct_of, firsts_of
from llmmob_tui.reading.files import split_name
from llmmob_tui.reading.samples.overlaps import AreEqual
from llmmob_tui.reading.samples.repeats import find_repeats
from llmmob_tui.reading.samples.rows import Rows

_MOST_RUNS = 500
"""A column with more values than this belongs to the samples, as a seed for each request does."""
_FEWEST_FILES_A_SERIES = 3
_ID = re.compile(r".*\d.*|True|False")


@dataclass(frozen=True)
class Label:
    """A column that may tell runs apart."""

    name: str
    values: list[str]
    codes: Ints
    is_chosen: bool = False
    """The user said that it does."""


@dataclass(frozen=True, eq=False)
class Share:
    """The rows of one run."""

    rows: Ints
    names: tuple[str, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)


def _shared(sample: Ints, group: Ints, among: Mask) -> Mask:
    """Which of the rows have their sample in such a row of another group."""
    pairs = firsts_of(codes_of(sample[among], group[among]))
    groups = np.bincount(sample[among][pairs], minlength=len(sample))
    return among & (groups[sample] > 1)


def _mostly(marked: Mask, group: Ints, among: Mask) -> Mask:
    """For each group that has any such rows, whether half of them are marked."""
    sizes = np.bincount(group[among])
    found: Mask = (2 * np.bincount(group[among], marked[among]) >= sizes)[sizes > 0]
    return found


def _tells_runs_apart(rows: Rows, group: Ints, is_named: Mask) -> bool:
    """Whether some group answers what another does. A fallback model's retries are no run."""
    visits = codes_of(rows.user, rows.truth)
    sizes = np.bincount(group[is_named])
    totals = np.bincount(visits[is_named], minlength=visits.max() + 1)
    times = np.bincount(own := codes_of(visits, group))[own]
    answered = rows.answered & is_named
    if (times * sizes.sum() == totals[visits] * np.bincount(group)[group])[is_named].all():
        return len(distinct_of(group[answered])) > 1
    order = np.argsort(group, kind="stable")
    original = find_repeats(replace(rows.take(order), file=group[order]), lambda a, b: False)
    if original is None:
        return False
    group, answered = group[order], answered[order]
    return bool(_mostly(_shared(original, group, answered), group, answered).any())


def by_label(rows: Rows, labels: Sequence[Label], share: Share) -> list[Share]:
    """`share` itself, unless columns such as `model` and `seed` divide it."""
    for label in labels:
        used, group = np.unique(label.codes[share.rows], return_inverse=True)
        values = [label.values[code] for code in used.tolist()]
        if not 1 < len(values) <= _MOST_RUNS:
            continue
        is_named = np.array(list(map(bool, values)))[group]
        if label.is_chosen or (
            sum(map(bool, values)) > 1 and _tells_runs_apart(rows.take(share.rows), group, is_named)
        ):
            parts = (
                Share(share.rows[group == n], (*share.names, v), {**share.labels, label.name: v})
                for n, v in enumerate(values)
            )
            return [found for part in parts for found in by_label(rows, labels, part)]
    return [share]


def _hosts(rows: Rows, original: Ints) -> Ints:
    """For each file, the one that it only copies or retries, or else itself."""
    files, precedence = np.argsort(rows.precedence), rows.precedence[rows.file]

    def foremost(token: Ints, among: Mask | slice = slice(None)) -> Ints:
        best = np.full(len(rows), len(files))
        np.minimum.at(best, token[among], precedence[among])
        return best[token]

    alike = foremost(codes_of(original, rows.answer))
    other = np.where(rows.answered, foremost(original, ~rows.answered), foremost(original))
    hosts = np.arange(len(files))
    is_own = np.bincount(rows.file, np.minimum(alike, other) >= precedence) > 0
    edges = rows.file.searchsorted(np.arange(len(files) + 1))
    for file in files[~is_own[files] & (np.diff(edges) > 0)[files]].tolist():
        # Two models agree on many answers, so it is the file that covers the most rows.
        own = slice(edges[file], edges[file + 1])
        covering = np.r_[alike[own], other[own]]
        hosts[file] = hosts[files[np.bincount(covering[covering < rows.precedence[file]]).argmax()]]
    return hosts


def _series(stems: Sequence[str]) -> Iterator[list[str]]:
    """The names without their ids, as `gpt` for `gpt_07`: at their end, or else at their start."""
    words = [re.split(r"(?<=[ _-])", stem) for stem in stems]
    for side in (slice(None), slice(None, None, -1)):
        for count in range(4, 0, -1):
            kept = []
            for own in (own[side] for own in words):
                ids = next((n for n, w in enumerate(own[::-1]) if not _ID.fullmatch(w)), len(own))
                kept.append("".join(own[: len(own) - min(ids, count)][side]).strip(" _-"))
            if all(kept) and 1 < len(set(kept)) <= len(stems) // _FEWEST_FILES_A_SERIES:
                yield kept


def by_file(rows: Rows, original: Ints, paths: Sequence[str], share: Share) -> list[Share]:
    """`share` itself, unless each of its files gives other answers to what another asks.

    `rows` are those of the share. Names only gather the files that content has told apart.
    """
    hosts = _hosts(rows, original)
    leading = (hosts == np.arange(len(hosts)))[rows.file]
    answered = leading & rows.answered
    answer = codes_of(original, rows.answer)
    disputed = _shared(original, answer, answered) & _shared(original, rows.file, answered)
    if not disputed.any():
        return [share]
    files = distinct_of(rows.file[leading])
    names = [basename(paths[file]) for file in files.tolist()]
    stems = [split_name(name)[0] for name in names]
    each = stems if len(set(stems)) == len(stems) else names
    is_tables = len(files) < int(leading.sum()) and len(files) <= _MOST_RUNS
    for labels in (*_series(stems), *[each] * is_tables):
        numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
        of_file = np.zeros(len(hosts), np.int32)
        of_file[files] = [numbers[label] for label in labels]
        group = of_file[hosts[rows.file]]
        has_strife = _shared(codes_of(original, group), rows.file, disputed).any()
        if not has_strife and _mostly(_shared(original, group, leading), group, leading).all():
            return [
                replace(share, rows=share.rows[group == number], names=(*share.names, label))
                for label, number in numbers.items()
            ]
    return [share]


def shares_of(
    rows: Rows, labels: Sequence[Label], paths: Sequence[str], are_equal: AreEqual
) -> tuple[list[Share], Ints | None]:
    """The runs among the rows and, if there is just one, what `find_repeats` gives for it."""
    shares, original = list[Share](), None
    for share in by_label(rows, labels, Share(np.arange(len(rows), dtype=np.int32))):
        own = rows if len(share.rows) == len(rows) else rows.take(share.rows)
        original = find_repeats(own, are_equal)
        shares += [share] if original is None else by_file(own, original, paths, share)
    return shares, original
