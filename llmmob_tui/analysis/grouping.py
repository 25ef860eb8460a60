"""Puts samples into groups by one or two fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from llmmob_tui.analysis.fields.registry import fields_of, find_field
from llmmob_tui.analysis.study import Study
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Floats, Ints
from llmmob_tui.model.keys import distinct_of
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.model.values import Flags, LabelLists, Labels, Numbers, Texts, Values
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, recode
from llmmob_tui.support.cached import cached_property
from llmmob_tui.support.wording import quoted

_MOST_NUMBERS_UNBINNED = 24
_BINS = 6


@dataclass(frozen=True)
class _Split:
    """Memberships of some rows: one a row, or more where a sample has several values."""

    member: Ints
    """Indices into those rows."""
    labels: Labels
    """One code for each membership."""
    terms: Sequence[str] = ()
    """The filter of each code, where that is not just its name."""


def _number_text(number: float) -> str:
    return np.format_float_positional(number, trim="-")


def range_text(low: float, high: float) -> str:
    """As a filter takes it."""
    return "..".join(map(_number_text, dict.fromkeys([low, high])))


def _named(names: list[str], codes: Ints) -> Labels:
    return Labels(Vocabulary(columnar.strings(names)), codes, "given")


def _edges(numbers: Floats, bins: int) -> list[float]:
    """Inner edges of bins of about equal size, with as few digits as keep them near that."""
    ordered = np.sort(numbers)
    wanted = np.arange(1, bins) * len(ordered) // bins
    exact = ordered[wanted]
    for digits in range(2, 17):
        edges = np.array([float(f"{edge:.{digits}g}") for edge in exact])
        moved = abs(ordered.searchsorted(edges) - ordered.searchsorted(exact))
        if (moved * bins * 4 <= len(ordered)).all():
            break
    # A value that fills several bins gets one to itself.
    crowded = ordered.searchsorted(exact[1:][np.diff(exact) == 0], "right")
    edges = np.append(edges, ordered[np.minimum(crowded, len(ordered) - 1)])
    return sorted({float(edge) for edge in edges if ordered[0] < edge <= ordered[-1]})


def _split_numbers(name: str, values: Numbers, rows: Ints, bins: int | None) -> _Split:
    known = np.ones(len(rows), np.bool_) if values.known is None else values.known[rows]
    numbers, codes = values.numbers[rows][known] * 1.0, np.full(len(rows), NOTHING)
    distinct, inverse = np.unique(numbers, return_inverse=True)
    if bins == 0 or len(distinct) <= (bins or _MOST_NUMBERS_UNBINNED):
        codes[known] = inverse
        return _Split(np.arange(len(rows)), _named(list(map(_number_text, distinct)), codes))
    starts, last = [distinct[0], *_edges(numbers, bins or _BINS)], distinct[-1]
    codes[known] = np.searchsorted(starts, numbers, "right") - 1
    if values.numbers.dtype.kind == "i":
        names = [range_text(a, b - 1) for a, b in pairwise([*starts, last + 1])]
        terms = [f"{name}:{text}" for text in names]
    else:
        spans = list(pairwise(starts))
        names = [f"{a:.6g} to under {b:.6g}" for a, b in spans]
        names.append(f"{starts[-1]:.6g} to {last:.6g}")
        terms = [f"{name}:>={_number_text(a)} {name}:<{_number_text(b)}" for a, b in spans]
        terms.append(f"{name}:{_number_text(starts[-1])}..{_number_text(last)}")
    return _Split(np.arange(len(rows)), _named(names, codes), terms)


def _with_the_rest(count: int, member: Ints, codes: Ints) -> tuple[Ints, Ints]:
    """Rows without any value are members too, of the group NOTHING."""
    rest = np.flatnonzero(np.bincount(member, minlength=count) == 0)
    return np.append(member, rest), np.append(codes, np.full(len(rest), NOTHING))


def _split(name: str, values: Values, rows: Ints, bins: int | None) -> _Split:
    match values:
        case Numbers():
            return _split_numbers(name, values, rows, bins)
        case Labels():
            own = Labels(values.names, values.codes[rows], values.order)
            return _Split(np.arange(len(rows)), own)
        case LabelLists():
            lists, size = values.lists.take(rows), max(len(values.names), 1)
            pairs = np.repeat(np.arange(len(rows)) * size, lists.lengths) + lists.items
            member, codes = np.divmod(distinct_of(pairs[lists.items != NOTHING]), size)
            member, codes = _with_the_rest(len(rows), member, codes)
            return _Split(member, Labels(values.names, codes, "frequency"))
        case Flags():
            codes, member = np.nonzero([find()[rows] for find in values.find.values()])
            member, codes = _with_the_rest(len(rows), member, codes)
            return _Split(member, _named(list(values.find), codes))
    raise LlmmobError(f"{name} is free text, which makes no groups; filter by it instead")


@dataclass(frozen=True)
class Groups:
    """Numbered from 0, in the order in which they are shown. None is empty."""

    rows: Ints
    group: Ints
    """Of each of the `rows`. A sample with several values, such as tags, is in several groups."""
    labels: dict[str, Labels]
    """For each field, the value of each group."""
    terms: dict[str, Sequence[str]]
    notes: list[str]

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.group)

    def members(self) -> list[Ints]:
        """The rows of each group, in ascending order."""
        rows = self.rows[np.lexsort((self.rows, self.group))]
        return np.split(rows, np.cumsum(self.sizes)[:-1]) if len(rows) else []

    def filter(self, group: int) -> str:
        """Selects a group's samples."""

        def term(name: str, code: int) -> str:
            if code == NOTHING:
                return f"{name}:none"
            if terms := self.terms[name]:
                return terms[code]
            return f"{name}:{quoted(self.labels[name].names[code])}"

        return " ".join(term(name, int(own.codes[group])) for name, own in self.labels.items())


def fields_in(by: str) -> dict[str, int | None]:
    """Each field of `weekday,km:4`, with its number of bins: 0 for `:all`, None by default."""
    fields: dict[str, int | None] = {}
    for name, _, bins in (word.strip().partition(":") for word in by.split(",")):
        if bins in ("", "all"):
            fields[name] = 0 if bins else None
        elif bins.isascii() and bins.isdecimal() and 1 < int(bins[:4]) < 1000:
            fields[name] = int(bins)
        else:
            raise LlmmobError(
                f"{name}:{bins}: write {name}:4 for four bins, or {name}:all for none"
            )
    if len(fields) > 2:
        raise LlmmobError("groups are by one field or two, as in weekday,kind")
    return fields


def _order(labels: Labels) -> Ints:
    """For each membership, the position of its value, with NOTHING last."""
    order = labels.name_order
    if labels.order == "frequency":
        sizes = np.bincount(labels.codes[labels.codes != NOTHING], minlength=len(order))
        order = np.argsort(np.lexsort((order, -sizes)))
    return np.where(labels.codes == NOTHING, len(order), recode(labels.codes, order))


def group_by(study: Study, rows: Ints, by: str) -> Groups:
    key, splits, notes = np.zeros(len(rows), np.int64), dict[str, _Split](), []
    codes: dict[str, Ints] = {}
    for typed, bins in fields_in(by).items():
        field = find_field(study, typed)
        values = field.of(study)
        split = splits[field.name] = _split(field.name, values, rows, bins)
        if values.caveat:
            notes.append(f"{field.name} {values.caveat}.")
        if len(split.member) > len(rows):
            notes.append(f"A sample counts under each {field.name} that it has.")
        rows, codes = rows[split.member], {name: own[split.member] for name, own in codes.items()}
        codes[field.name] = split.labels.codes
        key = key[split.member] * (len(split.labels.names) + 1) + _order(split.labels)
    _, first, group = np.unique(key, return_index=True, return_inverse=True)
    labels = {name: Labels(splits[name].labels.names, own[first]) for name, own in codes.items()}
    return Groups(rows, group, labels, {name: split.terms for name, split in splits.items()}, notes)


def group_fields(study: Study) -> list[str]:
    """The fields that this run can be grouped by."""
    fields = fields_of(study).values()
    return [field.name for field in fields if field.type is not Texts and not field.lacking(study)]


def complete_fields(study: Study, text: str) -> str | None:
    typed = text.rpartition(",")[2].lstrip().lower()
    fitting = (name for name in group_fields(study) if typed and name.lower().startswith(typed))
    return next((text + name[len(typed) :] for name in fitting), None)
