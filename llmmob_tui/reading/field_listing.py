"""Lists the columns of a file that cannot be scored, and suggests which to name."""

import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import islice, pairwise, permutations

from llmmob_tui.model.column_listing import ColumnListing, UnknownColumnsError
from llmmob_tui.model.problems import LlmmobError
from llmmob_tui.reading.answers.answer import AnswerReader
from llmmob_tui.reading.columns import Schema, lack_in, roles_found
from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import UnreadableError
from llmmob_tui.reading.names import RANK_NAME, SCORE_NAME, simplify
from llmmob_tui.reading.sniffing import peek
from llmmob_tui.support.wording import excerpt, listed

_FILES_TRIED, _COLUMNS_TRIED, _COLUMNS_SHOWN, _LONGEST_VALUE = 5, 60, 30, 5000
_ROLES = ("truth", "prediction")
_OF_A_GUESS = re.compile(r"pred|guess|top_?\d", re.IGNORECASE)
_HINTS = {
    "truth": re.compile("tru|gold|real|actual|label|target|correct|expect|next", re.IGNORECASE),
    "prediction": re.compile("pred|guess|rank|top|rec|out|resp|repl|model|llm|gen", re.IGNORECASE),
}


def _only_counts(name: str, values: Sequence[str]) -> bool:
    """Whether a column ranks, scores or numbers rows. It equals a truth only by chance."""
    if not all(re.fullmatch(r"-?\d{1,18}(\.\d*)?", value) for value in values):
        return False
    pairs = list(pairwise(map(float, values)))
    counts = len(pairs) > 5 and all(b - a in (0, 1) or a > b <= 1 for a, b in pairs)
    is_order = any(own.fullmatch(simplify(name)) for own in (RANK_NAME, SCORE_NAME))
    return is_order or (counts and min(map(float, values)) <= 1)


def _likeliest(columns: Mapping[str, list[str]], schema: Schema) -> dict[str, str]:
    """The pair of columns in which the one's place is most often among the other's places."""
    names, reader = list(columns), AnswerReader(pattern=schema.pattern)
    known = {names[index]: role for role, index in roles_found(names, schema).items()}
    fixed = {role: name for name, role in known.items() if role in _ROLES}
    places = {
        name: [reader.guesses(value[:_LONGEST_VALUE]).places for value in values]
        for name, values in islice(columns.items(), _COLUMNS_TRIED)
        if known.get(name, "reply") in (*_ROLES, "reply")
        # `docid` names samples in some tables, and places in others.
        or (known[name] == "sample" and "prediction" not in fixed)
    }
    counters = {name for name in places if _only_counts(name, columns[name])} - {*fixed.values()}

    def merit(pair: tuple[str, ...]) -> tuple[int, ...]:
        truths, lists = (places[name] for name in pair)
        rows = list(zip(truths, lists, strict=False))
        is_varied = len(set(truths)) > 2 or len(truths) < 5
        return (
            # A first guess is in its list more often than any truth.
            not _OF_A_GUESS.search(pair[0]),
            sum(len(truth) == 1 and truth[0] in own for truth, own in rows) * is_varied,
            sum(len(truth) == 1 and len(own) > 1 for truth, own in rows) > 0,
            any(len(own) == 1 and own in truths for own in lists) and "truth" in fixed,
            sum(bool(_HINTS[role].search(name)) for role, name in zip(_ROLES, pair, strict=True)),
            sum(name.count(".") for name in pair),
        )

    pairs = [
        pair
        for pair in permutations([name for name in places if any(places[name])], 2)
        if pair[1] not in counters
        and known.get(pair[0]) != "sample"
        and all(fixed.get(role, name) == name for role, name in zip(_ROLES, pair, strict=True))
    ]
    best = max(pairs, key=merit, default=None)
    return dict(zip(_ROLES, best, strict=True)) if best and any(merit(best)[1:-1]) else fixed


def _as_typed(name: str) -> str:
    return re.sub(r"^column (\d+)$", r"\1", name.strip())


def list_columns(file: File, schema: Schema) -> ColumnListing | None:
    try:
        columns = peek(file, schema, thorough=True)
    except UnreadableError:
        return None
    examples = {
        _as_typed(name): next(filter(str.strip, values), "")[:_LONGEST_VALUE]
        for name, values in columns.items()
        if name.strip()
    }
    likeliest = {role: _as_typed(name) for role, name in _likeliest(columns, schema).items()}
    return ColumnListing(file.path, examples, likeliest) if any(examples.values()) else None


def _fields(listing: ColumnListing, names: Sequence[str]) -> str:
    shown = (f"{name[:40]} = {excerpt(listing.examples.get(name, ''), 30)}" for name in names)
    return listed(shown, _COLUMNS_SHOWN)


def option_for(columns: Mapping[str, str]) -> str:
    return "--columns " + shlex.quote(",".join(f"{role}={name}" for role, name in columns.items()))


def two_truths(file: File, names: Sequence[str], schema: Schema) -> LlmmobError:
    listing = list_columns(file, schema)
    found = _fields(listing, names) if listing else listed(names)
    return UnknownColumnsError(
        f"{file.path}: several columns could be the true place, and they differ ({found}). Choose "
        f'one with {option_for({"truth": names[0]})}, or with the line truth = "{names[0]}" under '
        "[columns] in llmmob.toml",
        listing,
    )


def _lacking_columns(listing: ColumnListing, schema: Schema) -> LlmmobError | None:
    if not (lack := lack_in(list(listing.examples), schema)):
        return None
    wanted = {role: listing.likeliest.get(role, "NAME") for role in lack.roles}
    remedies = [option_for({**dict(schema.mapped), **wanted})]
    if lack.other_option:
        remedies.insert(
            "NAME" not in wanted.values() and not schema.options.truth, lack.other_option
        )
    fields = _fields(listing, list(listing.examples))
    message = f"{listing.path}: {lack.cause}. Its fields: {fields}. Try {', or '.join(remedies)}"
    return UnknownColumnsError(message, listing)


def unreadable_run(message: str, files: Sequence[File], schema: Schema) -> LlmmobError:
    """The error of a run without samples: `message`, unless naming a column would help."""
    largest = sorted(files, key=lambda file: -file.size)[:_FILES_TRIED]
    listing = next(filter(None, (list_columns(file, schema) for file in largest)), None)
    return (listing and _lacking_columns(listing, schema)) or LlmmobError(message)
