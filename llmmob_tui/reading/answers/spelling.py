"""Spellings that one cell cannot settle. `reading.judging` decides them for a whole run."""

import re
from dataclasses import dataclass
from functools import cached_property

NUMBER = r"-?[0-9]+(?:\.[0-9]+)?"
SEPARATORS = ("|", ";", "\t", "\n", "->", "→", "、", "，", ",", " ")


def coordinates_pattern(count: int) -> str:
    """Numbers that make up one place, such as `12, 40`, without the brackets around them."""
    return rf"{NUMBER}(?:(?: *[,;|] *| +){NUMBER}){{{count - 1}}}"


def grouped_pattern(mark: str) -> str:
    """A number with `mark` between its thousands."""
    return rf"[1-9][0-9]{{0,2}}(?:[{mark}][0-9]{{3}})+"


def _ungrouped(cell: str, mark: str) -> str:
    whole = rf"""(?:^|(?<=['"])){grouped_pattern(mark)}(?=$|['"])"""
    return re.sub(whole, lambda number: number[0].replace(mark, ""), cell) if mark else cell


def _as_cell(found: re.Match[str]) -> str:
    numbers = (re.sub(r"\.0+$", "", number) for number in re.findall(NUMBER, found[0]))
    return f"'({', '.join(numbers)})'"


@dataclass(frozen=True, repr=False)
class Spelling:
    """How a run writes its places. The default is the plain way."""

    truth_column: str = ""
    """The simplified name of the column that holds places, where several could be the truth."""
    coordinates: int = 0
    """How many numbers make up a place, as two do in the grid cell `(12, 40)`."""
    truth_thousands: str = ""
    guess_thousands: str = ""
    separator: str = ""
    """Stands between the places of a list without brackets."""
    whole_names: tuple[str, ...] = ()
    """Places that hold the separator, longest first."""

    @property
    def changes_guesses(self) -> bool:
        return bool(self.coordinates or self.guess_thousands or self.separator)

    @cached_property
    def _coordinates(self) -> re.Pattern[str]:
        numbers = coordinates_pattern(self.coordinates)
        plain = rf"[(\[] *{numbers} *[)\]]"
        return re.compile(rf"""(['"])(?:{plain}|{numbers})\1|{plain}|^{numbers}$""")

    @cached_property
    def _piece(self) -> re.Pattern[str]:
        mark = re.escape(self.separator)
        names = "".join(f"{re.escape(name)}|" for name in self.whole_names)
        return re.compile(rf"\s*({names}.*?) *(?:{mark}|\Z)", re.IGNORECASE | re.DOTALL)

    def _with_cells(self, cell: str) -> str:
        if not self.coordinates:
            return cell
        cell = re.sub(r"(?:np|numpy)\.\w+\(([-\d.]+)\)", r"\1", cell)
        return self._coordinates.sub(_as_cell, cell)

    def of_truth(self, cell: str) -> str:
        """The cell as it would be written plainly."""
        return self._with_cells(_ungrouped(cell.strip(), self.truth_thousands))

    def of_guess(self, cell: str) -> str:
        text = self._with_cells(_ungrouped(cell.strip(), self.guess_thousands))
        if self.coordinates and not text.startswith(("[", "{")):
            pieces = [
                self._with_cells(own.strip()) for own in re.split(r"[|;]|(?<=') +(?=')", text)
            ]
            if all(re.fullmatch(r"'\([^']*\)'", piece) for piece in pieces):
                return ", ".join(pieces)
        return text

    def split(self, text: str) -> list[str]:
        """The pieces of a list without brackets."""
        pieces = [found[1] for found in self._piece.finditer(text)] if self.separator else [text]
        while pieces and not pieces[-1]:
            pieces.pop()
        return pieces
