"""Writes a new project whole or not at all."""

import os
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from fanfold.core.failures import storable
from fanfold.core.refusals import Conflict, Invalid


def write_new(folder: Path, files: Mapping[str, str]) -> None:
    """`folder` is absolute, and either empty or not there yet."""
    try:
        base = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
        if base == folder and (not folder.is_dir() or any(folder.iterdir())):
            raise Conflict(f"{folder} already exists: choose another name, or an empty folder.")
        # Staged on the same file system, so that a rename makes it appear.
        with TemporaryDirectory(prefix=".fanfold-new-", dir=base) as stage:
            for name, text in files.items():
                file = Path(stage, folder.relative_to(base), name)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(storable(text).encode())
            for entry in list(Path(stage).iterdir()):
                entry.rename(base / entry.name)
    except OSError as error:
        raise Invalid(f"{folder} cannot be written: {error.strerror}.") from None
