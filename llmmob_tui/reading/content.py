"""A file's bytes and text."""

import io
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import BinaryIO

from llmmob_tui.model.problems import CANNOT_BE_READ, describe
from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import MAX_ROW, MIB, ROW_TOO_LARGE, UnreadableError, check_expansion

BLOCK_SIZE = 4 * MIB
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "gb18030")
_TELLING_BYTES = re.compile(rb"(?:\A.{64}|\A.+|[\x80-\xff].{0,200})[\x80-\xff]*", re.DOTALL)


class CutArchiveError(UnreadableError):
    """A compressed file ends early. What came before the cut is sound."""


def _unpack(raw: BinaryIO, size: int) -> Iterator[bytes]:
    import gzip

    unpacked, block = 0, bytearray()
    with gzip.GzipFile(fileobj=raw) as stream:
        try:
            while piece := stream.read1(size):
                check_expansion(unpacked := unpacked + len(piece), raw.tell())
                block += piece
                if len(block) >= size:
                    yield bytes(block)
                    block.clear()
        except EOFError:
            yield bytes(block)
            raise CutArchiveError("the archive is cut short, and its end is lost") from None
    yield bytes(block)


def read_blocks(file: File, offset: int = 0, size: int = BLOCK_SIZE) -> Iterator[bytes]:
    """The file's bytes from `offset` on, unpacked."""
    try:
        with open(file.path, "rb", buffering=0) as raw:
            if file.is_packed:
                yield from _unpack(raw, size)
                return
            if offset:
                raw.seek(offset)
            while block := raw.read(min(size, max(file.size, 1 << 16))):
                yield block
    except (OSError, zlib.error) as error:
        raise UnreadableError(f"{CANNOT_BE_READ}: {describe(error)}") from error


def join_blocks(blocks: Iterable[bytes]) -> tuple[bytes, UnreadableError | None]:
    """All the bytes that can be had, and the error that ended them early, if one did."""
    read, unbroken = [], 0
    try:
        for block in blocks:
            unbroken = 0 if b"\n" in block or b"\r" in block else unbroken + len(block)
            if unbroken > MAX_ROW:
                raise UnreadableError(ROW_TOO_LARGE)
            read.append(block)
    except CutArchiveError as cut:
        return b"".join(read), cut
    return b"".join(read), None


def decode(data: bytes) -> str:
    """Text from bytes, as a script or a spreadsheet saved them."""
    if data.isascii() and b"\0" not in data[:2]:
        return data.decode()
    import chardet

    # Long stretches of ASCII say nothing about the encoding, and would drown what does.
    telling = b"".join(found[0] for found in islice(_TELLING_BYTES.finditer(data), 500))
    guess = chardet.detect(telling, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    return data.decode(guess["encoding"] or "utf-8", errors="replace")


def split_lines(text: str, *, from_start: bool = True) -> list[str]:
    """Lines with their ends. A lone CR ends lines only in a file whose first line ends so."""
    first_end = re.search(r"\r\n|\r|\n", text)
    old_mac = from_start and first_end is not None and first_end[0] == "\r"
    return io.StringIO(text, newline="" if old_mac else "\n").readlines()


def lines_around(file: File, line: int, reach: int) -> dict[int, str]:
    """A few lines of a text file, by number."""
    held, passed = b"", 0
    for block in read_blocks(file):
        if passed + (ends := block.count(b"\n")) < line - reach - 1:
            passed += ends
        elif (held := held + block).count(b"\n") + passed >= line + reach or len(held) > MAX_ROW:
            break
    numbered = enumerate(split_lines(decode(held)), passed + 1)
    return {number: text.rstrip("\r\n") for number, text in numbered if abs(number - line) <= reach}
