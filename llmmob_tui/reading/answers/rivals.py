"""Of several columns that could be the truth, the one that agrees with the guesses counts."""

from collections.abc import Mapping
from math import sqrt

import numpy as np

from llmmob_tui.model import columnar
from llmmob_tui.model.columnar import Ints, Mask, Strings
from llmmob_tui.model.run import Lists
from llmmob_tui.model.vocabulary import NOTHING, Vocabulary, recode
from llmmob_tui.reading.answers.column import ParsedColumn
from llmmob_tui.reading.answers.evidence import Evidence, Tally, of_truths, shapes_of
from llmmob_tui.reading.names import VAGUE_TRUTH_NAMES, names_of, simplify

# A column of something else, such as hours, equals the first guess only by chance.
_CLEAR_LEAD, _LEAD_OF_A_CLEAR_NAME = 20, 2
_FEWEST_HITS_TO_WEIGH = _FEWEST_ROWS_OF_A_FLAG = 20


def _tally(codes: Ints, vocabulary: Vocabulary) -> Tally:
    rows = np.bincount(codes)
    used = np.flatnonzero(rows)
    return columnar.take(vocabulary.array, used), rows[used]


def add_rivals(
    found: Evidence,
    columns: Mapping[str, Strings],
    places: Mapping[str, Strings],
    answers: ParsedColumn,
) -> None:
    """`places` are the cells of `columns` as they were read."""
    vocabulary, (labels, *codes) = Vocabulary.merge([answers.labels, *places.values()])
    lists = Lists(recode(answers.lists.items, labels), answers.lists.offsets)
    first = lists.first()
    is_number = np.append(columnar.is_decimal(vocabulary.array), False)
    is_flag = np.append(columnar.matches(vocabulary.array, "^(0|1|true|false|yes|no)$"), True)
    by_name = dict(zip(columns, codes, strict=True))
    for name, own in by_name.items():
        both = (own != NOTHING) & (first != NOTHING)
        marked: dict[str | tuple[str, str | int], Mask] = {
            "with a guess": both,
            "first guess": both & (own == first),
            "any guess": (own != NOTHING) & (lists.rank_of(own) > 0),
            "like the first guess": both & (is_number[own] == is_number[first]),
            "not a flag": ~is_flag[own],
        }
        for other, theirs in by_name.items():
            marked["differs from", other] = (own != theirs) & (own != NOTHING)
        shapes = shapes_of(columnar.distinct(places[name])[0])
        found.truths[name] = of_truths(*columnar.distinct(columns[name]), shapes)
        found.truths[name].update({key: int(mask.sum()) for key, mask in marked.items()})
        found.tallies.append((name, _tally(own[both], vocabulary), _tally(first[both], vocabulary)))


def _hits_by_chance(name: str, evidence: Evidence) -> float:
    """How often the column would equal the first guess if the rows of one were shuffled."""
    tallies = [tally for own, *both in evidence.tallies if own == name for tally in both]
    vocabulary, codes = Vocabulary.merge([labels for labels, _ in tallies])
    rows = np.zeros((2, len(vocabulary)))
    for n, (own, (_, counts)) in enumerate(zip(codes, tallies, strict=True)):
        rows[n % 2, own] += counts
    return float(rows[0] @ rows[1]) / max(evidence.truths[name]["with a guess"], 1)


def _surplus(name: str, evidence: Evidence) -> int:
    hits = evidence.truths[name]["first guess"]
    return max(int(hits - _hits_by_chance(name, evidence) - 2 * sqrt(hits)), 0)


def _beyond_chance(hits: dict[str, int], evidence: Evidence) -> dict[str, int]:
    """The hits that chance does not explain, or all if that leaves too few to weigh."""
    surplus = {name: _surplus(name, evidence) for name in hits}
    return surplus if max(surplus.values()) >= _FEWEST_HITS_TO_WEIGH else hits


def _standing(name: str) -> int:
    """`ground_truth` is above `target`, and that above `target_idx`."""
    leaf = simplify(name.rpartition(".")[2])
    return 1 if leaf in VAGUE_TRUTH_NAMES else 2 * (leaf in names_of("truth"))


def _challenges(name: str, usual: str, evidence: Evidence) -> bool:
    """Whether more than a handful of hits speaks for a column, if its name is the less usual."""
    own, other = evidence.truths[name], evidence.truths[usual]
    hits, theirs = own["first guess"], other["first guess"]
    return (
        _standing(name) >= _standing(usual)
        or own["like the first guess"] > 2 * other["like the first guess"]
        or hits - theirs > 2 * sqrt(hits + theirs)
        or _surplus(name, evidence) > 0
        # The usual one may be a copy of the first guess.
        or theirs == other["with a guess"] > 0
    )


def holders_of_places(evidence: Evidence) -> list[str]:
    """The columns that the rows do not rule out. One that only repeats an earlier one is none."""
    columns = {name: counts for name, counts in evidence.truths.items() if name}
    names = [name for name in columns if columns[name]["not a flag"]] or list(columns)
    head = next(iter(columns))
    # The first few true places may well all be place 1.
    is_short = columns[head]["rows"] < _FEWEST_ROWS_OF_A_FLAG
    if is_short and _standing(head) and not any(map(_standing, names)):
        names.insert(0, head)
    names = [
        name
        for n, name in enumerate(names)
        if all(columns[name]["differs from", other] for other in names[:n])
    ]
    usual, *others = names
    if others and not any(_challenges(name, usual, evidence) for name in others):
        # Too few to decide by, but too many to overlook beside a column that is never guessed.
        guessed = [name for name in others if columns[name]["first guess"] > 1]
        return [usual] if columns[usual]["any guess"] else [usual, *guessed]
    hits = {name: columns[name]["first guess"] for name in names}
    if not any(hits.values()):
        hits = {name: columns[name]["like the first guess"] for name in names}
    elif any(columns[name]["with a guess"] == hits[name] for name in names):
        # It may be a copy of the first guess, which would beat any truth.
        return [name for name in names if hits[name]]
    elif sum(map(bool, hits.values())) > 1:
        hits = _beyond_chance(hits, evidence)
    is_clear = simplify(names[0].rpartition(".")[2]) not in VAGUE_TRUTH_NAMES
    rival = max((hits[name] for name in names[1:]), default=0)
    if is_clear and hits[names[0]] >= _LEAD_OF_A_CLEAR_NAME * rival:
        return names[:1]
    return [name for name in names if hits[name] * _CLEAR_LEAD >= max(rival, hits[names[0]])]
