"""Limits on input, far above real use. docs/formats.md lists them."""

MIB = 1 << 20

MAX_CELL = 16 * MIB
MAX_ROW = 64 * MIB
MAX_LIST_ITEMS = 100_000
MAX_NESTING = 32
MAX_COLUMNS = 1000
# Of a CSV with short rows, this many cells are shown, or two for each character if that is more.
FREE_CELLS = 10_000_000
MAX_JSON_FILE = 1024 * MIB
# Of a reply, in characters after its thinking. What follows counts as cut off.
MAX_REPLY = 100_000
MAX_REPAIRED = 5000
MAX_CANDIDATES = 20
# A compressed file may unpack to this much, or to MAX_EXPANSION times its size if that is more.
FREE_EXPANSION = 64 * MIB
MAX_EXPANSION = 200

CELL_TOO_LARGE = f"has a cell larger than the limit of {MAX_CELL // MIB} MiB"
ROW_TOO_LARGE = f"has a row larger than the limit of {MAX_ROW // MIB} MiB"


class UnreadableError(Exception):
    """A file, or the rest of it, cannot be read."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


class DiskError(UnreadableError):
    """The system failed to deliver the file."""


class NotResultsError(UnreadableError):
    """The file is sound but holds something else, such as a summary or settings."""


class MissingColumnError(UnreadableError):
    """The file holds results, but not every column that is needed."""


def check_expansion(unpacked: int, packed: int) -> None:
    if unpacked > max(FREE_EXPANSION, MAX_EXPANSION * packed):
        raise UnreadableError(
            f"unpacks to more than the limit of {FREE_EXPANSION // MIB} MiB "
            f"and {MAX_EXPANSION} times its size"
        )
