"""Spellings that one cell cannot settle. `reading.judging` decides them for a whole run."""

import re
from collections.abc import Set
from dataclasses import dataclass
from functools import cache

from llmmob_tui.model.ids import clean_place
from llmmob_tui.reading.answers.cell import is_bracketed
from llmmob_tui.reading.answers.listed import enclosing, names_on_a_line
from llmmob_tui.support.cached import cached_property
from llmmob_tui.support.patterns import lazy_pattern

NUMBER = r"-?[0-9]+(?:\.[0-9]+)?"
_ITEM_MARKER = r"(?<!\S)(?:[0-9]{1,3}[.)]|[-*•]) +"
_CELL = r"'\([^']*\)'"
_GAP = r"(?:[\s;|/>→、，=-]|and|or|then)"
_END_OF_A_SENTENCE = lazy_pattern(r"\w [a-z]+ [a-z]+[.!?]\Z")
_MOST_PIECES_A_NAME = 12
CONJUNCTIONS = (" and ", " or ")
SCORE = lazy_pattern(r"(?: ?\(|[:=] ?)(?:-?[0-9]*+\.[0-9]++%?|[0-9]++%)\)?(?![\w.])")
SHAPES = NEGATIVE, CODE, WORDS = 1, 2, 4
"""Bits, as in `-1`, `POI_17` and `Pier 39`. A plain number has none, and can always be a place."""
PROSE = (
    r"(?m)^[^\n]{100}|: |[:?]\r?$| [a-z]+[.!]\r?$|[<`{|*]{2}|</|^\s*[-*•{\[]"
    r"|^ *1[.)] [^\n]*\n+ *2[.)] "
)
"""What lines of one place each do not have. Python and Arrow both read it."""


def coordinates_pattern(count: int) -> str:
    """Numbers that make up one place, such as `12, 40`, without the brackets around them."""
    return rf"{NUMBER}(?:(?: *[,;|]\s*| +){NUMBER}){{{count - 1}}}"


def grouped_pattern(mark: str) -> str:
    """A number with `mark` between its thousands."""
    return rf"[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}})+" + r"(?:\.00?)?" * (mark != ".")


def _ungrouped(cell: str, mark: str) -> str:
    whole = rf"""(?:^|(?<=['"])){grouped_pattern(mark)}(?=$|['"])"""
    return re.sub(whole, lambda number: number[0].replace(mark, ""), cell) if mark else cell


def _as_cell(found: re.Match[str]) -> str:
    numbers = (re.sub(r"\.0+$", "", number) for number in re.findall(NUMBER, found[0]))
    return f"'({', '.join(numbers)})'"


@cache
def _gap(mark: str) -> re.Pattern[str]:
    if mark == " ":
        return re.compile(" +")
    conjunction = "(?:and |or )?" if mark in ",;" else ""
    return re.compile(rf"[ \r]{{0,20}}{re.escape(mark)}\s*{conjunction}")


def split(text: str, mark: str, whole_names: Set[str]) -> list[str]:
    """The pieces between the marks, with the longest stretch that is a name kept as one."""
    # A full stop ends the list, unless it ends the last name.
    if text.endswith("."):
        starts = [word.start() for word in re.finditer(r"(?<!\w)\S", text)]
        text = text if any(text[at:].casefold() in whole_names for at in starts) else text[:-1]
    gaps = list(_gap(mark).finditer(text))
    starts, ends = [0, *(gap.end() for gap in gaps)], [*(gap.start() for gap in gaps), len(text)]
    pieces, first = [], 0
    while first < len(starts):
        last = min(first + _MOST_PIECES_A_NAME, len(gaps)) if whole_names else first
        while last > first and text[starts[first] : ends[last]].casefold() not in whole_names:
            last -= 1
        pieces.append(text[starts[first] : ends[last]])
        first = last + 1
    while pieces and not pieces[-1]:
        pieces.pop()
    return pieces


def may_be_joined(text: str) -> bool:
    return not (is_bracketed(text) or _END_OF_A_SENTENCE.search(text))


@dataclass(frozen=True, repr=False)
class Spelling:
    """How a run writes its places. The default is the plain way."""

    truth_column: str = ""
    """The simplified name of the column that holds places, where several could be the truth."""
    rankings: tuple[tuple[str, bool], ...] = ()
    """Whether a column of lists beside the prediction is the answer, where that was in doubt."""
    coordinates: int = 0
    """How many numbers make up a place, as two do in the grid cell `(12, 40)`."""
    truth_thousands: str = ""
    guess_thousands: str = ""
    separators: tuple[str, ...] = ()
    """The first of them that a cell holds stands between the places of a list without brackets."""
    marked_lines: bool = False
    """Whether `1. Arena`, `1. Arena 2. Zoo`, `[Arena]` and `Arena (0.5)` are lists."""
    whole_names: frozenset[str] = frozenset()
    """The case-folded true places that those two, or the rules for replies, would change."""
    shapes: int = 0
    """The `SHAPES` that places may have, besides those of the truths that are read with them."""

    @property
    def changes_guesses(self) -> bool:
        return bool(self.coordinates or self.guess_thousands)

    @cached_property
    def _coordinates(self) -> re.Pattern[str]:
        numbers = coordinates_pattern(self.coordinates)
        plain = rf"[(\[]\s*{numbers}\s*[)\]]"
        degrees = r"(?<![\w.])" + ", ?".join([r"-?[0-9]+\.[0-9]+"] * self.coordinates)
        return re.compile(rf"""(['"])(?:{plain}|{numbers})\1|{plain}|^{numbers}$|{degrees}""")

    @cached_property
    def _cell(self) -> re.Pattern[str]:
        numbers = coordinates_pattern(self.coordinates)
        return re.compile(rf"'\({numbers}\)'|{numbers}")

    def _with_cells(self, cell: str) -> str:
        if not self.coordinates:
            return cell
        cell = re.sub(r"(?:np|numpy)\.\w+\(([-\d.]+)\)", r"\1", cell)
        # NumPy writes 40.0 as `40.`, and pads it.
        cell = re.sub(r"(?<=\d)\.(?= *[,\]]|  )", "", cell)
        return self._coordinates.sub(_as_cell, cell)

    def of_truth(self, cell: str) -> str:
        """The cell as it would be written plainly."""
        return self._with_cells(_ungrouped(cell.strip(), self.truth_thousands))

    def of_guess(self, cell: str) -> str:
        text = self._with_cells(_ungrouped(cell.strip(), self.guess_thousands))
        if not self.coordinates:
            return text
        bare = re.sub(_ITEM_MARKER, "", text)
        if re.fullmatch(rf"(?:{_GAP}|[,.])*+", self._cell.sub("", bare)):
            return ", ".join(map(_as_cell, self._cell.finditer(bare)))
        if re.fullmatch(r"\([^()]*\)", "".join(names := names_on_a_line(text))):
            return f"'{names[0]}'"
        # Within a reply, as in `<answer>(1, 2)|(3, 4)</answer>`.
        return re.sub(
            rf"{_CELL}(?:(?:(?!\n *-){_GAP})++{_CELL})+",
            lambda cells: f"[{', '.join(re.findall(_CELL, cells[0]))}]",
            text,
        )

    def enclosed(self, text: str) -> str:
        return enclosing(self.whole_names, text)

    def has_a_place_a_line(self, text: str) -> bool:
        """Among such lines, `2. Avenue` is no item of a numbered list, and `17` not the answer."""
        if "\n" not in self.separators or "\n" not in text:
            return False
        lines = [line for line in text.splitlines() if line.casefold() not in self.whole_names]
        return not re.search(PROSE, "\n".join(lines))

    def as_list(self, text: str) -> list[str]:
        """The places of an answer that only the run shows to be a list.

        Empty where the text stays as it was read.
        """
        if clean_place(text).casefold() in self.whole_names:
            return []
        pieces = [SCORE.sub("", text) if self.marked_lines else text]
        if self.marked_lines and (names := names_on_a_line(self.enclosed(pieces[0]))):
            return names
        marks = self.separators if may_be_joined(text) else ()
        for mark in marks:
            if len(pieces) == 1 or (pieces and mark in CONJUNCTIONS):
                pieces[-1:] = split(pieces[-1], mark, self.whole_names)
        return [] if pieces == [text] else list(map(clean_place, pieces))
