"""A file's bytes and text."""

import io
import os
import re
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Generator, Iterable, Iterator
from typing import BinaryIO

from llmmob_tui.model.problems import describe
from llmmob_tui.reading.files import File
from llmmob_tui.reading.limits import (
    MAX_ROW,
    MIB,
    ROW_TOO_LARGE,
    DiskError,
    UnreadableError,
    check_expansion,
)

BLOCK_SIZE = 4 * MIB
Blocks = Generator[bytes, bytes | None, None]
# Where bytes read well in several, the earliest wins: the narrower is seldom valid by chance.
_ENCODINGS = ("utf_16", "gb2312", "cp1252", "gb18030", "utf_16_le", "utf_16_be")
_NOT_ASCII = bytes(range(0x80, 0x100))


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


def read_blocks(file: File, offset: int = 0, size: int = BLOCK_SIZE) -> Blocks:
    """The file's bytes from `offset` on, unpacked. See `continued` for what may be sent."""
    rest: bytes | None = None
    try:
        with open(file.path, "rb", buffering=0) as raw:
            if file.is_packed:
                for block in _unpack(raw, size):
                    rest = yield (rest or b"") + block
                return
            if offset:
                raw.seek(offset)
            size, again = min(size, max(file.size, 1 << 16)), 0
            while len(block := raw.read(again + size)) > again:
                rest = yield block
                # Reading a little twice is quicker than copying the next block behind it.
                if again := len(rest or b""):
                    raw.seek(-again, io.SEEK_CUR)
    except (OSError, zlib.error) as error:
        raise DiskError(f"cannot be read: {describe(error)}") from error


def read_into(file: File, *buffers: bytearray | memoryview) -> bool:
    """In three system calls. False if the file cannot be read or is not as it was listed.

    The buffers have room for a byte more, which shows that it has grown.
    """
    try:
        descriptor = os.open(file.path, os.O_RDONLY)
        try:
            return hasattr(os, "readv") and os.readv(descriptor, buffers) == file.size
        finally:
            os.close(descriptor)
    except OSError:
        return False


def continued(rest: bytes, blocks: Blocks) -> bytes | None:
    """The unused end of what was read, with the next block behind it. None if there is none."""
    try:
        return blocks.send(rest or None)
    except StopIteration:
        return None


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


def decode(data: bytes | bytearray, encoding: str | None = None) -> str:
    """Text from bytes. `encoding` is that of files that are not UTF-8."""
    is_wide = b"\0" in data[:4] or data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    # A cut file may end in the middle of a character.
    whole = data if is_wide else data.rstrip(_NOT_ASCII)
    if not is_wide and (whole.isascii() or whole.decode(errors="ignore").encode() == whole):
        encoding = "utf_8"
    elif not encoding:
        from charset_normalizer import from_bytes

        matches = from_bytes(bytes(whole), cp_isolation=list(_ENCODINGS))
        fitting = {name for match in matches for name in match.could_be_from_charset}
        encoding = next((name for name in _ENCODINGS if name in fitting), "utf_8")
    return data.decode(encoding, errors="replace").removeprefix("\ufeff")


def head_of(file: File, size: int, encoding: str | None) -> str:
    return decode(next(read_blocks(file, size=size), b"")[:size], encoding)


def split_lines(text: str, *, from_start: bool = True) -> list[str]:
    """Lines with their ends. A lone CR ends lines only in a file whose first line ends so."""
    first_end = re.search(r"\r\n|\r|\n", text)
    old_mac = from_start and first_end is not None and first_end[0] == "\r"
    return io.StringIO(text, newline="" if old_mac else "\n").readlines()


def lines_around(file: File, line: int, reach: int, encoding: str | None = None) -> dict[int, str]:
    """A few lines of a text file, by number."""
    held, passed = b"", 0
    for block in read_blocks(file):
        if passed + (ends := block.count(b"\n")) < line - reach - 1:
            passed += ends
        elif (held := held + block).count(b"\n") + passed >= line + reach or len(held) > MAX_ROW:
            break
    numbered = enumerate(split_lines(decode(held, encoding)), passed + 1)
    return {number: text.rstrip("\r\n") for number, text in numbered if abs(number - line) <= reach}
