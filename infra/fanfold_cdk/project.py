"""The user's app: its manifest, and where its code is."""

import sys
from dataclasses import dataclass
from pathlib import Path

from fanfold import App
from fanfold.core.manifest import Manifest
from fanfold.core.refusals import Refusal
from fanfold.sdk.loader import load_app, split_reference
from fanfold_cdk.errors import DeploymentError

_INSTALL_FOLDERS = {"site-packages", "dist-packages"}


@dataclass(frozen=True)
class Project:
    manifest: Manifest
    root: Path  # what is here is at the root of a pool's bundle
    file: Path  # the file that defines the app, relative to `root`
    ref: str  # the app, as seen from there
    only: Path | None = None  # the one package to take, if `root` holds every installed one

    @staticmethod
    def of(app: "str | Path | App", source: str | Path | None = None) -> "Project":
        ref = _ref_of(app) if isinstance(app, App) else str(app)
        try:
            manifest = (app if isinstance(app, App) else load_app(ref)).manifest()
        except Refusal as refusal:
            raise DeploymentError(str(refusal)) from None
        target, attribute = split_reference(ref)
        is_file = target.endswith(".py")
        file = Path(target if is_file else str(sys.modules[target].__file__)).resolve()
        root = _import_root(file, None if is_file else target)
        if source is not None:
            chosen = Path(source).resolve()
            if not file.is_relative_to(chosen):
                raise DeploymentError(f"The app {file} is not inside source={str(source)!r}.")
            is_file, root = is_file or chosen != root, chosen
        inside = file.relative_to(root)
        ref = ":".join(filter(None, (inside.as_posix() if is_file else target, attribute)))
        only = root / inside.parts[0] if root.name in _INSTALL_FOLDERS else None
        return Project(manifest, root, inside, ref, only)

    @property
    def import_root(self) -> Path:
        """Where the app's own imports are found: `root`, unless `source=` names a wider folder."""
        is_file = split_reference(self.ref)[0].endswith(".py")
        own = _import_root(self.root / self.file, None) if is_file else self.root
        return own if own.is_relative_to(self.root) else self.root

    def default_requirements(self) -> Path | None:
        beside = [self.root, self.root.parent] if self.root.name == "src" else [self.root]
        files = (
            folder / name for folder in beside for name in ("requirements.txt", "pyproject.toml")
        )
        return next((file for file in files if file.is_file()), None)


def _import_root(file: Path, module: str | None) -> Path:
    """The folder from which `file`, or the package that it is part of, is imported."""
    if module is not None:
        return file.parents[module.count(".") + (file.name == "__init__.py")]
    return next(folder for folder in file.parents if not (folder / "__init__.py").exists())


def _ref_of(app: App) -> str:
    """Finds the module that holds `app`, and that a Lambda can import without the CDK."""
    for name, module in list(sys.modules.items()):
        values = getattr(module, "__dict__", {})
        attribute = next((key for key, value in values.items() if value is app), None)
        # A module moves to the end of sys.modules once it has run, so importers come later.
        if attribute and name != "__main__" and values.get("__file__"):
            # A file that was loaded by its path may be under a name that nothing can import.
            named = Path(values["__file__"]).stem in ("__init__", name.rpartition(".")[2])
            return f"{name if named else values['__file__']}:{attribute}"
    raise DeploymentError(
        "The App must be a global of a module of its own, so that a Lambda can import it. "
        'Move it to one, or pass app="path/to/file.py".'
    )
