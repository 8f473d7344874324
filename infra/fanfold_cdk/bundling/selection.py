"""Which of a project's files go into its bundle, and why the others do not."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path, PurePosixPath

from fanfold_cdk.bundling.gitignore import Gitignore
from fanfold_cdk.bundling.patterns import Patterns
from fanfold_cdk.bundling.private_files import holds_key, holds_state

_CLUTTER = Patterns(
    [
        *(".git", ".gitignore", ".dockerignore", ".DS_Store", ".*_cache"),
        *("__pycache__", "*.pyc", "*.egg-info", "node_modules", "cdk.out", "cdk.context.json"),
    ]
)
_HIDDEN = Patterns([".*", "*.env"])
_MOST_NAMED = 10  # of what is left out for one reason


class Reason(Enum):
    KEY = "keys"
    IGNORED = "ignored by git"
    LINK = "links to what is not bundled"
    STATE = "databases and state"
    HIDDEN = "hidden"
    CLUTTER = "a tool's own"
    EXCLUDED = "matched by exclude="


@dataclass
class Selection:
    """Paths are relative to `root`. A folder that is left out whole stands for its contents."""

    root: Path
    files: list[Path] = field(default_factory=list)
    left_out: dict[Path, Reason] = field(default_factory=dict)
    used_includes: set[str] = field(default_factory=set)

    def reason_for(self, file: Path) -> Reason | None:
        found = (self.left_out[each] for each in (file, *file.parents) if each in self.left_out)
        return next(found, None)

    def omissions(self, untold: Sequence[Reason] = (Reason.CLUTTER, Reason.EXCLUDED)) -> str:
        """Such as "deploy.pem (keys); inbox/, notes.txt (ignored by git)", or empty."""
        groups = []
        for reason in Reason:
            paths = [path for path, why in self.left_out.items() if why is reason]
            if paths and reason not in untold:
                groups.append(f"{_listed(self.root, paths)} ({reason.value})")
        return "; ".join(groups)

    def add(self, other: "Selection") -> None:
        self.files += other.files
        self.left_out |= other.left_out
        self.used_includes |= other.used_includes


@dataclass(frozen=True)
class _Above:
    """What the folders above an entry mean for it."""

    folders: frozenset[Path] = frozenset()  # resolved, to tell a link that goes in a circle
    reason: Reason | None = None  # why one of them is left out
    included: bool = False


@dataclass(frozen=True)
class Selector:
    """`exclude` wins over `include`, and `include` over every other reason.

    To include a folder brings what git ignores in it. Its keys, state and hidden files each need a
    pattern of their own.
    """

    root: Path  # resolved
    exclude: Patterns
    include: Patterns
    git: Gitignore | None  # `None` for an installed package, whose files and links are all its own
    skip: Path | None = None  # the cloud assembly that is being written

    def select(self, only: Path | None = None) -> Selection:
        entries = [only] if only else sorted(self.root.iterdir())
        return self._visit_all(entries, _Above(frozenset([self.root])))

    def _visit_all(self, entries: Iterable[Path], above: _Above) -> Selection:
        selection = Selection(self.root)
        for entry in entries:
            if entry.is_file() or (entry.is_dir() and entry.resolve() not in above.folders):
                selection.add(self._visit(entry, above))
        return selection

    def _visit(self, path: Path, above: _Above) -> Selection:
        relative, name = path.relative_to(self.root), self._name(path)
        includes = self.include.matching(name)
        reason = self._reason(path, above)
        selection = Selection(self.root, used_includes=set(includes))
        if path.is_file() and reason is None:
            selection.files.append(relative)
        elif path.is_dir() and (reason is None or self._may_hold_included(name, reason)):
            # To include a link says to follow it, and not to take what git ignores behind it.
            only_followed = path.is_symlink() and not self._is_ignored(path.resolve())
            included = above.included or (bool(includes) and not only_followed)
            inside = _Above(above.folders | {path.resolve()}, reason, included)
            selection.add(self._visit_all(sorted(path.iterdir()), inside))
        if reason and not selection.files:
            selection.left_out = {relative: reason}
        return selection

    def _reason(self, path: Path, above: _Above) -> Reason | None:
        name = self._name(path)
        if self.exclude.matching(name) or path.resolve() == self.skip:
            return Reason.EXCLUDED
        includes = self.include.matching(name)
        # As in a shell, `data/*` does not mean the hidden files in it.
        if any(PurePosixPath(pattern).name.strip("*") for pattern in includes):
            return None
        if _CLUTTER.matching(name) or _is_tooling(path):
            return Reason.CLUTTER
        if _HIDDEN.matching(name):
            return Reason.HIDDEN
        if includes:
            return None
        return above.reason or self._private_reason(path, above)

    def _private_reason(self, path: Path, above: _Above) -> Reason | None:
        if self._is_ignored(path) and not above.included:
            return Reason.IGNORED
        if self.git and path.is_symlink() and not self._is_bundled(path.resolve()):
            return Reason.LINK
        if path.is_file() and holds_state(path):
            return Reason.STATE
        if path.is_file() and holds_key(path):
            return Reason.KEY
        return None

    def _is_ignored(self, path: Path) -> bool:
        return self.git is not None and self.git.ignores(path.parent.resolve() / path.name)

    def _is_bundled(self, target: Path) -> bool:
        if not target.is_relative_to(self.root):
            return False
        above = _Above()
        for step in _way_down(self.root, target):
            included = above.included or bool(self.include.matching(self._name(step)))
            above = _Above(reason=self._reason(step, above), included=included)
            if above.reason is Reason.EXCLUDED:
                break
        return above.reason is None

    def _may_hold_included(self, folder: PurePosixPath, reason: Reason) -> bool:
        """`*.pem` looks into what git ignores, but not into `.ssh` or a virtual environment."""
        if reason is Reason.IGNORED:
            return bool(self.include.all)
        return reason is not Reason.EXCLUDED and self.include.lead_into(folder)

    def _name(self, path: Path) -> PurePosixPath:
        return PurePosixPath(path.relative_to(self.root).as_posix())


def copy_files(root: Path, files: Iterable[Path], folder: Path) -> None:
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(root / file, folder / file)


def _listed(root: Path, paths: Sequence[Path]) -> str:
    # Modules come first, since they are the likeliest to be missed.
    named = sorted(paths, key=lambda path: (path.suffix != ".py", len(path.parts), path))
    names = [path.as_posix() + ("/" if (root / path).is_dir() else "") for path in named]
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _way_down(root: Path, path: Path) -> Iterator[Path]:
    return (each for each in reversed([path, *path.parents]) if root in each.parents)


def _is_tooling(path: Path) -> bool:
    """A virtual environment, a conda environment or a cloud assembly, whatever it is called."""
    return path.is_dir() and (
        (path / "pyvenv.cfg").is_file()
        or (path / "conda-meta").is_dir()
        or (path / "cdk.out").is_file()
    )
