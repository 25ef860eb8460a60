"""Prompts from the run itself, laid out as a dataset's are, so that the same code reads both."""

from pathlib import Path

import numpy as np

from llmmob_tui.analysis.context import Context, Origin
from llmmob_tui.analysis.prompts import Prompts
from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints
from llmmob_tui.model.dataset import TEST, UNKNOWN, Dataset
from llmmob_tui.model.run import Lists, Run
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, recode
from llmmob_tui.reading.places.aliases import resolved
from llmmob_tui.reading.shown.columns import read_columns
from llmmob_tui.reading.shown.stays import Shown, StayLists
from llmmob_tui.reading.shown.tagged import read_tagged
from llmmob_tui.settings.options import Options

_TIMES = ("weekday", "minute", "duration")


def _coded(run: Run, parts: list[StayLists], options: Options) -> tuple[Vocabulary, list[Ints]]:
    """The run's places and then the others, and each part's codes with the aliases applied."""
    ends = resolved(options.aliases)
    aliases = [columnar.strings(list(side)) for side in (ends, ends.values())]
    places, (_, *codes) = Vocabulary.merge([run.places.array, *(p.place for p in parts), *aliases])
    meant = np.arange(len(places), dtype=np.int32)
    meant[codes[-2]] = codes[-1]
    return places, [recode(own, meant) for own in codes[:-2]]


def _named(part: StayLists, codes: Ints, rows: Ints) -> Lists:
    return part.keeping(codes[part.lists.items] != NOTHING).lists.take(rows)


def _lay_out(run: Run, shown: Shown, origin: Origin, options: Options) -> Context:
    """Each row's stays and then its target. A user's rows stay together, in the files' order."""
    rows = np.flatnonzero(shown.known)
    rows = rows[np.argsort(run.user[rows], kind="stable")]
    parts = [*shown.history, *shown.context]
    places, codes = _coded(run, [*parts, *filter(None, [shown.offered])], options)
    lists = [_named(part, own, rows) for part, own in zip(parts, codes, strict=False)]
    lengths = sum((own.lengths for own in lists), np.ones(len(rows), np.int64))
    offsets = columnar.offsets_of(lengths)
    starts, target = [offsets[:-1]], offsets[1:] - 1
    columns = {"place": np.empty(offsets[-1], np.int32)}
    columns["place"][target] = run.truth[rows]
    unknown = np.broadcast_to(np.int32(UNKNOWN), offsets[-1])
    for name, of_target in zip(_TIMES, (shown.weekday, shown.minute, None), strict=True):
        if of_target is not None or any((getattr(part, name) != UNKNOWN).any() for part in parts):
            columns[name] = unknown.copy()
            columns[name][target] = UNKNOWN if of_target is None else of_target[rows]
    for part, own, stays in zip(parts, codes, lists, strict=False):
        at = columnar.ranges(starts[-1], stays.lengths)
        for name, column in columns.items():
            column[at] = (own if name == "place" else getattr(part, name))[stays.items]
        starts.append(starts[-1] + stays.lengths)
    # Where the files name no users, nothing says that two rows are one person's.
    user = run.user[rows] if run.has_users else np.arange(len(rows), dtype=np.int32)
    dataset = Dataset(
        Path(),
        run.users,
        places,
        np.repeat(user, lengths),
        split=np.broadcast_to(np.int32(TEST), offsets[-1]),
        **dict.fromkeys(("day", *_TIMES), unknown) | columns,
    )
    offered = None
    if shown.offered:
        named = _named(shown.offered, codes[-1], rows)
        offered = Lists(codes[-1][named.items], named.offsets)
    middle, sample = starts[len(shown.history)], np.full(len(run), -1)
    sample[rows] = np.arange(len(rows))
    prompts = Prompts(dataset, target, starts[0], middle, middle, offered)
    return Context(run, prompts, sample, origin)


def own_context(run: Run, options: Options) -> Context | None:
    """A stored prompt comes before columns: it is what the model saw, and may have times."""
    if run.loaded_details is None:
        return None
    if shown := read_tagged(run):
        return _lay_out(run, shown, "stored prompt", options)
    if shown := read_columns(run, options.columns):
        return _lay_out(run, shown, "columns", options)
    return None


def empty_context(run: Run, options: Options) -> Context:
    """Prompts without stays, for the baselines that need only other users' truths."""
    return _lay_out(run, Shown(np.ones(len(run), np.bool_), [], []), "columns", options)
