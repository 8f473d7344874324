"""Lists the files below a folder on disk, sorted as S3 sorts its keys."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from fanfold.sources.objects import explained


def listing(root: str, after: str, enters: Callable[[str], bool]) -> Iterator[str] | None:
    """The paths that sort after `after`, or None if `root` does not exist.

    `enters` says by its name whether to look in a folder. A broken link counts as a file.
    """
    with explained(root):
        try:
            os.lstat(root)
        except FileNotFoundError:
            return None
    # The walk starts at the top even so: which links it follows depends on those before.
    paths = iter([root]) if os.path.isfile(root) else _Walk(root, enters).files(root)
    return (path for path in paths if path > after)


class _Walk:
    """Visits each folder once, however many links lead to it."""

    def __init__(self, root: str, enters: Callable[[str], bool]) -> None:
        self._root = Path(os.path.realpath(root))
        self._enters = enters
        self._visited: set[Path] = set()

    def files(self, folder: str) -> Iterator[str]:
        with explained(folder), os.scandir(folder) as entries:
            paths = sorted(filter(None, map(self._sorting_path, entries)))
        for path in paths:
            if not path.endswith(os.sep):
                yield path
            elif (real := Path(os.path.realpath(path))) not in self._visited:
                self._visited.add(real)
                yield from self.files(path)

    def _sorting_path(self, entry: os.DirEntry[str]) -> str | None:
        """A folder sorts with its separator, which makes the whole walk sorted as strings."""
        if entry.is_symlink():
            if not os.path.isdir(entry):
                return entry.path if os.path.isfile(entry) or not os.path.exists(entry) else None
            if not self._leads_elsewhere(entry):
                return None
        elif not entry.is_dir():
            return entry.path if entry.is_file() else None
        return entry.path + os.sep if self._enters(entry.name) else None

    def _leads_elsewhere(self, link: os.DirEntry[str]) -> bool:
        """False for a loop, and for a folder that is listed under its own name."""
        target = Path(os.path.realpath(link))
        if target.is_relative_to(self._root) and target != self._root:
            return not all(map(self._enters, target.relative_to(self._root).parts))
        holder = Path(os.path.realpath(os.path.dirname(link)))
        return not (self._root.is_relative_to(target) or holder.is_relative_to(target))
