"""The patterns of `exclude=` and `include=`."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath


class Patterns:
    """Each matches a name at any depth, or a path from the folder that is bundled."""

    def __init__(self, patterns: Iterable[str]) -> None:
        # One string would otherwise be read as a pattern for each of its characters.
        given = [patterns] if isinstance(patterns, str) else patterns
        self.all = tuple(PurePosixPath(each).as_posix().strip("/") for each in given)

    def matching(self, path: PurePosixPath) -> list[str]:
        return [
            pattern
            for pattern in self.all
            if fnmatchcase(path.name, pattern)
            or fnmatchcase(str(path), pattern)
            or fnmatchcase(str(path), pattern.replace("**/", ""))  # which stands for no folder too
        ]

    def lead_into(self, folder: PurePosixPath) -> bool:
        return any(pattern.startswith(f"{folder}/") for pattern in self.all)
