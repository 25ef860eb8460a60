"""Which of several runs a further file belongs to: a copy, a retry or a continuation."""

from collections.abc import Sequence

import numpy as np

from llmmob_tui.model.columnar import Ints, Mask, occurrence, offsets_of
from llmmob_tui.model.keys import codes_of, firsts_of
from llmmob_tui.model.vocabulary import NOTHING
from llmmob_tui.reading.samples.file_names import Units, likeness
from llmmob_tui.reading.samples.repeats import repeats_between
from llmmob_tui.reading.samples.rows import Rows
from llmmob_tui.reading.samples.share import Share, shared

_NEARLY_ALL = 0.9
_MOST_OVERLAP = 0.1
"""Of its rows, a job that was resumed may ask this share again."""


def _fits(rows: Rows, unit: Ints, is_guest: Mask) -> tuple[list[int], Ints]:
    """The other units and, for each of them and each guest, three counts of the guest's rows.

    Those that it copies, those that it asks again, and all that add no other answer.
    """
    guests, visit = np.flatnonzero(is_guest[unit]), codes_of(rows.visits)
    answer = codes_of(visit, rows.answer)

    def held(token: Ints, offered: Ints, asking: Ints = guests) -> Ints:
        counts = np.bincount(token[offered], minlength=token.max() + 1)[token[asking]]
        is_held = occurrence(codes_of(token[asking], unit[asking])) < counts
        return np.bincount(unit[asking], is_held, len(is_guest))

    def counts(host: Ints) -> tuple[Ints, Ints, Ints]:
        failed, answered = host[~rows.answered[host]], guests[rows.answered[guests]]
        explained = held(answer, host, answered) + held(visit, failed, answered)
        explained += held(visit, host, guests[~rows.answered[guests]])
        return held(answer, host), held(visit, failed), explained

    order = np.argsort(unit, kind="stable")
    by_unit = np.split(order, offsets_of(np.bincount(unit, minlength=len(is_guest)))[1:-1])
    hosts = {n: own for n, own in enumerate(by_unit) if len(own) and not is_guest[n]}
    return list(hosts), np.array(list(map(counts, hosts.values())))


def adds_nothing(rows: Rows, original: Ints, unit: Ints) -> Mask:
    """Which units, of files, only copy or retry larger ones."""
    samples = np.bincount(unit[firsts_of(codes_of(original, unit))])
    precedence = np.argsort(np.argsort(-samples, kind="stable"))[unit]

    def foremost(token: Ints, among: Mask | slice = slice(None)) -> Ints:
        best = np.full(len(rows), len(rows))
        np.minimum.at(best, token[among], precedence[among])
        return best[token]

    alike = foremost(codes_of(original, rows.answer))
    other = np.where(rows.answered, foremost(original, ~rows.answered), foremost(original))
    found: Mask = np.bincount(unit, np.minimum(alike, other) >= precedence) == 0
    is_whole = found & (samples >= _NEARLY_ALL * samples.max())
    if (~found).sum() > 1 and is_whole.any():
        # A third seed or an ensemble has each answer in some run, but not all of them in one.
        found &= ~is_whole | (_fits(rows, unit, found)[1][:, 2].max(axis=0) >= samples)
    return found


def hosts_of(rows: Rows, units: Units, is_guest: Mask) -> Ints:
    """For each unit, itself or, for a guest, the one whose answers and failures fit it best.

    Where several fit equally, the name decides. NOTHING if it cannot, but for a mere copy.
    """
    hosts, sizes = np.arange(len(is_guest)), np.bincount(units.of_row, minlength=len(is_guest))
    if not is_guest.any():
        return hosts
    leading, fits = _fits(rows, units.of_row, is_guest)
    for guest in np.flatnonzero(is_guest).tolist():
        copied, retried, explained = fits[:, :, guest].T
        # Two models agree on much by chance, so a fit in part counts by its better half only.
        fit = (np.maximum(copied, retried) + sizes[guest] * (explained >= sizes[guest])).tolist()
        names = [likeness(units.labels[guest], units.labels[host]) for host in leading]
        ranks = list(zip(fit, names, strict=True))
        is_unclear = ranks.count(max(ranks)) > 1 and copied.max() < sizes[guest]
        hosts[guest] = NOTHING if is_unclear else leading[ranks.index(max(ranks))]
    return hosts


def _continues(rows: Rows, original: Ints, unit: Ints, pair: tuple[int, int]) -> bool:
    """Whether two units ask different samples, all of one test set, as a third unit shows."""
    is_ours, most = np.isin(unit, pair), _MOST_OVERLAP * np.bincount(unit)[list(pair)].min()
    asked = (np.bincount(unit, np.isin(original, original[unit == own])) for own in pair)
    if not np.delete(np.minimum(*asked) > most, pair).any():
        return False
    own = np.flatnonzero(is_ours)
    again = repeats_between(rows.take(own), unit[own])
    return bool(np.count_nonzero(shared(again, unit[own], is_ours[own])) <= 2 * most)


def with_continuations(rows: Rows, original: Ints, units: Units, is_guest: Mask) -> Units:
    """Joins each part of a run, such as `llama_resumed`, to the unit whose name is most alike."""
    labels, unit = units.labels, units.of_row
    sizes = np.bincount(unit, minlength=len(labels)) * ~is_guest
    room = (1 + _MOST_OVERLAP) * np.count_nonzero(np.bincount(original[~is_guest[unit]]))
    for part in sorted(np.flatnonzero(sizes).tolist(), key=lambda own: -len(labels[own])):
        others = np.flatnonzero((sizes > 0) & (sizes + sizes[part] <= room)).tolist()
        names = {own: likeness(labels[part], labels[own]) for own in others if own != part}
        host = max(names, key=names.__getitem__, default=part)
        if names.get(host) and _continues(rows, original, unit, (part, host)):
            unit = np.where(unit == part, host, unit)
            sizes[host], sizes[part] = sizes[host] + sizes[part], 0
    return units._replace(of_row=unit)


def with_unlabelled_copies(rows: Rows, shares: Sequence[Share]) -> list[Share]:
    """Files without a column such as `model` join the run that they only copy or retry."""
    shares = sorted(shares, key=lambda share: "" in share.names)
    index = np.concatenate([share.rows for share in shares])
    unit = np.repeat(np.arange(len(shares)), [len(share.rows) for share in shares])
    index, unit = np.sort(index), unit[np.argsort(index)]
    own, units = rows.take(index), Units(["_".join(share.names) for share in shares], unit)
    is_guest = adds_nothing(own, repeats_between(own, unit), unit)
    is_guest &= ["" in share.names for share in shares]
    hosts = hosts_of(own, units, is_guest)
    group = np.where(hosts == NOTHING, np.arange(len(hosts)), hosts)[unit]
    return [share._replace(rows=index[group == n]) for n, share in enumerate(shares) if n in group]
