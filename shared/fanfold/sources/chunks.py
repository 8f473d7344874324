"""What CSV and JSON Lines share: the reference to some whole rows, and the loop that cuts them."""

import base64
import io
import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, Field

from fanfold.sdk.errors import PermanentError
from fanfold.sources import cursors
from fanfold.sources.objects import Location, Snapshot, changed, locate
from fanfold.sources.text import Text, problem

DEFAULT_SIZE = 8 * 1024 * 1024
MAX_ROW_SIZE = 64 * 1024 * 1024


def added_field(default: Any) -> Any:
    """A field that is left out of a chunk's JSON while it has its default.

    A resumed split must yield the very text that it stored, perhaps before the field existed.
    """
    return Field(default=default, exclude_if=lambda value: value == default)


class Chunk(BaseModel, frozen=True):
    """Whole rows of one version of one object: the bytes from `start` up to `end`."""

    url: str
    version: str
    start: int
    end: int
    line: int  # of the first row, counted from 1 in the whole file
    encoding: str
    crc32: int
    # Gzip can only be read from its start, so N chunks that each did so would cost N²/2.
    # The splitter unpacks it once instead, and each chunk carries its rows, compressed.
    packed: str | None = Field(default=None, repr=False)

    def _problem(self, line: int, cause: str) -> PermanentError:
        anew = "Then start a new run, since a redrive keeps each chunk's file and options."
        return problem(self.url, line, f"{cause} {anew}")

    def _lines(self) -> io.TextIOWrapper:
        snapshot = Snapshot(self.url, self.version, self.end)
        if self.packed is None:
            data = snapshot.read(self.start, self.end)
        else:
            snapshot.check()
            data = zlib.decompress(base64.b64decode(self.packed))
        # A rewrite can keep a file's size and time, as `cp -p` or a coarse clock does.
        if zlib.crc32(data) != self.crc32:
            raise changed(self.url)
        return io.TextIOWrapper(io.BytesIO(data), self.encoding, newline="")


C_co = TypeVar("C_co", bound=Chunk, covariant=True)


class Cutter(Protocol[C_co]):
    """One format's reading of one file. Making it takes the text past any header."""

    def take(self, size: int) -> bytes:
        """The fewest whole rows that hold `size` bytes, checked to be text."""

    def chunk(self, data: bytes, **reference: Any) -> C_co | None:
        """The chunk for what was taken, or None if that holds no row."""


class _Reached(BaseModel):
    url: str
    file: int  # the same URL may be given twice
    version: str
    offset: int
    line: int


def cut(
    urls: Location | Iterable[Location],
    cutter_for: Callable[[Text], Cutter[C_co]],
    *,
    size: int,
    encoding: str,
    max_row_size: int,
    ctx: cursors.Checkpoints | None,
) -> Iterator[C_co]:
    """A cut depends only on the one before it, so a resumed split yields the same chunks."""
    require_integer("size", size, at_least=1)
    require_integer("max_row_size", max_row_size, at_least=1)
    resumed = cursors.claim(ctx, _Reached)
    saver = cursors.Saver(ctx)
    files = enumerate(map(locate, [urls] if isinstance(urls, str | os.PathLike) else urls))
    for file, url in _remaining(files, resumed) if resumed else files:
        snapshot = Snapshot.take(url)
        if resumed and snapshot.version != resumed.version:
            raise changed(url)
        text = Text(snapshot, encoding, max_row_size)
        cutter = cutter_for(text)
        if resumed:
            text.jump(resumed.offset, resumed.line)
            resumed = None
        for chunk in _chunks(text, cutter, size):
            yield chunk
            reached = _Reached(
                url=url, file=file, version=snapshot.version, offset=text.offset, line=text.line
            )
            saver.save(reached)


def _remaining(files: Iterator[tuple[int, str]], reached: _Reached) -> Iterator[tuple[int, str]]:
    """The numbered files, from the one that an earlier attempt had reached."""
    passed = [url for _, url in islice(files, reached.file + 1)]
    # A sorted list can lose files that are done, such as `_SUCCESS`, and still show the place.
    is_sorted = all(one < other for one, other in pairwise(passed))
    if passed[reached.file :] == [reached.url]:
        place = reached.file
    elif is_sorted and reached.url in passed:
        place = passed.index(reached.url)
    else:
        raise PermanentError(
            f"The list of files changed during the run: {reached.url} is no longer number "
            f"{reached.file + 1} in it. Start a new run once it is at rest."
        )
    return chain(enumerate(passed[place:], place), files)


def _chunks(text: Text, cutter: Cutter[C_co], size: int) -> Iterator[C_co]:
    while True:
        start, line = text.offset, text.line
        data = cutter.take(size)
        if not data:
            return
        chunk = cutter.chunk(
            data,
            url=text.snapshot.url,
            version=text.snapshot.version,
            start=start,
            end=text.offset,
            line=line,
            encoding=text.encoding,
            crc32=zlib.crc32(data),
            packed=None if text.by_range else base64.b64encode(zlib.compress(data, 1)).decode(),
        )
        if chunk is not None:
            yield chunk


def require_integer(option: str, value: object, at_least: int) -> None:
    if not isinstance(value, int) or value < at_least:
        raise PermanentError(f"{option}= must be an integer of {at_least} or more, not {value!r}.")
