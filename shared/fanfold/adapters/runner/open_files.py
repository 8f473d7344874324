"""Flushes the files that an app keeps open, so that what a leaf wrote is out before it counts.

Closing them at exit is not enough: a later leaf may crash the process, and Lambda gives no notice.
"""

import builtins
import errno
import gc
import io
import os
import stat
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import update_wrapper
from typing import Any

_FILE = io.IOBase.__base__  # of every file class, and far quicker to test for than `IOBase`
_UNBUFFERED = (io.RawIOBase, io.BytesIO, io.StringIO)


class OpenFiles:
    def __init__(self) -> None:
        self._files: dict[int, weakref.ref[Any]] = {}
        self._kept: set[int] = set()  # the descriptors that the last finished leaf left open

    def watch(self) -> None:
        # Python keeps no list of open files, and a search of all objects is too slow for each leaf.
        builtins.open = io.open = _Opener(io.open, self._note)
        # Or else the copy would hold the same unwritten lines, and might write them too.
        os.register_at_fork(before=self.flush_quietly)

    def search(self) -> None:
        """Also finds what did not come from `open`, such as a compressor around a file."""
        for each in gc.get_objects():
            if _FILE in type(each).__mro__:
                self._note(each)

    def keep(self) -> None:
        """Flushes between leaves. What is open then belongs to the app, not to one leaf."""
        self._kept = self._flush()

    def flush_quietly(self) -> None:
        with suppress(Exception):
            self._flush()

    def finish(self) -> None:
        """Completes the app's compressed files. One that a stopped leaf began stays broken."""
        self.search()
        self.flush_quietly()
        for reference in list(self._files.values()):
            file = reference()
            if isinstance(file, io.BufferedIOBase) and type(file).__module__ != "_io":
                with suppress(OSError, ValueError, RuntimeError):
                    if file.fileno() in self._kept:
                        file.close()
        self.flush_quietly()

    def _flush(self) -> set[int]:
        """Tries every file before it raises. Returns their descriptors."""
        descriptors, failure = set(), None
        for key, reference in self._files.copy().items() if self._files else ():
            try:
                if (file := reference()) is not None:
                    file.flush()
                    descriptors.add(file.fileno())
            except ValueError:  # it is closed
                self._files.pop(key, None)
            except RuntimeError:  # a signal came in the middle of a write to it
                pass
            except OSError as error:
                if error.errno != errno.EBADF:
                    failure = error
        for stream in (sys.stdout, sys.stderr):  # the app may have put buffered ones there
            try:  # noqa: SIM105 - `suppress` is slow for something that every leaf does
                stream.flush()
            except (AttributeError, OSError, ValueError, RuntimeError):
                pass
        if failure:
            raise failure
        return descriptors

    def _note(self, file: Any) -> None:
        if _is_buffered_output(file):
            key = id(file)
            self._files[key] = weakref.ref(file, lambda _: self._files.pop(key, None))


def _is_buffered_output(file: Any) -> bool:
    """Pipes and sockets are left out, since a flush could wait for their reader for ever."""
    try:
        if not file.writable() or isinstance(file, _UNBUFFERED):
            return False
        mode = os.fstat(file.fileno()).st_mode
    except Exception:  # it is closed, or only looks like a file
        return False
    return not (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


class _Opener:
    """Stands in for `open`. A function would become a method as the attribute of a class."""

    def __init__(self, opener: Callable[..., Any], note: Callable[[Any], None]) -> None:
        update_wrapper(self, opener)
        self.__module__ = "builtins"  # where pickle finds it
        self._opener = opener
        self._note = note

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        try:
            file = self._opener(*arguments, **named)
        except Exception as error:
            error.__traceback__ = None  # this frame would only puzzle whoever reads it
            raise
        self._note(file)
        return file

    def __reduce__(self) -> str:
        return "open"
