"""What git ignores, read from its files, so that it takes neither a repository nor the program."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from io import BytesIO
from pathlib import Path

from dulwich.config import ConfigFile, StackedConfig
from dulwich.ignore import (
    IgnoreFilter,
    Pattern,
    default_user_ignore_filter_path,
    read_ignore_patterns,
)
from dulwich.index import read_index
from dulwich.object_format import get_object_format
from dulwich.repo import read_gitfile

from fanfold_cdk.errors import DeploymentError


@dataclass(frozen=True)
class _Rule:
    folder: bytes  # what the pattern is relative to, with a slash at its end
    pattern: Pattern

    def matches(self, path: bytes, is_folder: bool) -> bool:
        return self.pattern.matches(path.removeprefix(self.folder), is_folder)

    @property
    def ignores_everything(self) -> bool:
        """Such as `*` or `build/**`."""
        last_part = self.pattern.pattern.rstrip(b"/").rpartition(b"/")[2]
        return self.pattern.is_exclude and last_part in (b"*", b"**")


@dataclass(frozen=True)
class _Scope:
    """What holds for the entries of one folder."""

    rules: tuple[_Rule, ...]  # the last that matches decides
    tracked: frozenset[Path]  # the files in the repository's index, and their folders
    ignore_case: bool


class Gitignore:
    """Answers for resolved paths.

    `entry` is the file that the user asked to deploy, and `home` the folder that belongs to it.
    Neither it nor a folder above it is ignored. If a rule such as `build/*` would ignore it along
    with everything else, that rule is passed over inside `home`, where the others still hold.
    """

    def __init__(self, entry: Path, home: Path) -> None:
        self.home = home
        self.ignores_home = False
        self._scope_in = cache(self._read_scope)
        self._is_matched = cache(self._match)
        self._exempt: set[Path] = set()
        self._passed_over: list[_Rule] = []
        # Where the app was added by force, the rules mean what they say of the rest.
        if entry not in self._scope_in(entry.parent).tracked:
            self._exempt_way_to(entry)

    def ignores(self, path: Path) -> bool:
        return self._is_matched(path) and path not in self._scope_in(path.parent).tracked

    def _exempt_way_to(self, entry: Path) -> None:
        for path in (entry, *entry.parents[:-1]):
            self._exempt.add(path)
            while (rule := self._deciding(path, self._passed_over)) and rule.ignores_everything:
                self._passed_over.append(rule)
            is_ignored_folder = path != entry and rule is not None and rule.pattern.is_exclude
            self.ignores_home |= is_ignored_folder or bool(self._passed_over)
            if _is_repository(path.parent):
                break

    def _match(self, path: Path) -> bool:
        if path in self._exempt or path == path.parent:
            return False
        if not _is_repository(path.parent) and self._is_matched(path.parent):
            return True  # no negation reaches into an ignored folder
        rule = self._deciding(path, self._passed_over if self.home in path.parents else [])
        return rule is not None and rule.pattern.is_exclude

    def _deciding(self, path: Path, passed_over: list[_Rule]) -> _Rule | None:
        rules = reversed(self._scope_in(path.parent).rules)
        name, is_folder = os.fsencode(path.as_posix()), path.is_dir()
        matching = (rule for rule in rules if rule.matches(name, is_folder))
        return next((rule for rule in matching if rule not in passed_over), None)

    def _read_scope(self, folder: Path) -> _Scope:
        is_top = _is_repository(folder) or folder == folder.parent
        outer = _top_scope(folder) if is_top else self._scope_in(folder.parent)
        own = _rules_in(folder / ".gitignore", folder, outer.ignore_case)
        return replace(outer, rules=(*outer.rules, *own))


def _is_repository(folder: Path) -> bool:
    return os.path.exists(folder / ".git")


def _top_scope(top: Path) -> _Scope:
    """The user's own ignore file, and the repository's if there is one at `top`."""
    try:
        own, shared = _git_folders(top)
        local = [ConfigFile.from_path(shared / "config")] if (shared / "config").is_file() else []
        config = StackedConfig([*local, *StackedConfig.default_backends()])
        tracked = frozenset(_tracked(top, own / "index", config))
    # dulwich tells of a damaged file with whatever its parser raises, assertions included.
    except Exception as error:
        raise DeploymentError(
            f"What git ignores in {top} is not known, as git's settings or index cannot be read: "
            f"{error!r}. Mend them, or deploy from a fresh clone."
        ) from error
    ignore_case = bool(config.get_boolean((b"core",), b"ignorecase", False))
    files = (Path(default_user_ignore_filter_path(config)).expanduser(), shared / "info/exclude")
    rules = (rule for file in files for rule in _rules_in(top / file, top, ignore_case))
    return _Scope(tuple(rules), tracked, ignore_case)


def _git_folders(top: Path) -> tuple[Path, Path]:
    """The folder with this work tree's index, and the one that all work trees share."""
    own = top / ".git"
    if own.is_file():
        own = top / read_gitfile(BytesIO(own.read_bytes()))
    pointer = own / "commondir"
    return own, own / pointer.read_text().strip() if pointer.is_file() else own


def _tracked(top: Path, index: Path, config: StackedConfig) -> Iterator[Path]:
    if not index.is_file():
        return
    hashes = next(config.get_multivar((b"extensions",), b"objectformat"), b"sha1")
    with index.open("rb") as opened:
        for entry in read_index(opened, get_object_format(hashes.decode())):
            file = Path(os.fsdecode(entry.name))
            yield from (top / each for each in (file, *file.parents))


def _rules_in(file: Path, folder: Path, ignore_case: bool) -> list[_Rule]:
    if not os.path.isfile(file):
        return []
    # Git skips a byte-order mark. dulwich would take it as part of the first pattern.
    lines = BytesIO(file.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    patterns = IgnoreFilter(read_ignore_patterns(lines), ignore_case, str(file)).patterns
    prefix = os.fsencode(folder.as_posix().rstrip("/") + "/")
    return [_Rule(prefix, pattern) for pattern in patterns]
