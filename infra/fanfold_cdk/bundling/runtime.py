"""The part of Fanfold itself that each kind of bundle holds."""

from pathlib import Path

import fanfold
import fanfold_functions
from fanfold_cdk.bundling.selection import copy_files

# What each kind goes without. `fanfold.testing` stays, as an app's file may well import it.
IMAGE = (
    "fanfold/api/__main__.py",
    "fanfold/api/server",
    "fanfold/costs",
    "fanfold/emulation",
    "fanfold/pytest_plugin.py",
    "fanfold/scaffold",
)
# Only an image can also be started as a container, with `python -m fanfold worker`.
ZIP = (*IMAGE, "fanfold/__main__.py", "fanfold/cli")


def copy_fanfold(without: tuple[str, ...], folder: Path) -> None:
    """The modules of the copy that is running, whether that is a checkout or an installed wheel."""
    for package in (fanfold, fanfold_functions):
        home = Path(str(package.__file__)).parent
        modules = (module.relative_to(home.parent) for module in home.rglob("*.py"))
        wanted = (
            module
            for module in modules
            if not any(map(module.is_relative_to, without))
            and not any(part.startswith(".") for part in module.parts)
        )
        copy_files(home.parent, wanted, folder)
