"""Reads byte ranges of one version of a file or an S3 object."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fanfold.sdk.errors import PermanentError
from fanfold.sources import s3
from fanfold.sources.errors import missing, not_a_file

Location = str | os.PathLike[str]

_FIRST_BLOCK = 256 * 1024
_LARGEST_BLOCK = 8 * 1024 * 1024


def locate(location: Location) -> str:
    """An `s3://` URL, or an absolute path: the reader may have another working directory."""
    url = os.fspath(location)
    if url.startswith(s3.SCHEME):
        return url
    if url.startswith("s3:/"):
        raise PermanentError(f"{url} lost a slash in a Path. Keep an s3:// URL in a str.")
    if "://" in url or not url:
        raise PermanentError(f"{url!r} is neither a path nor an s3:// URL.")
    return str(Path(url).expanduser().absolute())


def changed(url: str) -> PermanentError:
    return PermanentError(
        f"{url} changed or was removed during the run. Start a new run once it is at rest."
    )


@contextmanager
def explained(path: str) -> Iterator[None]:
    """Makes permanent the file errors that no retry would cure."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError) as error:
        raise missing(path) from error
    except PermissionError as error:
        raise PermanentError(f"{error.filename or path} cannot be read: no permission.") from error


def _file_version(status: os.stat_result) -> str:
    # No inode: hosts that mount the same share may number its files differently.
    return f"{status.st_size}-{status.st_mtime_ns}"


@dataclass(frozen=True)
class Snapshot:
    """An object as it was when first seen. Reading it after it has changed is an error."""

    url: str
    version: str
    size: int

    @classmethod
    def take(cls, url: str) -> "Snapshot":
        if url.startswith(s3.SCHEME):
            return cls(url, *s3.describe(url))
        with explained(url):
            status = os.stat(url)
        if stat.S_ISDIR(status.st_mode):
            raise not_a_file(url)
        if not stat.S_ISREG(status.st_mode):
            raise PermanentError(f"{url} cannot be read by byte range. Save it to a file first.")
        return cls(url, _file_version(status), status.st_size)

    def read(self, start: int, end: int) -> bytes:
        if self.url.startswith(s3.SCHEME):
            data = s3.read(self.url, self.version, start, end)
        else:
            data = self._read_file(start, end)
        if data is None:
            raise changed(self.url)
        return data

    def check(self) -> None:
        self.read(0, 1)

    def blocks(self, start: int) -> Iterator[bytes]:
        """Everything from `start`, with a request for each block.

        A splitter may pause for minutes between children, which one long response would not
        survive. Blocks start small, so that a look at the header is cheap.
        """
        length = _FIRST_BLOCK
        while start < self.size:
            end = min(start + length, self.size)
            yield self.read(start, end)
            start, length = end, min(2 * length, _LARGEST_BLOCK)

    def _read_file(self, start: int, end: int) -> bytes | None:
        with explained(self.url):
            try:
                with open(self.url, "rb") as file:
                    file.seek(start)
                    data = file.read(end - start)
                    # Checked after the read, so that a write during it is noticed too.
                    unchanged = _file_version(os.fstat(file.fileno())) == self.version
            except FileNotFoundError:
                return None
        return data if unchanged else None
