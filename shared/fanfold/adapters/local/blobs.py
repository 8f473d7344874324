"""Blobs as files, or in memory. `purge` does what S3's lifecycle rule does."""

import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fanfold.adapters.local.health import Health


class MemoryBlobs:
    def __init__(self, now: Callable[[], float] = time.time) -> None:
        self._now = now
        self._blobs: dict[str, bytes] = {}
        self._written: dict[str, float] = {}

    def put(self, name: str, data: bytes) -> None:
        self._blobs[name] = data
        self._written[name] = self._now()

    def get(self, name: str) -> bytes:
        return self._blobs[name]

    def copy(self, source: str, target: str) -> None:
        self.put(target, self.get(source))

    def url(self, name: str) -> str | None:
        return None

    def purge(self, written_before: float) -> None:
        for name, written in self._written.copy().items():
            if written < written_before:
                del self._blobs[name], self._written[name]


class FileBlobs(MemoryBlobs):
    def __init__(self, folder: Path, now: Callable[[], float], health: Health) -> None:
        self._folder = folder
        self._now = now
        self._health = health
        self._has_folder = folder.is_dir()

    def put(self, name: str, data: bytes) -> None:
        with self._guarded():
            self._write(self._path(name), data, self._now())

    def get(self, name: str) -> bytes:
        with self._guarded(), suppress(FileNotFoundError):
            return self._path(name).read_bytes()
        raise KeyError(name)

    def purge(self, written_before: float) -> None:
        with self._guarded():
            for path in self._folder.glob("*"):
                with suppress(FileNotFoundError):  # a `put` has renamed its file meanwhile
                    if path.stat().st_mtime < written_before:
                        path.unlink()

    def adopt(self, folder: Path) -> None:
        """Copies in the blobs that only another folder has."""
        with self._guarded():
            for path in folder.glob("*"):
                if not (self._folder / path.name).exists():
                    self._write(self._folder / path.name, path.read_bytes(), path.stat().st_mtime)

    def _write(self, path: Path, data: bytes, written: float) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._has_folder = True
        # Renamed into place, so that a kill leaves no half-written blob under its name.
        descriptor, partial = tempfile.mkstemp(dir=self._folder)
        try:
            with open(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            os.utime(partial, (written, written))
            os.replace(partial, path)
        except OSError:
            Path(partial).unlink(missing_ok=True)
            raise

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        self._health.check()
        if self._has_folder and not os.path.isdir(self._folder):
            cause = f"its folder of large values, {self._folder}, was removed"
            raise self._health.fail(cause, intact=False)
        try:
            yield
        except OSError as error:
            raise self._health.fail(f"{error.strerror} (in {self._folder})") from None

    def _path(self, name: str) -> Path:
        # Tenants may differ only in letter case, which not every file system tells apart.
        return self._folder / hashlib.sha256(name.encode()).hexdigest()
