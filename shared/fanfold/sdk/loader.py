"""Finds an `App` from `path/to/file.py`, `path/to/file.py:attribute` or `module:attribute`."""

import importlib
import importlib.util
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType

from fanfold.core.refusals import Invalid, Refusal
from fanfold.sdk.app import App


def split_reference(reference: str) -> tuple[str, str]:
    """The file or module, and the attribute if one is named. A path may hold colons too."""
    target, _, attribute = reference.rpartition(":")
    return (target, attribute) if target and attribute.isidentifier() else (reference, "")


def load_app(reference: str) -> App:
    """Raises `Invalid`, with one sentence, for whatever keeps the app from loading."""
    target, attribute = split_reference(reference)
    is_file = target.endswith(".py") or os.sep in target
    if is_file and not Path(target).is_file():
        raise Invalid(f"There is no file {target}.")
    try:
        module = _import_file(Path(target).resolve()) if is_file else _import_module(target)
    except Refusal:
        raise
    except (Exception, SystemExit) as error:
        raise Invalid(f"{target} cannot be imported: {_where(error)}.") from error
    if attribute:
        named = getattr(module, attribute, None)
        if not isinstance(named, App):
            raise Invalid(f"{target} has no fanfold.App named {attribute!r}.")
        return named
    apps = {id(each): each for each in vars(module).values() if isinstance(each, App)}
    if isinstance(usual := getattr(module, "app", None), App):
        return usual
    if len(apps) != 1:
        how = f"name one as {target}:NAME" if apps else "define one with app = App(NAME)"
        raise Invalid(f"{target} has {len(apps) or 'no'} fanfold.App objects: {how}.")
    return apps.popitem()[1]


def _import_module(name: str) -> ModuleType:
    _search(Path.cwd())
    return importlib.import_module(name)


def _import_file(path: Path) -> ModuleType:
    """Imports it under its own name, so that its neighbours can import it, and it them."""
    root, parts = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    name = ".".join(parts)
    taken = sys.modules.get(name)
    if taken and getattr(taken, "__file__", None) == str(path):
        return taken
    _search(root)
    if path.parent != root:
        module = importlib.import_module(name)
        if Path(module.__file__ or "").resolve() != path:
            raise Invalid(
                f"{path} cannot be imported, because {name} is already {module.__file__}: "
                f"rename the package {parts[0]}."
            )
        return module
    if taken or name in sys.stdlib_module_names or "." in name:
        name = "fanfold_app_" + name.replace(".", "_")
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise Invalid(f"{path.name} is not a Python file.")
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _search(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def _where(error: BaseException) -> str:
    what = " ".join(f"{type(error).__name__}: {error}".split()).rstrip(".")
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.name == "<module>"]
    return f"{what} (at {frames[-1].filename}, line {frames[-1].lineno})" if frames else what
