"""Reads delimited text row by row, saving every row that is whole and reporting the others."""

import csv
import re
from collections.abc import Iterator, Sequence

from llmmob_tui.model.problems import Problem
from llmmob_tui.reading.cells import ROWS_PER_BLOCK, Cells
from llmmob_tui.reading.csv.dialect import Dialect
from llmmob_tui.reading.csv.header import dialect_of_header
from llmmob_tui.reading.csv.ragged import LeftOutError, RaggedRows, is_closed_list
from llmmob_tui.reading.csv.scanning import LONGEST_FIRST_CELL
from llmmob_tui.reading.limits import CELL_TOO_LARGE, FREE_CELLS, MAX_CELL
from llmmob_tui.reading.names import simplify
from llmmob_tui.support.wording import counted

_NOT_DATA = re.compile(r"\s*(#\s|```|sep=.\s*$)")
_CUT = "the file ends in the middle of this row"
_RUN_TOGETHER = "this row is cut off, and the next one, written over its end, is lost"


class RowReader:
    """Reads `lines`, the first of which is line `first_line` of the file."""

    def __init__(
        self, lines: Sequence[str], first_line: int, path: str, dialect: Dialect, details: bool
    ) -> None:
        self._lines, self._first_line, self._path = lines, first_line, path
        self._dialect, self._details = dialect, details
        self._judge = RaggedRows(dialect)
        self._rows: list[list[str]] = []
        self._row_lines: list[int] = []
        self._ready: list[Cells | Problem] = []
        self._ragged: dict[str, list[int]] = {}
        # An empty cell takes memory too, so a few long rows must not widen a million short ones.
        self._reach = max(FREE_CELLS, 2 * sum(map(len, lines))) // max(len(lines), 1)

    def read(self, *, growing: bool = False) -> Iterator[Cells | Problem]:
        start, total = 0, len(self._lines)
        while start < total:
            dialect, base = self._dialect, start
            rows = csv.reader(
                map(self._lines.__getitem__, range(base, total)),
                delimiter=dialect.delimiter,
                skipinitialspace=dialect.spaced,
                strict=True,
            )
            try:
                for cells in rows:
                    end = base + rows.line_num
                    if not (growing and self._is_unended(end)):
                        self._take(cells, start, end)
                    start = end
                    if self._ready:
                        yield from self._drain()
                    if self._dialect is not dialect:
                        break
            except csv.Error:
                start = self._take_long_row(start, growing) or self._recover(start, growing)
        self._flush()
        for cause, (first, count) in self._ragged.items():
            self._note(first, f"{counted(count, 'row has', 'rows have')} {cause}", left_out=False)
        yield from self._drain()

    def _drain(self) -> list[Cells | Problem]:
        ready, self._ready = self._ready, []
        return ready

    def _flush(self) -> None:
        if self._rows:
            layout = self._dialect.layout
            cells = Cells.from_rows(
                self._rows, self._row_lines, self._path, layout, self._details, self._reach
            )
            self._ready.append(cells)
            self._rows, self._row_lines = [], []

    def _note(self, start: int, cause: str, *, left_out: bool = True) -> None:
        self._ready.append(Problem(self._path, self._first_line + start, cause, left_out))

    def _lose(self, start: int, cause: str) -> None:
        line = self._lines[start]
        starts_with_id = re.match(rf"[\w.-]+{re.escape(self._dialect.delimiter)}(?! )", line)
        is_sample = starts_with_id is not None or self._dialect.resembles_row(line)
        self._ready.append(Problem(self._path, self._first_line + start, cause, True, is_sample))

    def _keep(self, cells: list[str], start: int) -> None:
        if self._reach < len(cells):
            self._count_ragged(
                start, f"cells past column {self._reach}, which most rows lack; they are not shown"
            )
        self._rows.append(cells)
        self._row_lines.append(self._first_line + start)
        if len(self._rows) >= ROWS_PER_BLOCK:
            self._flush()

    def _is_unended(self, end: int) -> bool:
        return end == len(self._lines) and not self._lines[-1].endswith(("\n", "\r"))

    def _take(self, cells: list[str], start: int, end: int) -> None:
        if not any(map(str.strip, cells)) or self._switch_header(cells, start):
            return
        width, ragged = self._dialect.width, self._judge
        if len(cells) != width and _NOT_DATA.match(self._lines[start]):
            return
        try:
            if self._is_unended(end):
                self._check_last_cell(cells, start)
            if len(cells) <= width:
                cells = ragged.with_list_joined(cells, self._lines[start])
            if len(cells) == width:
                ragged.learn(cells)
            elif len(cells) < width:
                ragged.check_short(cells, self._lines[start])
                self._count_ragged(
                    start, "fewer cells than the header; truth and prediction look whole"
                )
            else:
                cells = self._narrow(cells, start, end)
        except LeftOutError as failure:
            self._lose(start, str(failure))
            return
        self._keep(cells, start)
        if end - start > 1:
            self._check_swallowed(cells, start)

    def _narrow(self, cells: list[str], start: int, end: int) -> list[str]:
        mended = self._judge.mend_wide(cells, "".join(self._lines[start:end]))
        width = self._dialect.width
        self._judge.learn(mended)
        if self._judge.ends_in_another_row(cells):
            self._lose(start, _RUN_TOGETHER)
        elif len(mended) > width:
            self._count_ragged(start, "more cells than the header; the surplus is ignored")
        return mended[:width]

    def _switch_header(self, cells: list[str], start: int) -> bool:
        """Files joined with `cat` repeat the header, at times in another order."""
        known = self._dialect.column_names
        if len(cells) > 1 and cells[1][:1].isdigit():
            return False
        if not any(len(cell) < 40 and simplify(cell) in known for cell in cells):
            return False
        dialect = dialect_of_header(self._lines[start], self._dialect.schema)
        if dialect and dialect.layout is not self._dialect.layout:
            self._flush()
            self._dialect, self._judge = dialect, RaggedRows(dialect)
        return dialect is not None

    def _check_last_cell(self, cells: list[str], start: int) -> None:
        essential, last = self._dialect.layout.essential, len(cells) - 1
        if last > max(essential):
            return
        if last < max(essential):
            raise LeftOutError(_CUT)
        if self._lines[-1].endswith('"') or is_closed_list(cells[last]):
            return
        if len(cells) < self._dialect.width or cells[last].strip()[:1] in ("", "[", "("):
            raise LeftOutError(_CUT)
        self._note(start, "the last row has no line end, so it may be cut short", left_out=False)

    def _count_ragged(self, start: int, cause: str) -> None:
        self._ragged.setdefault(cause, [start, 0])[1] += 1

    def _hides_row(self, text: str) -> bool:
        """Whether the broken end of a row holds the start of another."""
        mark = re.escape(self._dialect.delimiter)
        cell = rf"[^\s{mark}][^{mark}]{{0,99}}{mark}"
        return re.search(rf'\w{mark}{cell}("?\[|{cell}\S)', text) is not None

    def _check_swallowed(self, cells: list[str], start: int) -> None:
        """Two stray quotes make well-formed CSV of the rows between them."""
        dialect = self._dialect
        inner = max((cell.split("\n")[1:] for cell in cells), key=len)
        mark = re.escape(dialect.delimiter)
        first_cell = re.compile(rf"[^\s{mark}]{{0,{LONGEST_FIRST_CELL}}}{mark}\S")
        starts_as_rows = inner and all(first_cell.match(line) for line in inner)
        if starts_as_rows and any(map(self._judge.is_swallowed_row, inner)):
            self._note(
                start,
                f"a quoted cell holds {counted(len(inner), 'line')} in the form of rows; "
                "if a stray quote swallowed them, remove it",
            )

    def _take_long_row(self, start: int, growing: bool) -> int | None:
        """A sound row with a cell above the csv module's limit, which is the whole process's."""
        end, quotes, size = start, 0, 0
        while end < len(self._lines) and (end == start or quotes % 2) and size <= MAX_CELL:
            line = self._lines[end]
            end, quotes, size = end + 1, quotes + line.count('"'), size + len(line)
        if not csv.field_size_limit() < size <= MAX_CELL or (growing and self._is_unended(end)):
            return None
        cells, broken = self._dialect.split("".join(self._lines[start:end]))
        if broken is not None:
            return None
        self._take(cells, start, end)
        return end

    def _recover(self, start: int, growing: bool) -> int:
        """Take a badly quoted row as far as it is sound. Returns the line where the next starts."""
        dialect, total = self._dialect, len(self._lines)
        following = (i for i in range(start + 1, total) if dialect.resembles_row(self._lines[i]))
        end = next(following, total)
        if growing and end == total:
            return end
        text = "".join(self._lines[start:end])
        cells, broken = dialect.split(text)
        if max(map(len, [*cells, broken or ""])) > MAX_CELL:
            self._lose(start, f"the row {CELL_TOO_LARGE}")
        elif broken is None:
            self._take(cells, start, end)
        elif len(cells) <= max(dialect.layout.essential):
            cut = end == total and text.count('"') % 2
            self._lose(start, _CUT if cut else "a stray or missing quote breaks this row")
        else:
            kept = [*cells, broken.strip().removeprefix('"').removesuffix('"')]
            self._keep(kept[: dialect.width], start)
            if self._hides_row(broken):
                self._lose(start, _RUN_TOGETHER)
            else:
                cut = end == total and '"' not in broken.lstrip()[1:].replace('""', "")
                cause = _CUT if cut else "a stray or missing quote in this row"
                self._note(start, f"{cause}; truth and prediction are whole", left_out=False)
        return end
