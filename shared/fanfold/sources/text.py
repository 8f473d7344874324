"""Reads an object as whole lines, and knows the offset and number of the next one."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING

from fanfold.sdk.errors import PermanentError
from fanfold.sources import signatures
from fanfold.sources.objects import Snapshot

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# In these, a line end is the same byte as in ASCII, and any line can be decoded alone.
_CUT_AS_BYTES = re.compile(r"utf-8|ascii|iso8859-\d+|cp125\d|cp437|cp85\d|koi8-.|mac-roman")
LINE_END = re.compile(rb"\r\n?|\n")
_BLOCK = 256 * 1024
_LONGEST_END = 1024  # with all that its pattern looks ahead at


def problem(url: str, line: int, message: str) -> PermanentError:
    return PermanentError(f"{url}, line {line}: {message}")


def _count_lines(data: bytes) -> int:
    ends = data.count(b"\n")
    return ends + data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else ends


def _first_block(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first block, and all the blocks still."""
    first = next(blocks, b"")
    return first, chain([first], blocks)


class Text:
    """An object's content as bytes in `self.encoding`, which can be cut at any line end.

    If the object is gzip, or in an encoding such as UTF-16, those are not the stored bytes:
    `by_range` is then false, and offsets count the unpacked content.
    """

    def __init__(self, snapshot: Snapshot, encoding: str, max_row_size: int) -> None:
        try:
            "".encode(encoding)  # unlike a look-up, this refuses codecs such as "hex"
        except LookupError as error:
            raise PermanentError(f"encoding={encoding!r} is not a known encoding.") from error
        self.snapshot = snapshot
        self.max_row_size = max_row_size
        start, blocks = _first_block(snapshot.blocks(0))
        is_gzip = start.startswith(signatures.GZIP)
        if is_gzip:
            start, blocks = _first_block(_gunzipped(blocks, snapshot.url))
        if binary := signatures.binary_format(start):
            raise PermanentError(
                f"{snapshot.url} is {binary}. Only text can be read, plain or gzip: "
                "unpack or export it first."
            )
        self._stored = codecs.lookup(encoding).name.removesuffix("-sig")
        self._declared = signatures.declared_encoding(start)
        # "utf-16" reads its mark by itself. Any other name gives way to the file's own.
        if self._declared and not self._declared.startswith(self._stored):
            self._stored = self._declared
        self.encoding = self._stored if _CUT_AS_BYTES.fullmatch(self._stored) else "utf-8"
        self.by_range = not is_gzip and self.encoding == self._stored
        self._blocks = blocks if self.encoding == self._stored else self._as_utf8(blocks)
        self._buffer = bytearray()
        self.offset = 0
        self.line = 1
        start = self.head(_BLOCK)
        # UTF-16 with no mark is valid UTF-8, and would be read as nonsense.
        if b"\0" in LINE_END.split(start, maxsplit=1)[0]:
            raise self._not_text(1, "it holds NUL bytes")
        if self.encoding == "utf-8" and start.startswith(codecs.BOM_UTF8):
            self.advance(codecs.BOM_UTF8)

    def problem(self, line: int, message: str) -> PermanentError:
        return problem(self.snapshot.url, line, message)

    def skip_lines(self, lines: int) -> None:
        for _ in range(lines):
            if not self.take(1):
                break

    def head(self, size: int) -> bytes:
        """The next `size` bytes, wherever they end."""
        while len(self._buffer) < size and self._fill():
            pass
        return bytes(self._buffer[:size])

    def peek(self, size: int, ends: re.Pattern[bytes] = LINE_END) -> bytes:
        """The fewest whole lines that hold `size` bytes, or all that is left.

        `ends` finds where a line, or whatever else must stay whole, ends.
        """
        searched = size - 1  # little is searched twice, so a very long line costs linear time
        while True:
            found = ends.search(self._buffer, searched)
            end = found.end() if found else len(self._buffer)
            # Near the buffer's end, a match may be part of a longer one, as CR is of CRLF.
            settled = len(self._buffer) - _LONGEST_END
            if (end if found else settled) - size > self.max_row_size:
                raise self._too_long_after(size)
            if end < settled:
                break
            if not self._fill():
                if end - size > self.max_row_size:
                    raise self._too_long_after(size)
                break
            searched = max(searched, settled - _LONGEST_END)
        return bytes(memoryview(self._buffer)[:end])

    def take(self, size: int, ends: re.Pattern[bytes] = LINE_END) -> bytes:
        data = self.peek(size, ends)
        self.advance(data)
        return data

    def advance(self, data: bytes) -> None:
        """Passes bytes that `peek` has shown."""
        del self._buffer[: len(data)]
        self.offset += len(data)
        self.line += _count_lines(data)

    def jump(self, offset: int, line: int) -> None:
        """Goes forward to a position that an earlier attempt reached."""
        if self.by_range:
            self._blocks, self._buffer = self.snapshot.blocks(offset), bytearray()
        else:
            while self.offset + len(self._buffer) < offset:
                self.offset += len(self._buffer)
                self._buffer.clear()
                if not self._fill():
                    break
            del self._buffer[: offset - self.offset]
        self.offset, self.line = offset, line

    def decode(self, data: bytes, line: int) -> str:
        """The text of `data`, which starts on `line`."""
        try:
            return data.decode(self.encoding)
        except UnicodeDecodeError as error:
            line += _count_lines(data[: error.start])
            cause = f"byte 0x{data[error.start]:02x}"
            raise self._not_text(line, cause) from error

    def too_long(self, line: int) -> PermanentError:
        return self.problem(
            line,
            f"this row is longer than {self.max_row_size:,} bytes. Look for a quote that is never "
            "closed, or raise max_row_size=.",
        )

    def _too_long_after(self, size: int) -> PermanentError:
        return self.too_long(self.line + _count_lines(bytes(self._buffer[: size - 1])))

    def _not_text(self, line: int, cause: str) -> PermanentError:
        # No encoding is suggested: most would read any file, and misread it.
        remedy = (
            "Its byte-order mark says that it is, so the file is damaged."
            if self._declared
            else "If it has another encoding, name that with encoding=, in a call for only the "
            "files that have it."
        )
        return self.problem(line, f"this is not {self._stored} text ({cause}). {remedy}")

    def _fill(self) -> bool:
        block = next(self._blocks, None)
        self._buffer += block or b""
        return block is not None

    def _as_utf8(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        line = 1
        try:
            for text in codecs.iterdecode(blocks, self._stored):
                line += text.count("\n")
                yield text.encode()
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].decode(self._stored, "replace").count("\n")
            raise self._not_text(line, getattr(error, "reason", str(error))) from error


def _gunzipped(blocks: Iterator[bytes], url: str) -> Iterator[bytes]:
    try:
        with gzip.open(io.BufferedReader(_BlockFile(blocks))) as file:
            while block := file.read(_BLOCK):
                yield block
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise PermanentError(f"{url} is a damaged or incomplete gzip file: {error}") from error


class _BlockFile(io.RawIOBase):
    """Blocks as the file object that gzip wants."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._block = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        if length := self._block.readinto(buffer):
            return length
        self._block = io.BytesIO(next(self._blocks, b""))
        return self._block.readinto(buffer)
