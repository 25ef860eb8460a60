"""Judges rows with more or fewer cells than the header, by the look of the regular ones."""

import re

from llmmob_tui.reading.answers.cell import parse_prediction
from llmmob_tui.reading.csv.dialect import Dialect, is_list_or_number
from llmmob_tui.support.wording import counted

_ROWS_TO_LEARN_FROM = 100
_LONGEST_NAME_IN_WORDS = 6
_USER_ID = re.compile(r"[\w.-]*")


class LeftOutError(Exception):
    pass


def is_closed_list(cell: str) -> bool:
    return cell.rstrip().endswith("]") and 0 < cell.count("[") == cell.count("]")


class RaggedRows:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect, self._roles, self._width = dialect, dialect.layout.roles, dialect.width
        self._regular_rows = 0
        self._seen: dict[str, set[bool]] = {"truth": set(), "prediction": set()}
        """Whether the regular rows' cells were lists or numbers, names, or both."""

    def learn(self, cells: list[str]) -> None:
        if self._regular_rows < _ROWS_TO_LEARN_FROM and self._dialect.schema.is_results:
            self._regular_rows += 1
            for role, seen in self._seen.items():
                if parse_prediction(cell := cells[self._roles[role]]).places:
                    seen.add(is_list_or_number(cell))

    def _looks_usual(self, cells: list[str]) -> bool:
        for role, seen in self._seen.items():
            cell = cells[self._roles[role]]
            if seen and is_list_or_number(cell) not in seen and parse_prediction(cell).places:
                return role == "prediction" and is_closed_list(cell)
        return not is_closed_list(cells[self._roles["truth"]])

    def is_whole_row(self, cells: list[str]) -> bool:
        """Whether cells that were found inside another row are surely a row of their own."""
        if len(cells) != self._width or not self._dialect.schema.is_results:
            return False
        needed = [cells[self._roles[role]] for role in self._seen]
        if not all(cell and not cell.startswith(" ") for cell in needed):
            return False
        return self._looks_usual(cells)

    def is_swallowed_row(self, line: str) -> bool:
        cells, user = self._dialect.split(line)[0], self._roles.get("user")
        return self.is_whole_row(cells) and (user is None or bool(_USER_ID.fullmatch(cells[user])))

    def ends_in_another_row(self, cells: list[str]) -> bool:
        """A resumed job writes its first row straight after the row that was cut."""
        whole_rows = len(cells) > self._width + max(self._dialect.layout.essential)
        return whole_rows and self.is_whole_row(cells[-self._width :])

    def _refuse(self, cells: list[str], why: str = "") -> LeftOutError:
        size = counted(len(cells), "cell")
        return LeftOutError(f"the row has {size} and the header has {self._width}{why}")

    def check_short(self, cells: list[str], line: str) -> None:
        if not self._dialect.schema.is_results or not self._dialect.resembles_row(line):
            raise self._refuse(cells)
        cell = cells[self._roles["prediction"]]
        if not is_closed_list(cell) and ("[" in cell or cell.count(" ") >= _LONGEST_NAME_IN_WORDS):
            raise self._refuse(cells)
        if not self._looks_usual(cells):
            raise self._refuse(cells, ", and its columns seem shifted")

    def _has_shifted(self, cells: list[str]) -> bool:
        answer, essential = self._roles["prediction"], self._dialect.layout.essential
        reason = cells[self._roles["reason"]] if "reason" in self._roles else ""
        if not self._looks_usual(cells) or (is_closed_list(reason) and reason[:1] == "["):
            return True
        if cells[answer].lstrip().startswith("["):
            return False
        if any(cells[index].startswith(" ") for index in essential):
            return not self._dialect.spaced
        ends_row = max(essential) == self._width - 1
        return (
            is_list_or_number(reason)
            or is_closed_list(cells[answer + 1])
            or (ends_row and cells[self._width].isdecimal())
        )

    def with_list_joined(self, cells: list[str], line: str) -> list[str]:
        """A short list without quotes is split at its commas, and fills the cells that follow."""
        at = self._roles.get("prediction", len(cells))
        opening = cells[at].lstrip()[:1] if at < len(cells) else ""
        closer = {"[": "]", "(": ")"}.get(opening)
        if not closer or closer in cells[at] or f'"{cells[at]}'.replace('"', '""')[1:] in line:
            return cells
        last = next((i for i in range(at, len(cells)) if cells[i].rstrip().endswith(closer)), None)
        if last is None:
            return cells
        if at < max(self._dialect.layout.essential):
            raise self._refuse(cells, ", but its prediction is a list that was split at its commas")
        return [*cells[:at], ",".join(cells[at : last + 1]), *cells[last + 1 :]]

    def mend_wide(self, cells: list[str], text: str) -> list[str]:
        """The row with what its separators split put back together. It may still be too wide."""
        respaced, broken = self._dialect.split(text)
        if broken is None and len(respaced) == self._width:
            return respaced
        is_padded = not any(map(str.strip, cells[self._width :]))
        if not self._dialect.schema.is_results:
            if is_padded:
                return cells[: self._width]
            raise self._refuse(cells)
        answer = self._roles["prediction"]
        if cells[answer].lstrip().startswith("[") and not is_closed_list(cells[answer]):
            # A list written without quotes was split at its commas.
            ends = (i for i in range(answer, len(cells)) if cells[i].rstrip().endswith("]"))
            if (last := next(ends, None)) is None or len(cells) - (last - answer) < self._width:
                raise self._refuse(cells)
            cells = [*cells[:answer], ",".join(cells[answer : last + 1]), *cells[last + 1 :]]
        if len(cells) == self._width:
            return cells
        if self._has_shifted(cells):
            raise self._refuse(cells, ", and its columns seem shifted")
        last = self._width - 1
        if self._roles.get("reason") == last and cells[self._width].startswith(" "):
            return [*cells[:last], self._dialect.delimiter.join(cells[last:])]
        return cells[: self._width] if is_padded else cells
